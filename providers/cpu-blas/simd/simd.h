/* The vector kernels of one instruction set. All take unaligned pointers and any count. */
#ifndef CPU_BLAS_SIMD_H
#define CPU_BLAS_SIMD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "providers/cpu-blas/simd/cell.h"
#include "providers/cpu-blas/simd/integer.h"

typedef enum simd_unary {
    SIMD_RELU,
    SIMD_SIGMOID,
    SIMD_TANH,
    SIMD_GELU,
    SIMD_GELU_TANH,
    SIMD_SWISH,
    SIMD_ERF,
    SIMD_EXP,
    SIMD_LOG,
    SIMD_SQRT,
    SIMD_UNARY_COUNT
} simd_unary;

typedef enum simd_binary {
    SIMD_ADD,
    SIMD_SUB,
    SIMD_MUL,
    SIMD_DIV,
    SIMD_BINARY_COUNT
} simd_binary;

/* `out` may be an input. */
typedef void simd_unary_fn(float *out, const float *in, size_t count);

/* A step is 1, or 0 to repeat the one element. `out` may be an input whose step is 1. */
typedef void simd_binary_fn(float *out, const float *a, size_t a_step, const float *b,
                            size_t b_step, size_t count);

typedef enum simd_storage {
    SIMD_FLOAT32,
    SIMD_BFLOAT16,
    SIMD_FLOAT16
} simd_storage;

/*
 * out = activation(start + a b), for a block that fits the cache. Every element is summed in the
 * order of depth, so its bits do not depend on how a product is cut into blocks.
 *
 * b is a row of panels, each `panel_width` columns wide and readable to that width. All strides
 * count floats, of which each holds two elements of a 16-bit b.
 */
typedef struct simd_gemm {
    size_t rows;
    size_t columns;
    size_t depth;
    const float *a;
    ptrdiff_t a_row_stride;
    ptrdiff_t a_depth_stride;
    const float *b;
    simd_storage b_storage;
    ptrdiff_t b_depth_stride;
    ptrdiff_t b_panel_stride;
    const float *next_b; /* what to prefetch meanwhile, laid out as a packed b; or NULL */
    const float *start;  /* NULL for zeros; may be `out` */
    ptrdiff_t start_stride;
    float *out;
    ptrdiff_t out_stride;
    simd_unary_fn *activation; /* or NULL */
} simd_gemm;

/* out = bias + a b in float64. b is packed, and `columns` are whole panels. */
typedef struct simd_double_gemm {
    size_t rows;
    size_t columns;
    size_t depth;
    const double *a;
    size_t a_stride;
    const double *b;
    const double *bias; /* one row, or NULL */
    double *out;
    size_t out_stride;
} simd_double_gemm;

typedef struct simd_moments {
    float mean;
    float inverse_deviation;
} simd_moments;

/* `out` may be `in`, here and below. `count` is at least 1. */
typedef void simd_softmax_fn(float *out, const float *in, size_t count);

/* out = (in - centre) * factor + offset */
typedef void simd_affine_fn(float *out, const float *in, size_t count, float centre, float factor,
                            float offset);

/* `bias` may be NULL. */
typedef simd_moments simd_layer_norm_fn(float *out, const float *in, const float *scale,
                                        const float *bias, size_t count, float epsilon);

/* Moves a matrix of `rows` by `columns`, whose rows are contiguous, without overlap. */
typedef void simd_copy_fn(float *out, ptrdiff_t out_stride, const float *in, ptrdiff_t in_stride,
                          size_t rows, size_t columns);

/*
 * out = a b for a few rows of a, and a b that is read where it lies, as keys and values are. The
 * sums have the bits of simd_gemm's.
 */
typedef struct simd_unpacked {
    size_t rows;
    size_t columns;
    size_t depth;
    const float *a;
    size_t a_stride;
    const float *b;
    ptrdiff_t b_stride; /* between its columns or its rows, whichever are contiguous */
    float *out;
    size_t out_stride;
    const float *next_b; /* as many floats as b has, to prefetch meanwhile; may be any address */
} simd_unpacked;

/* Each out[i] begins as `start`, and takes in[offset + i] for each tap in turn. No overlap. */
typedef struct simd_slide {
    const float *in;
    const ptrdiff_t *offsets;
    const float *weights; /* for a sum; NULL for ones */
    size_t taps;
    float start;
    float *out;
    size_t count;
} simd_slide;

/* A square of pixels that each have 16 channels or more together, and its 16 terms. */
typedef struct simd_tile {
    float *pixels;
    ptrdiff_t row_stride;
    float *terms;
    ptrdiff_t term_stride;
    size_t channels;
} simd_tile;

/* out = in * cosines + sign * partners * sines */
typedef void simd_rotate_fn(float *out, const float *in, const float *cosines,
                            const float *partners, const float *sines, float sign, size_t count);

/* An 8-bit code stands for scale * (code - zero_point). The zero point is one of the codes. */
typedef struct simd_coding {
    float scale;
    int32_t zero_point;
    bool is_signed;
} simd_coding;

typedef struct simd_range {
    float least;
    float most;
} simd_range;

typedef struct simd_table {
    const char *name;
    simd_unary_fn *unary[SIMD_UNARY_COUNT];
    simd_binary_fn *binary[SIMD_BINARY_COUNT];
    float (*sum)(const float *in, size_t count);
    float (*largest)(const float *in, size_t count);                /* passes over NaN */
    float (*exp_sum)(const float *in, size_t count, float largest); /* of exp(in - largest) */
    simd_softmax_fn *softmax;
    simd_softmax_fn *log_softmax;
    simd_moments (*moments)(const float *in, size_t count, float epsilon);
    simd_affine_fn *affine;
    simd_layer_norm_fn *layer_norm;
    simd_layer_norm_fn *rms_norm; /* takes the mean to be 0 */
    simd_rotate_fn *rotate;
    simd_copy_fn *copy_rows;
    simd_copy_fn *copy_alternate; /* every other element of each row, of which it has `columns` */
    simd_copy_fn *transpose;
    void (*slide_sum)(const simd_slide *job);
    void (*slide_max)(const simd_slide *job);   /* NaN wins */
    void (*spread_tile)(const simd_tile *tile); /* from 4×4 pixels to the terms */
    void (*gather_tile)(const simd_tile *tile); /* from the terms to 2×2 pixels */
    void (*finish_cells)(const cell_step *step);

    /* The first passes over NaN. The second rounds to even, saturates, and makes NaN the lowest. */
    void (*widen_range)(simd_range *range, const float *in, size_t count);
    void (*quantize)(uint8_t *out, const float *in, size_t count, simd_coding coding);
    void (*dequantize)(float *out, const uint8_t *in, size_t count, simd_coding coding);

    void (*gemm)(const simd_gemm *block);
    void (*by_columns)(const simd_unpacked *job);
    void (*add_by_rows)(const simd_unpacked *job); /* adds to `out` */
    void (*double_gemm)(const simd_double_gemm *job);
    simd_integer_kernels integer;
    simd_byte_kernels bytes;
    size_t panel_width;
    size_t tile_rows;  /* the most rows that share one pass over b */
    size_t block_rows; /* the largest block that suits the caches */
    size_t block_columns;
    size_t block_depth;
    size_t narrow_rows; /* the most rows for which a 16-bit b is best widened in registers */

    /*
     * Gives the same bits as gemm(), and is for a packed b that no cache holds. It takes from
     * `thin_rows` to twice `tile_rows` rows, with `a` dense and stored as depth by rows, and a
     * multiple of `thin_width` columns.
     */
    void (*thin_gemm)(const simd_gemm *block);
    size_t thin_rows;
    size_t thin_width;
} simd_table;

/*
 * Fills `table` from the best tier that the WEFT_CPU_ `features` allow and that is no higher than
 * the one called `cap`. Any other name sets no limit.
 */
void simd_select(simd_table *table, uint32_t features, const char *cap);

#endif
