/*
 * Many streams in one step: their rows are joined, run once and split again.
 *
 * That is right only if the graph keeps rows apart and their axes were found, and no declaration
 * says so. A session's first batches are therefore checked against single steps. One that differs
 * in a bit, or that fails where single steps do not, ends batching for the session.
 */
#include "core/state/stream.h"

#include <string.h>

#include "core/base/error.h"
#include "core/runtime/operands.h"
#include "core/runtime/transfer.h"

/* Batches, of streams that were fed different values, that must pass the check. */
#define TRIAL_BATCHES 4

typedef struct batch {
    weft_run *run;
    weft_stream *first; /* and its mates */
    weft_stream *last;
    size_t count;
    int64_t rows;        /* of each stream */
    const char *problem; /* why the session cannot batch */
    bool undecided;      /* this one batch cannot be split, but later ones may */
} batch;

/* ---- Who fits ---- */

static bool is_plain(const weft_value *item)
{
    return item != NULL && item->tensor.rank >= 0 && item->tensor.type != WEFT_STRING;
}

static bool same_shape(const weft_value *a, const weft_value *b)
{
    return is_plain(a) && is_plain(b) && tensor_same_shape(&a->tensor, &b->tensor);
}

static bool on_host(const weft_value *a, const weft_value *b)
{
    return a->device == NULL && b->device == NULL;
}

static bool same_bits(const weft_value *a, const weft_value *b)
{
    return a == b || (same_shape(a, b) && on_host(a, b) &&
                      memcmp(a->tensor.data, b->tensor.data, tensor_bytes(&a->tensor)) == 0);
}

/* How many rows a stream has in every input that has rows, or 0 if it cannot be in a batch. */
static int64_t count_rows(const weft_stream *stream)
{
    const weft_session *session = stream->session;
    int64_t rows = 0;
    for (size_t i = 0; i < session->signature.input_count; i++) {
        const weft_value *input = stream->step.inputs[i];
        const port_layout *place = &session->states.inputs[i];
        int32_t axis = place->row_axis;
        if (place->state == NULL && (axis == NO_AXIS || input == NULL)) {
            continue;
        }
        if (place->state != NULL && place->state->kind == STATE_FIXED) {
            return 0;
        }
        if (!is_plain(input) || axis == NO_AXIS || axis >= input->tensor.rank ||
            input->tensor.dims[axis] == 0 || (rows > 0 && input->tensor.dims[axis] != rows)) {
            return 0;
        }
        rows = input->tensor.dims[axis];
    }
    return rows;
}

/* An input with no rows, such as a sample rate, must be the same for all. */
static bool fits(const weft_stream *first, const weft_stream *other)
{
    const weft_session *session = first->session;
    bool fitting = other->step.waiting && !other->step.alone;
    for (size_t i = 0; fitting && i < session->signature.input_count; i++) {
        const weft_value *a = first->step.inputs[i];
        const weft_value *b = other->step.inputs[i];
        bool has_rows = session->states.inputs[i].row_axis != NO_AXIS && a != NULL;
        fitting = has_rows ? same_shape(a, b) : same_bits(a, b);
    }
    return fitting;
}

static void find_mates(batch *group, weft_stream *const *streams, size_t count)
{
    for (size_t i = 1; group->rows > 0 && i < count; i++) {
        if (fits(group->first, streams[i])) {
            group->last->step.mate = streams[i];
            group->last = streams[i];
            group->count++;
        }
    }
    group->last->step.mate = NULL;
}

/* ---- Joining and splitting ---- */

/* The rows of a whole that are its index-th part's. */
static weft_tensor part_of(const weft_value *whole, int32_t axis, size_t index, int64_t rows)
{
    weft_tensor part = whole->tensor;
    narrow(&part, axis, (int64_t)index * rows, rows, 1);
    return part;
}

static weft_status join_input(const batch *group, size_t input)
{
    const weft_session *session = group->run->session;
    weft_context *context = &group->run->context;
    weft_value *sample = group->first->step.inputs[input];
    int32_t axis = session->states.inputs[input].row_axis;
    weft_value **whole = &context->inputs[input];
    if (axis == NO_AXIS || sample == NULL) {
        value_hold(whole, sample);
        return WEFT_OK;
    }
    weft_tensor shape = sample->tensor;
    if (__builtin_mul_overflow(group->rows, group->count, &shape.dims[axis])) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "the batch has too many rows");
    }
    value_hold(whole, NULL);
    TRY(session_value(session, input_device(session, input), &shape, whole));
    size_t index = 0;
    for (const weft_stream *mate = group->first; mate != NULL; mate = mate->step.mate) {
        const weft_value *from = mate->step.inputs[input];
        weft_tensor to = part_of(*whole, axis, index++, group->rows);
        TRY(transfer_view(context_space(context, (*whole)->device), &to, from->device,
                          &from->tensor));
    }
    return WEFT_OK;
}

/* The one axis that is as long as the batch, unless it is known already. */
static int32_t find_output_axis(batch *group, port_layout *place, const weft_tensor *whole)
{
    int64_t total = group->rows * (int64_t)group->count;
    int32_t known = place->row_axis;
    int32_t found = NO_AXIS;
    for (int32_t axis = 0; axis < whole->rank; axis++) {
        if (whole->dims[axis] == total && (known == NO_AXIS || known == axis)) {
            group->undecided |= found != NO_AXIS;
            found = axis;
        }
    }
    if (found != NO_AXIS && !group->undecided) {
        place->row_axis = found;
    }
    return found;
}

static weft_status split_output(batch *group, size_t output)
{
    weft_session *session = group->run->session;
    weft_context *context = &group->run->context;
    const weft_value *whole = context->outputs[output].result;
    int32_t axis = NO_AXIS;
    if (is_plain(whole)) {
        axis = find_output_axis(group, &session->states.outputs[output], &whole->tensor);
    }
    if (axis == NO_AXIS) {
        group->problem = "an output does not have a row for each stream";
        return WEFT_OK;
    }
    const arena *space = context_space(context, whole->device);
    if (space == NULL) {
        group->undecided = true;
        return WEFT_OK;
    }
    size_t index = 0;
    for (weft_stream *mate = group->first; mate != NULL; mate = mate->step.mate) {
        weft_tensor from = part_of(whole, axis, index++, group->rows);
        weft_value **part = &mate->step.outputs[output];
        value_hold(part, NULL);
        TRY(session_value(session, whole->device, &from, part));
        TRY(transfer_view(space, &(*part)->tensor, whole->device, &from));
    }
    return WEFT_OK;
}

static weft_status run_batch(batch *group)
{
    const weft_signature *signature = &group->run->session->signature;
    for (size_t i = 0; i < signature->input_count; i++) {
        TRY(join_input(group, i));
    }
    TRY(run_checked_inputs(group->run));
    for (size_t i = 0; i < signature->output_count; i++) {
        TRY(split_output(group, i));
    }
    return WEFT_OK;
}

/* ---- The trial ---- */

static weft_status compare_with_single(batch *group, const weft_stream *stream)
{
    TRY(step_execute(group->run, stream));
    for (size_t i = 0; i < stream->session->signature.output_count; i++) {
        const weft_value *alone = group->run->context.outputs[i].result;
        const weft_value *part = stream->step.outputs[i];
        if (!same_shape(alone, part) || (on_host(alone, part) && !same_bits(alone, part))) {
            group->problem = "a stream's result depends on the others in its batch";
        }
    }
    return WEFT_OK;
}

static weft_status put_on_trial(batch *group)
{
    weft_session *session = group->run->session;
    TRY(compare_with_single(group, group->first));
    TRY(compare_with_single(group, group->last));
    bool telling = false;
    for (size_t i = 0; i < session->signature.input_count; i++) {
        telling |= session->states.inputs[i].state == NULL &&
                   !same_bits(group->first->step.inputs[i], group->last->step.inputs[i]);
    }
    session->batches_passed += telling && group->problem == NULL;
    return WEFT_OK;
}

/* Tells a batch that fails for its size from one that holds a bad input. */
static weft_status blame_batch(batch *group)
{
    for (const weft_stream *mate = group->first; mate != NULL; mate = mate->step.mate) {
        TRY(step_execute(group->run, mate));
    }
    group->problem = "the model fails on more rows";
    return WEFT_OK;
}

static bool ends_the_call(weft_status status)
{
    return status == WEFT_ERROR_CANCELLED || status == WEFT_ERROR_DEADLINE ||
           status == WEFT_ERROR_MEMORY;
}

weft_status batch_step(weft_run *run, weft_stream *const *first, size_t count)
{
    weft_session *session = run->session;
    batch group = {run, *first, *first, 1, .rows = session->unbatchable ? 0 : count_rows(*first)};
    find_mates(&group, first, count);
    if (group.count < 2) {
        return WEFT_OK;
    }
    weft_status status = context_wait(&run->context, run_batch(&group));
    if (status != WEFT_OK && !ends_the_call(status)) {
        status = blame_batch(&group);
    } else if (status == WEFT_OK && group.problem == NULL && !group.undecided &&
               session->batches_passed < TRIAL_BATCHES) {
        status = put_on_trial(&group);
    }
    if (group.problem != NULL && !atomic_exchange(&session->unbatchable, true)) {
        log_message(WEFT_LOG_WARNING, "%s: streams run one at a time, since %s", session->source,
                    group.problem);
    }
    bool done = status == WEFT_OK && group.problem == NULL && !group.undecided;
    for (weft_stream *mate = group.first; mate != NULL; mate = mate->step.mate) {
        mate->step.waiting = !done;
        mate->step.alone = !done;
    }
    return ends_the_call(status) ? status : WEFT_OK;
}
