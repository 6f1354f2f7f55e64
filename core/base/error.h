/* Failing and logging inside the core. weft_fail() itself is public. */
#ifndef CORE_BASE_ERROR_H
#define CORE_BASE_ERROR_H

#include <weft/weft.h>

/* Returns from the calling function if `call` fails. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        weft_status try_status = (call);                                                           \
        if (try_status != WEFT_OK) {                                                               \
            return try_status;                                                                     \
        }                                                                                          \
    } while (0)

/* Unless `status` is WEFT_OK, puts "context: " before this thread's message. Returns `status`. */
weft_status error_context(weft_status status, const char *format, ...) WEFT_PRINTF(2, 3);

/* How many messages this thread has set. */
size_t error_count(void);

/* The status of an allocation that has failed, and has set the message. */
#define OUT_OF_MEMORY WEFT_ERROR_MEMORY

/* The status of a call that has failed and set errno: `usual`, unless it lacked memory. */
weft_status status_of_errno(weft_status usual);

void log_message(weft_log_level level, const char *format, ...) WEFT_PRINTF(2, 3);

#endif
