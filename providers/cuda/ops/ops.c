#include "providers/cuda/ops/ops.h"

weft_status register_ops(weft_registry *registry)
{
    TRY(register_arrange(registry));
    TRY(register_copy(registry));
    TRY(register_elementwise(registry));
    TRY(register_indexing(registry));
    TRY(register_ranking(registry));
    TRY(register_reduce(registry));
    TRY(register_select(registry));
    return register_subsets(registry);
}
