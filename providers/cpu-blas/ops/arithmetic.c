/*
 * Arithmetic on two or more inputs. Integers wrap around on overflow, and an integer division by
 * zero gives 0, both as in numpy.
 */
#include <math.h>

#include "providers/cpu-blas/ops/elementwise.h"

SIMD_BINARY_ROW(add_float32, SIMD_ADD)
BINARY_ROW(add_float64, double, double, x + y)
BINARY_ROW(add_integer, uint64_t, uint64_t, x + y)
const formula_rows formula_add = {add_float32, add_float64, add_integer, add_integer,
                                  .float32_repeats = true};

SIMD_BINARY_ROW(sub_float32, SIMD_SUB)
BINARY_ROW(sub_float64, double, double, x - y)
BINARY_ROW(sub_integer, uint64_t, uint64_t, x - y)
const formula_rows formula_sub = {sub_float32, sub_float64, sub_integer, sub_integer,
                                  .float32_repeats = true};

SIMD_BINARY_ROW(mul_float32, SIMD_MUL)
BINARY_ROW(mul_float64, double, double, (x * y))
BINARY_ROW(mul_integer, uint64_t, uint64_t, (x * y))
const formula_rows formula_mul = {mul_float32, mul_float64, mul_integer, mul_integer,
                                  .float32_repeats = true};

/* The processor traps on a divisor of 0, and on -1 with the lowest dividend. */
static inline int64_t quotient(int64_t x, int64_t y)
{
    if (y == 0 || y == -1) {
        return (int64_t)((uint64_t)x * (uint64_t)y);
    }
    return x / y;
}

static inline int64_t truncated_remainder(int64_t x, int64_t y)
{
    return y == 0 || y == -1 ? 0 : x % y;
}

static inline int64_t floored_remainder(int64_t x, int64_t y)
{
    int64_t rest = truncated_remainder(x, y);
    return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
}

SIMD_BINARY_ROW(div_float32, SIMD_DIV)
BINARY_ROW(div_float64, double, double, x / y)
BINARY_ROW(div_int64, int64_t, int64_t, quotient(x, y))
BINARY_ROW(div_uint64, uint64_t, uint64_t, y == 0 ? 0 : x / y)
const formula_rows formula_div = {div_float32, div_float64, div_int64, div_uint64,
                                  .float32_repeats = true};

BINARY_ROW(mod_int64, int64_t, int64_t, floored_remainder(x, y))
BINARY_ROW(mod_uint64, uint64_t, uint64_t, y == 0 ? 0 : x % y)
static const formula_rows floored_mod = {.int64 = mod_int64, .uint64 = mod_uint64, .costly = true};

BINARY_ROW(fmod_float32, float, float, fmodf(x, y))
BINARY_ROW(fmod_float64, double, double, fmod(x, y))
BINARY_ROW(fmod_int64, int64_t, int64_t, truncated_remainder(x, y))
static const formula_rows truncated_mod = {fmod_float32, fmod_float64, fmod_int64, mod_uint64,
                                           .costly = true};

/* NaN on either side wins. */
BINARY_ROW(min_float32, float, float, isnan(x) ? x : (x < y ? x : y))
BINARY_ROW(min_float64, double, double, isnan(x) ? x : (x < y ? x : y))
BINARY_ROW(min_int64, int64_t, int64_t, x < y ? x : y)
BINARY_ROW(min_uint64, uint64_t, uint64_t, x < y ? x : y)
BINARY_ROW(min_bool, uint8_t, uint8_t, x < y ? x : y)
const formula_rows formula_min = {min_float32, min_float64, min_int64, min_uint64,
                                  .boolean = min_bool};

BINARY_ROW(max_float32, float, float, isnan(x) ? x : (x > y ? x : y))
BINARY_ROW(max_float64, double, double, isnan(x) ? x : (x > y ? x : y))
BINARY_ROW(max_int64, int64_t, int64_t, x > y ? x : y)
BINARY_ROW(max_uint64, uint64_t, uint64_t, x > y ? x : y)
BINARY_ROW(max_bool, uint8_t, uint8_t, x > y ? x : y)
const formula_rows formula_max = {max_float32, max_float64, max_int64, max_uint64,
                                  .boolean = max_bool};

UNARY_ROW(cube_float32, float, float, (x * x * x))
UNARY_ROW(reciprocal_float32, float, float, 1 / x)

/* A quick row function for one exponent, if there is one. */
static row_fn *fixed_power(float exponent)
{
    if (exponent == 2) {
        return formula_square.float32;
    }
    if (exponent == 3) {
        return cube_float32;
    }
    if (exponent == 0.5f) {
        return formula_sqrt.float32;
    }
    return exponent == -1 ? reciprocal_float32 : NULL;
}

/* An element gets the same bits whether or not its exponent is the whole row's. */
static void pow_float32(const row_args *all)
{
    const float *bases = all->in[0];
    const float *exponents = all->in[1];
    float *out = all->out;
    if (all->repeats[1] && !all->repeats[0] && fixed_power(exponents[0]) != NULL) {
        fixed_power(exponents[0])(all);
        return;
    }
    for (size_t i = 0; i < all->count; i++) {
        float base = bases[all->repeats[0] ? 0 : i];
        float exponent = exponents[all->repeats[1] ? 0 : i];
        row_fn *fixed = fixed_power(exponent);
        if (fixed != NULL) {
            fixed(&(row_args){.out = &out[i], .in = {&base}, .count = 1, .simd = all->simd});
        } else {
            out[i] = powf(base, exponent);
        }
    }
}

static uint64_t unsigned_power(uint64_t base, uint64_t exponent)
{
    uint64_t result = 1;
    for (; exponent > 0; exponent /= 2) {
        result *= exponent % 2 == 1 ? base : 1;
        base *= base;
    }
    return result;
}

/* A negative exponent leaves a fraction, which truncates to 0, unless the base is 1 or -1. */
static uint64_t signed_power(int64_t base, int64_t exponent)
{
    if (exponent < 0 && base != 1 && base != -1) {
        return 0;
    }
    return unsigned_power((uint64_t)base, (uint64_t)exponent);
}

BINARY_ROW(pow_float64, double, double, y == 2 ? x * x : pow(x, y))
BINARY_ROW(pow_int64, uint64_t, int64_t, signed_power(x, y))
BINARY_ROW(pow_uint64, uint64_t, uint64_t, unsigned_power(x, y))
static const formula_rows power = {
    pow_float32, pow_float64, pow_int64, pow_uint64, .float32_repeats = true, .costly = true};

const formula_rows *const arithmetic_formulas[OPERATIONS] = {
    [OP_ADD] = &formula_add, [OP_SUB] = &formula_sub, [OP_MUL] = &formula_mul,
    [OP_DIV] = &formula_div, [OP_MOD] = &floored_mod, [OP_POW] = &power,
    [OP_MIN] = &formula_min, [OP_MAX] = &formula_max, [OP_FMOD] = &truncated_mod,
};
