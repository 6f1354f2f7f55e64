/* Parsing protobuf bytes of any size and origin into protobuf-c's tree. */
#ifndef CORE_MODEL_WIRE_H
#define CORE_MODEL_WIRE_H

#include "core/base/memory.h"
#include "core/model/mapping.h"
#include "proto/onnx.pb-c.h"

/*
 * The tree cuts a text at its first NUL. The whole of it is then also among the unknown fields,
 * with this added to its number, in a range that protobuf allows no schema to use.
 */
#define WIRE_UNCUT_BASE 19900
#define WIRE_UNCUT_END 20000

/* Builds the tree in `memory`. It refers to `input` for the elements of its tensors. */
weft_status wire_parse(const ProtobufCMessageDescriptor *type, byte_span input, region *memory,
                       ProtobufCMessage **tree);

/* How one item of a field is encoded. */
ProtobufCWireType wire_type_of(const ProtobufCFieldDescriptor *known);

/* In a tree from wire_parse(), `raw_data` only says where the bytes are. This gives them. */
byte_span wire_raw_data(const Onnx__TensorProto *tensor);

/* Makes `elements`, which must last as long as the tree, the tensor's raw_data. */
weft_status wire_set_raw_data(Onnx__TensorProto *tensor, byte_span elements, region *memory);

#endif
