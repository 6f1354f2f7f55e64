#include "providers/common/ops/indexing.h"

#include <string.h>

static weft_status shape_of_slices(int32_t axis, const weft_tensor *data,
                                   const weft_tensor *indices, weft_tensor *picked)
{
    TRY(check_result_rank((size_t)(data->rank - 1 + indices->rank)));
    picked->rank = 0;
    append_axes(picked, data, 0, axis);
    append_axes(picked, indices, 0, indices->rank);
    append_axes(picked, data, axis + 1, data->rank);
    return WEFT_OK;
}

static weft_status shape_of_elements(int32_t axis, const weft_tensor *data,
                                     const weft_tensor *indices, weft_tensor *picked)
{
    bool fits = indices->rank == data->rank;
    for (int32_t other = 0; fits && other < data->rank; other++) {
        fits = other == axis || indices->dims[other] <= data->dims[other];
    }
    if (!fits) {
        return host->fail(
            WEFT_ERROR_ARGUMENT,
            "indices of shape %s must have the rank of the data, %s, and be no larger "
            "except on axis %d",
            shown(indices).text, shown(data).text, axis);
    }
    copy_shape(picked, indices);
    return WEFT_OK;
}

static weft_status shape_of_tuples(int64_t batch_axes, const weft_tensor *data,
                                   const weft_tensor *indices, weft_tensor *picked)
{
    int32_t last = indices->rank - 1;
    bool fits =
        batch_axes >= 0 && batch_axes <= last && indices->dims[last] <= data->rank - batch_axes;
    for (int32_t axis = 0; fits && axis < batch_axes; axis++) {
        fits = indices->dims[axis] == data->dims[axis];
    }
    if (!fits) {
        return host->fail(WEFT_ERROR_ARGUMENT,
                          "indices of shape %s do not fit data of shape %s with %" PRId64
                          " batch axes",
                          shown(indices).text, shown(data).text, batch_axes);
    }
    int32_t first_inner = (int32_t)(batch_axes + indices->dims[last]);
    TRY(check_result_rank((size_t)(last + data->rank - first_inner)));
    picked->rank = 0;
    append_axes(picked, indices, 0, last);
    append_axes(picked, data, first_inner, data->rank);
    return WEFT_OK;
}

weft_status picked_shape(const index_rule *indexing, const weft_tensor *data,
                         const weft_tensor *indices, weft_tensor *picked)
{
    if (indexing->kind == INDEX_TUPLES) {
        return shape_of_tuples(indexing->axis, data, indices, picked);
    }
    TRY(check_axis(indexing->axis, data->rank));
    int32_t axis = from_front(indexing->axis, data->rank);
    if (indexing->kind == INDEX_SLICES) {
        return shape_of_slices(axis, data, indices, picked);
    }
    return shape_of_elements(axis, data, indices, picked);
}

const char *supports_gather(const weft_setup *setup)
{
    return check_types(setup, "Ai>A");
}

weft_status prepare_gather(weft_setup *setup)
{
    index_rule state = *(const index_rule *)setup->data;
    state.axis =
        host->attribute_int(setup->node, state.kind == INDEX_TUPLES ? "batch_dims" : "axis", 0);
    return keep_state(setup, &state, sizeof state);
}

weft_status reshape_gather(weft_call *call)
{
    return picked_shape(call->state, call->inputs[0], call->inputs[1], call->outputs[0]);
}

/* NULL, or why the node's reduction cannot be done. */
static const char *read_reduction(const weft_node *node, scatter *state)
{
    static const operation combines[] = {OP_COPY, OP_ADD, OP_MUL, OP_MIN, OP_MAX};
    const size_t choice = attribute_choice(node, "reduction", "none|add|mul|min|max");
    const weft_type type = host->input_type(node, 0);
    if (choice != NO_CHOICE) {
        state->combine = combines[choice];
        bool orders = state->combine == OP_MIN || state->combine == OP_MAX;
        if (choice == 0 || (wide_type(type) != WEFT_UNDEFINED && (orders || type != WEFT_BOOL))) {
            return NULL;
        }
    }
    return host->reason("there is no reduction \"%s\" for %s",
                        host->attribute_string(node, "reduction", ""), host->type_name(type));
}

const char *supports_scatter(const weft_setup *setup)
{
    const char *reason = check_types(setup, "AiA>A");
    scatter state;
    return reason != NULL ? reason : read_reduction(setup->node, &state);
}

weft_status prepare_scatter(weft_setup *setup)
{
    scatter state = {.indexing = *(const index_rule *)setup->data};
    if (state.indexing.kind == INDEX_ELEMENTS) {
        state.indexing.axis = host->attribute_int(setup->node, "axis", 0);
    }
    read_reduction(setup->node, &state);
    return keep_state(setup, &state, sizeof state);
}

weft_status reshape_scatter(weft_call *call)
{
    const scatter *state = call->state;
    const weft_tensor *updates = call->inputs[2];
    weft_tensor wanted = {0};
    TRY(picked_shape(&state->indexing, call->inputs[0], call->inputs[1], &wanted));
    if (updates->rank != wanted.rank ||
        memcmp(updates->dims, wanted.dims, (size_t)wanted.rank * sizeof(int64_t)) != 0) {
        return host->fail(WEFT_ERROR_ARGUMENT,
                          "the updates have shape %s, but the indices call for %s",
                          shown(updates).text, shown(&wanted).text);
    }
    copy_shape(call->outputs[0], call->inputs[0]);
    return WEFT_OK;
}

pick_axes find_pick_axes(const index_rule *indexing, const weft_tensor *data,
                         const weft_tensor *indices)
{
    pick_axes axes = {indexing->kind, from_front(indexing->axis, data->rank), 1, 0};
    if (indexing->kind == INDEX_TUPLES) {
        axes.depth = (int32_t)indices->dims[indices->rank - 1];
    }
    if (indexing->kind != INDEX_ELEMENTS) {
        axes.block_rank = data->rank - axes.first - axes.depth;
    }
    return axes;
}
