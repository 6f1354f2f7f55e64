/* The vector kernels that only transformers need, against plain C in double precision. */
#include "tests/providers/simd/harness.h"

enum {
    ROUNDS = 300
};

/* The same product by the kernel that multiplies packed panels. */
static const float *packed_product(const simd_dots *job)
{
    const size_t width = simd.panel_width;
    const size_t panels = (job->columns + width - 1) / width;
    float *packed = guarded_floats(panels * width * job->depth, 1.0F);
    float *out = guarded_floats(job->rows * job->columns, 1.0F);
    for (size_t column = 0; column < job->columns; column++) {
        float *to = packed + column / width * width * job->depth + column % width;
        for (size_t step = 0; step < job->depth; step++) {
            to[step * width] = job->b[(ptrdiff_t)column * job->b_column_stride + (ptrdiff_t)step];
        }
    }
    simd.gemm(&(simd_gemm){job->rows, job->columns, job->depth, job->a, (ptrdiff_t)job->depth, 1,
                           packed, (ptrdiff_t)width, (ptrdiff_t)(width * job->depth), .out = out,
                           .out_stride = (ptrdiff_t)job->columns});
    return out;
}

static void dots_are_accurate_and_have_the_bits_of_the_product(void **state)
{
    (void)state;
    for (size_t round = 0; round < ROUNDS; round++) {
        simd_dots job = {random_size(1, 14), random_size(1, 40), .depth = random_size(1, 70)};
        const size_t stride = job.depth + random_size(0, 5);
        const size_t last_column = (job.columns - 1) * stride;
        const bool backwards = round % 4 == 0;
        job.a = guarded_floats(job.rows * job.depth, 1.0F);
        job.b = guarded_floats(last_column + job.depth, 1.0F) + (backwards ? last_column : 0);
        job.b_column_stride = backwards ? -(ptrdiff_t)stride : (ptrdiff_t)stride;
        job.out_stride = job.columns + random_size(0, 3);
        job.out = guarded_floats((job.rows - 1) * job.out_stride + job.columns, 1.0F);
        simd.dots(&job);

        const float *same = packed_product(&job);
        for (size_t row = 0; row < job.rows; row++) {
            const float *found = job.out + row * job.out_stride;
            assert_memory_equal(found, same + row * job.columns, job.columns * sizeof *found);
            for (size_t column = 0; column < job.columns; column++) {
                const float *key = job.b + (ptrdiff_t)column * job.b_column_stride;
                double exact = 0.0;
                for (size_t step = 0; step < job.depth; step++) {
                    exact += (double)job.a[row * job.depth + step] * key[step];
                }
                assert_near(found[column], exact, (double)job.depth * FLT_EPSILON);
            }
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
        cmocka_unit_test(dots_are_accurate_and_have_the_bits_of_the_product),
        cmocka_unit_test(rotation_follows_its_formula),
        cmocka_unit_test(rms_norm_does_not_centre),
    };
    return run_on_each_tier(tests, sizeof(tests) / sizeof(tests[0]));
}
