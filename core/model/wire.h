/* Parsing protobuf bytes of any size and origin into protobuf-c's tree. */
#ifndef CORE_MODEL_WIRE_H
#define CORE_MODEL_WIRE_H

#include "core/base/memory.h"
#include "core/model/mapping.h"
#include "proto/onnx.pb-c.h"

/* Messages within messages. A subgraph takes three levels. */
#define WIRE_MAX_DEPTH 200

/* Builds the tree in `memory`. It refers to `input` for the elements of its tensors. */
weft_status wire_parse(const ProtobufCMessageDescriptor *type, byte_span input, region *memory,
                       ProtobufCMessage **tree);

/* In a tree from wire_parse(), `raw_data` only says where the bytes are. This gives them. */
byte_span wire_raw_data(const Onnx__TensorProto *tensor);

#endif
