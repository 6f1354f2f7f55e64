/* The operators that the core runs itself: shapes, views, copies and control flow. */
#ifndef CORE_RUNTIME_BUILTIN_H
#define CORE_RUNTIME_BUILTIN_H

#include "core/model/model.h"

#define BUILTIN_LISTS 4
#define BUILTIN_NUMBERS 2
#define BUILTIN_BODIES 2

/* The domain of the nodes that the core makes, and its opset. */
#define WEFT_DOMAIN "weft"
#define WEFT_OPSET 1

typedef enum builtin_kind {
    BUILTIN_SHAPE,   /* reads the shape of input 0 alone; the result is on the host */
    BUILTIN_RESHAPE, /* a dense view of a dense input 0 */
    BUILTIN_RELABEL, /* a view of input 0 that is dense if that is */
    BUILTIN_STRIDE,  /* views of input 0 with any strides */
    BUILTIN_APPEND,  /* the same, once input 1 has been written behind it in the same memory */
    BUILTIN_TRANSFER,
    BUILTIN_CONTAINER, /* works on the host, mostly on a sequence or an optional value */
    BUILTIN_IF,
    BUILTIN_LOOP
} builtin_kind;

/* What input 0 may be. Other inputs are tensors, but for those that a Loop carries. */
typedef enum builtin_takes {
    TAKES_TENSOR,
    TAKES_SEQUENCE,
    TAKES_ANYTHING
} builtin_takes;

struct step;

typedef struct builtin {
    const char *op;
    builtin_kind kind;
    uint32_t required_inputs; /* as in weft_kernel */
    uint32_t max_inputs;
    uint32_t max_outputs;
    weft_status (*run)(weft_context *context, const struct step *self);

    builtin_takes takes;
    uint32_t item_inputs; /* the tensors that become a sequence's items, wherever they lie */
    bool only_counts;     /* of a container: its result holds nothing of what is in it */
    bool is_own;          /* of the weft domain, and not the default one */

    /* By input: the attribute that older opsets have in its place. The plan makes it an input. */
    const char *lists[BUILTIN_LISTS];

    /* Attributes that the plan copies to the step's `numbers` and `bodies`. */
    struct {
        const char *name;
        int64_t fallback;
    } numbers[BUILTIN_NUMBERS];
    const char *bodies[BUILTIN_BODIES];

    /* As a kernel's `supports`. */
    const char *(*supports)(const weft_node *node);
} builtin;

/* For a node of a model, or NULL. */
const builtin *builtin_find(const weft_node *node);

/* The index-th standard operator that becomes one of them or a constant, or NULL past the last. */
const char *builtin_operator(size_t index);

/* For the nodes that the core adds: to make a view dense, and to copy to or from a device. */
extern const builtin builtin_dense;
extern const builtin builtin_copy;

/* What a plan puts around the kernel of a node that is remembered. */
extern const builtin builtin_remembered;

static inline bool builtin_is_view(const builtin *row)
{
    return row->kind == BUILTIN_RESHAPE || row->kind == BUILTIN_RELABEL ||
           row->kind == BUILTIN_STRIDE || row->kind == BUILTIN_APPEND;
}

/* Whether an input may stay in any memory, since the core does not read its elements. */
bool builtin_leaves_in_place(const builtin *row, size_t input);

/* The subgraph that a placed If or Loop has under its index-th name, or NULL. */
graph *builtin_body(const builtin *row, const weft_node *node, size_t index);

#endif
