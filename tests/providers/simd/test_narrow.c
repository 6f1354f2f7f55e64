/* The kernels for weights of 16, 8 and 4 bits, against plain C. */
#include "tests/providers/simd/harness.h"

static void *guarded_bytes(size_t count)
{
    const size_t floats = (count + sizeof(float) - 1) / sizeof(float);
    uint8_t *bytes = (uint8_t *)(guarded_floats(floats, 1.0F) + floats) - count;
    for (size_t i = 0; i < count; i++) {
        bytes[i] = (uint8_t)random_size(0, 255);
    }
    return bytes;
}

static float value_of_half(uint16_t half, simd_storage storage)
{
    const int fraction_bits = storage == SIMD_FLOAT16 ? 10 : 7;
    const int bias = storage == SIMD_FLOAT16 ? 15 : 127;
    const int exponent = (half & 0x7fff) >> fraction_bits;
    const int fraction = half & ((1 << fraction_bits) - 1);
    float magnitude = ldexpf((float)fraction, 1 - bias - fraction_bits);
    if (exponent == 2 * bias + 1) {
        magnitude = fraction == 0 ? INFINITY : NAN;
    } else if (exponent > 0) {
        magnitude =
            ldexpf((float)(fraction + (1 << fraction_bits)), exponent - bias - fraction_bits);
    }
    return half & 0x8000 ? -magnitude : magnitude;
}

static void every_half_widens_to_its_value(void **state)
{
    (void)state;
    const size_t count = 65536;
    uint16_t *halves = guarded_bytes(count * sizeof(*halves));
    for (size_t i = 0; i < count; i++) {
        halves[i] = (uint16_t)i;
    }
    simd_gemm block = {
        .rows = 1,
        .columns = count,
        .depth = 1,
        .a = &(float){1.0F},
        .b = (const float *)halves,
        .b_panel_stride = (ptrdiff_t)simd.panel_width / 2,
        .out = guarded_floats(count, 1.0F),
    };
    for (block.b_storage = SIMD_BFLOAT16; block.b_storage <= SIMD_FLOAT16; block.b_storage++) {
        simd.gemm(&block);
        for (size_t i = 0; i < count; i++) {
            assert_near(block.out[i], value_of_half(halves[i], block.b_storage), 0.0);
        }
    }
    release_buffers();
}

static void halves_give_the_bits_of_floats_of_the_same_value(void **state)
{
    (void)state;
    for (size_t round = 0; round < 300; round++) {
        const bool is_thin = round % 3 == 0;
        const size_t panels =
            is_thin ? simd.thin_width / simd.panel_width * random_size(1, 2) : random_size(1, 7);
        simd_gemm wide = {
            .rows = is_thin ? random_size(simd.thin_rows, 2 * simd.tile_rows)
                            : random_size(1, 3 * simd.tile_rows),
            .columns = panels * simd.panel_width - (is_thin ? 0 : random_size(0, 7)),
            .depth = random_size(1, 140),
            .a_row_stride = 1,
            .b_depth_stride = (ptrdiff_t)simd.panel_width,
        };
        const size_t count = panels * simd.panel_width * wide.depth;
        const simd_storage storage = round % 2 == 0 ? SIMD_BFLOAT16 : SIMD_FLOAT16;
        uint16_t *halves = guarded_bytes(count * sizeof(*halves));
        float *floats = guarded_floats(count, 1.0F);
        for (size_t i = 0; i < count; i++) {
            halves[i] &= 0xbfff; /* below 2 */
            floats[i] = value_of_half(halves[i], storage);
        }
        wide.a = guarded_floats(wide.rows * wide.depth, 1.0F);
        wide.a_depth_stride = (ptrdiff_t)wide.rows;
        wide.b = floats;
        wide.b_panel_stride = (ptrdiff_t)(count / panels);
        wide.out = guarded_floats(wide.rows * wide.columns, 1.0F);
        wide.out_stride = (ptrdiff_t)wide.columns;
        simd.gemm(&wide);

        simd_gemm narrow = wide;
        narrow.b = (const float *)halves;
        narrow.b_storage = storage;
        narrow.b_depth_stride /= 2;
        narrow.b_panel_stride /= 2;
        narrow.out = guarded_floats(wide.rows * wide.columns, 1.0F);
        (is_thin ? simd.thin_gemm : simd.gemm)(&narrow);
        assert_memory_equal(narrow.out, wide.out, wide.rows * wide.columns * sizeof(float));
        release_buffers();
    }
}

static size_t at_most(size_t count, size_t limit)
{
    return count < limit ? count : limit;
}

static int16_t *element_of_a(const simd_integer_gemm *job, size_t row, size_t step)
{
    const size_t first = row - row % simd.tile_rows;
    const size_t rows = at_most(job->rows - first, simd.tile_rows);
    const size_t group = step / SIMD_GROUP_DEPTH * rows + row - first;
    return (int16_t *)job->a + first * job->depth + group * SIMD_GROUP_DEPTH +
           step % SIMD_GROUP_DEPTH;
}

static size_t header_bytes(bool has_zero_points)
{
    return simd.panel_width * (sizeof(float) + has_zero_points);
}

static size_t code_bytes(const simd_integer_gemm *job, size_t depth)
{
    return depth * simd.panel_width / (job->has_nibbles ? 2 : 1);
}

static uint8_t *block_of(const simd_integer_gemm *job, size_t step, size_t column)
{
    const size_t bytes = header_bytes(job->a_sums != NULL) + code_bytes(job, job->block_depth);
    return (uint8_t *)job->b + column / simd.panel_width * job->panel_bytes +
           step / job->block_depth * bytes;
}

/* The code less its zero point. */
static int element_of_b(const simd_integer_gemm *job, size_t step, size_t column)
{
    const int8_t *block = (const int8_t *)block_of(job, step, column);
    const int8_t *codes = block + header_bytes(job->a_sums != NULL);
    const size_t lane = column % simd.panel_width;
    const int zero_point = job->a_sums == NULL ? 0 : block[header_bytes(false) + lane];
    step %= job->block_depth;
    if (!job->has_nibbles) {
        return codes[simd_code_index(simd.panel_width, step, lane)] - zero_point;
    }
    const uint8_t both = codes[simd_code_index(simd.panel_width, step / 4 * 2 + step % 2, lane)];
    const int nibble = step % 4 < 2 ? both % 16 : both / 16;
    return (nibble < 8 ? nibble : nibble - 16) - zero_point;
}

static bool ends_span(const simd_integer_gemm *job, size_t step)
{
    return step + 1 == job->depth || (step + 1) % job->block_depth == 0 ||
           (step % job->block_depth + 1) % job->span_depth == 0;
}

static void sum_spans(const simd_integer_gemm *job, uint32_t *sums)
{
    for (size_t row = 0; row < job->rows; row++) {
        size_t span = 0;
        uint32_t sum = 0;
        for (size_t step = 0; step < job->depth; step++) {
            sum += (uint32_t)*element_of_a(job, row, step);
            if (ends_span(job, step)) {
                sums[span++ * job->rows + row] = sum;
                sum = 0;
            }
        }
    }
}

typedef enum job_kind {
    ANY_JOB,
    EXTREME_JOB, /* every product is as large as it can be, and all have one sign */
    ONE_SPAN_OF_BYTES
} job_kind;

static simd_integer_gemm random_integer_job(job_kind kind)
{
    const bool is_extreme = kind == EXTREME_JOB;
    const bool has_zero_points = random_size(0, 1) == 1;
    simd_integer_gemm job = {.has_nibbles = random_size(0, 2) == 0};
    job.rows = random_size(1, 2 * simd.tile_rows + 1);
    job.columns = random_size(1, 9 * simd.panel_width);
    job.depth = is_extreme ? 2 * SIMD_SAFE_DEPTH : SIMD_GROUP_DEPTH * random_size(1, 9);
    job.block_depth = is_extreme ? job.depth : SIMD_GROUP_DEPTH * random_size(1, 9);
    job.span_depth = is_extreme ? SIMD_SAFE_DEPTH : SIMD_GROUP_DEPTH * random_size(1, 9);
    if (kind == ONE_SPAN_OF_BYTES) {
        job.has_nibbles = false;
        job.block_depth = job.span_depth = job.depth;
    }
    const size_t panels = (job.columns + simd.panel_width - 1) / simd.panel_width;
    const size_t blocks = (job.depth + job.block_depth - 1) / job.block_depth;
    job.panel_bytes = blocks * header_bytes(has_zero_points) + code_bytes(&job, job.depth);
    int16_t *a = guarded_bytes(job.rows * job.depth * sizeof(*a));
    uint8_t *b = guarded_bytes(panels * job.panel_bytes);
    uint32_t *sums = guarded_bytes(job.rows * job.depth / SIMD_GROUP_DEPTH * sizeof(*sums));
    job.a = a;
    job.b = b;
    job.a_sums = has_zero_points ? sums : NULL;
    job.a_scales = is_extreme || random_size(0, 1) == 1 ? guarded_floats(job.rows, 1.0F) : NULL;
    job.out_stride = (ptrdiff_t)(job.columns + random_size(0, 3));
    job.out = guarded_floats((job.rows - 1) * (size_t)job.out_stride + job.columns, 1.0F);
    for (size_t i = 0; is_extreme && i < job.rows * job.depth; i++) {
        a[i] = -INT16_MAX;
    }
    if (is_extreme) {
        memset(b, 0x80, panels * job.panel_bytes);
    }
    for (size_t i = 0; i < panels * blocks; i++) {
        uint8_t *block =
            block_of(&job, i % blocks * job.block_depth, i / blocks * simd.panel_width);
        for (size_t lane = 0; lane < simd.panel_width; lane++) {
            memcpy(block + lane * sizeof(float), &(float){random_float(-1, 1)}, sizeof(float));
        }
        if (is_extreme && has_zero_points) {
            memset(block + header_bytes(false), INT8_MAX, simd.panel_width);
        }
    }
    sum_spans(&job, sums);
    return job;
}

/* Sums in 64 bits, so that an overflow in the kernel would show. */
static void add_expected(const simd_integer_gemm *job, size_t row, size_t column, float *out)
{
    int64_t sum = 0;
    for (size_t step = 0; step < job->depth; step++) {
        sum += (int64_t)*element_of_a(job, row, step) * element_of_b(job, step, column);
        if (job->a_scales != NULL && ends_span(job, step)) {
            float scale = 0.0F;
            memcpy(&scale, block_of(job, step, column) + column % simd.panel_width * sizeof(scale),
                   sizeof(scale));
            *out += (float)sum * (scale * job->a_scales[row]);
            sum = 0;
        }
    }
    uint32_t bits = 0;
    memcpy(&bits, out, sizeof(bits));
    bits += (uint32_t)sum;
    memcpy(out, &bits, sizeof(bits));
}

static void integer_products_are_exact_and_touch_nothing_else(void **state)
{
    (void)state;
    for (size_t round = 0; round < 300; round++) {
        const simd_integer_gemm job = random_integer_job(round % 25 == 0 ? EXTREME_JOB : ANY_JOB);
        const size_t stride = (size_t)job.out_stride;
        const size_t count = (job.rows - 1) * stride + job.columns;
        float *expected = guarded_floats(count, 1.0F);
        memcpy(expected, job.out, count * sizeof(float));
        for (size_t i = 0; i < count; i++) {
            if (i % stride < job.columns) {
                add_expected(&job, i / stride, i % stride, expected + i);
            }
        }
        simd.integer.gemm(&job);
        assert_memory_equal(job.out, expected, count * sizeof(float));
        release_buffers();
    }
}

/* The same product in bytes. Rewrites the `a` of `wide` to match, and clears the padding of b. */
static simd_byte_gemm byte_job_beside(const simd_integer_gemm *wide, size_t used_depth)
{
    uint8_t *codes = guarded_bytes(wide->rows * wide->depth);
    simd_byte_row *lines = guarded_bytes(wide->rows * sizeof(*lines));
    for (size_t row = 0; row < wide->rows; row++) {
        lines[row] = (simd_byte_row){.zero_point = (uint32_t)random_size(0, 255)};
        lines[row].scale = wide->a_scales == NULL ? NAN : wide->a_scales[row];
        for (size_t step = 0; step < wide->depth; step++) {
            uint8_t *code = &codes[row * wide->depth + step];
            *code = step < used_depth ? *code : 0;
            const uint32_t value = step < used_depth ? *code - lines[row].zero_point : 0;
            *element_of_a(wide, row, step) = (int16_t)value;
            lines[row].sum += value;
        }
    }
    for (size_t i = used_depth * wide->columns; i < wide->depth * wide->columns; i++) {
        const size_t column = i % wide->columns;
        uint8_t *block = block_of(wide, 0, column) + header_bytes(wide->a_sums != NULL);
        block[simd_code_index(simd.panel_width, i / wide->columns, column % simd.panel_width)] = 0;
    }
    return (simd_byte_gemm){
        .rows = wide->rows,
        .columns = wide->columns,
        .depth = wide->depth,
        .a = codes,
        .lines = lines,
        .b = wide->b,
        .panel_bytes = wide->panel_bytes,
        .has_zero_points = wide->a_sums != NULL,
        .is_scaled = wide->a_scales != NULL,
        .out = wide->out,
        .out_stride = wide->out_stride,
        .quads = guarded_bytes(wide->depth * simd.bytes.tile_width),
    };
}

static void byte_products_are_exact_and_touch_nothing_else(void **state)
{
    (void)state;
    for (size_t round = 0; simd.bytes.gemm != NULL && round < 200; round++) {
        const simd_integer_gemm wide = random_integer_job(ONE_SPAN_OF_BYTES);
        simd_byte_gemm job = byte_job_beside(&wide, wide.depth - random_size(0, 15));
        const size_t stride = (size_t)job.out_stride;
        const size_t count = (job.rows - 1) * stride + job.columns;
        const float *starts[] = {NULL, guarded_floats(job.columns, 1.0F), job.out};
        const bool is_in_place = round % 3 == 2;
        const float *start = job.start = starts[round % 3];
        job.start_stride = is_in_place ? job.out_stride : 0;
        float *expected = memcpy(guarded_floats(count, 1.0F), job.out, count * sizeof(float));
        for (size_t i = 0; i < count; i++) {
            if (i % stride < job.columns) {
                expected[i] = start == NULL ? 0.0F : start[is_in_place ? i : i % stride];
                add_expected(&wide, i / stride, i % stride, expected + i);
            }
        }
        simd.bytes.gemm(&job);
        assert_memory_equal(job.out, expected, count * sizeof(float));
        release_buffers();
    }
}

static void signed_bytes_become_unsigned_and_add_up(void **state)
{
    (void)state;
    for (size_t round = 0; simd.bytes.gemm != NULL && round < 200; round++) {
        const size_t count = random_size(1, 200);
        const bool is_signed = round % 2 == 0;
        const uint8_t *given = guarded_bytes(count);
        uint8_t *row = memcpy(guarded_bytes(count), given, count);
        const uint32_t found = simd.bytes.make_unsigned(row, count, is_signed);
        uint32_t sum = 0;
        for (size_t i = 0; i < count; i++) {
            assert_int_equal(row[i], is_signed ? (int8_t)given[i] + 128 : given[i]);
            sum += row[i];
        }
        assert_int_equal(found, sum);
        release_buffers();
    }
}

static void a_row_is_rounded_by_its_largest_magnitude(void **state)
{
    (void)state;
    for (size_t round = 0; round < 500; round++) {
        const size_t count = random_size(1, 70);
        float *in = guarded_floats(count, powf(10.0F, random_float(-30, 38.5F)));
        int16_t *out = guarded_bytes(count * sizeof(*out));
        const double scale = simd.integer.quantize_row(out, in, count);
        int largest = 0;
        for (size_t i = 0; i < count; i++) {
            assert_near(in[i], out[i] * scale, 0.51 * scale);
            largest = out[i] * out[i] > largest ? out[i] * out[i] : largest;
        }
        assert_int_equal(largest, INT16_MAX * INT16_MAX);

        in[random_size(0, count - 1)] = round % 2 == 0 ? NAN : -INFINITY;
        assert_true(isnan(simd.integer.quantize_row(out, in, count)));
        release_buffers();
    }
}

static void bytes_lose_their_zero_point_and_add_up(void **state)
{
    (void)state;
    for (size_t round = 0; round < 200; round++) {
        const size_t count = random_size(1, 70);
        const bool is_signed = round % 2 == 0;
        const int zero_point = (int)random_size(0, 255) - (is_signed ? 128 : 0);
        const uint8_t *in = guarded_bytes(count);
        int16_t *out = guarded_bytes(count * sizeof(*out));
        simd.integer.widen_row(out, in, count, is_signed, (int16_t)zero_point);
        int sum = 0;
        for (size_t i = 0; i < count; i++) {
            assert_int_equal(out[i], (is_signed ? (int8_t)in[i] : in[i]) - zero_point);
            sum += out[i];
        }
        assert_int_equal(simd.integer.sum_row(out, count), (uint32_t)sum);
        release_buffers();
    }
}

static void weights_are_surveyed_and_encoded(void **state)
{
    (void)state;
    const size_t width = simd.panel_width;
    const size_t depth = 3 * (size_t)SIMD_GROUP_DEPTH;
    const size_t count = depth * width;
    float *factors = guarded_floats(depth, 0.0F);
    const simd_weight_block block = {depth, guarded_floats(count, 2.0F),
                                     guarded_floats(depth, 1.0F), factors};
    const float *before = guarded_floats(count, 2.0F);
    float *nearest = memcpy(guarded_floats(count, 0.0F), before, count * sizeof(float));
    float *shares = guarded_floats(count, 0.0F);
    simd.integer.find_offsets(nearest, &block);
    simd.integer.find_factors(shares, &block);

    float peaks[SIMD_WIDEST_PANEL] = {0};
    for (size_t i = 0; i < count; i++) {
        const float weight = block.weights[i];
        const float nearer = fabsf(weight) < fabsf(before[i]) ? weight : before[i];
        assert_near(nearest[i], weight * before[i] > 0 ? nearer : 0.0F, 0.0);
        peaks[i % width] = fmaxf(peaks[i % width], fabsf(weight - block.offsets[i / width]));
        factors[i / width] = fmaxf(factors[i / width], shares[i]);
    }
    uint8_t *encoded = guarded_bytes(header_bytes(false) + count);
    simd.integer.encode(encoded, &block);
    const int8_t *codes = (const int8_t *)encoded + header_bytes(false);
    for (size_t i = 0; i < count; i++) {
        const float rest = block.weights[i] - block.offsets[i / width];
        const double spacing = peaks[i % width] / 127.0 * factors[i / width];
        assert_near(shares[i], fabsf(rest) / peaks[i % width], 2e-7);
        assert_near(((const float *)encoded)[i % width], peaks[i % width] / 127.0, 1e-8);
        assert_near(rest, codes[simd_code_index(width, i / width, i % width)] * spacing,
                    0.501 * spacing);
    }
    release_buffers();
}

int main(void)
{
    static const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_half_widens_to_its_value),
        cmocka_unit_test(halves_give_the_bits_of_floats_of_the_same_value),
        cmocka_unit_test(integer_products_are_exact_and_touch_nothing_else),
        cmocka_unit_test(byte_products_are_exact_and_touch_nothing_else),
        cmocka_unit_test(signed_bytes_become_unsigned_and_add_up),
        cmocka_unit_test(a_row_is_rounded_by_its_largest_magnitude),
        cmocka_unit_test(bytes_lose_their_zero_point_and_add_up),
        cmocka_unit_test(weights_are_surveyed_and_encoded),
    };
    return run_on_each_tier(tests, sizeof(tests) / sizeof(tests[0]));
}
