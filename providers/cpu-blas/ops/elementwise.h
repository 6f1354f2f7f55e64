/* The driver of every elementwise operator: broadcasting, strides, narrow types and threads. */
#ifndef CPU_BLAS_OPS_ELEMENTWISE_H
#define CPU_BLAS_OPS_ELEMENTWISE_H

#include "providers/common/ops/elementwise.h"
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

/* The `run` of a kernel whose state is a plan. */
weft_status run_elementwise(weft_call *call);

/* Each file's formulas, by operation. The others are NULL. */
extern const formula_rows *const activation_formulas[OPERATIONS],
    *const arithmetic_formulas[OPERATIONS], *const logic_formulas[OPERATIONS],
                                                *const unary_formulas[OPERATIONS];

/* For any operation but OP_COPY. */
const formula_rows *rows_of(operation does);

/* The plan that computes a node's formula, with a result of the same type. */
elementwise elementwise_for(const node_formula *formula);

/* Plans for Equal of strings, and for Where. */
elementwise string_equality(void);
elementwise choice_between(weft_type type);

#endif
