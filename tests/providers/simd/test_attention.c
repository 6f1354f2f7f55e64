/* The vector kernels that only transformers need. */
#include "tests/providers/simd/harness.h"

enum {
    ROUNDS = 300
};

/* A random job, and where it has the element of b at each depth and column. */
typedef struct example {
    simd_unpacked job;
    ptrdiff_t depth_step;
    ptrdiff_t column_step;
} example;

static example random_example(bool by_columns, bool backwards)
{
    simd_unpacked job = {random_size(1, 20), random_size(1, 100), .depth = random_size(1, 70)};
    const size_t length = by_columns ? job.depth : job.columns;
    const size_t stride = length + random_size(0, 5);
    const size_t last = ((by_columns ? job.columns : job.depth) - 1) * stride;
    job.a_stride = job.depth + random_size(0, 3);
    job.a = guarded_floats((job.rows - 1) * job.a_stride + job.depth, 1.0F);
    job.b = guarded_floats(last + length, 1.0F) + (backwards ? last : 0);
    job.b_stride = backwards ? -(ptrdiff_t)stride : (ptrdiff_t)stride;
    job.out_stride = job.columns + random_size(0, 3);
    job.out = guarded_floats((job.rows - 1) * job.out_stride + job.columns, 1.0F);
    return (example){job, by_columns ? 1 : job.b_stride, by_columns ? job.b_stride : 1};
}

static float b_at(const example *given, size_t step, size_t column)
{
    return given->job
        .b[(ptrdiff_t)step * given->depth_step + (ptrdiff_t)column * given->column_step];
}

/* The same product by the kernel for packed panels, which test_blocks.c checks. */
static const float *packed_product(const example *given, const float *start)
{
    const simd_unpacked *job = &given->job;
    const size_t width = simd.panel_width;
    const size_t panels = (job->columns + width - 1) / width;
    float *packed = guarded_floats(panels * width * job->depth, 1.0F);
    float *out = guarded_floats(job->rows * job->columns, 1.0F);
    for (size_t column = 0; column < job->columns; column++) {
        for (size_t step = 0; step < job->depth; step++) {
            packed[(column / width * job->depth + step) * width + column % width] =
                b_at(given, step, column);
        }
    }
    simd.gemm(&(simd_gemm){job->rows, job->columns, job->depth, job->a, (ptrdiff_t)job->a_stride, 1,
                           packed, SIMD_FLOAT32, (ptrdiff_t)width, (ptrdiff_t)(width * job->depth),
                           .start = start, .start_stride = (ptrdiff_t)job->out_stride, .out = out,
                           .out_stride = (ptrdiff_t)job->columns});
    return out;
}

static void unpacked_products_have_the_bits_of_packed_ones(void **state)
{
    (void)state;
    for (size_t round = 0; round < ROUNDS; round++) {
        const bool by_columns = round % 2 == 0;
        const example given = random_example(by_columns, round % 3 == 0);
        const simd_unpacked *job = &given.job;
        const float *expected = packed_product(&given, by_columns ? NULL : job->out);
        (by_columns ? simd.by_columns : simd.add_by_rows)(job);
        for (size_t row = 0; row < job->rows; row++) {
            assert_memory_equal(job->out + row * job->out_stride, expected + row * job->columns,
                                job->columns * sizeof *expected);
        }
        release_buffers();
    }
}

static void rotation_follows_its_formula(void **state)
{
    (void)state;
    for (size_t count = 1; count < 70; count++) {
        const float *in = guarded_floats(count, 1.0F);
        const float *cosines = guarded_floats(count, 1.0F);
        const float *partners = guarded_floats(count, 1.0F);
        const float *sines = guarded_floats(count, 1.0F);
        const float sign = count % 3 == 0 ? -1.0F : 1.0F;
        float *out = guarded_floats(count, 1.0F);
        simd.rotate(out, in, cosines, partners, sines, sign, count);
        for (size_t i = 0; i < count; i++) {
            double exact = (double)in[i] * cosines[i] + (double)sign * partners[i] * sines[i];
            assert_near(out[i], exact, FLT_EPSILON);
        }
        release_buffers();
    }
}

static void rms_norm_does_not_centre(void **state)
{
    (void)state;
    for (size_t round = 0; round < ROUNDS; round++) {
        const size_t count = round < 80 ? round + 1 : random_size(81, 5000);
        float *in = guarded_floats(count, 2.0F);
        const float *scale = guarded_floats(count, 1.0F);
        float *out = guarded_floats(count, 1.0F);
        double mean_square = 0.0;
        for (size_t i = 0; i < count; i++) {
            in[i] += 1.0F;
            mean_square += (double)in[i] * in[i] / (double)count;
        }
        simd.rms_norm(out, in, scale, NULL, count, 0.25F);
        for (size_t i = 0; i < count; i++) {
            double exact = in[i] / sqrt(mean_square + 0.25) * scale[i];
            assert_near(out[i], exact, 6.0 * ulp_at(exact));
        }
        release_buffers();
    }
}

int main(void)
{
    static const struct CMUnitTest tests[] = {
        cmocka_unit_test(unpacked_products_have_the_bits_of_packed_ones),
        cmocka_unit_test(rotation_follows_its_formula),
        cmocka_unit_test(rms_norm_does_not_centre),
    };
    return run_on_each_tier(tests, sizeof(tests) / sizeof(tests[0]));
}
