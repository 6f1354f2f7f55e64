#include "core/state/cache.h"

#include <string.h>

#include "core/base/error.h"
#include "core/runtime/operands.h"
#include "core/runtime/transfer.h"
#include "core/state/nodes.h"

typedef struct cache_axes {
    int32_t rows; /* NO_AXIS makes it all one row */
    int32_t positions;
} cache_axes;

static cache_axes axes_of(const weft_stream *stream, size_t index)
{
    const state_layout *layout = &stream->session->states;
    const state_link *link = &layout->links[index];
    return (cache_axes){layout->inputs[link->ports.input].row_axis, link->append_axis};
}

static int64_t count_rows(const weft_tensor *view, cache_axes axes)
{
    return axes.rows != NO_AXIS ? view->dims[axes.rows] : 1;
}

/* The view's `count` is derived, but its strides are the buffer's. */
static void set_size(weft_tensor *view, int32_t axis, int64_t size)
{
    if (axis != NO_AXIS) {
        view->dims[axis] = size;
    }
    view->count = 1;
    for (int32_t i = 0; i < view->rank; i++) {
        view->count *= (size_t)view->dims[i];
    }
}

static int32_t *notes_of(const state *cache, int64_t row)
{
    return (int32_t *)cache->notes->tensor.data + row * cache->notes->tensor.dims[1] +
           cache->forgotten;
}

static void note_own_positions(const state *cache, int64_t row, int64_t first, int64_t end)
{
    for (int64_t position = first; position < end; position++) {
        notes_of(cache, row)[position] = (int32_t)row;
    }
}

/* ---- Copying rows ---- */

/* A row's positions from `first` on. It may lie beyond the view, in the buffer's room. */
static weft_tensor tail_of(const state *cache, cache_axes axes, int64_t row, int64_t first)
{
    weft_tensor tail = cache->held->tensor;
    if (axes.rows != NO_AXIS) {
        set_size(&tail, axes.rows, row + 1);
        narrow(&tail, axes.rows, row, 1, 1);
    }
    narrow(&tail, axes.positions, first, tail.dims[axes.positions] - first, 1);
    return tail;
}

static weft_status copy_tail(const weft_context *context, cache_axes axes, const state *to,
                             int64_t row, const state *from, int64_t source, int64_t first)
{
    weft_tensor written = tail_of(to, axes, row, first);
    weft_tensor read = tail_of(from, axes, source, first);
    int64_t length = from->held->tensor.dims[axes.positions];
    for (int64_t position = first; position < length; position++) {
        notes_of(to, row)[position] =
            from->notes != NULL ? notes_of(from, source)[position] : (int32_t)source;
    }
    provider *device = to->held->device;
    return transfer_view(context_space(context, device), &written, device, &read);
}

static int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* What was reserved if that will do, or else enough that moves grow ever rarer. */
static int64_t room_for(int64_t length, size_t reserved)
{
    if (reserved > 0 && length <= (int64_t)reserved) {
        return (int64_t)reserved;
    }
    return length < INT32_MAX ? larger(2 * length, 16) : length;
}

/* A buffer like the state's, with room for `length` positions, and a view of `rows` rows of it. */
static weft_status make_buffer(const weft_stream *stream, size_t index, int64_t rows,
                               int64_t length, state *moved)
{
    const state *old = &stream->states[index];
    cache_axes axes = axes_of(stream, index);
    weft_tensor notes = {.type = WEFT_INT32, .rank = 2, .dims = {rows}};
    weft_tensor buffer = old->held->tensor;
    if (axes.rows != NO_AXIS) {
        notes.dims[0] = larger(rows, (int64_t)stream->reserved_rows);
        buffer.dims[axes.rows] = notes.dims[0];
    }
    notes.dims[1] = room_for(length, stream->reserved_length);
    buffer.dims[axes.positions] = notes.dims[1];
    TRY(session_value(stream->session, NULL, &notes, &moved->notes));
    TRY(session_value(stream->session, old->held->device, &buffer, &moved->held));
    set_size(&moved->held->tensor, axes.rows, rows);
    return WEFT_OK;
}

weft_status cache_move(const weft_context *context, const weft_stream *stream, size_t index,
                       const weft_tensor *sources, int64_t length, state *moved)
{
    const state *old = &stream->states[index];
    const weft_tensor *view = &old->held->tensor;
    cache_axes axes = axes_of(stream, index);
    int64_t rows = sources != NULL ? (int64_t)sources->count : count_rows(view, axes);
    TRY(make_buffer(stream, index, rows, length, moved));
    set_size(&moved->held->tensor, axes.positions, view->dims[axes.positions]);
    for (int64_t row = 0; row < rows; row++) {
        int64_t source = sources != NULL ? integer_at(sources, (size_t)row) : row;
        TRY(copy_tail(context, axes, moved, row, old, source, 0));
    }
    return WEFT_OK;
}

/* ---- Reordering ---- */

int64_t cache_common_length(const weft_stream *stream, size_t index, int64_t row, int64_t other)
{
    const state *cache = &stream->states[index];
    const weft_tensor *view = &cache->held->tensor;
    cache_axes axes = axes_of(stream, index);
    if (cache->notes == NULL || larger(row, other) >= count_rows(view, axes)) {
        return 0;
    }
    int64_t equal = 0;
    int64_t unequal = view->dims[axes.positions];
    while (equal < unequal) {
        int64_t middle = equal + (unequal - equal) / 2;
        if (notes_of(cache, row)[middle] == notes_of(cache, other)[middle]) {
            equal = middle + 1;
        } else {
            unequal = middle;
        }
    }
    return equal;
}

bool cache_can_reorder(const state *cache, const weft_tensor *sources)
{
    int64_t rows = (int64_t)sources->count;
    bool can = cache->notes != NULL && rows <= cache->notes->tensor.dims[0];
    for (size_t row = 0; can && row < sources->count; row++) {
        int64_t source = integer_at(sources, row);
        can = source >= rows || integer_at(sources, (size_t)source) == source;
    }
    return can;
}

weft_status cache_reorder(const weft_context *context, weft_stream *stream, size_t index,
                          const weft_tensor *sources)
{
    const state *cache = &stream->states[index];
    cache_axes axes = axes_of(stream, index);
    for (int64_t row = 0; row < (int64_t)sources->count; row++) {
        int64_t source = integer_at(sources, (size_t)row);
        if (source != row) {
            TRY(copy_tail(context, axes, cache, row, cache, source,
                          cache_common_length(stream, index, row, source)));
        }
    }
    set_size(&cache->held->tensor, axes.rows, (int64_t)sources->count);
    return WEFT_OK;
}

/* ---- Joining ---- */

static weft_status write_zeros(const weft_context *context, const weft_stream *stream,
                               provider *device, const weft_tensor *written)
{
    if (written->count == 0) {
        return WEFT_OK;
    }
    weft_value *zeros = NULL;
    TRY(session_value(stream->session, NULL, written, &zeros));
    memset(zeros->tensor.data, 0, tensor_bytes(&zeros->tensor));
    weft_status status =
        transfer_view(context_space(context, device), written, NULL, &zeros->tensor);
    status = context_wait(context, status);
    weft_value_release(zeros);
    return status;
}

/* Writes the rows of `from`, which may be shorter, to end where those of `to` do. */
static weft_status place_rows(const weft_context *context, weft_stream *stream, cache_axes axes,
                              const state *to, int64_t first, const weft_value *from)
{
    const int64_t rows = from->tensor.dims[axes.rows];
    const int64_t length = to->held->tensor.dims[axes.positions];
    const int64_t padding = length - from->tensor.dims[axes.positions];
    for (int64_t row = first; row < first + rows; row++) {
        const int32_t note = -1 - (int32_t)(stream->joined_rows++ % INT32_MAX);
        for (int64_t position = 0; position < length; position++) {
            notes_of(to, row)[position] = note;
        }
    }
    weft_tensor front = to->held->tensor;
    set_size(&front, axes.rows, first + rows);
    narrow(&front, axes.rows, first, rows, 1);
    weft_tensor back = front;
    narrow(&front, axes.positions, 0, padding, 1);
    narrow(&back, axes.positions, padding, length - padding, 1);
    provider *device = to->held->device;
    TRY(write_zeros(context, stream, device, &front));
    return transfer_view(context_space(context, device), &back, from->device, &from->tensor);
}

weft_status cache_join(const weft_context *context, weft_stream *stream, size_t index,
                       const state *added, state *moved)
{
    const state *own = &stream->states[index];
    const cache_axes axes = axes_of(stream, index);
    const int64_t *dims = own->held->tensor.dims;
    const int64_t rows = dims[axes.rows] + added->held->tensor.dims[axes.rows];
    const int64_t length = larger(dims[axes.positions], added->held->tensor.dims[axes.positions]);
    if (own->notes != NULL && rows <= own->notes->tensor.dims[0] &&
        length == dims[axes.positions]) {
        return place_rows(context, stream, axes, own, dims[axes.rows], added->held);
    }
    TRY(make_buffer(stream, index, rows, length, moved));
    set_size(&moved->held->tensor, axes.positions, length);
    TRY(place_rows(context, stream, axes, moved, 0, own->held));
    return place_rows(context, stream, axes, moved, dims[axes.rows], added->held);
}

void cache_keep_joined(weft_stream *stream, size_t index, const state *added)
{
    weft_tensor *view = &stream->states[index].held->tensor;
    const int32_t axis = axes_of(stream, index).rows;
    set_size(view, axis, view->dims[axis] + added->held->tensor.dims[axis]);
}

/* ---- Forgetting ---- */

static void release_buffer(void *buffer)
{
    weft_value_release(buffer);
}

/* A pool's value must keep its address, so the state becomes a second value that holds the first.
 */
weft_status cache_loosen(const weft_context *context, weft_stream *stream, size_t index)
{
    state *cache = &stream->states[index];
    if (cache->notes == NULL) {
        const int64_t length = cache->held->tensor.dims[axes_of(stream, index).positions];
        weft_status status =
            cache_move(context, stream, index, NULL, length, &stream->spares[index]);
        TRY(stream_end_change(stream, context_wait(context, status)));
    }
    weft_value *buffer = cache->held;
    if (buffer->release == release_buffer) {
        return WEFT_OK;
    }
    weft_value *view = NULL;
    weft_memory *memory = weft_value_memory(buffer);
    TRY(weft_value_wrap(memory, buffer->tensor.type, 0, NULL, buffer->tensor.data, release_buffer,
                        buffer, &view));
    view->tensor = buffer->tensor;
    cache->held = view;
    return WEFT_OK;
}

void cache_forget(weft_stream *stream, size_t index, int64_t count)
{
    state *cache = &stream->states[index];
    weft_tensor *view = &cache->held->tensor;
    const int32_t axis = axes_of(stream, index).positions;
    narrow(view, axis, count, view->dims[axis] - count, 1);
    cache->forgotten += count;
}

/* ---- Appending ---- */

static weft_status make_room(const weft_context *context, weft_stream *stream, size_t index,
                             int64_t length)
{
    state *cache = &stream->states[index];
    if (cache->notes != NULL && length <= cache->notes->tensor.dims[1] - cache->forgotten) {
        return WEFT_OK;
    }
    state moved = {0};
    weft_status status = cache_move(context, stream, index, NULL, length, &moved);
    if (status == WEFT_OK) {
        state_swap(cache, &moved); /* the run holds the old value until it has ended */
    } else {
        status = context_wait(context, status);
    }
    state_clear(&moved);
    return status;
}

static weft_status joined_shape(const weft_tensor *past, const weft_tensor *fresh, int64_t axis,
                                weft_tensor *joined)
{
    bool fits = past->rank == fresh->rank && axis >= 0 && axis < past->rank;
    for (int32_t i = 0; fits && i < past->rank; i++) {
        fits = i == axis || past->dims[i] == fresh->dims[i];
    }
    if (!fits || past->type != fresh->type) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "%s cannot be appended to %s along axis %d",
                         shape_of(fresh).text, shape_of(past).text, (int)axis);
    }
    tensor_assign(joined, past);
    if (__builtin_add_overflow(past->dims[axis], fresh->dims[axis], &joined->dims[axis])) {
        joined->dims[axis] = INT64_MAX;
    }
    return tensor_finish(joined);
}

static weft_status write_positions(const arena *space, weft_tensor whole, int32_t axis,
                                   int64_t first, const weft_tensor *part)
{
    narrow(&whole, axis, first, part->dims[axis], 1);
    return transfer_view(space, &whole, space->device, part);
}

/* The stream's state that an Append reads, or NULL in a run with no stream or at the first step. */
static state *appended_state(const weft_context *context, const step *self)
{
    weft_stream *stream = context->stream;
    size_t index = (size_t)self->numbers[APPEND_STATE];
    if (stream == NULL || index >= stream->session->states.count) {
        return NULL;
    }
    state *cache = &stream->states[index];
    bool is_read = cache->held != NULL && cache->held->tensor.count > 0 &&
                   cache->appended_to == 0 &&
                   cache->held->tensor.data == step_input(context, self, 0)->data &&
                   tensor_same_shape(&cache->held->tensor, step_input(context, self, 0)) &&
                   axes_of(stream, index).positions == self->numbers[APPEND_AXIS];
    return is_read ? cache : NULL;
}

weft_status run_append(weft_context *context, const step *self)
{
    const weft_tensor *past = step_input(context, self, 0);
    const weft_tensor *fresh = step_input(context, self, 1);
    weft_tensor *joined = &target_slot(context, &self->outputs[0])->tensor;
    const arena *space = &context->spaces[self->outputs[0].space];
    TRY(joined_shape(past, fresh, self->numbers[APPEND_AXIS], joined));
    int32_t axis = (int32_t)self->numbers[APPEND_AXIS];
    int64_t length = joined->dims[axis];

    state *cache = appended_state(context, self);
    if (cache == NULL) {
        TRY(allocate_target(context, &self->outputs[0]));
        TRY(write_positions(space, *joined, axis, 0, past));
    } else {
        size_t index = (size_t)self->numbers[APPEND_STATE];
        TRY(make_room(context, context->stream, index, length));
        tensor_assign(joined, &cache->held->tensor);
        set_size(joined, axis, length);
        cache->appended_to = length;
        size_t output = (size_t)context->stream->session->states.links[index].ports.output;
        context->outputs[output].is_kept = true;
    }
    return write_positions(space, *joined, axis, past->dims[axis], fresh);
}

void cache_keep_appended(weft_stream *stream, size_t index)
{
    state *cache = &stream->states[index];
    weft_tensor *view = &cache->held->tensor;
    cache_axes axes = axes_of(stream, index);
    for (int64_t row = 0; row < count_rows(view, axes); row++) {
        note_own_positions(cache, row, view->dims[axes.positions], cache->appended_to);
    }
    set_size(view, axes.positions, cache->appended_to);
}
