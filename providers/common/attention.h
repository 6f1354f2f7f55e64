/* The core's Attention node, as docs/core-nodes.md defines it. */
#ifndef PROVIDERS_COMMON_ATTENTION_H
#define PROVIDERS_COMMON_ATTENTION_H

#include "providers/common/stack.h"

enum attention_input {
    ATTENTION_QUERIES,
    ATTENTION_KEYS,
    ATTENTION_VALUES,
    ATTENTION_BIAS,
    ATTENTION_MASK,
    ATTENTION_LATE_BIAS,
    ATTENTION_FACTOR,
    ATTENTION_OTHER_FACTOR,
    ATTENTION_DIVISOR,
    ATTENTION_KEY_SHAPE,
    ATTENTION_VALUE_SHAPE,
    ATTENTION_UNFOLDED_SHAPE,
    ATTENTION_FOLDED_SHAPE,
    ATTENTION_KEY_ROWS,
    ATTENTION_VALUE_ROWS,
    ATTENTION_INPUTS
};

typedef struct attention_attributes {
    float scale;
    float fill;
    bool fills_where_true;
    bool transposed_keys;
    bool zeroes_nan;
    int64_t allows_zero; /* a bit for each of the shapes */
    size_t order_count;  /* of the output's axes; 0 to leave them as they are */
    int32_t order[WEFT_MAX_RANK];
} attention_attributes;

typedef enum score_edit_kind {
    EDIT_ADD,        /* adds a number */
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

/* out = softmax(edits(scale * queries keys)) values, for each matrix of `out`. */
typedef struct attention {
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

#define ATTENTION_TYPES "FFFFbFFFFl>F"

/* The inputs that are read on the host. Models compute the scales from shapes. */
#define ATTENTION_HOST_INPUTS (WEFT_INPUT(ATTENTION_KEY_ROWS) - WEFT_INPUT(ATTENTION_FACTOR))

#define ATTENTION_NODE                                                                             \
    .domain = "weft", .op = "Attention", .last_opset = 1, .required_inputs = ATTENTION_VALUES + 1, \
    .max_inputs = ATTENTION_INPUTS, .max_outputs = 1,                                              \
    .strided_inputs = WEFT_INPUT(ATTENTION_LATE_BIAS + 1) - 1

/* A kernel's state must begin with these attributes. */
weft_status read_attention(const weft_node *node, attention_attributes *attributes);

/* During `reshape`: sets the output's shape, and all of a job but its scale and where that lies. */
weft_status shape_attention(weft_call *call, attention *job);

/* During `run`: describes all of it. */
weft_status open_attention(const weft_call *call, attention *job);

/* Leaves a job that `has_whole_scores` with scores of 0, to which an edit adds these, scaled. */
void use_whole_scores(attention *job, void *scores);

#endif
