/* What a state is before its first step. */
#include "core/state/stream.h"

#include <string.h>

#include "core/base/error.h"

/* Leaves `*size` alone unless the input is fed and has that axis. */
static void take_size(const weft_value *fed, int32_t axis, int64_t *size)
{
    if (fed != NULL && axis != NO_AXIS && axis < fed->tensor.rank) {
        *size = fed->tensor.dims[axis];
    }
}

/* That of the first fed input with the axis's name, or with a given row axis; else 1. */
static int64_t free_size(const weft_session *session, size_t input, int32_t axis,
                         weft_value *const *inputs)
{
    const weft_signature *signature = &session->signature;
    const port_layout *places = session->states.inputs;
    bool is_rows = places[input].row_axis == axis;
    int64_t size = -1;
    for (size_t i = 0; i < signature->input_count && size < 0; i++) {
        if (places[i].state != NULL) {
            continue;
        }
        const char *name = signature->inputs[input]->dim_names[axis];
        take_size(inputs[i], axis_named(signature->inputs[i], name), &size);
        if (is_rows && places[i].row_axis_given) {
            take_size(inputs[i], places[i].row_axis, &size);
        }
    }
    return size < 0 ? 1 : size;
}

static weft_status start_shape(const weft_session *session, const state_link *link,
                               weft_value *const *inputs, weft_tensor *shape)
{
    const weft_port *port = session->signature.inputs[link->ports.input];
    if (link->rank >= 0) {
        return tensor_init(shape, port->type, (size_t)link->rank, link->dims);
    }
    if (port->rank < 0) {
        return weft_fail(WEFT_ERROR_CONFIG, "the model declares no shape; give one with shape=");
    }
    TRY(tensor_check_rank((size_t)port->rank));
    int64_t dims[WEFT_MAX_RANK];
    for (int32_t axis = 0; axis < port->rank; axis++) {
        dims[axis] = port->dims[axis] >= 0 ? port->dims[axis]
                                           : free_size(session, link->ports.input, axis, inputs);
    }
    if (link->kind == STATE_APPENDED) {
        dims[link->append_axis] = 0;
    }
    return tensor_init(shape, port->type, (size_t)port->rank, dims);
}

weft_status state_start(const weft_session *session, const state_link *link,
                        weft_value *const *inputs, weft_value **start)
{
    const weft_port *port = session->signature.inputs[link->ports.input];
    if (port->has_default && link->rank < 0 && !link->has_value) {
        return WEFT_OK;
    }
    weft_tensor shape;
    TRY(error_context(start_shape(session, link, inputs, &shape), "state \"%s\"", port->name));
    TRY(session_value(session, NULL, &shape, start));
    char *elements = (*start)->tensor.data;
    size_t item = tensor_item_size(&shape);
    memset(elements, 0, tensor_bytes(&shape));
    for (size_t i = 0; link->has_value && i < shape.count; i++) {
        memcpy(elements + i * item, link->element, item);
    }
    return WEFT_OK;
}
