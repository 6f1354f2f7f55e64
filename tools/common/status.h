/* Failing, in the programs as in the library: a status, and a message in weft_last_error(). */
#ifndef TOOLS_COMMON_STATUS_H
#define TOOLS_COMMON_STATUS_H

#include <weft/weft.h>

/* Returns from the calling function if `call` fails. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        weft_status try_status = (call);                                                           \
        if (try_status != WEFT_OK) {                                                               \
            return try_status;                                                                     \
        }                                                                                          \
    } while (0)

/* Unless `status` is WEFT_OK, puts "context: " before the message. Returns `status`. */
weft_status with_context(weft_status status, const char *context);

/* Fails with "path: cannot action: " and the text of errno. */
weft_status fail_errno(const char *path, const char *action);

weft_status out_of_memory(void);

#endif
