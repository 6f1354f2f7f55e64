/* Passing failures on. The decoder sees only the public header, so it has these of its own. */
#ifndef DECODER_STATUS_H
#define DECODER_STATUS_H

#include <stdio.h>

#include <weft/weft.h>

/* Returns from the calling function if `call` fails. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        weft_status try_status = (call);                                                           \
        if (try_status != WEFT_OK) {                                                               \
            return try_status;                                                                     \
        }                                                                                          \
    } while (0)

static inline weft_status out_of_memory(void)
{
    (void)weft_fail(WEFT_ERROR_MEMORY, "out of memory");
    return WEFT_ERROR_MEMORY;
}

/* Puts `place` before the message if `status` is a failure, and returns `status`. */
static inline weft_status failing_in(const char *place, weft_status status)
{
    if (status != WEFT_OK) {
        (void)weft_fail(status, "%s: %s", place, weft_last_error());
    }
    return status;
}

/* A failure that is reported later, when the thread's message may be another. Zeroed, it is none.
 */
typedef struct kept_failure {
    weft_status status;
    char message[1024];
} kept_failure;

/* Keeps `status` and the thread's message, unless that is no failure or one is kept already. */
static inline void failure_keep(kept_failure *kept, weft_status status)
{
    if (kept->status == WEFT_OK && status != WEFT_OK) {
        kept->status = status;
        (void)snprintf(kept->message, sizeof kept->message, "%s", weft_last_error());
    }
}

static inline weft_status failure_raise(const kept_failure *kept)
{
    if (kept->status != WEFT_OK) {
        (void)weft_fail(kept->status, "%s", kept->message);
    }
    return kept->status;
}

#endif
