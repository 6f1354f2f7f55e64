/* Functions of one and two arrays. A tail goes through the same vector code as the body. */
#include "providers/cpu-blas/simd/functions.h"

INLINE void map(float *out, const float *in, size_t count, vec (*function)(vec))
{
    size_t i = 0;
    /* Two chains at once hide the latency of the longer functions. */
    for (; i + 2 * LANES <= count; i += 2 * LANES) {
        vec first = function(vec_load(in + i));
        vec second = function(vec_load(in + i + LANES));
        vec_store(out + i, first);
        vec_store(out + i + LANES, second);
    }
    if (i + LANES <= count) {
        vec_store(out + i, function(vec_load(in + i)));
        i += LANES;
    }
    if (i < count) {
        vec_store_first(out + i, function(vec_load_first(in + i, count - i)), count - i);
    }
}

#define UNARY(name)                                                                                \
    static void map_##name(float *out, const float *in, size_t count)                              \
    {                                                                                              \
        map(out, in, count, vec_##name);                                                           \
    }

UNARY(relu)
UNARY(sigmoid)
UNARY(tanh)
UNARY(gelu)
UNARY(gelu_tanh)
UNARY(swish)
UNARY(erf)
UNARY(exp)
UNARY(log)
UNARY(sqrt)

INLINE vec combine(simd_binary operation, vec a, vec b)
{
    switch (operation) {
    case SIMD_ADD:
        return a + b;
    case SIMD_SUB:
        return a - b;
    case SIMD_MUL:
        return a * b;
    default:
        return a / b;
    }
}

INLINE void zip_fixed(simd_binary operation, float *out, const float *a, bool a_moves,
                      const float *b, bool b_moves, size_t count)
{
    const vec a_repeated = vec_all(*a);
    const vec b_repeated = vec_all(*b);
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        vec x = a_moves ? vec_load(a + i) : a_repeated;
        vec y = b_moves ? vec_load(b + i) : b_repeated;
        vec_store(out + i, combine(operation, x, y));
    }
    if (i < count) {
        vec x = a_moves ? vec_load_first(a + i, count - i) : a_repeated;
        vec y = b_moves ? vec_load_first(b + i, count - i) : b_repeated;
        vec_store_first(out + i, combine(operation, x, y), count - i);
    }
}

/* Gives each pair of steps a loop of its own. */
INLINE void zip(simd_binary operation, float *out, const float *a, size_t a_step, const float *b,
                size_t b_step, size_t count)
{
    if (count == 0) {
        return;
    }
    if (a_step != 0 && b_step != 0) {
        zip_fixed(operation, out, a, true, b, true, count);
    } else if (a_step != 0) {
        zip_fixed(operation, out, a, true, b, false, count);
    } else if (b_step != 0) {
        zip_fixed(operation, out, a, false, b, true, count);
    } else {
        zip_fixed(operation, out, a, false, b, false, count);
    }
}

#define BINARY(name, operation)                                                                    \
    static void zip_##name(float *out, const float *a, size_t a_step, const float *b,              \
                           size_t b_step, size_t count)                                            \
    {                                                                                              \
        zip(operation, out, a, a_step, b, b_step, count);                                          \
    }

BINARY(add, SIMD_ADD)
BINARY(sub, SIMD_SUB)
BINARY(mul, SIMD_MUL)
BINARY(div, SIMD_DIV)

void TIER(simd_fill_elementwise)(simd_table *table)
{
    table->unary[SIMD_RELU] = map_relu;
    table->unary[SIMD_SIGMOID] = map_sigmoid;
    table->unary[SIMD_TANH] = map_tanh;
    table->unary[SIMD_GELU] = map_gelu;
    table->unary[SIMD_GELU_TANH] = map_gelu_tanh;
    table->unary[SIMD_SWISH] = map_swish;
    table->unary[SIMD_ERF] = map_erf;
    table->unary[SIMD_EXP] = map_exp;
    table->unary[SIMD_LOG] = map_log;
    table->unary[SIMD_SQRT] = map_sqrt;
    table->binary[SIMD_ADD] = zip_add;
    table->binary[SIMD_SUB] = zip_sub;
    table->binary[SIMD_MUL] = zip_mul;
    table->binary[SIMD_DIV] = zip_div;
}
