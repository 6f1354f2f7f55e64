#include "providers/common/recurrent.h"

#include <string.h>
#include <strings.h>

/* ---- Cells ---- */

static const recurrent_cell rnn = {
    .gates = 1,
    .stage_count = 1,
    .stages = {{CELL_RNN, 0}},
    .function_count = 1,
    .functions = {GATE_TANH},
};

static const recurrent_cell gru_linear_before_reset = {
    .gates = 3,
    .stage_count = 1,
    .stages = {{CELL_GRU, 0}},
    .function_count = 2,
    .functions = {GATE_SIGMOID, GATE_TANH},
};

static const recurrent_cell gru = {
    .gates = 3,
    .stage_count = 2,
    .stages = {{CELL_GRU_RESET, 0}, {CELL_GRU_UPDATE, GRU_CANDIDATE}},
    .function_count = 2,
    .functions = {GATE_SIGMOID, GATE_TANH},
};

static const recurrent_cell lstm = {
    .gates = 4,
    .has_memory = true,
    .stage_count = 1,
    .stages = {{CELL_LSTM, 0}},
    .function_count = 3,
    .functions = {GATE_SIGMOID, GATE_TANH, GATE_TANH},
};

static const recurrent_cell *cell_of(const weft_node *node)
{
    const char *op = host->node_op(node);
    if (strcmp(op, "GRU") == 0) {
        bool is_linear = host->attribute_int(node, "linear_before_reset", 0) != 0;
        return is_linear ? &gru_linear_before_reset : &gru;
    }
    return strcmp(op, "RNN") == 0 ? &rnn : &lstm;
}

/* ---- Attributes ---- */

/* The defaults are those of the operators of the same names. */
static const struct known_function {
    const char *name;
    int parameters; /* 1 for alpha, 2 for beta too */
    float alpha;
    float beta;
} known[] = {
    [GATE_RELU] = {"Relu", 0, 0.0F, 0.0F},
    [GATE_TANH] = {"Tanh", 0, 0.0F, 0.0F},
    [GATE_SIGMOID] = {"Sigmoid", 0, 0.0F, 0.0F},
    [GATE_AFFINE] = {"Affine", 2, 1.0F, 0.0F},
    [GATE_LEAKY_RELU] = {"LeakyRelu", 1, 0.01F, 0.0F},
    [GATE_THRESHOLDED_RELU] = {"ThresholdedRelu", 1, 1.0F, 0.0F},
    [GATE_SCALED_TANH] = {"ScaledTanh", 2, 1.0F, 1.0F},
    [GATE_HARD_SIGMOID] = {"HardSigmoid", 2, 0.2F, 0.5F},
    [GATE_ELU] = {"Elu", 1, 1.0F, 0.0F},
    [GATE_SOFTSIGN] = {"Softsign", 0, 0.0F, 0.0F},
    [GATE_SOFTPLUS] = {"Softplus", 0, 0.0F, 0.0F},
};

/* The functions that have a parameter take the values of its attribute in turn. */
typedef struct parameter_list {
    const float *values;
    size_t left;
} parameter_list;

static float take(parameter_list *list, bool wanted, float fallback)
{
    if (!wanted || list->left == 0) {
        return fallback;
    }
    list->left--;
    return *list->values++;
}

/* Reads `each` functions for each direction. They stay as they are if the node names none. */
static weft_status read_gate_functions(const weft_node *node, gate_function *functions, size_t each,
                                       size_t directions)
{
    const size_t count = each * directions;
    size_t given = 0;
    const char *const *names = host->attribute_strings(node, "activations", &given);
    if (count == 1 && given == 2) {
        given = 1; /* RNN's default has two names whatever the direction, and files spell it out */
    }
    if (given != 0 && given != count) {
        return host->fail(WEFT_ERROR_MODEL, "activations has %zu names, but needs %zu", given,
                          count);
    }
    parameter_list alphas;
    parameter_list betas;
    alphas.values = host->attribute_floats(node, "activation_alpha", &alphas.left);
    betas.values = host->attribute_floats(node, "activation_beta", &betas.left);
    for (size_t i = 0; i < given; i++) {
        size_t kind = 0;
        while (kind < COUNT_OF(known) && strcasecmp(names[i], known[kind].name) != 0) {
            kind++;
        }
        if (kind == COUNT_OF(known)) {
            return host->fail(
                WEFT_ERROR_MODEL,
                "activations[%zu] is \"%s\", but must be Relu, Tanh, Sigmoid, Affine, "
                "LeakyRelu, ThresholdedRelu, ScaledTanh, HardSigmoid, Elu, Softsign "
                "or Softplus",
                i, names[i]);
        }
        functions[i].kind = (gate_kind)kind;
        functions[i].alpha = take(&alphas, known[kind].parameters >= 1, known[kind].alpha);
        functions[i].beta = take(&betas, known[kind].parameters >= 2, known[kind].beta);
    }
    return WEFT_OK;
}

/* A stream hands its state on in the outputs' precision, so a whole run must keep no more. */
static weft_status read_state_rounding(const weft_node *node, recurrent_form *form)
{
    const weft_type type = host->input_type(node, INPUT_X);
    const char *rounding = host->attribute_string(node, "state_rounding", NULL);
    if (rounding == NULL) {
        form->state_type = type == wide_type(type) ? WEFT_UNDEFINED : type;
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
    form->state_type = WEFT_BFLOAT16;
    form->state_rounding = truncates ? WEFT_ROUND_TRUNCATE : WEFT_ROUND_NEAREST_EVEN;
    return WEFT_OK;
}

weft_status read_recurrent(const weft_node *node, recurrent_form *form)
{
    form->cell = cell_of(node);
    form->is_quantized = !is_floating(host->input_type(node, INPUT_W));
    const char *direction = host->attribute_string(node, "direction", "forward");
    form->reverses = strcmp(direction, "reverse") == 0;
    form->directions = strcmp(direction, "bidirectional") == 0 ? 2 : 1;
    if (form->directions == 1 && !form->reverses && strcmp(direction, "forward") != 0) {
        return host->fail(WEFT_ERROR_MODEL,
                          "direction is \"%s\", but must be forward, reverse or bidirectional",
                          direction);
    }
    int64_t layout = host->attribute_int(node, "layout", 0);
    if (layout != 0 && layout != 1) {
        return host->fail(WEFT_ERROR_MODEL, "layout is %" PRId64 ", but must be 0 or 1", layout);
    }
    form->batch_first = layout == 1;
    form->clip = host->attribute_float(node, "clip", 0.0F);
    if (!(form->clip >= 0.0F)) {
        return host->fail(WEFT_ERROR_MODEL, "clip is %g, but must be positive", form->clip);
    }
    form->input_forget =
        form->cell->has_memory && host->attribute_int(node, "input_forget", 0) != 0;
    form->hidden_size = host->attribute_int(node, "hidden_size", 0);
    TRY(read_state_rounding(node, form));

    const recurrent_cell *cell = form->cell;
    const size_t count = form->directions * cell->function_count;
    for (size_t i = 0; i < count; i++) {
        form->functions[i].kind = cell->functions[i % cell->function_count];
    }
    return read_gate_functions(node, form->functions, cell->function_count, form->directions);
}

/* ---- Shapes ---- */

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

static small_shape weights_shape(const recurrent_form *form, int64_t sums, int64_t depth)
{
    const int64_t directions = (int64_t)form->directions;
    return form->is_quantized ? (small_shape){3, {directions, depth, sums}}
                              : (small_shape){3, {directions, sums, depth}};
}

weft_status shape_recurrent(weft_call *call, const recurrent_form *form)
{
    const weft_tensor *x = call->inputs[INPUT_X];
    const weft_tensor *r = call->inputs[INPUT_R];
    if (x->rank != 3 || r->rank != 3) {
        return host->fail(WEFT_ERROR_ARGUMENT, "X is %s and R is %s, but both need 3 axes",
                          shown(x).text, shown(r).text);
    }
    const int64_t frames = x->dims[form->batch_first];
    const int64_t batch = x->dims[!form->batch_first];
    const int64_t directions = (int64_t)form->directions;
    const int64_t hidden = form->hidden_size != 0 ? form->hidden_size : hidden_size_of(call, form);
    if (hidden < 0 || hidden > INT32_MAX) {
        return host->fail(WEFT_ERROR_MODEL, "hidden_size is %" PRId64 ", but must be from 1 to %d",
                          hidden, INT32_MAX);
    }
    const int64_t sums = (int64_t)form->cell->gates * hidden;
    small_shape state = {3, {directions, batch, hidden}};
    small_shape sequence = {4, {frames, directions, batch, hidden}};
    if (form->batch_first) {
        state = (small_shape){3, {batch, directions, hidden}};
        sequence = (small_shape){4, {batch, frames, directions, hidden}};
    }

    TRY(check_input(call, INPUT_W, weights_shape(form, sums, x->dims[2])));
    TRY(check_input(call, INPUT_R, weights_shape(form, sums, hidden)));
    TRY(check_input(call, INPUT_B, (small_shape){2, {directions, 2 * sums}}));
    TRY(check_input(call, INPUT_LENGTHS, (small_shape){1, {batch}}));
    TRY(check_input(call, INPUT_INITIAL_HIDDEN, state));
    set_shape(call->outputs[OUTPUT_Y], sequence);
    set_shape(call->outputs[OUTPUT_FINAL_HIDDEN], state);
    if (form->cell->has_memory) {
        TRY(check_input(call, INPUT_INITIAL_CELL, state));
        TRY(check_input(call, INPUT_PEEPHOLES,
                        (small_shape){2, {directions, PEEPHOLE_GATES * hidden}}));
        set_shape(call->outputs[OUTPUT_FINAL_CELL], state);
    }
    return WEFT_OK;
}

weft_status fail_length(size_t row, int64_t length, size_t frames)
{
    return host->fail(WEFT_ERROR_ARGUMENT, BAD_LENGTH, (int64_t)row, length, (int64_t)frames,
                      (int64_t)frames);
}
