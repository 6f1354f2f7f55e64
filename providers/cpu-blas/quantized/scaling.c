#include "providers/cpu-blas/quantized/scaling.h"

#include <math.h>
#include <string.h>

#include "providers/common/shape.h"
#include "providers/cpu-blas/linear/matrix.h"
#include "providers/cpu-blas/quantized/operators.h"

typedef struct code_limits {
    int32_t lowest;
    int32_t highest;
} code_limits;

/* Both are 0 for the floating types. */
static const code_limits limits[COUNT_OF(element_types)] = {
    [WEFT_INT2] = {-2, 1},
    [WEFT_UINT2] = {0, 3},
    [WEFT_INT4] = {-8, 7},
    [WEFT_UINT4] = {0, 15},
    [WEFT_INT8] = {INT8_MIN, INT8_MAX},
    [WEFT_UINT8] = {0, UINT8_MAX},
    [WEFT_INT16] = {INT16_MIN, INT16_MAX},
    [WEFT_UINT16] = {0, UINT16_MAX},
};

/* ---- Numbers ---- */

number_array numbers_of(const weft_tensor *tensor)
{
    return tensor == NULL ? (number_array){0}
                          : (number_array){.data = tensor->data, .type = tensor->type};
}

number_array packed_numbers_of(const weft_tensor *tensor, size_t bits, size_t row_length)
{
    number_array numbers = numbers_of(tensor);
    numbers.fallback = (float)(1U << (bits - 1));
    numbers.bits = numbers.type == WEFT_UINT8 ? bits : 0;
    numbers.row_length = row_length;
    return numbers;
}

void unpack_codes(uint8_t *out, const number_array *from, size_t first, size_t count)
{
    if (from->data == NULL) {
        memset(out, (int)from->fallback, count);
        return;
    }
    const size_t bits = from->bits;
    const uint8_t *row = (const uint8_t *)from->data +
                         first / from->row_length * parts_of(from->row_length * bits, 8);
    size_t bit = first % from->row_length * bits;
    for (size_t i = 0; i < count; i++, bit += bits) {
        out[i] = (uint8_t)((row[bit / 8] >> bit % 8) & ((1U << bits) - 1));
    }
}

void load_numbers(const simd_table *simd, float *out, const number_array *from, size_t first,
                  size_t count)
{
    if (from->data == NULL) {
        for (size_t i = 0; i < count; i++) {
            out[i] = from->fallback;
        }
        return;
    }
    if (from->bits != 0) {
        uint8_t codes[CHUNK];
        unpack_codes(codes, from, first, count);
        simd->dequantize(out, codes, count, (simd_coding){.scale = 1});
        return;
    }
    const uint8_t *in = element_at(from->data, (ptrdiff_t)first, from->type);
    if (is_byte_code(from->type)) {
        simd->dequantize(out, in, count, (simd_coding){1, 0, from->type == WEFT_INT8});
    } else if (is_small(from->type)) {
        const bool is_integer = is_narrow_integer(from->type);
        for (size_t i = 0; i < count; i++) {
            const scalar number = small_decode(from->type, in[i]);
            out[i] = is_integer ? (float)number.int64 : (float)number.float64;
        }
    } else {
        convert_elements((strip){out, WEFT_FLOAT32, 1}, (strip){(void *)in, from->type, 1}, count);
    }
}

/* ---- Which scale an element has ---- */

weft_status find_scaling(scaling *found, const simd_table *simd, const weft_tensor *shape,
                         const weft_tensor *scales, int64_t axis, int64_t block_size)
{
    *found = (scaling){.simd = simd, .scales = numbers_of(scales)};
    if (block_size < 0) {
        return host->fail(WEFT_ERROR_MODEL, "block_size is %" PRId64 ", but must not be negative",
                          block_size);
    }
    if (scales->count == 1) {
        return WEFT_OK;
    }
    TRY(check_axis(axis, shape->rank));
    const int32_t along = from_front(axis, shape->rank);
    found->length = (size_t)shape->dims[along];
    found->inner = count_between(shape, along + 1, shape->rank);
    found->block = (size_t)block_size;

    weft_tensor wanted = {.rank = 1, .dims = {shape->dims[along]}};
    if (block_size > 0) {
        copy_shape(&wanted, shape);
        wanted.dims[along] = (int64_t)parts_of(found->length, found->block);
    }
    if (!same_shape(scales, &wanted)) {
        return host->fail(WEFT_ERROR_ARGUMENT,
                          "the scale is %s, but with axis = %" PRId64 " and block_size = %" PRId64
                          " data of %s needs a single value or %s",
                          shown(scales).text, axis, block_size, shown(shape).text,
                          shown(&wanted).text);
    }
    return WEFT_OK;
}

weft_status add_zero_points(scaling *found, const weft_tensor *scales,
                            const weft_tensor *zero_points)
{
    found->zero_points = numbers_of(zero_points);
    if (zero_points == NULL || (zero_points->count == 1 && scales->count == 1) ||
        same_shape(zero_points, scales)) {
        return WEFT_OK;
    }
    return host->fail(WEFT_ERROR_ARGUMENT, "the zero point is %s, but must be %s, as the scale is",
                      shown(zero_points).text, shown(scales).text);
}

/* Consecutive elements that share a scale and a zero point, or that each have the next. */
typedef struct stretch {
    size_t count;
    size_t step; /* 0 or 1 */
    float scales[CHUNK];
    float zero_points[CHUNK];
} stretch;

/* Gives the index of the first one's scale. */
static size_t measure_stretch(const scaling *by, stretch *found, size_t first)
{
    found->count = SIZE_MAX;
    found->step = 0;
    if (by->length == 0) {
        return 0;
    }
    const size_t within = first % by->inner;
    const size_t along = first / by->inner % by->length;
    found->count = by->inner > 1 ? by->inner - within : by->length - along;
    found->step = (by->inner > 1) == (by->block > 0);
    if (by->block == 0) {
        return along;
    }
    if (by->inner == 1) {
        found->count = at_most(found->count, by->block - along % by->block);
    }
    const size_t outer = first / by->inner / by->length;
    return (outer * parts_of(by->length, by->block) + along / by->block) * by->inner + within;
}

/* One with a step of 1 is no longer than CHUNK. */
static void load_stretch(const scaling *by, stretch *found, size_t first, size_t most)
{
    const size_t index = measure_stretch(by, found, first);
    found->count = at_most(found->count, found->step == 1 ? at_most(most, CHUNK) : most);
    const size_t loaded = found->step == 1 ? found->count : 1;
    load_numbers(by->simd, found->scales, &by->scales, index, loaded);
    load_numbers(by->simd, found->zero_points, &by->zero_points, index, loaded);
}

static simd_coding coding_of(const stretch *shared, weft_type type)
{
    return (simd_coding){shared->scales[0], (int32_t)shared->zero_points[0], type == WEFT_INT8};
}

/* ---- Converting ---- */

static void dequantize_chunk(const scaling *by, const stretch *part, strip out,
                             const number_array *codes, size_t first)
{
    chunk spare;
    float *numbers = out.type == WEFT_FLOAT32 ? out.data : spare.float32;
    load_numbers(by->simd, numbers, codes, first, part->count);
    by->simd->binary[SIMD_SUB](numbers, numbers, 1, part->zero_points, part->step, part->count);
    by->simd->binary[SIMD_MUL](numbers, numbers, 1, part->scales, part->step, part->count);
    if (out.type != WEFT_FLOAT32) {
        convert_elements(out, (strip){numbers, WEFT_FLOAT32, 1}, part->count);
    }
}

void dequantize_elements(const scaling *by, strip out, const number_array *codes, size_t first,
                         size_t count)
{
    const bool is_common = is_byte_code(codes->type) && codes->bits == 0;
    stretch part;
    for (size_t done = 0; done < count; done += part.count) {
        const size_t at = first + done;
        load_stretch(by, &part, at, count - done);
        if (is_common && out.type == WEFT_FLOAT32 && part.step == 0) {
            by->simd->dequantize((float *)out.data + done, (const uint8_t *)codes->data + at,
                                 part.count, coding_of(&part, codes->type));
            continue;
        }
        part.count = at_most(part.count, CHUNK);
        if (codes->bits != 0) {
            part.count = at_most(part.count, codes->row_length - at % codes->row_length);
        }
        dequantize_chunk(by, &part, strip_from(out, done), codes, at);
    }
}

/* `to` may be `from`. */
static void round_into_doubles(chunk *to, strip from, weft_type precision, size_t count)
{
    chunk rounded;
    convert_elements((strip){&rounded, precision, 1}, from, count);
    convert_elements((strip){to, WEFT_FLOAT64, 1}, (strip){&rounded, precision, 1}, count);
}

/* A quotient that is rounded to float64 and then to a narrower type is that type's quotient. */
static void divide_chunk(chunk *quotients, const stretch *part, strip in, weft_type precision)
{
    chunk scales;
    round_into_doubles(quotients, in, precision, part->count);
    round_into_doubles(&scales, (strip){(void *)part->scales, WEFT_FLOAT32, 1}, precision,
                       part->step == 1 ? part->count : 1);
    for (size_t i = 0; i < part->count; i++) {
        quotients->float64[i] /= scales.float64[i * part->step];
    }
    round_into_doubles(quotients, (strip){quotients, WEFT_FLOAT64, 1}, precision, part->count);
}

static void encode_chunk(strip out, chunk *numbers, const stretch *part, small_rounding rounding)
{
    const code_limits range = limits[out.type];
    for (size_t i = 0; i < part->count; i++) {
        const double zero_point = part->zero_points[i * part->step];
        if (range.highest != 0) {
            double code = rint(numbers->float64[i]) + zero_point;
            code = code > range.lowest ? code : range.lowest;
            numbers->int64[i] = code < range.highest ? (int64_t)code : range.highest;
        } else if (zero_point != 0) {
            numbers->float64[i] += zero_point;
        }
    }
    if (is_small(out.type)) {
        small_encode(out.type, rounding, numbers, out.data, part->count);
    } else {
        convert_elements(out, (strip){numbers, WEFT_INT64, 1}, part->count);
    }
}

void quantize_elements(const scaling *by, quantizing_rule rule, strip out, const weft_tensor *in,
                       size_t first, size_t count)
{
    const bool is_common = in->type == WEFT_FLOAT32 && rule.precision == WEFT_FLOAT32;
    stretch part;
    for (size_t done = 0; done < count; done += part.count) {
        const strip from = strip_from((strip){in->data, in->type, 1}, first + done);
        const strip to = strip_from(out, done);
        load_stretch(by, &part, first + done, count - done);
        if (is_common && is_byte_code(out.type) && part.step == 0) {
            by->simd->quantize(to.data, from.data, part.count, coding_of(&part, out.type));
            continue;
        }
        chunk quotients;
        part.count = at_most(part.count, CHUNK);
        divide_chunk(&quotients, &part, from, rule.precision);
        encode_chunk(to, &quotients, &part, rule.rounding);
    }
}
