/* The inputs and outputs that a graph declares. */
#ifndef CORE_MODEL_SIGNATURE_H
#define CORE_MODEL_SIGNATURE_H

#include "core/model/document.h"

/* The type is WEFT_UNDEFINED if none is declared. Errors do not name the port. */
weft_status port_read(region *memory, const Onnx__ValueInfoProto *proto, weft_port **port);

/* The element type of a declared tensor that values can hold, or else WEFT_UNDEFINED. */
weft_type declared_type(const Onnx__ValueInfoProto *proto);

#endif
