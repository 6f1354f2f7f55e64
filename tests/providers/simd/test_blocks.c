/* The kernels that work on a block of a matrix, against plain C. */
#include "tests/providers/simd/harness.h"

/* Elements between the rows of an output hold this, and must keep it. */
#define UNTOUCHED 12345.0F

static size_t extent(size_t rows, ptrdiff_t stride, size_t columns)
{
    return (rows - 1) * (size_t)stride + columns;
}

static float *untouched_floats(size_t count)
{
    float *floats = guarded_floats(count, 1.0F);
    for (size_t i = 0; i < count; i++) {
        floats[i] = UNTOUCHED;
    }
    return floats;
}

/* Any mix of a transposed `a`, a `b` in panels or in rows, and no start, a bias or a matrix. */
static simd_gemm random_block(void)
{
    simd_gemm block = {0};
    block.rows = random_size(1, 3 * simd.tile_rows);
    block.columns = random_size(1, 8 * simd.panel_width);
    block.depth = random_size(1, 40);
    const size_t panels = (block.columns + simd.panel_width - 1) / simd.panel_width;
    const bool transposed = random_size(0, 1) == 1;
    const bool packed = random_size(0, 1) == 1;
    block.a = guarded_floats(block.rows * block.depth, 1.0F);
    block.a_row_stride = (ptrdiff_t)(transposed ? 1 : block.depth);
    block.a_depth_stride = (ptrdiff_t)(transposed ? block.rows : 1);
    block.b = guarded_floats(panels * simd.panel_width * block.depth, 1.0F);
    block.b_depth_stride = (ptrdiff_t)((packed ? 1 : panels) * simd.panel_width);
    block.b_panel_stride = (ptrdiff_t)((packed ? block.depth : 1) * simd.panel_width);
    block.next_b = packed ? block.b + panels * simd.panel_width * block.depth : NULL;
    block.start_stride = (ptrdiff_t)(random_size(0, 1) * block.columns);
    if (random_size(0, 2) > 0) {
        block.start = guarded_floats(extent(block.rows, block.start_stride, block.columns), 1.0F);
    }
    block.out_stride = (ptrdiff_t)(block.columns + random_size(0, 3));
    block.out = untouched_floats(extent(block.rows, block.out_stride, block.columns));
    block.activation = random_size(0, 1) == 1 ? simd.unary[SIMD_RELU] : NULL;
    return block;
}

static double exact_element(const simd_gemm *block, ptrdiff_t row, ptrdiff_t column)
{
    const ptrdiff_t width = (ptrdiff_t)simd.panel_width;
    const float *b = block->b + column / width * block->b_panel_stride + column % width;
    double sum = block->start == NULL ? 0.0 : block->start[row * block->start_stride + column];
    for (ptrdiff_t step = 0; step < (ptrdiff_t)block->depth; step++) {
        sum += (double)block->a[row * block->a_row_stride + step * block->a_depth_stride] *
               b[step * block->b_depth_stride];
    }
    return block->activation == NULL ? sum : fmax(sum, 0.0);
}

static void products_are_right_and_touch_nothing_else(void **state)
{
    (void)state;
    for (size_t round = 0; round < 600; round++) {
        const simd_gemm block = random_block();
        const ptrdiff_t stride = block.out_stride;
        simd.gemm(&block);
        for (ptrdiff_t i = 0; i < (ptrdiff_t)extent(block.rows, stride, block.columns); i++) {
            bool inside = i % stride < (ptrdiff_t)block.columns;
            assert_near(block.out[i],
                        inside ? exact_element(&block, i / stride, i % stride) : UNTOUCHED, 5e-6);
        }
        release_buffers();
    }
}

static void a_row_has_the_same_bits_alone_and_with_its_depth_cut(void **state)
{
    (void)state;
    for (size_t round = 0; round < 300; round++) {
        const simd_gemm block = random_block();
        simd.gemm(&block);

        const ptrdiff_t row = (ptrdiff_t)random_size(0, block.rows - 1);
        simd_gemm first = block;
        first.rows = 1;
        first.depth = random_size(0, block.depth - 1);
        first.a += row * block.a_row_stride;
        first.start = block.start == NULL ? NULL : block.start + row * block.start_stride;
        first.out = guarded_floats(block.columns, 1.0F);
        first.activation = NULL;
        simd.gemm(&first);

        simd_gemm second = first;
        second.depth = block.depth - first.depth;
        second.a += (ptrdiff_t)first.depth * block.a_depth_stride;
        second.b += (ptrdiff_t)first.depth * block.b_depth_stride;
        second.start = first.out;
        second.activation = block.activation;
        simd.gemm(&second);
        assert_memory_equal(second.out, block.out + row * block.out_stride,
                            block.columns * sizeof(float));
        release_buffers();
    }
}

static void the_thin_product_has_the_same_bits_as_the_general_one(void **state)
{
    (void)state;
    for (size_t round = 0; round < 200; round++) {
        simd_gemm block = {
            .rows = random_size(simd.thin_rows, 2 * simd.tile_rows),
            .columns = random_size(1, 3) * simd.thin_width,
            .depth = random_size(1, 200),
            .a_row_stride = 1,
            .b_depth_stride = (ptrdiff_t)simd.panel_width,
            .activation = round % 2 == 0 ? simd.unary[SIMD_RELU] : NULL,
        };
        block.a = guarded_floats(block.rows * block.depth, 1.0F);
        block.a_depth_stride = (ptrdiff_t)block.rows;
        block.b = guarded_floats(block.columns * block.depth, 1.0F);
        block.b_panel_stride = (ptrdiff_t)(block.depth * simd.panel_width);
        block.start_stride = (ptrdiff_t)(random_size(0, 1) * block.columns);
        if (round % 3 > 0) {
            block.start =
                guarded_floats(extent(block.rows, block.start_stride, block.columns), 1.0F);
        }
        block.out_stride = (ptrdiff_t)(block.columns + random_size(0, 3));
        const size_t count = extent(block.rows, block.out_stride, block.columns);
        simd_gemm thin = block;
        block.out = untouched_floats(count);
        thin.out = untouched_floats(count);
        simd.gemm(&block);
        simd.thin_gemm(&thin);
        assert_memory_equal(thin.out, block.out, count * sizeof(float));
        release_buffers();
    }
}

/* The factors are small integers, so the sums are exact. */
static double *guarded_doubles(size_t count)
{
    double *doubles = (void *)guarded_floats(2 * count, 1.0F);
    for (size_t i = 0; i < count; i++) {
        doubles[i] = (double)random_size(0, 20) - 10.0;
    }
    return doubles;
}

static void float64_products_are_right_and_touch_nothing_else(void **state)
{
    (void)state;
    const size_t width = simd.panel_width;
    for (size_t round = 0; round < 100; round++) {
        simd_double_gemm job = {.rows = random_size(1, 5), .depth = random_size(1, 20)};
        job.columns = random_size(1, 3) * width;
        job.a_stride = job.depth + random_size(0, 3);
        job.out_stride = job.columns + random_size(0, 3);
        job.a = guarded_doubles(extent(job.rows, (ptrdiff_t)job.a_stride, job.depth));
        job.b = guarded_doubles(job.columns * job.depth);
        job.bias = round % 2 == 0 ? guarded_doubles(job.columns) : NULL;
        const size_t count = extent(job.rows, (ptrdiff_t)job.out_stride, job.columns);
        const double *before = guarded_doubles(count);
        job.out = memcpy(guarded_doubles(count), before, count * sizeof(double));
        simd.double_gemm(&job);
        for (size_t i = 0; i < count; i++) {
            const size_t column = i % job.out_stride;
            const bool inside = column < job.columns;
            double sum = !inside ? before[i] : job.bias == NULL ? 0.0 : job.bias[column];
            for (size_t step = 0; inside && step < job.depth; step++) {
                sum += job.a[i / job.out_stride * job.a_stride + step] *
                       job.b[(column / width * job.depth + step) * width + column % width];
            }
            assert_true(job.out[i] == sum);
        }
        release_buffers();
    }
}

static void copies_move_every_element_and_nothing_else(void **state)
{
    (void)state;
    for (size_t round = 0; round < 600; round++) {
        const bool transposes = round % 4 == 0;
        const size_t step = round % 4 == 1 ? 2 : 1;
        const size_t rows = random_size(1, 35);
        const size_t columns =
            round % 3 == 0 ? simd.panel_width : random_size(1, round % 5 == 0 ? 300 : 35);
        const size_t spanned = (columns - 1) * step + 1;
        const size_t out_rows = transposes ? columns : rows;
        const size_t out_columns = transposes ? rows : columns;
        const size_t in_stride = spanned + random_size(0, 3);
        const size_t out_stride = out_columns + random_size(0, 3);
        const size_t count = extent(out_rows, (ptrdiff_t)out_stride, out_columns);
        const float *in = guarded_floats(extent(rows, (ptrdiff_t)in_stride, spanned), 1.0F);
        float *out = untouched_floats(count);
        simd_copy_fn *copy = transposes  ? simd.transpose
                             : step == 2 ? simd.copy_alternate
                                         : simd.copy_rows;
        copy(out, (ptrdiff_t)out_stride, in, (ptrdiff_t)in_stride, rows, columns);
        for (size_t i = 0; i < count; i++) {
            size_t row = i / out_stride;
            size_t column = i % out_stride;
            size_t from = transposes ? column * in_stride + row : row * in_stride + column * step;
            assert_near(out[i], column < out_columns ? in[from] : UNTOUCHED, 0.0);
        }
        release_buffers();
    }
}

int main(void)
{
    static const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_are_right_and_touch_nothing_else),
        cmocka_unit_test(a_row_has_the_same_bits_alone_and_with_its_depth_cut),
        cmocka_unit_test(the_thin_product_has_the_same_bits_as_the_general_one),
        cmocka_unit_test(float64_products_are_right_and_touch_nothing_else),
        cmocka_unit_test(copies_move_every_element_and_nothing_else),
    };
    return run_on_each_tier(tests, sizeof(tests) / sizeof(tests[0]));
}
