/* The operators that apply one operation to inputs that broadcast, and Where. */
#ifndef PROVIDERS_COMMON_OPS_ELEMENTWISE_H
#define PROVIDERS_COMMON_OPS_ELEMENTWISE_H

#include "providers/common/ops/operation.h"
#include "providers/common/shape.h"
#include "providers/common/types.h"

/*
 * For a node of an elementwise operator whose types fit: NULL, or why it cannot run. Variadic ones
 * apply the formula from left to right, and Mean then divides.
 */
const char *read_formula(const weft_node *node, node_formula *formula);

/* How a provider runs them all, on inputs with any strides. */
typedef struct elementwise_code {
    weft_status (*prepare)(weft_setup *setup);
    weft_status (*run)(weft_call *call);
    weft_status (*run_variadic)(weft_call *call);
    weft_status (*run_mean)(weft_call *call);
} elementwise_code;

enum {
    ELEMENTWISE_OPERATORS = 59
};

/* Fills that many kernels. */
void list_elementwise(weft_kernel *kernels, const elementwise_code *code);

#define WHERE_OPERATOR                                                                             \
    .op = "Where", SIGNATURE("bAA>A"), .required_inputs = 3, .max_inputs = 3, .max_outputs = 1,    \
    .reshape = reshape_broadcast

#endif
