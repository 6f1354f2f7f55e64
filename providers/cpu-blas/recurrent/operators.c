/* RNN, GRU and LSTM. */
#include "providers/cpu-blas/recurrent/recurrent.h"

#define RECURRENT_KERNEL(name, inputs, outputs)                                                    \
    {                                                                                              \
        RECURRENT_NODE(name, inputs, outputs), .prepare = prepare_recurrent,                       \
                                               .reshape = reshape_recurrent, .run = run_recurrent  \
    }

static const weft_kernel kernels[] = {
    RECURRENT_KERNEL("RNN", 6, 2),
    RECURRENT_KERNEL("GRU", 6, 2),
    RECURRENT_KERNEL("LSTM", 8, 3),
};

weft_status register_recurrent(weft_registry *registry)
{
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
