/* A weft.Chain as row functions. */
#ifndef CPU_BLAS_OPS_CHAIN_H
#define CPU_BLAS_OPS_CHAIN_H

#include "providers/common/ops/chain.h"
#include "providers/cpu-blas/ops/elementwise.h"

typedef struct chain {
    chain_graph graph;
    elementwise plans[CHAIN_LINKS];
    bool spelt_out[CHAIN_VALUES]; /* a link that takes no repeats reads it */
} chain;

/* The kernel's callbacks, whose state is a chain. */
weft_status reshape_chain(weft_call *call);
weft_status run_chain(weft_call *call);

#endif
