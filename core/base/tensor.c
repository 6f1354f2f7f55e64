#include "core/base/tensor.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "core/base/memory.h"

static const struct {
    const char *name;
    size_t size;
} types[] = {
    [WEFT_UNDEFINED] = {"undefined", 0},
    [WEFT_FLOAT32] = {"float32", 4},
    [WEFT_UINT8] = {"uint8", 1},
    [WEFT_INT8] = {"int8", 1},
    [WEFT_UINT16] = {"uint16", 2},
    [WEFT_INT16] = {"int16", 2},
    [WEFT_INT32] = {"int32", 4},
    [WEFT_INT64] = {"int64", 8},
    [WEFT_STRING] = {"string", sizeof(weft_string)},
    [WEFT_BOOL] = {"bool", 1},
    [WEFT_FLOAT16] = {"float16", 2},
    [WEFT_FLOAT64] = {"float64", 8},
    [WEFT_UINT32] = {"uint32", 4},
    [WEFT_UINT64] = {"uint64", 8},
    [WEFT_COMPLEX64] = {"complex64", 8},
    [WEFT_COMPLEX128] = {"complex128", 16},
    [WEFT_BFLOAT16] = {"bfloat16", 2},
    [WEFT_FLOAT8_E4M3FN] = {"float8e4m3fn", 1},
    [WEFT_FLOAT8_E4M3FNUZ] = {"float8e4m3fnuz", 1},
    [WEFT_FLOAT8_E5M2] = {"float8e5m2", 1},
    [WEFT_FLOAT8_E5M2FNUZ] = {"float8e5m2fnuz", 1},
    [WEFT_UINT4] = {"uint4", 1},
    [WEFT_INT4] = {"int4", 1},
    [WEFT_FLOAT4_E2M1] = {"float4e2m1", 1},
    [WEFT_FLOAT8_E8M0] = {"float8e8m0", 1},
    [WEFT_UINT2] = {"uint2", 1},
    [WEFT_INT2] = {"int2", 1},
};

const char *weft_type_name(weft_type type)
{
    return (size_t)type < COUNT_OF(types) ? types[type].name : "unknown";
}

size_t weft_type_size(weft_type type)
{
    return (size_t)type < COUNT_OF(types) ? types[type].size : 0;
}

weft_status tensor_check_rank(size_t rank)
{
    if (rank > WEFT_MAX_RANK) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED, "a tensor has rank %zu, but the limit is %d", rank,
                         WEFT_MAX_RANK);
    }
    return WEFT_OK;
}

weft_status tensor_finish(weft_tensor *tensor)
{
    ptrdiff_t bytes = (ptrdiff_t)tensor_item_size(tensor);
    if (bytes == 0) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED, "tensors of type %s are not supported",
                         weft_type_name(tensor->type));
    }
    if ((size_t)tensor->rank > WEFT_MAX_RANK) {
        return tensor_check_rank((size_t)tensor->rank);
    }

    /* An empty axis counts as 1 here, so that no partial product of an empty shape overflows. */
    int64_t stride = 1;
    bool empty = false;
    for (int32_t axis = tensor->rank - 1; axis >= 0; axis--) {
        int64_t size = tensor->dims[axis];
        empty |= size == 0;
        size += size == 0;
        if (size < 0 || __builtin_mul_overflow(bytes, size, &bytes)) {
            return weft_fail(WEFT_ERROR_ARGUMENT, "the shape %s %s", shape_of(tensor).text,
                             size < 0 ? "has a negative size" : "is too large");
        }
        tensor->strides[axis] = stride;
        stride *= size;
    }
    tensor->count = empty ? 0 : (size_t)stride;
    return WEFT_OK;
}

weft_status tensor_init(weft_tensor *tensor, weft_type type, size_t rank, const int64_t *dims)
{
    if (rank > WEFT_MAX_RANK) {
        return tensor_check_rank(rank);
    }
    *tensor = (weft_tensor){.size = sizeof *tensor, .type = type, .rank = (int32_t)rank};
    for (size_t axis = 0; axis < rank; axis++) {
        tensor->dims[axis] = dims[axis];
    }
    return tensor_finish(tensor);
}

size_t tensor_item_size(const weft_tensor *tensor)
{
    return (size_t)tensor->type < COUNT_OF(types) ? types[tensor->type].size : 0;
}

size_t tensor_bytes(const weft_tensor *tensor)
{
    return tensor->count * tensor_item_size(tensor);
}

weft_status tensor_stored_bytes(const weft_tensor *tensor, size_t *bytes)
{
    *bytes = tensor_bytes(tensor);
    const weft_string *strings = tensor->type == WEFT_STRING ? tensor->data : NULL;
    for (size_t i = 0; strings != NULL && i < tensor->count; i++) {
        if (strings[i].length >= (size_t)PTRDIFF_MAX - *bytes) {
            return weft_fail(WEFT_ERROR_MEMORY, "out of memory: a tensor's strings are too long");
        }
        *bytes += strings[i].length + 1;
    }
    return WEFT_OK;
}

void tensor_store(const weft_tensor *tensor, void *to)
{
    if (tensor->type != WEFT_STRING) {
        if (tensor->count > 0) {
            memcpy(to, tensor->data, tensor_bytes(tensor));
        }
        return;
    }
    const weft_string *from = tensor->data;
    weft_string *strings = to;
    char *bytes = (char *)(strings + tensor->count);
    for (size_t i = 0; i < tensor->count; i++) {
        strings[i] = (weft_string){bytes, from[i].length};
        if (from[i].length > 0) {
            memcpy(bytes, from[i].bytes, from[i].length);
        }
        bytes += from[i].length;
        *bytes++ = '\0';
    }
}

bool tensor_is_dense(const weft_tensor *tensor)
{
    int64_t stride = 1;
    for (int32_t axis = tensor->rank - 1; axis >= 0; axis--) {
        if (tensor->dims[axis] != 1 && tensor->strides[axis] != stride) {
            return tensor->count == 0;
        }
        stride *= tensor->dims[axis];
    }
    return true;
}

bool tensor_same_shape(const weft_tensor *a, const weft_tensor *b)
{
    if (a->rank != b->rank) {
        return false;
    }
    for (int32_t axis = 0; axis < a->rank; axis++) {
        if (a->dims[axis] != b->dims[axis]) {
            return false;
        }
    }
    return true;
}

shape_text shape_of(const weft_tensor *tensor)
{
    shape_text shape = {"["};
    size_t used = 1;
    for (int32_t axis = 0; axis < tensor->rank; axis++) {
        used += (size_t)snprintf(shape.text + used, sizeof shape.text - used, "%s%" PRId64,
                                 axis > 0 ? "," : "", tensor->dims[axis]);
    }
    shape.text[used] = ']';
    return shape;
}
