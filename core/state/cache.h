/*
 * An appended state. Its value is a view, with strides, of a buffer that has room for more rows and
 * positions. For each position, a row notes which row computed it: two rows with the same note
 * there have a common ancestor, and are equal up to it. A row that has joined has a negative
 * note of its own for the positions that it brought.
 */
#ifndef CORE_STATE_CACHE_H
#define CORE_STATE_CACHE_H

#include "core/state/stream.h"

/* Whether it has a buffer of its own, in which it can take this order with no row in the way. */
bool cache_can_reorder(const state *cache, const weft_tensor *sources);

/*
 * Fills `moved` with a new buffer, with room for `length` positions. Its row i is row `sources[i]`
 * of the old one, or row i if `sources` is NULL.
 */
weft_status cache_move(const weft_context *context, const weft_stream *stream, size_t index,
                       const weft_tensor *sources, int64_t length, state *moved);

/* The same in place: of a row that changes, only the tail that differs is copied. */
weft_status cache_reorder(const weft_context *context, weft_stream *stream, size_t index,
                          const weft_tensor *sources);

/* How many leading positions of two rows are known to be equal. */
int64_t cache_common_length(const weft_stream *stream, size_t index, int64_t row, int64_t other);

/*
 * Writes the rows of `added` after the state's own. They go into the room of its buffer, until
 * cache_keep_joined(), or else all rows go into a new one, which fills `moved`.
 */
weft_status cache_join(const weft_context *context, weft_stream *stream, size_t index,
                       const state *added, state *moved);
void cache_keep_joined(weft_stream *stream, size_t index, const state *added);

/* cache_loosen() does all that can fail of forgetting positions, and changes no element. */
weft_status cache_loosen(const weft_context *context, weft_stream *stream, size_t index);
void cache_forget(weft_stream *stream, size_t index, int64_t count);

/* Makes what the step has appended part of the state. */
void cache_keep_appended(weft_stream *stream, size_t index);

#endif
