/* The rows of a stream's states, and how beam search reorders them. */
#include <inttypes.h>

#include "core/base/error.h"
#include "core/runtime/operands.h"
#include "core/runtime/transfer.h"
#include "core/state/cache.h"
#include "core/state/nodes.h"

/* ---- Gathering ---- */

static weft_status gather_rows(const arena *space, const weft_tensor *to, const weft_tensor *from,
                               int32_t axis, const weft_tensor *sources)
{
    for (size_t row = 0; row < sources->count; row++) {
        weft_tensor written = *to;
        weft_tensor read = *from;
        narrow(&written, axis, (int64_t)row, 1, 1);
        narrow(&read, axis, integer_at(sources, row), 1, 1);
        TRY(transfer_view(space, &written, space->device, &read));
    }
    return WEFT_OK;
}

static bool evenly_spaced(const weft_tensor *sources, int64_t *spacing)
{
    *spacing = sources->count > 1 ? integer_at(sources, 1) - integer_at(sources, 0) : 1;
    bool even = true;
    for (size_t row = 2; even && row < sources->count; row++) {
        even = integer_at(sources, row) - integer_at(sources, row - 1) == *spacing;
    }
    return even;
}

weft_status run_source_rows(weft_context *context, const step *self)
{
    const slot *stored = operand_slot(context, &self->inputs[0]);
    const weft_tensor *sources = step_input(context, self, 1);
    slot *output = target_slot(context, &self->outputs[0]);
    TRY(check_integers(sources, "the list of rows"));
    if (sources->count == 0) {
        slot_share(output, stored);
        return WEFT_OK;
    }
    int32_t axis = 0;
    TRY(check_axis(self->numbers[0], stored->tensor.rank, &axis));
    for (size_t row = 0; row < sources->count; row++) {
        if (integer_at(sources, row) < 0 || integer_at(sources, row) >= stored->tensor.dims[axis]) {
            return weft_fail(WEFT_ERROR_ARGUMENT, "there is no row %" PRId64 " in %s",
                             integer_at(sources, row), shape_of(&stored->tensor).text);
        }
    }
    int64_t spacing = 0;
    if (self->outputs[0].shape_only || evenly_spaced(sources, &spacing)) {
        slot_share(output, stored);
        narrow(&output->tensor, axis, integer_at(sources, 0), (int64_t)sources->count, spacing);
        return WEFT_OK;
    }
    tensor_assign(&output->tensor, &stored->tensor);
    output->tensor.dims[axis] = (int64_t)sources->count;
    TRY(allocate_target(context, &self->outputs[0]));
    return gather_rows(&context->spaces[self->outputs[0].space], &output->tensor, &stored->tensor,
                       axis, sources);
}

int32_t state_row_axis(const weft_stream *stream, size_t index)
{
    const state_layout *layout = &stream->session->states;
    return layout->inputs[layout->links[index].ports.input].row_axis;
}

/* Whether the state's rows are found through the stream's `sources`. */
static bool is_shared(const weft_stream *stream, size_t index)
{
    return stream->session->states.links[index].kind == STATE_FIXED &&
           state_row_axis(stream, index) != NO_AXIS;
}

static weft_status gather_state(const weft_context *context, const weft_stream *stream,
                                size_t index, const weft_value *sources, weft_value **gathered)
{
    const weft_value *held = stream->states[index].held;
    const arena *space = context_space(context, held->device);
    weft_tensor shape = held->tensor;
    if (sources == NULL) {
        TRY(session_value(stream->session, held->device, &shape, gathered));
        return transfer_view(space, &(*gathered)->tensor, held->device, &held->tensor);
    }
    shape.dims[state_row_axis(stream, index)] = (int64_t)sources->tensor.count;
    TRY(session_value(stream->session, held->device, &shape, gathered));
    return gather_rows(space, &(*gathered)->tensor, &held->tensor, state_row_axis(stream, index),
                       &sources->tensor);
}

weft_status state_gather(const weft_stream *stream, size_t index, weft_value **dense)
{
    const state *kept = &stream->states[index];
    const weft_value *sources = is_shared(stream, index) ? stream->sources : NULL;
    if (kept->held == NULL || (kept->notes == NULL && sources == NULL)) {
        *dense = weft_value_retain(kept->held);
        return WEFT_OK;
    }
    weft_run *run = NULL;
    TRY(session_borrow_run(stream->session, &run));
    weft_status status = gather_state(&run->context, stream, index, sources, dense);
    status = context_wait(&run->context, status);
    session_return_run(run);
    return status;
}

weft_status stream_end_change(weft_stream *stream, weft_status status)
{
    for (size_t i = 0; i < stream->session->states.count; i++) {
        if (status == WEFT_OK && stream->spares[i].held != NULL) {
            state_swap(&stream->states[i], &stream->spares[i]);
        }
        state_clear(&stream->spares[i]);
    }
    return status;
}

weft_status stream_unshare(weft_stream *stream)
{
    weft_status status = WEFT_OK;
    for (size_t i = 0; status == WEFT_OK && i < stream->session->states.count; i++) {
        if (stream->sources != NULL && is_shared(stream, i)) {
            status = state_gather(stream, i, &stream->spares[i].held);
        }
    }
    TRY(stream_end_change(stream, status));
    value_hold(&stream->sources, NULL);
    return WEFT_OK;
}

/* ---- Reordering ---- */

static weft_status check_parents(const weft_stream *stream, size_t index, const size_t *parents,
                                 size_t count)
{
    const weft_session *session = stream->session;
    const char *name = session->signature.inputs[session->states.links[index].ports.input]->name;
    const weft_tensor *held = &stream->states[index].held->tensor;
    int32_t axis = state_row_axis(stream, index);
    if (axis == NO_AXIS) {
        return weft_fail(WEFT_ERROR_CONFIG, "state \"%s\" has no row axis; name it in row_axes",
                         name);
    }
    bool mapped = is_shared(stream, index) && stream->sources != NULL;
    size_t rows = mapped ? stream->sources->tensor.count : (size_t)held->dims[axis];
    for (size_t i = 0; i < count; i++) {
        if (parents[i] >= rows) {
            return weft_fail(WEFT_ERROR_ARGUMENT, "parents[%zu] is %zu, but \"%s\" has %zu rows", i,
                             parents[i], name, rows);
        }
    }
    return WEFT_OK;
}

/* A fixed state with no rows is the same for all. */
static bool has_rows(const weft_stream *stream, size_t index)
{
    return stream->states[index].held != NULL &&
           (stream->session->states.links[index].kind != STATE_FIXED || is_shared(stream, index));
}

/* The free place whose old row has the most in common with `parent`. */
static size_t nearest_place(const weft_stream *stream, const int64_t *sources, size_t count,
                            size_t parent)
{
    size_t cache = 0;
    while (cache < stream->session->states.count && stream->states[cache].notes == NULL) {
        cache++;
    }
    size_t best = 0;
    int64_t longest = -1;
    for (size_t place = 0; place < count; place++) {
        if (sources[place] >= 0) {
            continue;
        }
        if (cache == stream->session->states.count) {
            return place;
        }
        int64_t length = cache_common_length(stream, cache, (int64_t)place, (int64_t)parent);
        if (length > longest) {
            longest = length;
            best = place;
        }
    }
    return best;
}

/* A row's first child stays where the row is. `sources` gets the old row for each place. */
static void choose_places(const weft_stream *stream, const size_t *parents, size_t count,
                          size_t *places, int64_t *sources)
{
    for (size_t i = 0; i < count; i++) {
        sources[i] = places != NULL ? -1 : (int64_t)parents[i];
    }
    for (size_t i = 0; places != NULL && i < count; i++) {
        bool stays = parents[i] < count && sources[parents[i]] < 0;
        places[i] = stays ? parents[i] : count;
        if (stays) {
            sources[parents[i]] = (int64_t)parents[i];
        }
    }
    for (size_t i = 0; places != NULL && i < count; i++) {
        if (places[i] == count) {
            places[i] = nearest_place(stream, sources, count, parents[i]);
            sources[places[i]] = (int64_t)parents[i];
        }
    }
}

/* All that needs memory comes first, so that a failure changes nothing. */
static weft_status reorder_states(const weft_context *context, weft_stream *stream,
                                  const weft_value *sources)
{
    const state_layout *layout = &stream->session->states;
    for (size_t i = 0; i < layout->count; i++) {
        const state *kept = &stream->states[i];
        const state_link *link = &layout->links[i];
        if (kept->held != NULL && link->kind == STATE_REPLACED) {
            TRY(gather_state(context, stream, i, sources, &stream->spares[i].held));
        } else if (kept->held != NULL && link->kind == STATE_APPENDED &&
                   !cache_can_reorder(kept, &sources->tensor)) {
            TRY(cache_move(context, stream, i, &sources->tensor,
                           kept->held->tensor.dims[link->append_axis], &stream->spares[i]));
        }
    }
    for (size_t i = 0; i < layout->count; i++) {
        if (stream->states[i].notes != NULL && stream->spares[i].held == NULL) {
            TRY(cache_reorder(context, stream, i, &sources->tensor));
        }
    }
    return WEFT_OK;
}

/* The fixed states stay as they are, and each row remembers which of theirs it reads. */
static void follow_sources(weft_stream *stream, weft_value *sources)
{
    int64_t *rows = sources->tensor.data;
    for (size_t i = 0; stream->sources != NULL && i < sources->tensor.count; i++) {
        rows[i] = integer_at(&stream->sources->tensor, (size_t)rows[i]);
    }
    bool any = false;
    for (size_t i = 0; i < stream->session->states.count; i++) {
        any |= is_shared(stream, i) && stream->states[i].held != NULL;
    }
    value_hold(&stream->sources, any ? sources : NULL);
}

static weft_status reorder(weft_run *run, weft_stream *stream, const size_t *parents, size_t count,
                           size_t *places)
{
    if (count == 0 || count > INT32_MAX) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "a stream cannot have %zu rows", count);
    }
    for (size_t i = 0; i < stream->session->states.count; i++) {
        TRY(has_rows(stream, i) ? check_parents(stream, i, parents, count) : WEFT_OK);
    }
    weft_value *sources = NULL;
    weft_tensor shape = {.type = WEFT_INT64, .rank = 1, .dims = {(int64_t)count}};
    TRY(session_value(stream->session, NULL, &shape, &sources));
    choose_places(stream, parents, count, places, sources->tensor.data);
    weft_status status = reorder_states(&run->context, stream, sources);
    status = stream_end_change(stream, context_wait(&run->context, status));
    if (status == WEFT_OK) {
        follow_sources(stream, sources);
    }
    weft_value_release(sources);
    return status;
}

weft_status weft_stream_reorder(weft_stream *stream, const size_t *parents, size_t count,
                                size_t *places)
{
    weft_run *run = NULL;
    TRY(session_borrow_run(stream->session, &run));
    weft_status status = reorder(run, stream, parents, count, places);
    session_return_run(run);
    return error_context(status, "%s", stream->session->source);
}
