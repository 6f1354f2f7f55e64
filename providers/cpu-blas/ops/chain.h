/* weft.Chain: elementwise operators that run in one pass, and give the bits that they give alone.
 */
#ifndef CPU_BLAS_OPS_CHAIN_H
#define CPU_BLAS_OPS_CHAIN_H

#include "providers/cpu-blas/ops/elementwise.h"

enum {
    CHAIN_LINKS = 16,
    LINK_INPUTS = 2,
    CHAIN_INPUTS = CHAIN_LINKS + 1,
    CHAIN_VALUES = CHAIN_INPUTS + CHAIN_LINKS
};

typedef struct chain_link {
    elementwise plan;
    size_t input_count;
    size_t inputs[LINK_INPUTS];
} chain_link;

/* Its values are numbered: first the node's inputs, then each link's result. The last is output. */
typedef struct chain {
    size_t input_count;
    size_t link_count;
    chain_link links[CHAIN_LINKS];
    bool spelt_out[CHAIN_VALUES]; /* a link that takes no repeats reads it */
} chain;

/* The kernel's callbacks, whose state is a chain. */
weft_status reshape_chain(weft_call *call);
weft_status run_chain(weft_call *call);

#endif
