/* The inputs and outputs that a graph declares. */
#ifndef CORE_MODEL_SIGNATURE_H
#define CORE_MODEL_SIGNATURE_H

#include "core/model/document.h"

/*
 * The type is WEFT_UNDEFINED if none is declared. Only the `top` graph's ports must be tensors: a
 * sequence in a subgraph comes from an operator, which is then listed among the unsupported ones.
 * Errors do not name the port.
 */
weft_status port_read(region *memory, const Onnx__ValueInfoProto *proto, bool top,
                      weft_port **port);

/* The element type of a declared tensor that values can hold, or else WEFT_UNDEFINED. */
weft_type declared_type(const Onnx__ValueInfoProto *proto);

#endif
