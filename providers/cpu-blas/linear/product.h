/* Matrix products: who computes them, how weights are packed for it, and how threads share them. */
#ifndef CPU_BLAS_LINEAR_PRODUCT_H
#define CPU_BLAS_LINEAR_PRODUCT_H

#include "providers/cpu-blas/linear/matrix.h"
#include "providers/cpu-blas/ops/walk.h"

/* out = activation(start + a b), all of one type but for what quantized.h allows. */
typedef struct product {
    size_t rows;
    size_t columns;
    size_t depth;
    matrix a;
    matrix b;
    bool b_is_packed;          /* then it comes from packed_matrix() */
    const void *next_b;        /* packed columns of this depth to prefetch at the end; or NULL */
    matrix start;              /* no data for zeros, a row stride of 0 for a bias; may be `out` */
    matrix out;                /* this and `start` have a column stride of 1 */
    simd_unary_fn *activation; /* for float32 only; or NULL */

    /* For an `a` of 8-bit integers: one column each, with a row stride of 0 if rows share them. */
    matrix a_zero_points; /* of a's type; no data for zeros */
    matrix a_scales;      /* float32; no data for ones */
} product;

/* How the elements of a packed b are stored. */
typedef struct weight_format {
    weft_type type; /* WEFT_UNDEFINED for the multiplier's own; bfloat16, float16, int8 or int4 */

    /* For the integer types. */
    size_t block_depth; /* the steps of a column that share a scale and a zero point; 0 for all */
    bool has_zero_points;
    bool is_balanced; /* rounded from float32 by pack_weights(); see balance.c */
} weight_format;

/* A way to multiply matrices of one type. */
typedef struct multiplier multiplier;
struct multiplier {
    const simd_table *simd;
    weft_type type;
    bool packs_panels;    /* a packed b is made of row-major panels, or else of plain columns */
    size_t scratch_size;  /* for each thread, a multiple of 64 */
    weight_format format; /* if it has a type, every b must be packed */

    /* On the calling thread. No size is 0. */
    void (*compute)(const multiplier *self, const product *job, void *scratch);
};

/* Takes any numeric type but the 16-bit floating ones. Loads OpenBLAS if it is to do the work. */
weft_status choose_multiplier(multiplier *chosen, const cpu_instance *cpu, weft_type type);

/*
 * During `prepare`: changes a float32 multiplier into one that packs a constant input as narrowly
 * as host->storage_type() asks. Other multipliers stay as they are, as do those for small matrices.
 * The result is for that input alone, whose matrices are `depth` by `columns`.
 */
void narrow_multiplier(multiplier *self, const weft_node *node, size_t input, size_t depth,
                       size_t columns);

multiplier tiled_multiplier(const simd_table *simd);
multiplier integer_multiplier(const simd_table *simd, weft_type type);

/* Gives NULL, or why OpenBLAS cannot be used. */
const char *openblas_multiplier(multiplier *made, const simd_table *simd, weft_type type);

/* In every layout a packed b is padded to whole panels: with zeros, unless it is balanced. */
static inline size_t packed_columns(const multiplier *self, size_t columns)
{
    return round_up(columns, self->simd->panel_width);
}

/* The bytes that a packed b takes for each of its packed_columns(), scales included. */
size_t packed_column_bytes(const multiplier *self, size_t depth);

/* Only good for matrix_from() and matrix_at(), at row 0 and the first column of a panel. */
static inline matrix packed_matrix(const multiplier *self, const void *packed, size_t depth)
{
    if (self->format.type != WEFT_UNDEFINED) {
        return (matrix){(void *)packed, WEFT_UINT8, 0, (ptrdiff_t)packed_column_bytes(self, depth)};
    }
    return (matrix){(void *)packed, self->type, 1, (ptrdiff_t)depth};
}

/* Copies one column of a b that pack_weights() has packed to a column of `out`. */
void unpack_column(const multiplier *self, matrix out, const void *packed, size_t depth,
                   size_t column);

/* Writes packed_columns() times `depth` elements, converted to a floating format or the
 * multiplier's type. */
void pack_matrix(const multiplier *self, void *packed, matrix b, size_t depth, size_t columns);

/* Equal matrices that lie one after another in a constant input. */
typedef struct weight_layout {
    size_t count;
    size_t depth;
    size_t columns;
    bool transposed; /* each is stored as columns by depth */

    /*
     * The columns may be this many equal sections, such as the gates of a recurrent cell. Each is
     * padded to whole panels, and their panels are interleaved.
     */
    size_t sections;
} weight_layout;

/* The bytes that one of the matrices takes when packed, or SIZE_MAX if they are too many. */
size_t packed_size(const multiplier *self, const weight_layout *layout);

/*
 * Writes `count` times packed_size() bytes. An int8 multiplier takes float32 alone, and a product
 * must not reach from one of its matrices into the next.
 */
void pack_weights(const multiplier *self, void *packed, const void *weights, weft_type type,
                  const weight_layout *layout);

/* Text for the layout of host->shared_pack() that tells one format from another. */
typedef struct format_name {
    char text[64];
} format_name;

format_name name_of_format(const weight_format *format);

/*
 * During `prepare`: packs a constant input, or finds it packed by another node, and drops the
 * original. `*packed` stays NULL if it is empty.
 */
weft_status share_weights(const multiplier *self, weft_node *node, size_t input,
                          const weight_layout *layout, const void **packed);

/* A product's first and last steps alone: out = start, and out = activation(out). */
void start_product(const multiplier *self, const product *job);
void activate_product(const product *job);

/* On the calling thread, with denormals flushed. */
void multiply(const multiplier *self, const product *job, void *scratch);

/*
 * On as many threads as pay, each with `scratch_size` bytes of the call's scratch. If `batch` is
 * not NULL there is a product for each of its positions, and its operands move out, a and b.
 */
weft_status multiply_parallel(const weft_call *call, const multiplier *self, const product *job,
                              const tensor_walk *batch);

/* The cost of a product in multiplications. Few rows take as long as it takes to read b. */
static inline double product_cost(size_t rows, size_t columns, size_t depth)
{
    return (double)(rows < 4 ? 4 : rows) * (double)columns * (double)depth;
}

/* How many of the call's threads it pays to use for that many multiplications. */
size_t threads_for_cost(const weft_call *call, double cost);

/* Calls `task` for each index, on the pool only if `threads` is above 1. */
void run_tasks(const weft_call *call, size_t threads, size_t count, weft_task_fn *task, void *user);

#endif
