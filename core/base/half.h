/* What lies behind weft_convert(), which is public. "Half" means float16 or bfloat16. */
#ifndef CORE_BASE_HALF_H
#define CORE_BASE_HALF_H

#include <stdbool.h>

#include <weft/weft.h>

static inline bool is_float32_or_half(weft_type type)
{
    return type == WEFT_FLOAT32 || type == WEFT_FLOAT16 || type == WEFT_BFLOAT16;
}

/* To float32 and from it, on unaligned elements. Every table gives the same bits. */
typedef struct half_rows {
    void (*widen)(char *to, const char *from, weft_type from_type, size_t count);
    void (*narrow)(char *to, weft_type to_type, const char *from, size_t count, bool truncates);
} half_rows;

extern const half_rows half_rows_plain;
extern const half_rows half_rows_avx2; /* on x86-64 only */

/* The best that this processor runs. */
const half_rows *half_rows_fastest(void);

#endif
