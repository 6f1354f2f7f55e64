/* The attributes and shapes of a recurrent operator. */
#include <string.h>

#include "providers/common/shape.h"
#include "providers/cpu-blas/recurrent/recurrent.h"

static weft_status read_attributes(recurrent_layer *layer, const weft_node *node)
{
    const char *direction = host->attribute_string(node, "direction", "forward");
    layer->reverses = strcmp(direction, "reverse") == 0;
    layer->directions = strcmp(direction, "bidirectional") == 0 ? 2 : 1;
    if (layer->directions == 1 && !layer->reverses && strcmp(direction, "forward") != 0) {
        return host->fail(WEFT_ERROR_MODEL,
                          "direction is \"%s\", but must be forward, reverse or bidirectional",
                          direction);
    }
    int64_t layout = host->attribute_int(node, "layout", 0);
    if (layout != 0 && layout != 1) {
        return host->fail(WEFT_ERROR_MODEL, "layout is %" PRId64 ", but must be 0 or 1", layout);
    }
    layer->batch_first = layout == 1;
    layer->clip = host->attribute_float(node, "clip", 0.0F);
    if (!(layer->clip >= 0.0F)) {
        return host->fail(WEFT_ERROR_MODEL, "clip is %g, but must be positive", layer->clip);
    }
    layer->input_forget =
        layer->cell->has_memory && host->attribute_int(node, "input_forget", 0) != 0;
    layer->hidden_size = host->attribute_int(node, "hidden_size", 0);

    const recurrent_cell *cell = layer->cell;
    const size_t count = layer->directions * cell->function_count;
    for (size_t i = 0; i < count; i++) {
        layer->functions[i].kind = cell->functions[i % cell->function_count];
    }
    return read_gate_functions(node, layer->functions, cell->function_count, layer->directions);
}

/* A stream hands its state on in the outputs' precision, so a whole run must keep no more. */
static weft_status read_state_rounding(recurrent_layer *layer, const weft_node *node)
{
    const weft_type type = host->input_type(node, INPUT_X);
    const char *rounding = host->attribute_string(node, "state_rounding", NULL);
    if (rounding == NULL) {
        layer->state_type = type == wide_type(type) ? WEFT_UNDEFINED : type;
        return WEFT_OK;
    }
    if (type != WEFT_FLOAT32) {
        return host->fail(WEFT_ERROR_MODEL, "X is %s, but must be float32 with state_rounding",
                          host->type_name(type));
    }
    const bool truncates = strcmp(rounding, "truncate") == 0;
    if (!truncates && strcmp(rounding, "nearest-even") != 0) {
        return host->fail(WEFT_ERROR_MODEL,
                          "state_rounding is \"%s\", but must be nearest-even or truncate",
                          rounding);
    }
    layer->state_type = WEFT_BFLOAT16;
    layer->state_rounding = truncates ? WEFT_ROUND_TRUNCATE : WEFT_ROUND_NEAREST_EVEN;
    return WEFT_OK;
}

weft_status prepare_recurrent(weft_setup *setup, const recurrent_cell *cell)
{
    recurrent_layer *layer = host->node_memory(setup->node, 1, sizeof(*layer));
    if (layer == NULL) {
        return WEFT_ERROR_MEMORY;
    }
    setup->state = layer;
    layer->cell = cell;
    TRY(read_attributes(layer, setup->node));
    TRY(read_state_rounding(layer, setup->node));
    weft_type type = wide_type(host->input_type(setup->node, INPUT_X));
    const cpu_instance *cpu = setup->instance;
    if (type == WEFT_FLOAT64 && !cpu->prefers_openblas) {
        layer->multiplier = double_multiplier(cpu->simd);
    } else {
        TRY(choose_multiplier(&layer->multiplier, cpu, type));
    }
    return share_parameters(layer, setup->node);
}

typedef struct small_shape {
    int32_t rank;
    int64_t dims[4];
} small_shape;

static void set_shape(weft_tensor *tensor, small_shape shape)
{
    if (tensor != NULL) {
        tensor->rank = shape.rank;
        memcpy(tensor->dims, shape.dims, sizeof(shape.dims));
    }
}

static weft_status check_input(const weft_call *call, size_t index, small_shape shape)
{
    static const char *const names[] = {"X",         "W",         "R", "B", "sequence_lens",
                                        "initial_h", "initial_c", "P"};
    const weft_tensor *given = call->inputs[index];
    bool fits = given == NULL || given->rank == shape.rank;
    for (int32_t axis = 0; given != NULL && fits && axis < shape.rank; axis++) {
        fits = given->dims[axis] == shape.dims[axis];
    }
    if (fits) {
        return WEFT_OK;
    }
    weft_tensor wanted = {0};
    set_shape(&wanted, shape);
    return host->fail(WEFT_ERROR_ARGUMENT, "%s is %s, but must be %s for an X of %s", names[index],
                      shown(given).text, shown(&wanted).text, shown(call->inputs[INPUT_X]).text);
}

weft_status reshape_recurrent(weft_call *call)
{
    const recurrent_layer *layer = call->state;
    const weft_tensor *x = call->inputs[INPUT_X];
    const weft_tensor *r = call->inputs[INPUT_R];
    if (x->rank != 3 || r->rank != 3) {
        return host->fail(WEFT_ERROR_ARGUMENT, "X is %s and R is %s, but both need 3 axes",
                          shown(x).text, shown(r).text);
    }
    const int64_t frames = x->dims[layer->batch_first];
    const int64_t batch = x->dims[!layer->batch_first];
    const int64_t directions = (int64_t)layer->directions;
    const int64_t hidden = layer->hidden_size != 0 ? layer->hidden_size : r->dims[2];
    if (hidden < 0 || hidden > INT32_MAX) {
        return host->fail(WEFT_ERROR_MODEL, "hidden_size is %" PRId64 ", but must be from 1 to %d",
                          hidden, INT32_MAX);
    }
    const int64_t sums = (int64_t)layer->cell->gates * hidden;
    small_shape state = {3, {directions, batch, hidden}};
    small_shape sequence = {4, {frames, directions, batch, hidden}};
    if (layer->batch_first) {
        state = (small_shape){3, {batch, directions, hidden}};
        sequence = (small_shape){4, {batch, frames, directions, hidden}};
    }

    TRY(check_input(call, INPUT_W, (small_shape){3, {directions, sums, x->dims[2]}}));
    TRY(check_input(call, INPUT_R, (small_shape){3, {directions, sums, hidden}}));
    TRY(check_input(call, INPUT_B, (small_shape){2, {directions, 2 * sums}}));
    TRY(check_input(call, INPUT_LENGTHS, (small_shape){1, {batch}}));
    TRY(check_input(call, INPUT_INITIAL_HIDDEN, state));
    set_shape(call->outputs[OUTPUT_Y], sequence);
    set_shape(call->outputs[OUTPUT_FINAL_HIDDEN], state);
    if (layer->cell->has_memory) {
        TRY(check_input(call, INPUT_INITIAL_CELL, state));
        TRY(check_input(call, INPUT_PEEPHOLES,
                        (small_shape){2, {directions, PEEPHOLE_GATES * hidden}}));
        set_shape(call->outputs[OUTPUT_FINAL_CELL], state);
    }
    if (batch == 0 || hidden == 0) {
        return WEFT_OK;
    }
    call->scratch_size = recurrent_scratch_size(call);
    if (call->scratch_size > PTRDIFF_MAX) {
        return host->fail(WEFT_ERROR_MEMORY, "an X of %s needs more memory than can be addressed",
                          shown(x).text);
    }
    return WEFT_OK;
}
