/* Mathematical functions of one input. */
#include <tgmath.h>

#include "providers/cpu-blas/ops/elementwise.h"

/* Integers negate as unsigned numbers, so that the lowest one wraps around to itself. */
UNARY_ROW(abs_float32, float, float, fabs(x))
UNARY_ROW(abs_float64, double, double, fabs(x))
UNARY_ROW(abs_int64, uint64_t, int64_t, x < 0 ? -(uint64_t)x : (uint64_t)x)
UNARY_ROW(abs_uint64, uint64_t, uint64_t, x)
const formula_rows formula_abs = {
    .float32 = abs_float32, .float64 = abs_float64, .int64 = abs_int64, .uint64 = abs_uint64};

UNARY_ROW(neg_float32, float, float, -x)
UNARY_ROW(neg_float64, double, double, -x)
UNARY_ROW(neg_integer, uint64_t, uint64_t, -x)
static const formula_rows negation = {
    .float32 = neg_float32, .float64 = neg_float64, .int64 = neg_integer};

UNARY_ROW(sign_float32, float, float, isnan(x) ? x : (float)((x > 0) - (x < 0)))
UNARY_ROW(sign_float64, double, double, isnan(x) ? x : (double)((x > 0) - (x < 0)))
UNARY_ROW(sign_int64, int64_t, int64_t, (x > 0) - (x < 0))
UNARY_ROW(sign_uint64, uint64_t, uint64_t, x > 0)
static const formula_rows sign = {
    .float32 = sign_float32, .float64 = sign_float64, .int64 = sign_int64, .uint64 = sign_uint64};

UNARY_ROW(square_float32, float, float, (x * x))
UNARY_ROW(square_float64, double, double, (x * x))
UNARY_ROW(square_integer, uint64_t, uint64_t, (x * x))
const formula_rows formula_square = {.float32 = square_float32,
                                     .float64 = square_float64,
                                     .int64 = square_integer,
                                     .uint64 = square_integer};

SIMD_UNARY_ROW(sqrt_float32, SIMD_SQRT)
UNARY_ROW(sqrt_float64, double, double, sqrt(x))
const formula_rows formula_sqrt = {.float32 = sqrt_float32, .float64 = sqrt_float64};

SIMD_UNARY_ROW(exp_float32, SIMD_EXP)
UNARY_ROW(exp_float64, double, double, exp(x))
const formula_rows formula_exp = {.float32 = exp_float32, .float64 = exp_float64, .costly = true};

SIMD_UNARY_ROW(log_float32, SIMD_LOG)
UNARY_ROW(log_float64, double, double, log(x))
const formula_rows formula_log = {.float32 = log_float32, .float64 = log_float64, .costly = true};

SIMD_UNARY_ROW(erf_float32, SIMD_ERF)
UNARY_ROW(erf_float64, double, double, erf(x))
static const formula_rows error_function = {
    .float32 = erf_float32, .float64 = erf_float64, .costly = true};

SIMD_UNARY_ROW(tanh_float32, SIMD_TANH)
UNARY_ROW(tanh_float64, double, double, tanh(x))
static const formula_rows hyperbolic_tangent = {
    .float32 = tanh_float32, .float64 = tanh_float64, .costly = true};

FLOATING_FORMULA(round_down, false, floor(x));
FLOATING_FORMULA(round_up, false, ceil(x));
FLOATING_FORMULA(round_to_even, false, rint(x));
FLOATING_FORMULA(reciprocal, false, 1 / x);
FLOATING_FORMULA(sine, true, sin(x));
FLOATING_FORMULA(cosine, true, cos(x));
FLOATING_FORMULA(tangent, true, tan(x));
FLOATING_FORMULA(arcsine, true, asin(x));
FLOATING_FORMULA(arccosine, true, acos(x));
FLOATING_FORMULA(arctangent, true, atan(x));
FLOATING_FORMULA(hyperbolic_sine, true, sinh(x));
FLOATING_FORMULA(hyperbolic_cosine, true, cosh(x));
FLOATING_FORMULA(hyperbolic_arcsine, true, asinh(x));
FLOATING_FORMULA(hyperbolic_arccosine, true, acosh(x));
FLOATING_FORMULA(hyperbolic_arctangent, true, atanh(x));

const formula_rows *const unary_formulas[OPERATIONS] = {
    [OP_ABS] = &formula_abs,
    [OP_NEG] = &negation,
    [OP_SIGN] = &sign,
    [OP_FLOOR] = &round_down,
    [OP_CEIL] = &round_up,
    [OP_ROUND] = &round_to_even,
    [OP_RECIPROCAL] = &reciprocal,
    [OP_SQRT] = &formula_sqrt,
    [OP_EXP] = &formula_exp,
    [OP_LOG] = &formula_log,
    [OP_ERF] = &error_function,
    [OP_SIN] = &sine,
    [OP_COS] = &cosine,
    [OP_TAN] = &tangent,
    [OP_ASIN] = &arcsine,
    [OP_ACOS] = &arccosine,
    [OP_ATAN] = &arctangent,
    [OP_SINH] = &hyperbolic_sine,
    [OP_COSH] = &hyperbolic_cosine,
    [OP_TANH] = &hyperbolic_tangent,
    [OP_ASINH] = &hyperbolic_arcsine,
    [OP_ACOSH] = &hyperbolic_arccosine,
    [OP_ATANH] = &hyperbolic_arctangent,
    [OP_SQUARE] = &formula_square,
};
