/* Prepares a recurrent operator, and sizes its working memory. */
#include <string.h>

#include "providers/common/shape.h"
#include "providers/cpu-blas/recurrent/recurrent.h"

static weft_status read_attributes(recurrent_layer *layer, const weft_node *node)
{
    const recurrent_form *form = &layer->form;
    TRY(read_recurrent(node, &layer->form));
    layer->cell = form->cell;
    layer->directions = form->directions;
    layer->reverses = form->reverses;
    layer->batch_first = form->batch_first;
    layer->input_forget = form->input_forget;
    layer->clip = form->clip;
    layer->hidden_size = form->hidden_size;
    memcpy(layer->functions, form->functions, sizeof(layer->functions));
    return WEFT_OK;
}

weft_status prepare_recurrent(weft_setup *setup)
{
    recurrent_layer *layer = host->node_memory(setup->node, 1, sizeof(*layer));
    if (layer == NULL) {
        return WEFT_ERROR_MEMORY;
    }
    setup->state = layer;
    TRY(read_attributes(layer, setup->node));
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
    if (x->dims[!layer->batch_first] == 0 || call->inputs[INPUT_R]->dims[2] == 0) {
        return WEFT_OK;
    }
    call->scratch_size = recurrent_scratch_size(call);
    if (call->scratch_size > PTRDIFF_MAX) {
        return host->fail(WEFT_ERROR_MEMORY, "an X of %s needs more memory than can be addressed",
                          shown(x).text);
    }
    return WEFT_OK;
}
