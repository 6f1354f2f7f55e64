/* What the core's own operators share in reading their inputs and writing their outputs. */
#ifndef CORE_RUNTIME_OPERANDS_H
#define CORE_RUNTIME_OPERANDS_H

#include "core/runtime/execute.h"

/* NULL if the node leaves it out. */
static inline const weft_tensor *step_input(const weft_context *context, const step *self,
                                            size_t index)
{
    const slot *found = operand_slot(context, &self->inputs[index]);
    return found != NULL ? &found->tensor : NULL;
}

/* Whether a list of axes, sizes or positions is there and holds integers. */
weft_status check_integers(const weft_tensor *list, const char *name);

static inline int64_t integer_at(const weft_tensor *list, size_t index)
{
    return list->type == WEFT_INT64 ? ((const int64_t *)list->data)[index]
                                    : ((const int32_t *)list->data)[index];
}

/* A negative axis counts from the end. */
weft_status check_axis(int64_t given, int32_t rank, int32_t *axis);

/* Keeps `count` positions of an axis, `stride` apart, from `start` on. */
void narrow(weft_tensor *tensor, int32_t axis, int64_t start, int64_t count, int64_t stride);

/* Makes a target on the host a scalar with this element. */
weft_status write_scalar(weft_context *context, const target *output, const void *element);

#endif
