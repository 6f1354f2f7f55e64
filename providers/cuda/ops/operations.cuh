/* The operations on single numbers, with the results that docs/operators.md gives. */
#ifndef CUDA_OPS_OPERATIONS_CUH
#define CUDA_OPS_OPERATIONS_CUH

#include "providers/common/ops/operation.h"
#include "providers/cuda/ops/elements.cuh"

/* Integers are computed as unsigned ones, so that they wrap around. */
template <typename W> using wrapping = std::conditional_t<std::is_integral_v<W>, uint64_t, W>;

/* OP_ADD, OP_MUL, OP_MIN or OP_MAX. NaN on either side wins. */
template <typename W> __device__ W combined(operation does, W x, W y)
{
    if (does == OP_ADD) {
        return (W)((wrapping<W>)x + (wrapping<W>)y);
    }
    if (does == OP_MUL) {
        return (W)((wrapping<W>)x * (wrapping<W>)y);
    }
    /* NOLINTNEXTLINE(misc-redundant-expression) */
    return x != x || (does == OP_MIN ? x < y : x > y) ? x : y;
}

template <typename W> __device__ bool is_negative(W x)
{
    if constexpr (std::is_signed_v<W>) {
        return x < 0;
    } else {
        return false;
    }
}

template <typename W> __device__ W negated(W x)
{
    return (W)(-(wrapping<W>)x);
}

template <typename W> __device__ W magnitude(W x)
{
    if constexpr (std::is_floating_point_v<W>) {
        return fabs(x);
    } else {
        return is_negative(x) ? negated(x) : x;
    }
}

/* ---- Integers ---- */

template <typename W> __device__ bool is_minus_one(W x)
{
    return std::is_signed_v<W> && x == (W)-1;
}

template <typename W> __device__ W quotient(W x, W y)
{
    if constexpr (std::is_integral_v<W>) {
        if (y == 0 || is_minus_one(y)) {
            return combined(OP_MUL, x, y);
        }
    }
    return x / y;
}

template <typename W> __device__ W integer_power(W base, W exponent)
{
    if (is_negative(exponent) && base != 1 && !is_minus_one(base)) {
        return 0;
    }
    W result = 1;
    for (uint64_t left = (uint64_t)exponent; left > 0; left /= 2) {
        result = left % 2 == 1 ? combined(OP_MUL, result, base) : result;
        base = combined(OP_MUL, base, base);
    }
    return result;
}

template <typename W> __device__ W of_integers(operation does, W x, W y)
{
    if (does == OP_POW) {
        return integer_power(x, y);
    }
    const W rest = y == 0 || is_minus_one(y) ? 0 : x % y;
    return does == OP_MOD && rest != 0 && is_negative(rest) != is_negative(y) ? rest + y : rest;
}

/* ---- Floats ---- */

/* The device's pow() may miss a whole number by a bit or two, which a cast would then truncate. */
template <typename W> __device__ W power(W x, W y)
{
    if (y == 2 || y == 3) {
        return y == 2 ? x * x : x * x * x;
    }
    if (y == W(0.5)) {
        return sqrt(x);
    }
    const W result = pow(x, y);
    return fabs(result - rint(result)) <= fabs(result) * W(0x1p-51) ? rint(result) : result;
}

template <typename W> __device__ W unit_range(W x)
{
    return x < 0 ? 0 : (x > 1 ? 1 : x);
}

template <typename W> __device__ W softplus(W x)
{
    return (x > 0 ? x : 0) + log1p(exp(-fabs(x)));
}

template <typename W> __device__ W activated(operation does, W x, W alpha, W beta)
{
    switch (does) {
    case OP_LEAKY_RELU:
        return x < 0 ? alpha * x : x;
    case OP_THRESHOLDED_RELU:
        return x <= alpha ? 0 : x;
    case OP_ELU:
        return x < 0 ? alpha * expm1(x) : x;
    case OP_SELU:
        return (x < 0 ? alpha * expm1(x) : x) * beta;
    case OP_CELU:
        return x < 0 ? alpha * expm1(x / alpha) : x;
    case OP_GELU:
        return x / 2 * erfc(-x * W(M_SQRT1_2));
    case OP_GELU_TANH:
        return x / 2 * (1 + tanh(W(M_2_SQRTPI * M_SQRT1_2) * (x + W(0.044715) * x * x * x)));
    case OP_SIGMOID:
        return 1 / (1 + exp(-x));
    case OP_HARD_SIGMOID:
        return unit_range(x * alpha + beta);
    case OP_HARD_SWISH:
        return unit_range((x + 3) / 6) * x;
    case OP_SWISH:
        return x / (1 + exp(-alpha * x));
    case OP_SOFTPLUS:
        return softplus(x);
    case OP_SOFTSIGN:
        return x / (1 + fabs(x));
    default:
        return tanh(softplus(x)) * x; /* Mish */
    }
}

template <typename W> __device__ W of_floats(operation does, W x, W y, W alpha, W beta)
{
    /* clang-format off */
    switch (does) {
    case OP_FMOD:       return fmod(x, y);
    case OP_POW:        return power(x, y);
    case OP_FLOOR:      return floor(x);
    case OP_CEIL:       return ceil(x);
    case OP_ROUND:      return rint(x);
    case OP_RECIPROCAL: return 1 / x;
    case OP_SQRT:       return sqrt(x);
    case OP_EXP:        return exp(x);
    case OP_LOG:        return log(x);
    case OP_ERF:        return erf(x);
    case OP_SIN:        return sin(x);
    case OP_COS:        return cos(x);
    case OP_TAN:        return tan(x);
    case OP_ASIN:       return asin(x);
    case OP_ACOS:       return acos(x);
    case OP_ATAN:       return atan(x);
    case OP_SINH:       return sinh(x);
    case OP_COSH:       return cosh(x);
    case OP_TANH:       return tanh(x);
    case OP_ASINH:      return asinh(x);
    case OP_ACOSH:      return acosh(x);
    case OP_ATANH:      return atanh(x);
    case OP_IS_NAN:     return isnan(x) ? 1 : 0;
    case OP_IS_INF:     return x == alpha || x == beta;
    default:            return activated(does, x, alpha, beta);
    }
    /* clang-format on */
}

/* ---- Any number ---- */

/* True is 1. Inlined, this would be most of a kernel several times over. */
template <typename W>
__device__ __noinline__ W computed(operation does, W x, W y, float alpha, float beta)
{
    switch (does) {
    case OP_SUB:
        return (W)((wrapping<W>)x - (wrapping<W>)y);
    case OP_DIV:
        return quotient(x, y);
    case OP_MIN:
    case OP_MAX:
        return combined(does, x, y);
    case OP_ABS:
        return magnitude(x);
    case OP_NEG:
        return negated(x);
    case OP_SIGN:
        return x > 0 ? 1 : (is_negative(x) ? (W)-1 : magnitude(x));
    case OP_RELU:
        return is_negative(x) ? 0 : x;
    case OP_PRELU:
        return is_negative(x) ? combined(OP_MUL, x, y) : x;
    case OP_EQUAL:
        return x == y;
    case OP_LESS:
        return x < y;
    case OP_LESS_OR_EQUAL:
        return x <= y;
    case OP_GREATER:
        return x > y;
    case OP_GREATER_OR_EQUAL:
        return x >= y;
    case OP_XOR:
        return x != y;
    case OP_NOT:
        return x == 0;
    default:
        if constexpr (std::is_integral_v<W>) {
            return of_integers(does, x, y);
        } else {
            return of_floats<W>(does, x, y, alpha, beta);
        }
    }
}

#endif
