/* Values to and from serialised TensorProtos, the .pb files of ONNX's test data. */
#include "core/base/error.h"
#include "core/model/tensor_proto.h"

static weft_status read_value(document *stored, byte_span input, constant *weights,
                              weft_value **result)
{
    ProtobufCMessage *tree = NULL;
    TRY(wire_parse(&onnx__tensor_proto__descriptor, input, &stored->memory, &tree));
    TRY(tensor_proto_read(stored, (const Onnx__TensorProto *)tree, weights));
    const weft_tensor *tensor = &weights->tensor;
    return weft_value_create(tensor->type, (size_t)tensor->rank, tensor->dims,
                             constant_elements(weights), result);
}

weft_status weft_value_from_proto(const void *bytes, size_t size, weft_value **value)
{
    if (value != NULL) {
        *value = NULL;
    }
    if (value == NULL || (bytes == NULL && size > 0)) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "weft_value_from_proto: an argument is NULL");
    }
    document stored = {0};
    constant weights = {0};
    weft_status status = read_value(&stored, (byte_span){bytes, size}, &weights, value);
    constant_discard(&weights);
    document_close(&stored);
    return error_context(status == WEFT_ERROR_MODEL ? WEFT_ERROR_ARGUMENT : status, "TensorProto");
}

weft_status weft_value_to_proto(const weft_value *value, const char *name, void **bytes,
                                size_t *size)
{
    if (bytes != NULL) {
        *bytes = NULL;
    }
    if (value == NULL || bytes == NULL || size == NULL) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "weft_value_to_proto: an argument is NULL");
    }
    *size = 0;
    size_t data_size = weft_value_count(value) * weft_type_size(weft_value_type(value));
    if (data_size > INT32_MAX) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED,
                         "a TensorProto holds at most 2 GB, but this tensor has %zu bytes",
                         data_size);
    }

    Onnx__TensorProto proto = ONNX__TENSOR_PROTO__INIT;
    proto.name = (char *)name;
    proto.has_data_type = true;
    proto.data_type = (int32_t)weft_value_type(value);
    proto.n_dims = weft_value_rank(value);
    proto.dims = (int64_t *)weft_value_dims(value);
    proto.has_raw_data = data_size > 0;
    proto.raw_data = (ProtobufCBinaryData){data_size, weft_value_data(value)};

    *bytes = memory_new(onnx__tensor_proto__get_packed_size(&proto), 1);
    if (*bytes == NULL) {
        return OUT_OF_MEMORY;
    }
    *size = onnx__tensor_proto__pack(&proto, *bytes);
    return WEFT_OK;
}
