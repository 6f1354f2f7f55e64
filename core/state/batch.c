/*
 * Many streams in one step: their rows are joined, run once and split again.
 *
 * That is right only if the graph keeps rows apart and their axes were found, and no declaration
 * says so. A session's first batches are therefore checked against single steps. One that differs
 * in a bit, or that fails where single steps do not, ends that guess of the axes for the session.
 * On a device, differences of rounding are let through.
 */
#include "core/state/stream.h"

#include <string.h>

#include "core/base/error.h"
#include "core/runtime/operands.h"
#include "core/runtime/transfer.h"
#include "core/state/agreement.h"

/* Batches that must pass the check. */
#define TRIAL_BATCHES 4

typedef struct batch {
    weft_run *run;
    weft_stream *first; /* and its mates */
    weft_stream *last;
    size_t count;
    int guess;           /* of the row axes, from 0 */
    int64_t rows;        /* of each stream */
    const char *problem; /* why the guess will never do */
    bool on_trial;
    bool undecided; /* this one batch cannot be split, but later ones may */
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
    return a == b || (same_shape(a, b) && on_host(a, b) && tensor_is_dense(&a->tensor) &&
                      tensor_is_dense(&b->tensor) &&
                      memcmp(a->tensor.data, b->tensor.data, tensor_bytes(&a->tensor)) == 0);
}

static int32_t input_axis(const batch *group, size_t input)
{
    const port_layout *place = &group->run->session->states.inputs[input];
    return group->guess == 0 ? place->row_axis : place->second_guess;
}

/* How many rows the first stream has in every input that has rows, or 0 if they do not agree. */
static int64_t count_rows(const batch *group)
{
    const weft_stream *stream = group->first;
    const weft_session *session = stream->session;
    int64_t rows = 0;
    for (size_t i = 0; i < session->signature.input_count; i++) {
        const weft_value *input = stream->step.inputs[i];
        const port_layout *place = &session->states.inputs[i];
        int32_t axis = input_axis(group, i);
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
    int32_t axis = input_axis(group, input);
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

/* The one axis that has a stream's rows in a single step's output, and the batch's in this one. */
static int32_t learn_axis(const batch *group, const weft_value *single, const weft_tensor *whole)
{
    int32_t found = NO_AXIS;
    size_t differing = 0;
    for (int32_t axis = 0; single != NULL && axis < whole->rank && axis < single->tensor.rank;
         axis++) {
        if (single->tensor.dims[axis] != whole->dims[axis]) {
            found = single->tensor.dims[axis] == group->rows ? axis : NO_AXIS;
            differing++;
        }
    }
    return differing == 1 ? found : NO_AXIS;
}

static int32_t output_axis(const batch *group, size_t output, const weft_tensor *whole)
{
    port_layout *place = &group->run->session->states.outputs[output];
    int32_t axis = group->on_trial ? learn_axis(group, group->first->step.outputs[output], whole)
                                   : place->row_axis;
    if (axis == NO_AXIS || axis >= whole->rank ||
        whole->dims[axis] != group->rows * (int64_t)group->count) {
        return NO_AXIS;
    }
    place->row_axis = axis;
    return axis;
}

static weft_status split_output(batch *group, size_t output)
{
    weft_session *session = group->run->session;
    weft_context *context = &group->run->context;
    const weft_value *whole = context->outputs[output].result;
    const arena *space = whole != NULL ? context_space(context, whole->device) : NULL;
    if (space == NULL || whole->tensor.count == 0) {
        group->undecided = true;
        return WEFT_OK;
    }
    int32_t axis = is_plain(whole) ? output_axis(group, output, &whole->tensor) : NO_AXIS;
    if (axis == NO_AXIS) {
        group->problem = "an output does not have a row for each stream";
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

static weft_status join_run_and_split(batch *group)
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

static weft_status run_batch(batch *group)
{
    return context_wait(&group->run->context, join_run_and_split(group));
}

/* ---- The trial ---- */

static weft_status compare_with_single(batch *group, const weft_stream *stream)
{
    TRY(step_execute(group->run, stream));
    for (size_t i = 0; i < stream->session->signature.output_count; i++) {
        const weft_value *alone = group->run->context.outputs[i].result;
        const weft_value *part = stream->step.outputs[i];
        bool agree = same_bits(alone, part);
        if (!agree && same_shape(alone, part) && stream->session->steps->device_count > 0) {
            TRY(agree_on_device(alone, part, &agree));
        }
        if (!agree) {
            group->problem = "a stream's result depends on the others in its batch";
        }
    }
    return WEFT_OK;
}

/* Streams that are all alike hide most ways of mixing rows, so their batches are counted apart. */
static atomic_size_t *trial_count(const batch *group)
{
    weft_session *session = group->run->session;
    atomic_size_t *counts = session->batches_passed[group->guess];
    if (counts[true] >= TRIAL_BATCHES) {
        return &counts[true];
    }
    bool differ = false;
    for (const weft_stream *mate = group->first; mate != NULL; mate = mate->step.mate) {
        for (size_t i = 0; i < session->signature.input_count && !differ; i++) {
            differ = !same_bits(group->first->step.inputs[i], mate->step.inputs[i]);
        }
    }
    return &counts[differ];
}

static weft_status run_on_trial(batch *group)
{
    TRY(step_execute(group->run, group->first));
    step_take_results(group->run, group->first);
    TRY(run_batch(group));
    if (group->problem == NULL && !group->undecided) {
        TRY(compare_with_single(group, group->first));
        TRY(compare_with_single(group, group->last));
    }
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

/* The first guess that is left and that the sizes agree with. */
static void choose_guess(batch *group)
{
    for (group->guess = group->run->session->failed_guesses; group->guess < ROW_AXIS_GUESSES;
         group->guess++) {
        group->rows = count_rows(group);
        if (group->rows > 0) {
            return;
        }
    }
}

static void give_up_guess(const batch *group)
{
    weft_session *session = group->run->session;
    bool has_second = false;
    for (size_t i = 0; i < session->signature.input_count; i++) {
        has_second |= session->states.inputs[i].second_guess != session->states.inputs[i].row_axis;
    }
    int failed = has_second ? group->guess + 1 : ROW_AXIS_GUESSES;
    int before = session->failed_guesses;
    while (before < failed &&
           !atomic_compare_exchange_weak(&session->failed_guesses, &before, failed)) {
    }
    if (failed == ROW_AXIS_GUESSES && before < ROW_AXIS_GUESSES) {
        log_message(WEFT_LOG_WARNING,
                    "%s: streams run one at a time, since %s; if their rows lie along other axes, "
                    "set row_axes",
                    session->source, group->problem);
    }
}

static bool ends_the_call(weft_status status)
{
    return status == WEFT_ERROR_CANCELLED || status == WEFT_ERROR_DEADLINE ||
           status == WEFT_ERROR_MEMORY;
}

weft_status batch_step(weft_run *run, weft_stream *const *first, size_t count)
{
    if (run->session->states.mixes_rows) {
        return WEFT_OK;
    }
    batch group = {run, *first, *first, .count = 1};
    choose_guess(&group);
    find_mates(&group, first, count);
    if (group.count < 2) {
        return WEFT_OK;
    }
    atomic_size_t *passed = trial_count(&group);
    group.on_trial = *passed < TRIAL_BATCHES;
    weft_status status = group.on_trial ? run_on_trial(&group) : run_batch(&group);
    if (status != WEFT_OK && !ends_the_call(status)) {
        status = blame_batch(&group);
    }
    if (group.problem != NULL) {
        give_up_guess(&group);
    }
    bool done = status == WEFT_OK && group.problem == NULL && !group.undecided;
    *passed += done && group.on_trial;
    for (weft_stream *mate = group.first; mate != NULL; mate = mate->step.mate) {
        mate->step.waiting = !done;
        mate->step.alone = !done;
    }
    return ends_the_call(status) ? status : WEFT_OK;
}
