#include "providers/cpu-blas/ops/ops.h"

weft_status register_ops(weft_registry *registry)
{
    static weft_status (*const families[])(weft_registry *) = {
        register_batch_norm, register_bits,          register_cast,
        register_chain,      register_clip,          register_concat,
        register_cumulative, register_elementwise,   register_gather,
        register_generate,   register_nonzero,       register_pad,
        register_random,     register_reduce,        register_reverse_sequence,
        register_scatter,    register_select,        register_tensor_scatter,
        register_top_k,      register_tree_ensemble, register_trilu,
        register_unique,
    };
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        TRY(families[i](registry));
    }
    return WEFT_OK;
}
