/* The kernels that work on a row, against plain C in double precision. */
#include "tests/providers/simd/harness.h"

enum {
    ROUNDS = 150
};

/* Every short length, and then long ones. */
static size_t length_for(size_t round)
{
    return round < 80 ? round + 1 : random_size(81, 20000);
}

static void sums_stay_accurate_on_long_rows(void **state)
{
    (void)state;
    for (size_t round = 0; round <= ROUNDS; round++) {
        const size_t count = round == ROUNDS ? 3000000 : length_for(round) - 1;
        float *in = guarded_floats(count, 1.0F);
        double exact = 0.0;
        for (size_t i = 0; i < count; i++) {
            in[i] += 2.0F;
            exact += in[i];
        }
        assert_near(simd.sum(in, count), exact, 4e-7 * exact);
        release_buffers();
    }
}

static void check_softmax(const float *in, size_t count)
{
    float *plain = guarded_floats(count, 1.0F);
    float *logs = guarded_floats(count, 1.0F);
    memcpy(logs, in, count * sizeof(float));
    simd.softmax(plain, in, count);
    simd.log_softmax(logs, logs, count);
    double most = -INFINITY;
    double total = 0.0;
    for (size_t i = 0; i < count; i++) {
        most = fmax(most, in[i]);
    }
    for (size_t i = 0; i < count; i++) {
        total += exp(in[i] - most);
    }
    for (size_t i = 0; i < count; i++) {
        /* The difference from the largest is rounded, and that error is the exponent's. */
        double exact = in[i] - most - log(total);
        double tolerance = isfinite(exact) ? 6e-7 + 2.0 * ulp_at(exact) : 0.0;
        assert_near(plain[i], exp(exact), tolerance * exp(exact) + FLT_MIN);
        assert_near(logs[i], exact, tolerance);
    }
    release_buffers();
}

static void softmax_is_accurate_whatever_the_offset(void **state)
{
    (void)state;
    for (size_t round = 0; round < ROUNDS; round++) {
        const size_t count = length_for(round);
        const float offset = random_float(-1000.0F, 1000.0F);
        float *in = guarded_floats(count, round % 2 == 0 ? 3.0F : 80.0F);
        for (size_t i = 0; i < count; i++) {
            in[i] += offset;
        }
        check_softmax(in, count);
    }
}

static void softmax_masks_minus_infinity_and_spreads_nan(void **state)
{
    (void)state;
    static const float values[] = {-INFINITY, -FLT_MAX, INFINITY, NAN};
    for (size_t round = 0; round < 4 * ROUNDS; round++) {
        const size_t count = round / 4 % 40 + 1;
        float *in = guarded_floats(count, 3.0F);
        in[random_size(0, count - 1)] = values[round % 4];
        check_softmax(in, count);
    }
}

static void masked_padding_changes_no_bit_of_a_softmax(void **state)
{
    (void)state;
    for (size_t round = 0; round < ROUNDS; round++) {
        const size_t count = length_for(round);
        const size_t before = random_size(0, 40);
        const size_t all = before + count + random_size(0, 40);
        float *plain = guarded_floats(count, 3.0F);
        float *padded = guarded_floats(all, 1.0F);
        for (size_t i = 0; i < all; i++) {
            padded[i] = round % 2 == 0 ? -INFINITY : -10000.0F;
        }
        memcpy(padded + before, plain, count * sizeof(float));
        simd.softmax(plain, plain, count);
        simd.softmax(padded, padded, all);
        assert_memory_equal(padded + before, plain, count * sizeof(float));
        release_buffers();
    }
}

static void largest_and_exp_sum_give_the_log_sum(void **state)
{
    (void)state;
    for (size_t round = 0; round < ROUNDS; round++) {
        const size_t count = length_for(round);
        float *in = guarded_floats(count, round % 2 == 0 ? 3.0F : 80.0F);
        in[random_size(0, count - 1)] = count > 1 ? -INFINITY : 1.0F;
        double most = -INFINITY;
        double total = 0.0;
        for (size_t i = 0; i < count; i++) {
            most = fmax(most, in[i]);
        }
        for (size_t i = 0; i < count; i++) {
            total += exp(in[i] - most);
        }
        assert_near(simd.largest(in, count), most, 0.0);
        assert_near(simd.exp_sum(in, count, (float)most), total, 6e-7 * total);
        in[random_size(0, count - 1)] = NAN;
        assert_near(simd.exp_sum(in, count, (float)most), NAN, 0.0);
        release_buffers();
    }
}

static void layer_norm_is_accurate_far_from_zero(void **state)
{
    (void)state;
    for (size_t round = 0; round < ROUNDS; round++) {
        const size_t count = length_for(round);
        const float offset = round % 3 == 0 ? 100.0F : 0.0F;
        float *in = guarded_floats(count, 2.0F);
        const float *scale = guarded_floats(count, 1.0F);
        const float *bias = round % 2 == 0 ? guarded_floats(count, 1.0F) : NULL;
        float *out = guarded_floats(count, 1.0F);
        double mean = 0.0;
        double variance = 0.0;
        for (size_t i = 0; i < count; i++) {
            in[i] += offset;
            mean += in[i] / (double)count;
        }
        for (size_t i = 0; i < count; i++) {
            variance += (in[i] - mean) * (in[i] - mean) / (double)count;
        }
        const double inverse = 1.0 / sqrt(variance + 0.25);
        const double tolerance = 4.0 * ulp_at(offset + 2.0);

        simd_moments moments = simd.layer_norm(out, in, scale, bias, count, 0.25F);
        assert_near(moments.mean, mean, tolerance);
        assert_near(moments.inverse_deviation, inverse, 1e-6);
        for (size_t i = 0; i < count; i++) {
            double exact = (in[i] - mean) * inverse * scale[i] + (bias == NULL ? 0.0 : bias[i]);
            assert_near(out[i], exact, tolerance);
        }
        release_buffers();
    }
}

static void a_window_slides_over_rows_of_any_length(void **state)
{
    (void)state;
    for (size_t round = 0; round < ROUNDS; round++) {
        const size_t count = random_size(1, round % 2 == 0 ? 40 : 600);
        const ptrdiff_t offsets[] = {(ptrdiff_t)random_size(0, 9), 9, 0, 4};
        const float *weights = guarded_floats(4, 1.0F);
        float *in = guarded_floats(count + 9, 1.0F);
        float *results[] = {guarded_floats(count, 1.0F), guarded_floats(count, 1.0F),
                            guarded_floats(count, 1.0F)};
        in[random_size(0, count + 8)] = NAN;
        simd.slide_sum(&(simd_slide){in, offsets, weights, 4, 0.5F, results[0], count});
        simd.slide_sum(&(simd_slide){in, offsets, NULL, 4, 0.5F, results[1], count});
        simd.slide_max(&(simd_slide){in, offsets, NULL, 4, 0.5F, results[2], count});
        for (size_t i = 0; i < count; i++) {
            double exact[] = {0.5, 0.5, 0.5};
            for (size_t tap = 0; tap < 4; tap++) {
                const double x = in[offsets[tap] + (ptrdiff_t)i];
                exact[0] += weights[tap] * x;
                exact[1] += x;
                exact[2] = isnan(exact[1]) ? NAN : fmax(exact[2], x);
            }
            assert_near(results[0][i], exact[0], 1e-6);
            assert_near(results[1][i], exact[1], 1e-6);
            assert_near(results[2][i], exact[2], 0.0);
        }
        release_buffers();
    }
}

int main(void)
{
    static const struct CMUnitTest tests[] = {
        cmocka_unit_test(sums_stay_accurate_on_long_rows),
        cmocka_unit_test(softmax_is_accurate_whatever_the_offset),
        cmocka_unit_test(softmax_masks_minus_infinity_and_spreads_nan),
        cmocka_unit_test(masked_padding_changes_no_bit_of_a_softmax),
        cmocka_unit_test(largest_and_exp_sum_give_the_log_sum),
        cmocka_unit_test(layer_norm_is_accurate_far_from_zero),
        cmocka_unit_test(a_window_slides_over_rows_of_any_length),
    };
    return run_on_each_tier(tests, sizeof(tests) / sizeof(tests[0]));
}
