/*
 * Pad. Negative pads crop first. What is left is copied to the middle of the output, and the
 * borders then grow from it one axis at a time.
 */
#include <string.h>

#include "providers/common/shape.h"
#include "providers/cpu-blas/ops/convert.h"
#include "providers/cpu-blas/ops/copy.h"
#include "providers/cpu-blas/ops/ops.h"

typedef enum pad_mode {
    PAD_CONSTANT,
    PAD_EDGE,
    PAD_REFLECT,
    PAD_WRAP,
    PAD_MODES
} pad_mode;
enum {
    PADS = 1,
    VALUE = 2,
    AXES = 3
};

static const char *const mode_names[PAD_MODES] = {"constant", "edge", "reflect", "wrap"};

typedef struct pad_state {
    pad_mode mode;
    scalar value[2];  /* the attribute, or a zero of any type */
    weft_tensor pads; /* the attribute */
} pad_state;

/* How one axis is padded. */
typedef struct axis_margin {
    int64_t cropped; /* input positions that are dropped at the front */
    int64_t before;  /* output positions in front of those that are kept */
    int64_t kept;
    int64_t size;
} axis_margin;

static weft_status make_margin(axis_margin *margin, const weft_call *call, int32_t axis,
                               int64_t front, int64_t back)
{
    const pad_state *state = call->state;
    const int64_t size = call->inputs[0]->dims[axis];
    int64_t growth;
    if (__builtin_add_overflow(front, back, &growth) ||
        __builtin_add_overflow(size, growth, &margin->size) || margin->size < 0) {
        return host->fail(WEFT_ERROR_ARGUMENT,
                          "pads %" PRId64 " and %" PRId64
                          " give no valid size for axis %d of shape %s",
                          front, back, axis, shown(call->inputs[0]).text);
    }
    margin->before = front > 0 ? front : 0;
    margin->cropped = front >= 0 ? 0 : (front < -size ? size : -front);
    margin->kept = size - margin->cropped + (back < 0 ? back : 0);
    margin->kept = margin->kept > 0 ? margin->kept : 0;
    if (margin->kept == 0 && margin->size > 0 && state->mode != PAD_CONSTANT) {
        return host->fail(WEFT_ERROR_ARGUMENT,
                          "%s padding needs an element on axis %d, but shape %s keeps none",
                          mode_names[state->mode], axis, shown(call->inputs[0]).text);
    }
    return WEFT_OK;
}

static weft_status read_margins(const weft_call *call, axis_margin *margins)
{
    const pad_state *state = call->state;
    const weft_tensor *in = call->inputs[0];
    const weft_tensor *pads = call->inputs[PADS] != NULL ? call->inputs[PADS] : &state->pads;
    const weft_tensor *axes = call->inputs[AXES];
    size_t count = axes != NULL ? axes->count : (size_t)in->rank;
    if (pads->count != 2 * count) {
        return host->fail(WEFT_ERROR_ARGUMENT, "there are %zu pads, but %zu axes need %zu",
                          pads->count, count, 2 * count);
    }
    for (int32_t axis = 0; axis < in->rank; axis++) {
        margins[axis] = (axis_margin){.kept = in->dims[axis], .size = in->dims[axis]};
    }
    for (size_t i = 0; i < count; i++) {
        int64_t named = axes != NULL ? integer_at(axes, i) : (int64_t)i;
        TRY(check_axis(named, in->rank));
        int32_t axis = from_front(named, in->rank);
        TRY(make_margin(&margins[axis], call, axis, integer_at(pads, i),
                        integer_at(pads, count + i)));
    }
    return WEFT_OK;
}

static weft_status reshape_pad(weft_call *call)
{
    axis_margin margins[WEFT_MAX_RANK];
    TRY(read_margins(call, margins));
    weft_tensor *out = call->outputs[0];
    out->rank = call->inputs[0]->rank;
    for (int32_t axis = 0; axis < out->rank; axis++) {
        out->dims[axis] = margins[axis].size;
    }
    return call->inputs[VALUE] != NULL ? check_scalar(call->inputs[VALUE], "constant_value")
                                       : WEFT_OK;
}

/*
 * Fills `width` positions on `axis`, outward from position 0 of `edge` in the direction of its
 * stride. The `kept` positions that end there are the input's.
 */
static void grow_border(const weft_call *call, weft_tensor edge, int32_t axis, int64_t width,
                        int64_t kept, const void *value)
{
    const pad_state *state = call->state;
    pad_mode mode = state->mode != PAD_CONSTANT && kept == 1 ? PAD_EDGE : state->mode;
    int64_t period = mode == PAD_REFLECT ? kept - 1 : (mode == PAD_WRAP ? kept : width);
    while (width > 0) {
        int64_t count = width < period ? width : period;
        weft_tensor to = edge;
        narrow_view(&to, axis, 1, count);
        weft_tensor from = edge;
        if (mode == PAD_CONSTANT) {
            from.rank = 0;
            from.data = (void *)value;
        } else if (mode == PAD_EDGE) {
            from.dims[axis] = 1;
        } else if (mode == PAD_REFLECT) {
            from.strides[axis] = -from.strides[axis];
            narrow_view(&from, axis, 1, count);
        } else {
            narrow_view(&from, axis, 1 - kept, count);
        }
        copy_tensor(call, &to, &from);
        narrow_view(&edge, axis, count, 1);
        width -= count;
    }
}

static weft_status run_pad(weft_call *call)
{
    const pad_state *state = call->state;
    const weft_tensor *out = call->outputs[0];
    const void *value = call->inputs[VALUE] != NULL ? call->inputs[VALUE]->data : state->value;
    axis_margin margins[WEFT_MAX_RANK] = {0};
    TRY(read_margins(call, margins));
    for (int32_t axis = 0; axis < out->rank; axis++) {
        if (margins[axis].kept == 0) {
            fill_tensor(call, out, value);
            return WEFT_OK;
        }
    }

    weft_tensor from = *call->inputs[0];
    weft_tensor filled = *out;
    for (int32_t axis = 0; axis < out->rank; axis++) {
        narrow_view(&from, axis, margins[axis].cropped, margins[axis].kept);
        narrow_view(&filled, axis, margins[axis].before, margins[axis].kept);
    }
    copy_tensor(call, &filled, &from);

    for (int32_t axis = out->rank - 1; axis >= 0; axis--) {
        const axis_margin *margin = &margins[axis];
        if (margin->size == margin->kept) {
            continue;
        }
        weft_tensor edge = filled;
        edge.strides[axis] = -edge.strides[axis];
        grow_border(call, edge, axis, margin->before, margin->kept, value);
        edge = filled;
        narrow_view(&edge, axis, margin->kept - 1, 1);
        grow_border(call, edge, axis, margin->size - margin->before - margin->kept, margin->kept,
                    value);
        narrow_view(&filled, axis, -margin->before, margin->size);
    }
    return WEFT_OK;
}

/* PAD_MODES if the node names none of them. */
static pad_mode mode_of(const weft_node *node)
{
    return (pad_mode)attribute_choice(node, "mode", mode_names, PAD_MODES);
}

static const char *supports_pad(const weft_setup *setup)
{
    if (mode_of(setup->node) == PAD_MODES) {
        return host->reason("mode is \"%s\", but must be constant, edge, reflect or wrap",
                            host->attribute_string(setup->node, "mode", ""));
    }
    return check_types(setup, host->node_opset(setup->node) < 11 ? "RiRi>R" : "AiAi>A");
}

static weft_status prepare_pad(weft_setup *setup)
{
    weft_node *node = setup->node;
    pad_state state = {.mode = mode_of(node),
                       .value = {{.uint64 = 0}, {.uint64 = 0}},
                       .pads = {.type = WEFT_INT64}};
    if (host->node_opset(node) < 11) {
        state.value[0] =
            scalar_of(host->input_type(node, 0), host->attribute_float(node, "value", 0));
        const int64_t *pads = host->attribute_ints(node, "pads", &state.pads.count);
        if (state.pads.count > 0) {
            state.pads.data = host->node_memory(node, state.pads.count, sizeof *pads);
            if (state.pads.data == NULL) {
                return WEFT_ERROR_MEMORY;
            }
            memcpy(state.pads.data, pads, state.pads.count * sizeof *pads);
        }
    }
    return keep_state(setup, &state, sizeof state);
}

weft_status register_pad(weft_registry *registry)
{
    static const weft_kernel kernel = {
        .op = "Pad",
        .first_opset = 2,
        .required_inputs = 1,
        .max_inputs = 4,
        .max_outputs = 1,
        .shape_inputs = WEFT_INPUT(PADS) | WEFT_INPUT(AXES),
        .strided_inputs = WEFT_INPUT(0),
        .supports = supports_pad,
        .prepare = prepare_pad,
        .reshape = reshape_pad,
        .run = run_pad,
    };
    return add_kernels(registry, &kernel, 1);
}
