/* Einsum's equation, and the labels that it gives to the axes of its operands. */
#ifndef PROVIDERS_COMMON_EQUATION_H
#define PROVIDERS_COMMON_EQUATION_H

#include "providers/common/shape.h"

enum {
    EQUATION_OPERANDS = 16,
    EQUATION_LABELS = 2 * WEFT_MAX_RANK
};

/* Letters, with one "." in the place of an ellipsis. */
typedef struct equation_term {
    char text[WEFT_MAX_RANK + 2];
} equation_term;

typedef struct equation {
    equation_term operands[EQUATION_OPERANDS];
    equation_term output;
} equation;

weft_status read_equation(const weft_node *node, equation *read);

typedef uint32_t label_set;

static inline bool has_label(label_set set, int label)
{
    return (set >> label & 1) != 0;
}

/* An axis of size 1 is left out, and so broadcasts. */
typedef struct labelled_view {
    label_set labels;
    void *data;
    ptrdiff_t strides[EQUATION_LABELS];
} labelled_view;

/* Labels are numbered from the output's first axis on. */
typedef struct labelling {
    size_t sizes[EQUATION_LABELS];
    bool is_empty; /* a size is 0 */
    labelled_view operands[EQUATION_OPERANDS];
    labelled_view output; /* dense, with no data */
    weft_tensor shape;    /* of the output */
} labelling;

weft_status apply_equation(const equation *text, const weft_call *call, labelling *found);

#endif
