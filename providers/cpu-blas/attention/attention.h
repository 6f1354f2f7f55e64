/* Attention, apart from the node that asks for it. */
#ifndef CPU_BLAS_ATTENTION_H
#define CPU_BLAS_ATTENTION_H

#include "providers/cpu-blas/attention/stack.h"
#include "providers/cpu-blas/linear/product.h"

typedef enum score_edit_kind {
    EDIT_ADD,        /* adds a float */
    EDIT_FILL_WHERE, /* puts `fill` where a bool is true */
    EDIT_FILL_UNLESS
} score_edit_kind;

/* A bias or a mask. It broadcasts to the scores. */
typedef struct score_edit {
    score_edit_kind kind;
    matrix_stack operand;
    float fill;
} score_edit;

enum {
    MOST_EDITS = 4
};

/* out = softmax(edits(scale * queries keys)) values, in float32, for each matrix of `out`. */
typedef struct attention {
    const multiplier *multiplier;
    matrix_stack queries; /* of query_count by depth */
    matrix_stack keys;    /* of key_count by depth, or the other way if `transposed_keys` */
    matrix_stack values;  /* of key_count by width */
    matrix_stack out;     /* of query_count by width; the others broadcast to its shape */
    bool transposed_keys;
    size_t query_count;
    size_t key_count;
    size_t depth;
    size_t width;
    float scale;
    size_t edit_count;
    score_edit edits[MOST_EDITS];
    bool zeroes_nan; /* weights that are NaN, as those of a fully masked query are, become 0 */
    bool has_whole_scores;
    weft_tensor whole_scores; /* the shape of scores that must all be computed first */
} attention;

/*
 * Reserves whole cache lines at `*end`, which counts floats and stays at SIZE_MAX once it has
 * overflowed. Returns where they begin.
 */
size_t reserve_floats(size_t *end, size_t rows, size_t columns);

/*
 * The floats of working memory that attend() needs, or SIZE_MAX if they are too many. Reads only
 * sizes, and none of the output's may be 0.
 */
size_t attention_floats(const attention *job, size_t threads);

/* A query's result has the same bits whatever the threads and the other queries. */
weft_status attend(const weft_call *call, const attention *job, float *spare);

/* Part of register_attention(). */
weft_status register_rotary(weft_registry *registry);

#endif
