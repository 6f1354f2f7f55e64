/*
 * Elementary functions and activations on vectors. Each is within a few units in the last place of
 * the true value, and gives NaN for NaN. The polynomials are minimax fits of relative error, with
 * the highest power first.
 */
#ifndef CPU_BLAS_SIMD_FUNCTIONS_H
#define CPU_BLAS_SIMD_FUNCTIONS_H

#include <float.h>
#include <math.h>

#include "providers/cpu-blas/simd/tier.h"

/* ln 2 in two parts, the first so short that its product with an exponent is exact. */
#define LN2_HIGH 0.693359375F
#define LN2_LOW (-2.12194440e-4F)

#define POLYNOMIAL(x, terms) vec_polynomial(x, terms, sizeof(terms) / sizeof((terms)[0]))

INLINE vec vec_polynomial(vec x, const float *terms, size_t count)
{
    vec sum = vec_all(terms[0]);
    UNROLL
    for (size_t i = 1; i < count; i++) {
        sum = vec_fma(sum, x, vec_all(terms[i]));
    }
    return sum;
}

/* exp(x) = 2^n (1 + fraction). The low bits of `exponent` hold n + 127, as a float stores it. */
typedef struct exp_parts {
    vec_bits exponent;
    vec fraction;
} exp_parts;

INLINE exp_parts split_exp(vec x)
{
    /* (exp(r) - 1 - r) / r^2 for |r| <= ln(2) / 2 */
    static const float terms[] = {0.00138825283F, 0.00836654287F, 0.0416672006F, 0.166665435F,
                                  0.49999997F};
    /* At this size a float has no fraction, so the addition rounds to an integer. */
    const vec rounder = vec_all(0x1.8p23F + 127.0F);
    vec shifted = vec_fma(x, vec_all((float)M_LOG2E), rounder);
    vec n = shifted - rounder;
    vec r = vec_fma(n, vec_all(-LN2_LOW), vec_fma(n, vec_all(-LN2_HIGH), x));
    return (exp_parts){(vec_bits)shifted, vec_fma(POLYNOMIAL(r, terms), r * r, r)};
}

INLINE vec power_of_two(vec_bits exponent)
{
    return (vec)(exponent << 23);
}

/* The exponent's field is 0 here, which makes the power of two 0. */
#define EXP_UNDERFLOW (-88.0F)

/* exp(x) for x <= 0. A result below the smallest normal float may come out as 0. */
INLINE vec vec_exp_negative(vec x)
{
    exp_parts parts = split_exp(vec_at_least(x, vec_all(EXP_UNDERFLOW)));
    vec scale = power_of_two(parts.exponent);
    return vec_fma(parts.fraction, scale, scale);
}

INLINE vec vec_exp(vec x)
{
    exp_parts parts = split_exp(vec_at_most(vec_at_least(x, vec_all(-104.0F)), vec_all(89.0F)));
    /* Near the ends of the range 2^n is no normal float, but its two halves are. */
    vec_bits doubled = (parts.exponent + 127U) & 0x1ffU;
    vec_bits half = doubled >> 1;
    return (parts.fraction + 1.0F) * power_of_two(half) * power_of_two(doubled - half);
}

INLINE vec vec_log(vec x)
{
    /* (2 atanh(s) - 2 s) / s^3, in s^2 */
    static const float terms[] = {0.298722535F, 0.399775237F, 0.666667759F};
    const uint32_t root_half = 0x3f3504f3U;

    /* x = 2^n (1 + f), with 1 + f between the roots of 1/2 and 2. */
    vec_mask denormal = x < FLT_MIN;
    vec_bits bits = (vec_bits)vec_select(denormal, x * 0x1p23F, x) - root_half;
    vec n = __builtin_convertvector(((vec_mask)bits >> 23) - (denormal & 23), vec);
    vec f = (vec)((bits & 0x007fffffU) + root_half) - 1.0F;

    vec s = f / (f + 2.0F);
    vec excess = s * (f - s * s * POLYNOMIAL(s * s, terms));
    vec result = vec_fma(n, vec_all(LN2_HIGH), vec_fma(n, vec_all(LN2_LOW), f - excess));
    result = vec_select(x < INFINITY, result, x);
    result = vec_select(x < 0.0F, vec_all(NAN), result);
    return vec_select(x == 0.0F, vec_all(-INFINITY), result);
}

INLINE vec vec_relu(vec x)
{
    return vec_at_least(x, vec_all(0.0F));
}

INLINE vec vec_sigmoid(vec x)
{
    vec small = vec_exp_negative(-vec_abs(x));
    return vec_select(x < 0.0F, small, vec_all(1.0F)) / (small + 1.0F);
}

INLINE vec vec_swish(vec x)
{
    return x * vec_sigmoid(x);
}

/* Through exp(-2|x|) - 1, which keeps its precision near 0. */
INLINE vec vec_tanh(vec x)
{
    exp_parts parts = split_exp(vec_at_least(vec_abs(x) * -2.0F, vec_all(-20.0F)));
    vec scale = power_of_two(parts.exponent);
    vec less_one = vec_fma(parts.fraction, scale, scale - 1.0F);
    return vec_copy_sign(less_one / (less_one + 2.0F), x);
}

/* The probability that a standard normal variable exceeds t >= 0. */
INLINE vec normal_tail(vec t)
{
    /* tail(t) exp(t^2 / 2) / u, in u = 3 / (3 + t), for t up to where the tail underflows */
    static const float terms[] = {-0.0231610276F, 0.131480083F,   -0.275070459F,
                                  0.22316207F,    -0.0561779477F, 0.121064842F,
                                  0.112137139F,   0.133612514F,   0.132952809F};
    vec u = 3.0F / (t + 3.0F);
    return POLYNOMIAL(u, terms) * (u * vec_exp_negative(t * -0.5F * t));
}

INLINE vec vec_erf(vec x)
{
    /* erf(x) / x - 1 for |x| <= 1, in x^2 */
    static const float terms[] = {7.85377415e-05F, -0.000801016926F, 0.00518832495F, -0.026853811F,
                                  0.112835854F,    -0.37612626F,     0.128379166F};
    vec size = vec_abs(x);
    vec near = vec_fma(POLYNOMIAL(x * x, terms), size, size);
    vec far = vec_fma(normal_tail(size * (float)M_SQRT2), vec_all(-2.0F), vec_all(1.0F));
    return vec_copy_sign(vec_select(size < 1.0F, near, far), x);
}

/*
 * Far below 0 both forms of GELU magnify any change in x, and with it the rounding of x^2. There
 * the result is the true one for an argument within a few units of x.
 */
INLINE vec vec_gelu(vec x)
{
    vec tail = normal_tail(vec_abs(x));
    return x * vec_select(x < 0.0F, tail, 1.0F - tail);
}

/* (1 + tanh(u)) / 2 is sigmoid(2 u), which does not cancel. */
INLINE vec vec_gelu_tanh(vec x)
{
    const double linear = M_2_SQRTPI * M_SQRT2;
    vec factor = vec_fma(x * x, vec_all((float)(0.044715 * linear)), vec_all((float)linear));
    return x * vec_sigmoid(x * factor);
}

#endif
