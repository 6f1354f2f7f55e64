/* Reading a TensorProto, wherever it keeps its elements. */
#ifndef CORE_MODEL_TENSOR_PROTO_H
#define CORE_MODEL_TENSOR_PROTO_H

#include "core/model/constant.h"
#include "core/model/document.h"

/* Checks ONNX's number for an element type. */
weft_status element_type_read(int32_t number, weft_type *type);

/*
 * Fills a zeroed constant, which the caller discards even after a failure. It refers to the
 * document's input and mappings, but not to its tree.
 */
weft_status tensor_proto_read(document *stored, const Onnx__TensorProto *proto, constant *weights);

/* Gives a constant of strings that has its shape, but no elements yet, a copy of these. */
weft_status strings_read(const ProtobufCBinaryData *items, constant *weights);

#endif
