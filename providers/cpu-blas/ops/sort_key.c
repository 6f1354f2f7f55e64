#include "providers/cpu-blas/ops/sort_key.h"

#include <math.h>
#include <string.h>

#define TOP_BIT (UINT64_C(1) << 63)

static uint64_t key_of_double(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    uint64_t magnitude = bits & ~TOP_BIT;
    uint64_t key = bits == magnitude ? TOP_BIT + magnitude : TOP_BIT - magnitude;
    return isnan(value) ? NAN_KEY : key;
}

void make_sort_keys(uint64_t *keys, strip from, size_t count)
{
    if (is_floating(from.type)) {
        convert_elements((strip){keys, WEFT_FLOAT64, 1}, from, count);
        for (size_t i = 0; i < count; i++) {
            keys[i] = key_of_double(keys[i]);
        }
        return;
    }
    convert_elements((strip){keys, WEFT_INT64, 1}, from, count);
    if (from.type != WEFT_UINT64) {
        for (size_t i = 0; i < count; i++) {
            keys[i] ^= TOP_BIT;
        }
    }
}
