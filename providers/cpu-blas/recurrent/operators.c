/* RNN, GRU, LSTM and DynamicQuantizeLSTM. */
#include "providers/cpu-blas/recurrent/recurrent.h"

#define CALLBACKS .prepare = prepare_recurrent, .reshape = reshape_recurrent, .run = run_recurrent

static const weft_kernel kernels[] = {
    {RECURRENT_NODE("RNN", 6, 2), CALLBACKS},
    {RECURRENT_NODE("GRU", 6, 2), CALLBACKS},
    {RECURRENT_NODE("LSTM", 8, 3), CALLBACKS},
    {.domain = "com.microsoft",
     .op = "DynamicQuantizeLSTM",
     .supports = supports_quantized_lstm,
     RECURRENT_PORTS(12, 3),
     CALLBACKS},
};

weft_status register_recurrent(weft_registry *registry)
{
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
