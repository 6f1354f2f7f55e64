/* Rows that come to a stream while it runs, and positions that leave it. */
#include <inttypes.h>

#include "core/base/error.h"
#include "core/runtime/operands.h"
#include "core/runtime/transfer.h"
#include "core/state/cache.h"

static const char *state_name(const weft_session *session, size_t index)
{
    return session->signature.inputs[session->states.links[index].ports.input]->name;
}

/* ---- Joining ---- */

static weft_status check_pair(const weft_stream *stream, const weft_stream *other, size_t index)
{
    const state_link *link = &stream->session->states.links[index];
    const weft_value *own = stream->states[index].held;
    const weft_value *added = other->states[index].held;
    const int32_t rows = state_row_axis(stream, index);
    if (link->kind == STATE_FIXED) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED, "a fixed state cannot be joined");
    }
    if (rows == NO_AXIS) {
        return weft_fail(WEFT_ERROR_CONFIG, "it has no row axis; name it in row_axes");
    }
    if (own == NULL || added == NULL) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "one of the streams has not been fed");
    }
    bool fits = own->tensor.rank == added->tensor.rank;
    for (int32_t axis = 0; fits && axis < own->tensor.rank; axis++) {
        fits = axis == rows ? added->tensor.dims[axis] <= INT32_MAX - own->tensor.dims[axis]
                            : axis == link->append_axis ||
                                  own->tensor.dims[axis] == added->tensor.dims[axis];
    }
    if (!fits) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "rows of %s cannot join %s",
                         shape_of(&added->tensor).text, shape_of(&own->tensor).text);
    }
    return WEFT_OK;
}

static weft_status write_rows(const weft_context *context, const weft_value *whole, int32_t axis,
                              int64_t first, const weft_value *part)
{
    weft_tensor written = whole->tensor;
    narrow(&written, axis, first, part->tensor.dims[axis], 1);
    return transfer_view(context_space(context, whole->device), &written, part->device,
                         &part->tensor);
}

static weft_status join_replaced(const weft_context *context, weft_stream *stream,
                                 const weft_stream *other, size_t index)
{
    const weft_value *own = stream->states[index].held;
    const weft_value *added = other->states[index].held;
    const int32_t axis = state_row_axis(stream, index);
    weft_value **joined = &stream->spares[index].held;
    weft_tensor shape = own->tensor;
    shape.dims[axis] += added->tensor.dims[axis];
    TRY(session_value(stream->session, own->device, &shape, joined));
    TRY(write_rows(context, *joined, axis, 0, own));
    return write_rows(context, *joined, axis, own->tensor.dims[axis], added);
}

/* Fills the spares. Nothing that the stream can read changes. */
static weft_status join_states(const weft_context *context, weft_stream *stream,
                               const weft_stream *other)
{
    const state_layout *layout = &stream->session->states;
    for (size_t i = 0; i < layout->count; i++) {
        TRY(error_context(check_pair(stream, other, i), "state \"%s\"",
                          state_name(stream->session, i)));
    }
    for (size_t i = 0; i < layout->count; i++) {
        TRY(layout->links[i].kind == STATE_APPENDED
                ? cache_join(context, stream, i, &other->states[i], &stream->spares[i])
                : join_replaced(context, stream, other, i));
    }
    return WEFT_OK;
}

weft_status weft_stream_join(weft_stream *stream, const weft_stream *other)
{
    if (other == NULL || other == stream || other->session != stream->session) {
        return weft_fail(WEFT_ERROR_ARGUMENT,
                         "weft_stream_join: `other` must be another stream of the same session");
    }
    weft_run *run = NULL;
    TRY(session_borrow_run(stream->session, &run));
    weft_status status = context_wait(&run->context, join_states(&run->context, stream, other));
    session_return_run(run);
    for (size_t i = 0; status == WEFT_OK && i < stream->session->states.count; i++) {
        if (stream->spares[i].held == NULL) {
            cache_keep_joined(stream, i, &other->states[i]);
        }
    }
    return error_context(stream_end_change(stream, status), "%s", stream->session->source);
}

/* ---- Forgetting ---- */

static weft_status prepare_to_forget(const weft_context *context, weft_stream *stream, size_t index,
                                     size_t count)
{
    const state *cache = &stream->states[index];
    const int32_t axis = stream->session->states.links[index].append_axis;
    const int64_t length = cache->held != NULL ? cache->held->tensor.dims[axis] : 0;
    if (count > (uint64_t)length) {
        return weft_fail(WEFT_ERROR_ARGUMENT,
                         "state \"%s\" has %" PRId64 " positions, so it cannot forget %zu",
                         state_name(stream->session, index), length, count);
    }
    return cache_loosen(context, stream, index);
}

weft_status weft_stream_forget(weft_stream *stream, size_t count)
{
    if (count == 0) {
        return WEFT_OK;
    }
    const state_layout *layout = &stream->session->states;
    weft_run *run = NULL;
    TRY(session_borrow_run(stream->session, &run));
    weft_status status = WEFT_OK;
    for (size_t i = 0; status == WEFT_OK && i < layout->count; i++) {
        if (layout->links[i].kind == STATE_APPENDED) {
            status = prepare_to_forget(&run->context, stream, i, count);
        }
    }
    session_return_run(run);
    for (size_t i = 0; status == WEFT_OK && i < layout->count; i++) {
        if (layout->links[i].kind == STATE_APPENDED) {
            cache_forget(stream, i, (int64_t)count);
        }
    }
    return error_context(status, "%s", stream->session->source);
}
