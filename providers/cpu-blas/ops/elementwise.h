/* The driver of every elementwise operator: broadcasting, strides, narrow types and threads. */
#ifndef CPU_BLAS_OPS_ELEMENTWISE_H
#define CPU_BLAS_OPS_ELEMENTWISE_H

#include "providers/cpu-blas/ops/row.h"

/* A row function, and the types that it works in. Tensors of other types are converted. */
typedef struct elementwise {
    row_fn *compute;
    weft_type types[1 + ROW_INPUTS]; /* the result's, then the inputs' */
    bool takes_repeats;
    bool costly;
    float alpha;
    float beta;
} elementwise;

/* The work on one element, as walk_parallel() counts it. */
static inline size_t elementwise_cost(const elementwise *plan)
{
    return plan->costly ? 4 : 1;
}

/* `formula` with all operands in the wide type `type`. `compute` is NULL if it lacks that type. */
elementwise elementwise_of(const formula_rows *formula, weft_type type);

/* Computes the dense tensors[0] from the other `count` - 1, which broadcast to its shape. */
void elementwise_apply(const weft_call *call, const elementwise *plan,
                       const weft_tensor *const *tensors, size_t count);

typedef struct float_attribute {
    const char *name;
    float fallback;
} float_attribute;

/* An operator that applies a formula in the wide type of its first input. */
typedef struct elementwise_op {
    const char *name;
    const char *signature; /* with exactly one letter for each input */
    const formula_rows *formula;
    float_attribute alpha;
    float_attribute beta;

    /* Optional: suits the plan to a node. Returns NULL, or why it cannot. */
    const char *(*adapt)(const weft_node *node, elementwise *plan);

    /* For an operator that takes any number of inputs: elementwise_fold(), or a wrapper of it. */
    weft_status (*fold)(weft_call *call);
} elementwise_op;

/* The `run` that combines the inputs from left to right. The call's state is an `elementwise`. */
weft_status elementwise_fold(weft_call *call);

/* Fills the plan for a node whose types fit the operator. Returns NULL, or why it cannot run. */
const char *elementwise_for_node(const elementwise_op *op, const weft_node *node,
                                 elementwise *plan);

weft_status add_elementwise_ops(weft_registry *registry, const elementwise_op *ops, size_t count);

/* The operators of one file, for a chain to look up. */
typedef struct elementwise_family {
    const elementwise_op *ops;
    size_t count;
} elementwise_family;

extern const elementwise_family activation_family, arithmetic_family, unary_family;

#endif
