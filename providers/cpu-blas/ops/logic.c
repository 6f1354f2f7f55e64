/* Comparisons, tests, Boolean operators and Where. */
#include <math.h>
#include <string.h>

#include "providers/common/types.h"
#include "providers/cpu-blas/ops/elementwise.h"
#include "providers/cpu-blas/ops/ops.h"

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

static const char *adapt_equal(const weft_node *node, elementwise *plan)
{
    if (host->input_type(node, 0) == WEFT_STRING) {
        *plan = (elementwise){equal_strings, .types = {WEFT_BOOL, WEFT_STRING, WEFT_STRING}};
    }
    return NULL;
}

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

static const char *adapt_is_inf(const weft_node *node, elementwise *plan)
{
    plan->alpha = host->attribute_int(node, "detect_negative", 1) != 0 ? -INFINITY : NAN;
    plan->beta = host->attribute_int(node, "detect_positive", 1) != 0 ? INFINITY : NAN;
    return NULL;
}

typedef struct two_words {
    uint64_t words[2];
} two_words;

TERNARY_ROW(select_1, uint8_t, uint8_t, x ? y : z)
TERNARY_ROW(select_2, uint8_t, uint16_t, x ? y : z)
TERNARY_ROW(select_4, uint8_t, uint32_t, x ? y : z)
TERNARY_ROW(select_8, uint8_t, uint64_t, x ? y : z)
TERNARY_ROW(select_16, uint8_t, two_words, x ? y : z)
static const formula_rows selection = {.boolean = select_1};

/* Where only moves elements, so it goes by their size and converts nothing. */
static const char *adapt_where(const weft_node *node, elementwise *plan)
{
    static row_fn *const by_size[] = {
        [1] = select_1, [2] = select_2, [4] = select_4, [8] = select_8, [16] = select_16};
    weft_type type = host->input_type(node, 1);
    *plan = (elementwise){by_size[element_size(type)], .types = {type, WEFT_BOOL, type, type}};
    return NULL;
}

static const elementwise_op ops[] = {
    {"Equal", "AA>b", .formula = &equal, .adapt = adapt_equal},
    {"Less", "NN>b", .formula = &less},
    {"LessOrEqual", "NN>b", .formula = &less_or_equal},
    {"Greater", "NN>b", .formula = &greater},
    {"GreaterOrEqual", "NN>b", .formula = &greater_or_equal},
    {"And", "BB>B", .formula = &formula_min},
    {"Or", "BB>B", .formula = &formula_max},
    {"Xor", "BB>B", .formula = &exclusive_or},
    {"Not", "B>B", .formula = &negation},
    {"IsNaN", "F>b", .formula = &is_nan},
    {"IsInf", "F>b", .formula = &is_inf, .adapt = adapt_is_inf},
    {"Where", "bAA>A", .formula = &selection, .adapt = adapt_where},
};

weft_status register_logic(weft_registry *registry)
{
    return add_elementwise_ops(registry, ops, COUNT_OF(ops));
}
