/* What a model says about itself, and the inputs and outputs that a graph declares. */
#ifndef CORE_MODEL_SIGNATURE_H
#define CORE_MODEL_SIGNATURE_H

#include "core/model/document.h"

/* Fills in all but the ports and the opset, with copies in `memory`. */
weft_status signature_read_header(document *stored, region *memory, weft_signature *signature);

/* The port's type is WEFT_UNDEFINED if none is declared. Errors do not name the port. */
weft_status port_read(region *memory, const char *name, const Onnx__TypeProto *type,
                      weft_port **port);

/* Only a port's type and flags. The type is WEFT_UNDEFINED unless values can hold it. */
weft_port declared_type(const Onnx__TypeProto *type);

#endif
