#include "core/runtime/operands.h"

#include <inttypes.h>
#include <string.h>

#include "core/base/error.h"

weft_status check_integers(const weft_tensor *list, const char *name)
{
    if (list == NULL) {
        return weft_fail(WEFT_ERROR_MODEL, "it has no %s", name);
    }
    if (list->type != WEFT_INT64 && list->type != WEFT_INT32) {
        return weft_fail(WEFT_ERROR_MODEL, "%s is %s, but must be int64", name,
                         weft_type_name(list->type));
    }
    return WEFT_OK;
}

weft_status check_axis(int64_t given, int32_t rank, int32_t *axis)
{
    if (given < -rank || given >= rank) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "axis %" PRId64 " is out of range for rank %d", given,
                         rank);
    }
    *axis = (int32_t)(given < 0 ? given + rank : given);
    return WEFT_OK;
}

void narrow(weft_tensor *tensor, int32_t axis, int64_t start, int64_t count, int64_t stride)
{
    tensor->count = tensor->count > 0 ? tensor->count / (size_t)tensor->dims[axis] : 0;
    tensor->count *= (size_t)count;
    tensor->dims[axis] = count;
    if (tensor->count > 0) {
        int64_t offset = start * tensor->strides[axis];
        tensor->data = (char *)tensor->data + offset * (int64_t)tensor_item_size(tensor);
        tensor->strides[axis] *= count > 1 ? stride : 1;
    }
}

weft_status write_scalar(weft_context *context, const target *output, const void *element)
{
    weft_tensor *tensor = &target_slot(context, output)->tensor;
    tensor->rank = 0;
    TRY(allocate_target(context, output));
    memcpy(tensor->data, element, tensor_item_size(tensor));
    return WEFT_OK;
}
