/* The elementwise kernels against the C library in double precision. */
#include "tests/providers/simd/harness.h"

#include "providers/cpu-blas/simd/denormals.h"

static double relu(double x)
{
    return x < 0.0 ? 0.0 : x;
}

static double sigmoid(double x)
{
    return 1.0 / (1.0 + exp(-x));
}

static double gelu(double x)
{
    return x * 0.5 * erfc(-x / sqrt(2.0));
}

static double swish(double x)
{
    return x * sigmoid(x);
}

static double gelu_tanh(double x)
{
    return x * sigmoid(2.0 * sqrt(2.0 / M_PI) * (x + 0.044715 * x * x * x));
}

static const struct function {
    double (*exact)(double x);
    double ulps;
    double argument_ulps; /* the result may be that of an argument this far off */
    double flushed;       /* a result below this may be lost */
} functions[SIMD_UNARY_COUNT] = {
    [SIMD_RELU] = {relu, 0.0, 0.0, 0.0},
    [SIMD_SIGMOID] = {sigmoid, 3.0, 0.0, FLT_MIN},
    [SIMD_TANH] = {tanh, 3.0, 0.0, 0.0},
    [SIMD_GELU] = {gelu, 6.0, 1.0, 16.0 * FLT_MIN},
    [SIMD_GELU_TANH] = {gelu_tanh, 4.0, 2.0, 16.0 * FLT_MIN},
    [SIMD_SWISH] = {swish, 4.0, 0.0, 90.0 * FLT_MIN},
    [SIMD_ERF] = {erf, 3.0, 0.0, 0.0},
    [SIMD_EXP] = {exp, 1.5, 0.0, 0.0},
    [SIMD_LOG] = {log, 1.5, 0.0, 0.0},
    [SIMD_SQRT] = {sqrt, 0.5, 0.0, 0.0},
};

static void check_accuracy(const float *in, size_t count)
{
    float *out = guarded_floats(count, 1.0F);
    for (size_t which = 0; which < SIMD_UNARY_COUNT; which++) {
        const struct function *function = &functions[which];
        simd.unary[which](out, in, count);
        for (size_t i = 0; i < count; i++) {
            double exact = function->exact(in[i]);
            double tolerance = isfinite(exact) ? function->ulps * ulp_at(exact) : 0.0;
            if (function->argument_ulps > 0.0 && in[i] < 0.0F && isfinite(in[i])) {
                double nearby = in[i] + function->argument_ulps * ulp_at(in[i]);
                tolerance += fabs(function->exact(nearby) - exact);
            }
            if (fabs(exact) < function->flushed) {
                tolerance += function->flushed;
            }
            assert_near(out[i], exact, tolerance);
        }
    }
    release_buffers();
}

static void functions_are_accurate_on_ordinary_arguments(void **state)
{
    (void)state;
    static const float ranges[] = {0.01F, 1.5F, 6.0F, 20.0F, 110.0F};
    for (size_t i = 0; i < sizeof(ranges) / sizeof(ranges[0]); i++) {
        check_accuracy(guarded_floats(40001, ranges[i]), 40001);
    }
}

static void functions_are_accurate_at_every_exponent(void **state)
{
    (void)state;
    const uint32_t step = 65521;
    const size_t count = UINT32_MAX / step;
    float *in = guarded_floats(count, 1.0F);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t bits = i * step;
        memcpy(&in[i], &bits, sizeof(bits));
    }
    check_accuracy(in, count);
}

static void functions_are_right_on_special_values(void **state)
{
    (void)state;
    static const float values[] = {0.0F,     NAN,    INFINITY, FLT_MAX, FLT_MIN, FLT_TRUE_MIN,
                                   88.7228F, 88.73F, 87.3F,    103.9F,  104.1F,  1.0F};
    const size_t count = sizeof(values) / sizeof(values[0]);
    float *in = guarded_floats(2 * count, 1.0F);
    for (size_t i = 0; i < count; i++) {
        in[2 * i] = values[i];
        in[2 * i + 1] = -values[i];
    }
    check_accuracy(in, 2 * count);
}

static void an_element_has_the_same_bits_wherever_it_lies(void **state)
{
    (void)state;
    for (size_t count = 0; count <= 70; count++) {
        const float *in = guarded_floats(count, 5.0F);
        float *out = guarded_floats(count, 1.0F);
        for (size_t which = 0; which < SIMD_UNARY_COUNT; which++) {
            memcpy(out, in, count * sizeof(float));
            simd.unary[which](out, out, count);
            for (size_t i = 0; i < count; i++) {
                float alone = 0.0F;
                simd.unary[which](&alone, &in[i], 1);
                assert_memory_equal(&out[i], &alone, sizeof(alone));
            }
        }
        release_buffers();
    }
}

static void arithmetic_is_exact_with_either_operand_repeated(void **state)
{
    (void)state;
    for (size_t round = 0; round < 400; round++) {
        const size_t count = random_size(0, 70);
        const size_t a_step = random_size(0, 1);
        const size_t b_step = random_size(0, 1);
        const size_t which = random_size(0, SIMD_BINARY_COUNT - 1);
        const float *a = guarded_floats(a_step == 0 ? 1 : count, 9.0F);
        const float *b = guarded_floats(b_step == 0 ? 1 : count, 9.0F);
        float *out = guarded_floats(count, 1.0F);
        simd.binary[which](out, a, a_step, b, b_step, count);
        for (size_t i = 0; i < count; i++) {
            const double x = a[i * a_step];
            const double y = b[i * b_step];
            const double exact[] = {
                [SIMD_ADD] = x + y, [SIMD_SUB] = x - y, [SIMD_MUL] = x * y, [SIMD_DIV] = x / y};
            assert_near(out[i], exact[which], 0.0);
        }
        release_buffers();
    }
}

static void denormals_are_flushed_only_until_the_mode_is_restored(void **state)
{
    (void)state;
#if !defined(__x86_64__) && !defined(__aarch64__)
    skip();
#endif
    const float smallest = FLT_MIN;
    const float half = 0.5F;
    float flushed = 1.0F;
    float kept = 1.0F;
    float_mode mode = denormals_flush();
    simd.binary[SIMD_MUL](&flushed, &smallest, 1, &half, 1, 1);
    denormals_restore(mode);
    simd.binary[SIMD_MUL](&kept, &smallest, 1, &half, 1, 1);
    assert_near(flushed, 0.0, 0.0);
    assert_near(kept, FLT_MIN / 2.0, 0.0);
}

int main(void)
{
    static const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_are_accurate_on_ordinary_arguments),
        cmocka_unit_test(functions_are_accurate_at_every_exponent),
        cmocka_unit_test(functions_are_right_on_special_values),
        cmocka_unit_test(an_element_has_the_same_bits_wherever_it_lies),
        cmocka_unit_test(arithmetic_is_exact_with_either_operand_repeated),
        cmocka_unit_test(denormals_are_flushed_only_until_the_mode_is_restored),
    };
    return run_on_each_tier(tests, sizeof(tests) / sizeof(tests[0]));
}
