/* The decoder computes in float32, and a model may take and give float16 or bfloat16 instead. */
#ifndef DECODER_STEP_REALS_H
#define DECODER_STEP_REALS_H

#include <stdbool.h>

#include <weft/weft.h>

static inline bool is_real(weft_type type)
{
    return type == WEFT_FLOAT32 || type == WEFT_FLOAT16 || type == WEFT_BFLOAT16;
}

/*
 * If `*value` is of another of those types than `type`, releases it and puts a converted copy on
 * the host in its place. Anything else stays, NULL too. The caller releases `*value` in any case.
 */
weft_status reals_convert(weft_value **value, weft_type type);

#endif
