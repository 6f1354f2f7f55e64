#include "core/runtime/control.h"

#include <inttypes.h>
#include <string.h>

#include "core/base/error.h"
#include "core/runtime/operands.h"
#include "core/runtime/transfer.h"

/* Leaves `*result` alone if the input is left out. Types were checked when the model loaded. */
static weft_status read_scalar(const weft_context *context, const operand *input, const char *name,
                               int64_t *result)
{
    const slot *found = operand_slot(context, input);
    if (found == NULL) {
        return WEFT_OK;
    }
    const weft_tensor *tensor = &found->tensor;
    if (tensor->count != 1) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "%s has shape %s, but must be one element", name,
                         shape_of(tensor).text);
    }
    *result = tensor->type == WEFT_BOOL ? *(uint8_t *)tensor->data : *(int64_t *)tensor->data;
    return WEFT_OK;
}

weft_status run_if(weft_context *context, const step *self)
{
    int64_t condition = 0;
    TRY(read_scalar(context, &self->inputs[0], "the condition", &condition));
    const program *branch = self->bodies[condition != 0 ? 0 : 1];
    TRY(execute_program(context, branch));
    for (size_t i = 0; i < branch->output_count; i++) {
        slot_share(target_slot(context, &self->outputs[i]),
                   operand_slot(context, &branch->outputs[i]));
    }
    slots_empty(context, &branch->leftover);
    return WEFT_OK;
}

/* ---- Loop ---- */

/* Gives a scan output room for `rows` rows shaped as `row`, and moves its first `kept` there. */
static weft_status resize_scan(weft_context *context, const target *output, const weft_tensor *row,
                               int64_t kept, int64_t rows)
{
    TRY(tensor_check_rank((size_t)row->rank + 1));
    slot *scan = target_slot(context, output);
    block *old = scan->memory;
    scan->memory = NULL;
    scan->tensor.rank = row->rank + 1;
    scan->tensor.dims[0] = rows;
    memcpy(&scan->tensor.dims[1], row->dims, (size_t)row->rank * sizeof row->dims[0]);
    weft_status status = allocate_target(context, output);
    if (old != NULL) {
        if (status == WEFT_OK) {
            status = transfer_within(&context->spaces[output->space], scan->tensor.data, old->data,
                                     (size_t)kept * tensor_bytes(row));
        }
        block_release(old);
    }
    return status;
}

typedef struct progress {
    int64_t trip;
    int64_t most_trips;
    int64_t condition;
    bool runs_out; /* it is sure to make that many trips */
} progress;

/* While the loop runs, a scan output's first dimension is its capacity. */
static weft_status append_scan(weft_context *context, const step *self, size_t index,
                               const weft_tensor *row, const progress *at)
{
    const target *output = &self->outputs[index];
    const int64_t trip = at->trip;
    const weft_tensor *scan = &target_slot(context, output)->tensor;
    if (trip > 0 && (scan->rank != row->rank + 1 ||
                     memcmp(&scan->dims[1], row->dims, (size_t)row->rank * sizeof(int64_t)) != 0)) {
        return weft_fail(
            WEFT_ERROR_ARGUMENT,
            "a scan output changes its shape to %s, so the trips of \"%s\" cannot be stacked; "
            "return a value that keeps its shape, or watch this one with weft_run_observe()",
            shape_of(row).text, self->event->outputs[index]);
    }
    if (trip == 0 || trip == scan->dims[0]) {
        int64_t rows = trip > 0 ? trip * 2 : 8;
        rows = rows < at->most_trips && !at->runs_out ? rows : at->most_trips;
        TRY(resize_scan(context, output, row, trip, rows));
    }
    size_t bytes = tensor_bytes(row);
    return transfer_within(&context->spaces[output->space],
                           (char *)scan->data + (size_t)trip * bytes, row->data, bytes);
}

/* The trip's number and condition are scalars, unless the body declares them as vectors of one. */
static weft_status write_trip_input(weft_context *context, const target *input, const void *element)
{
    TRY(write_scalar(context, input, element));
    weft_tensor *tensor = &target_slot(context, input)->tensor;
    tensor->rank = input->is_declared_vector;
    tensor->dims[0] = 1;
    tensor->strides[0] = 1;
    return WEFT_OK;
}

/* Between trips, the carried values wait in the loop's own outputs. */
static weft_status run_trip(weft_context *context, const step *self, progress *at)
{
    const program *body = self->bodies[0];
    size_t carried = body->input_count - LOOP_CARRIED_INPUT;
    uint8_t going = at->condition != 0;
    TRY(write_trip_input(context, &body->inputs[0], &at->trip));
    TRY(write_trip_input(context, &body->inputs[1], &going));
    for (size_t i = 0; i < carried; i++) {
        slot *waiting = target_slot(context, &self->outputs[i]);
        slot_share(target_slot(context, &body->inputs[LOOP_CARRIED_INPUT + i]), waiting);
        slot_empty(waiting);
    }
    TRY(execute_program(context, body));
    TRY(read_scalar(context, &body->outputs[0], "the body's condition", &at->condition));
    for (size_t i = 0; i < self->output_count; i++) {
        const slot *made = operand_slot(context, &body->outputs[LOOP_CARRIED_OUTPUT + i]);
        if (i < carried) {
            slot_share(target_slot(context, &self->outputs[i]), made);
        } else {
            TRY(append_scan(context, self, i, &made->tensor, at));
        }
    }
    slots_empty(context, &body->leftover);
    return WEFT_OK;
}

static weft_status finish_scans(weft_context *context, const step *self, int64_t trips)
{
    const program *body = self->bodies[0];
    for (size_t i = body->input_count - LOOP_CARRIED_INPUT; i < self->output_count; i++) {
        weft_tensor *scan = &target_slot(context, &self->outputs[i])->tensor;
        if (trips == 0) {
            const weft_tensor *row = &body->declared[LOOP_CARRIED_OUTPUT + i];
            TRY(resize_scan(context, &self->outputs[i], row, 0, 0));
        }
        scan->dims[0] = trips;
        TRY(tensor_finish(scan));
    }
    return WEFT_OK;
}

static bool is_constant_true(const operand *condition)
{
    const weft_tensor *fixed = condition->fixed != NULL ? &condition->fixed->tensor : NULL;
    return fixed != NULL && fixed->count == 1 && *(const uint8_t *)fixed->data != 0;
}

weft_status run_loop(weft_context *context, const step *self)
{
    const program *body = self->bodies[0];
    progress at = {.most_trips = INT64_MAX, .condition = 1};
    TRY(read_scalar(context, &self->inputs[0], "the trip count", &at.most_trips));
    TRY(read_scalar(context, &self->inputs[1], "the condition", &at.condition));

    /* A loop with a count and no condition ignores its body's. */
    bool has_count = operand_slot(context, &self->inputs[0]) != NULL;
    bool counted = has_count && operand_slot(context, &self->inputs[1]) == NULL;
    at.runs_out = counted || (has_count && is_constant_true(&body->outputs[0]));
    for (size_t i = LOOP_CARRIED_INPUT; i < body->input_count; i++) {
        slot_share(target_slot(context, &self->outputs[i - LOOP_CARRIED_INPUT]),
                   operand_slot(context, &self->inputs[i]));
    }
    for (; at.trip < at.most_trips && (counted || at.condition != 0); at.trip++) {
        weft_status status = run_trip(context, self, &at);
        if (status != WEFT_OK) {
            return error_context(status, "trip %" PRId64, at.trip);
        }
    }
    for (size_t i = 0; i < self->kept_count; i++) {
        slot_empty(&context->slots[self->first_kept + i]);
    }
    return finish_scans(context, self, at.trip);
}
