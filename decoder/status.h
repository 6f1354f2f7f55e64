/* Passing failures on. The decoder sees only the public header, so it has these of its own. */
#ifndef DECODER_STATUS_H
#define DECODER_STATUS_H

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

#endif
