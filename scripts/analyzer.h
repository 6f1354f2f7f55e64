/*
 * scripts/tidy-cc puts this before every file. The static analyser sees one file at a time, and
 * would otherwise follow paths on which a failure is reported and the caller is told WEFT_OK.
 */
#include "../include/weft/weft.h"

static inline weft_status analyzer_pass(weft_status status, weft_status reported)
{
    (void)reported;
    return status;
}

#define weft_fail(status, ...) analyzer_pass(status, weft_fail(WEFT_OK, __VA_ARGS__))

#ifdef CORE_BASE_ERROR_H
#define error_context(status, ...) analyzer_pass(status, error_context(WEFT_OK, __VA_ARGS__))
#endif
