/* Prepares a recurrent operator, and sizes its working memory. */
#include "providers/cpu-blas/recurrent/recurrent.h"

weft_status prepare_recurrent(weft_setup *setup)
{
    recurrent_layer *layer = host->node_memory(setup->node, 1, sizeof(*layer));
    if (layer == NULL) {
        return WEFT_ERROR_MEMORY;
    }
    setup->state = layer;
    TRY(read_recurrent(setup->node, &layer->form));
    weft_type type = wide_type(host->input_type(setup->node, INPUT_X));
    const cpu_instance *cpu = setup->instance;
    if (type == WEFT_FLOAT64 && !cpu->prefers_openblas) {
        layer->multiplier = double_multiplier(cpu->simd);
    } else {
        TRY(choose_multiplier(&layer->multiplier, cpu, type));
    }
    return share_parameters(layer, setup->node);
}

weft_status reshape_recurrent(weft_call *call)
{
    const recurrent_layer *layer = call->state;
    const weft_tensor *x = call->inputs[INPUT_X];
    TRY(shape_recurrent(call, &layer->form));
    if (layer->form.is_quantized) {
        TRY(check_quantization(call));
    }
    if (x->dims[!layer->form.batch_first] == 0 || hidden_size_of(call, &layer->form) == 0) {
        return WEFT_OK;
    }
    call->scratch_size = recurrent_scratch_size(call);
    if (call->scratch_size > PTRDIFF_MAX) {
        return host->fail(WEFT_ERROR_MEMORY, "an X of %s needs more memory than can be addressed",
                          shown(x).text);
    }
    return WEFT_OK;
}
