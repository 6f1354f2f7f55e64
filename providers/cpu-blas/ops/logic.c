/* Comparisons, tests, Boolean operators and Where. */
#include <math.h>
#include <string.h>

#include "providers/common/types.h"
#include "providers/cpu-blas/ops/elementwise.h"

#define COMPARISON(name, expression)                                                               \
    BINARY_ROW(name##_float32, uint8_t, float, expression)                                         \
    BINARY_ROW(name##_float64, uint8_t, double, expression)                                        \
    BINARY_ROW(name##_int64, uint8_t, int64_t, expression)                                         \
    BINARY_ROW(name##_uint64, uint8_t, uint64_t, expression)                                       \
    BINARY_ROW(name##_bool, uint8_t, uint8_t, expression)                                          \
    static const formula_rows name = {name##_float32, name##_float64, name##_int64, name##_uint64, \
                                      .boolean = name##_bool}

COMPARISON(equal, x == y);
COMPARISON(less, x < y);
COMPARISON(less_or_equal, x <= y);
COMPARISON(greater, x > y);
COMPARISON(greater_or_equal, x >= y);

BINARY_ROW(equal_strings, uint8_t, weft_string,
           x.length == y.length && (x.length == 0 || memcmp(x.bytes, y.bytes, x.length) == 0))

BINARY_ROW(xor_bool, uint8_t, uint8_t, x != y)
static const formula_rows exclusive_or = {.boolean = xor_bool};

UNARY_ROW(not_bool, uint8_t, uint8_t, !x)
static const formula_rows negation = {.boolean = not_bool};

UNARY_ROW(is_nan_float32, uint8_t, float, isnan(x) != 0)
UNARY_ROW(is_nan_float64, uint8_t, double, isnan(x) != 0)
static const formula_rows is_nan = {.float32 = is_nan_float32, .float64 = is_nan_float64};

/* alpha and beta are the infinities to find, or NaN, which nothing equals. */
UNARY_ROW(is_inf_float32, uint8_t, float, x == alpha || x == beta)
UNARY_ROW(is_inf_float64, uint8_t, double, x == alpha || x == beta)
static const formula_rows is_inf = {.float32 = is_inf_float32, .float64 = is_inf_float64};

typedef struct two_words {
    uint64_t words[2];
} two_words;

TERNARY_ROW(select_1, uint8_t, uint8_t, x ? y : z)
TERNARY_ROW(select_2, uint8_t, uint16_t, x ? y : z)
TERNARY_ROW(select_4, uint8_t, uint32_t, x ? y : z)
TERNARY_ROW(select_8, uint8_t, uint64_t, x ? y : z)
TERNARY_ROW(select_16, uint8_t, two_words, x ? y : z)

const formula_rows *const logic_formulas[OPERATIONS] = {
    [OP_EQUAL] = &equal,
    [OP_LESS] = &less,
    [OP_LESS_OR_EQUAL] = &less_or_equal,
    [OP_GREATER] = &greater,
    [OP_GREATER_OR_EQUAL] = &greater_or_equal,
    [OP_XOR] = &exclusive_or,
    [OP_NOT] = &negation,
    [OP_IS_NAN] = &is_nan,
    [OP_IS_INF] = &is_inf,
};

elementwise string_equality(void)
{
    return (elementwise){equal_strings, .types = {WEFT_BOOL, WEFT_STRING, WEFT_STRING}};
}

/* Where only moves elements, so it goes by their size and converts nothing. */
elementwise choice_between(weft_type type)
{
    static row_fn *const by_size[] = {
        [1] = select_1, [2] = select_2, [4] = select_4, [8] = select_8, [16] = select_16};
    return (elementwise){by_size[element_size(type)], .types = {type, WEFT_BOOL, type, type}};
}
