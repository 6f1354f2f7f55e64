/* The operators that only read or change a shape. None of them moves an element. */
#ifndef CORE_RUNTIME_VIEWS_H
#define CORE_RUNTIME_VIEWS_H

#include "core/runtime/plan.h"

weft_status run_shape(weft_context *context, const step *self);
weft_status run_size(weft_context *context, const step *self);
weft_status run_identity(weft_context *context, const step *self);
weft_status run_reshape(weft_context *context, const step *self);
weft_status run_flatten(weft_context *context, const step *self);
weft_status run_squeeze(weft_context *context, const step *self);
weft_status run_unsqueeze(weft_context *context, const step *self);
weft_status run_transpose(weft_context *context, const step *self);
weft_status run_expand(weft_context *context, const step *self);
weft_status run_slice(weft_context *context, const step *self);
weft_status run_split(weft_context *context, const step *self);

#endif
