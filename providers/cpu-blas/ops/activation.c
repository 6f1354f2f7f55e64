/* Activation functions. Each is written so that NaN passes through it. */
#include <string.h>
#include <tgmath.h>

#include "providers/common/shape.h"
#include "providers/cpu-blas/ops/convert.h"
#include "providers/cpu-blas/ops/elementwise.h"

/* Macros, so that they serve both floating-point types. */
#define UNIT_RANGE(x) ((x) < 0 ? 0 : ((x) > 1 ? 1 : (x)))
#define SOFTPLUS(x) (((x) > 0 ? (x) : 0) + log1p(exp(-fabs(x))))

SIMD_UNARY_ROW(relu_float32, SIMD_RELU)
UNARY_ROW(relu_float64, double, double, x < 0 ? 0 : x)
UNARY_ROW(relu_int64, int64_t, int64_t, x < 0 ? 0 : x)
static const formula_rows relu = {
    .float32 = relu_float32, .float64 = relu_float64, .int64 = relu_int64};

SIMD_UNARY_ROW(sigmoid_float32, SIMD_SIGMOID)
UNARY_ROW(sigmoid_float64, double, double, 1 / (1 + exp(-x)))
static const formula_rows sigmoid = {
    .float32 = sigmoid_float32, .float64 = sigmoid_float64, .costly = true};

SIMD_UNARY_ROW(gelu_float32, SIMD_GELU)
UNARY_ROW(gelu_float64, double, double, x / 2 * erfc(-x * M_SQRT1_2))
static const formula_rows gelu = {.float32 = gelu_float32, .float64 = gelu_float64, .costly = true};

SIMD_UNARY_ROW(gelu_tanh_float32, SIMD_GELU_TANH)
UNARY_ROW(gelu_tanh_float64, double, double,
          x / 2 * (1 + tanh(sqrt(M_2_PI) * (x + 0.044715 * x * x * x))))
static const formula_rows gelu_tanh = {
    .float32 = gelu_tanh_float32, .float64 = gelu_tanh_float64, .costly = true};

BINARY_ROW(prelu_float32, float, float, x < 0 ? x * y : x)
BINARY_ROW(prelu_float64, double, double, x < 0 ? x * y : x)
BINARY_ROW(prelu_int64, uint64_t, int64_t, (uint64_t)x *(uint64_t)(x < 0 ? y : 1))
static const formula_rows prelu = {
    .float32 = prelu_float32, .float64 = prelu_float64, .int64 = prelu_int64};

FLOATING_FORMULA(leaky_relu, false, x < 0 ? alpha * x : x);
FLOATING_FORMULA(thresholded_relu, false, x <= alpha ? 0 : x);
FLOATING_FORMULA(celu, true, x < 0 ? alpha * expm1(x / alpha) : x);
FLOATING_FORMULA(hard_sigmoid, false, UNIT_RANGE(x *alpha + beta));
FLOATING_FORMULA(hard_swish, false, UNIT_RANGE((x + 3) / 6) * x);
FLOATING_FORMULA(softplus, true, SOFTPLUS(x));
FLOATING_FORMULA(softsign, false, x / (1 + fabs(x)));

/* For float32 rows around a vector kernel: after(x, kernel(before(x))). */
static void around_kernel(const row_args *row, row_fn *before, simd_unary kernel, row_fn *after)
{
    float inner[CHUNK];
    row_args part = *row;
    part.in[1] = inner;
    for (size_t done = 0; done < row->count; done += CHUNK) {
        part.count = at_most(row->count - done, CHUNK);
        part.in[0] = (const float *)row->in[0] + done;
        part.out = inner;
        before(&part);
        row->simd->unary[kernel](inner, inner, part.count);
        part.out = (float *)row->out + done;
        after(&part);
    }
}

/* `exact` is for float64. For float32, `after` sees kernel(before) as y. */
#define KERNEL_FORMULA(name, exact, before, kernel, after)                                         \
    UNARY_ROW(name##_float64, double, double, exact)                                               \
    UNARY_ROW(name##_before, float, float, before)                                                 \
    BINARY_ROW(name##_after, float, float, after)                                                  \
    static void name##_float32(const row_args *row)                                                \
    {                                                                                              \
        around_kernel(row, name##_before, kernel, name##_after);                                   \
    }                                                                                              \
    static const formula_rows name = {name##_float32, name##_float64, .costly = true}

/* With y = tanh(x / 2), expm1(x) is 2y / (1 - y), which keeps its precision near 0. */
KERNEL_FORMULA(elu, x < 0 ? alpha * expm1(x) : x, x / 2, SIMD_TANH,
               x < 0 ? alpha * 2 * y / (1 - y) : x);
KERNEL_FORMULA(selu, (x < 0 ? alpha * expm1(x) : x) * beta, x / 2, SIMD_TANH,
               (x < 0 ? alpha * 2 * y / (1 - y) : x) * beta);
KERNEL_FORMULA(swish, x / (1 + exp(-alpha * x)), (alpha * x), SIMD_SIGMOID, (x * y));

/* With y = exp(x), tanh(softplus(x)) is n / (n + 2) for n = y(y + 2). It is 1 well before x is 20.
 */
KERNEL_FORMULA(mish, tanh(SOFTPLUS(x)) * x, x < 20 ? x : 20, SIMD_EXP,
               (y + 2) * y / ((y + 2) * y + 2) * x);

const formula_rows *const activation_formulas[OPERATIONS] = {
    [OP_RELU] = &relu,
    [OP_PRELU] = &prelu,
    [OP_LEAKY_RELU] = &leaky_relu,
    [OP_THRESHOLDED_RELU] = &thresholded_relu,
    [OP_ELU] = &elu,
    [OP_SELU] = &selu,
    [OP_CELU] = &celu,
    [OP_GELU] = &gelu,
    [OP_SIGMOID] = &sigmoid,
    [OP_HARD_SIGMOID] = &hard_sigmoid,
    [OP_HARD_SWISH] = &hard_swish,
    [OP_SWISH] = &swish,
    [OP_SOFTPLUS] = &softplus,
    [OP_SOFTSIGN] = &softsign,
    [OP_MISH] = &mish,
    [OP_GELU_TANH] = &gelu_tanh,
};
