/* The 8-bit floats and the types of 4 and 2 bits, which have a byte each and no arithmetic. */
#ifndef CPU_BLAS_OPS_SMALL_TYPES_H
#define CPU_BLAS_OPS_SMALL_TYPES_H

#include "providers/common/ops/cast.h"
#include "providers/cpu-blas/ops/convert.h"

/* What a cast does with a number that an 8-bit float cannot hold. */
typedef struct small_rounding {
    bool saturates;               /* to the largest finite number, rather than to infinity or NaN */
    bool saturates_fnuz_infinity; /* else it becomes NaN, as in opsets before 24 */
    round_mode mode;              /* for float8e8m0; the others round to nearest even */
} small_rounding;

/* int64 or float64: the type through which a small type is converted. */
weft_type small_carrier(weft_type type);

/* The value of a code, in the carrier type. */
scalar small_decode(weft_type type, uint8_t code);

/* From up to CHUNK elements of the carrier type. Integers wrap around. */
void small_encode(weft_type type, small_rounding rounding, const chunk *from, uint8_t *codes,
                  size_t count);

#endif
