#include "core/model/tensor_proto.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/error.h"
#include "core/model/packing.h"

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

static bool is_external(const Onnx__TensorProto *proto)
{
    return proto->data_location == ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL;
}

static size_t size_in_file(const weft_tensor *tensor)
{
    return packed_size(tensor->type, tensor->count);
}

static weft_status allocate_elements(constant *weights)
{
    weights->heap = memory_aligned(tensor_bytes(&weights->tensor));
    return weights->heap != NULL ? WEFT_OK : OUT_OF_MEMORY;
}

/* Kernels rely on a bool being 0 or 1, and a file may hold any byte. */
static bool differs_in_memory(weft_type type)
{
    return type == WEFT_BOOL || elements_per_byte(type) > 1;
}

/* For the types whose form in memory is not the one in a file. */
static weft_status decode_elements(const uint8_t *bytes, constant *weights)
{
    const weft_tensor *tensor = &weights->tensor;
    TRY(allocate_elements(weights));
    uint8_t *elements = weights->heap;
    if (tensor->type != WEFT_BOOL) {
        unpack_elements(tensor->type, tensor->count, bytes, elements);
        return WEFT_OK;
    }
    for (size_t i = 0; i < tensor->count; i++) {
        elements[i] = bytes[i] != 0;
    }
    return WEFT_OK;
}

static weft_status read_number_list(const Onnx__TensorProto *proto, constant *weights)
{
    const weft_tensor *tensor = &weights->tensor;
    number_list list = list_for_type(proto, tensor->type);

    /* An item's low bytes are a narrow element or a packed byte. A complex number is two items. */
    size_t element_size = tensor_item_size(tensor);
    size_t width = element_size < list.item_size ? element_size : list.item_size;
    size_t needed = size_in_file(tensor) / width;
    if (list.count != needed) {
        return weft_fail(WEFT_ERROR_MODEL, "%s%s takes %zu numbers, but its %s has %zu",
                         weft_type_name(tensor->type), shape_of(tensor).text, needed, list.name,
                         list.count);
    }
    if (width == list.item_size) {
        return constant_fill(weights, list.items);
    }
    TRY(allocate_elements(weights));
    uint8_t *narrowed = weights->heap;
    for (size_t i = 0; i < needed; i++) {
        if (tensor->type == WEFT_BOOL) {
            narrowed[i] = proto->int32_data[i] != 0;
        } else {
            memcpy(narrowed + i * width, (const char *)list.items + i * list.item_size, width);
        }
    }
    if (elements_per_byte(tensor->type) == 1) {
        return WEFT_OK;
    }
    weft_status status = decode_elements(narrowed, weights);
    free(narrowed);
    return status;
}

weft_status strings_read(const ProtobufCBinaryData *items, constant *weights)
{
    weft_string *strings = memory_new(weights->tensor.count, sizeof *strings);
    if (strings == NULL) {
        return OUT_OF_MEMORY;
    }
    for (size_t i = 0; i < weights->tensor.count; i++) {
        strings[i] = (weft_string){(const char *)items[i].data, items[i].len};
    }
    weft_status status = constant_fill(weights, strings);
    free(strings);
    return status;
}

static weft_status read_string_list(const Onnx__TensorProto *proto, constant *weights)
{
    const weft_tensor *tensor = &weights->tensor;
    if (is_external(proto) || wire_raw_data(proto).size > 0) {
        return weft_fail(WEFT_ERROR_MODEL, "it has %s, but strings must be in string_data",
                         is_external(proto) ? "external data" : "raw_data");
    }
    if (proto->n_string_data != tensor->count) {
        return weft_fail(WEFT_ERROR_MODEL,
                         "string%s takes %zu strings, but its string_data has %zu",
                         shape_of(tensor).text, tensor->count, proto->n_string_data);
    }
    return strings_read(proto->string_data, weights);
}

weft_status element_type_read(int32_t number, weft_type *type)
{
    *type = (weft_type)number;
    if (number <= 0) {
        return weft_fail(WEFT_ERROR_MODEL, "it has no element type");
    }
    if (weft_type_size(*type) == 0) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED, "its element type, number %d, is unknown", number);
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
    if (tensor->type == WEFT_STRING) {
        return read_string_list(proto, weights);
    }

    byte_span elements = wire_raw_data(proto);
    if (is_external(proto)) {
        TRY(document_external_data(stored, proto, size_in_file(tensor), &elements));
    }
    if (elements.size == 0) {
        return read_number_list(proto, weights);
    }
    if (elements.size != size_in_file(tensor)) {
        return weft_fail(WEFT_ERROR_MODEL, "%s%s takes %zu bytes, but its raw_data has %zu",
                         weft_type_name(tensor->type), shape_of(tensor).text, size_in_file(tensor),
                         elements.size);
    }
    if (differs_in_memory(tensor->type)) {
        return decode_elements(elements.bytes, weights);
    }
    weights->stored = elements.bytes;
    weights->file_backed = stored->mappings != NULL;
    return WEFT_OK;
}
