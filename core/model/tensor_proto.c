#include "core/model/tensor_proto.h"

#include <string.h>

#include "core/base/error.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "stored elements are little-endian, and are used where they lie");

/* The repeated field that holds a type's elements when raw_data does not. */
typedef struct number_list {
    const char *name;
    const void *items;
    size_t count;
    size_t item_size;
} number_list;

#define NUMBER_LIST(proto, field)                                                                  \
    ((number_list){#field, (proto)->field, (proto)->n_##field, sizeof *(proto)->field})

static number_list list_for_type(const Onnx__TensorProto *proto, weft_type type)
{
    switch (type) {
    case WEFT_FLOAT32:
    case WEFT_COMPLEX64:
        return NUMBER_LIST(proto, float_data);
    case WEFT_FLOAT64:
    case WEFT_COMPLEX128:
        return NUMBER_LIST(proto, double_data);
    case WEFT_INT64:
        return NUMBER_LIST(proto, int64_data);
    case WEFT_UINT32:
    case WEFT_UINT64:
        return NUMBER_LIST(proto, uint64_data);
    default:
        return NUMBER_LIST(proto, int32_data);
    }
}

static weft_status read_number_list(const Onnx__TensorProto *proto, constant *weights)
{
    const weft_tensor *tensor = &weights->tensor;
    number_list list = list_for_type(proto, tensor->type);

    /* A narrow element is the low bytes of an item, and a complex one is two items. */
    size_t element_size = tensor_item_size(tensor);
    size_t width = element_size < list.item_size ? element_size : list.item_size;
    size_t needed = tensor_bytes(tensor) / width;
    if (list.count != needed) {
        return weft_fail(WEFT_ERROR_MODEL, "%s%s takes %zu numbers, but its %s has %zu",
                         weft_type_name(tensor->type), shape_of(tensor).text, needed, list.name,
                         list.count);
    }
    if (width == list.item_size) {
        return constant_fill(weights, list.items);
    }
    uint8_t *elements = memory_aligned(tensor_bytes(tensor));
    if (elements == NULL) {
        return OUT_OF_MEMORY;
    }
    weights->heap = elements;
    for (size_t i = 0; i < needed; i++) {
        if (tensor->type == WEFT_BOOL) {
            elements[i] = proto->int32_data[i] != 0;
        } else {
            memcpy(elements + i * width, (const char *)list.items + i * list.item_size, width);
        }
    }
    return WEFT_OK;
}

/* Kernels rely on a bool being 0 or 1, and a file may hold any byte. */
static weft_status read_bools(byte_span stored, constant *weights)
{
    uint8_t *elements = memory_aligned(stored.size);
    if (elements == NULL) {
        return OUT_OF_MEMORY;
    }
    for (size_t i = 0; i < stored.size; i++) {
        elements[i] = stored.bytes[i] != 0;
    }
    weights->heap = elements;
    return WEFT_OK;
}

weft_status element_type_read(int32_t number, weft_type *type)
{
    *type = (weft_type)number;
    if (number <= 0) {
        return weft_fail(WEFT_ERROR_MODEL, "it has no element type");
    }
    if (weft_type_size(*type) == 0) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED, "its element type, %s (%d), is not supported",
                         weft_type_name(*type), number);
    }
    return WEFT_OK;
}

static weft_status read_shape(const Onnx__TensorProto *proto, weft_tensor *tensor)
{
    weft_type type = WEFT_UNDEFINED;
    TRY(element_type_read(proto->data_type, &type));
    if (proto->segment != NULL) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED, "tensors stored in segments are not supported");
    }
    weft_status status = tensor_init(tensor, type, proto->n_dims, proto->dims);
    return status == WEFT_ERROR_ARGUMENT ? WEFT_ERROR_MODEL : status;
}

weft_status tensor_proto_read(document *stored, const Onnx__TensorProto *proto, constant *weights)
{
    const weft_tensor *tensor = &weights->tensor;
    TRY(read_shape(proto, &weights->tensor));

    byte_span elements = wire_raw_data(proto);
    if (proto->data_location == ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL) {
        TRY(document_external_data(stored, proto, tensor_bytes(tensor), &elements));
    }
    if (elements.size == 0) {
        return read_number_list(proto, weights);
    }
    if (elements.size != tensor_bytes(tensor)) {
        return weft_fail(WEFT_ERROR_MODEL, "%s%s takes %zu bytes, but its raw_data has %zu",
                         weft_type_name(tensor->type), shape_of(tensor).text, tensor_bytes(tensor),
                         elements.size);
    }
    if (tensor->type == WEFT_BOOL) {
        return read_bools(elements, weights);
    }
    weights->stored = elements.bytes;
    weights->file_backed = stored->mappings != NULL;
    return WEFT_OK;
}
