/* Moves elements of any type between layouts. */
#ifndef CPU_BLAS_OPS_COPY_H
#define CPU_BLAS_OPS_COPY_H

#include "providers/cpu-blas/ops/walk.h"

/* Steps count elements of `size` bytes. A `from_step` of 0 repeats one element. No overlap. */
void copy_elements(void *to, ptrdiff_t to_step, const void *from, ptrdiff_t from_step, size_t count,
                   size_t size);

/* The span_fn that copies operand 1 to operand 0. `user` is their walk. */
void copy_span(const void *user, const walk_span *span);

/* Copies operand 1 to operand 0, in the order that suits the cache. May change the walk. */
void copy_walk(const weft_call *call, tensor_walk *walk);

/* Copies `from`, broadcast, into `to`. Either may have any strides, and `count` is not read. */
void copy_tensor(const weft_call *call, const weft_tensor *to, const weft_tensor *from);

/* Sets each element of `to`, which may have any strides, to `value`. */
void fill_tensor(const weft_call *call, const weft_tensor *to, const void *value);

/* Cuts a view down to `count` positions from `first` on one axis. Leaves `view->count` stale. */
static inline void narrow_view(weft_tensor *view, int32_t axis, int64_t first, int64_t count)
{
    view->data = element_at(view->data, first * view->strides[axis], view->type);
    view->dims[axis] = count;
}

#endif
