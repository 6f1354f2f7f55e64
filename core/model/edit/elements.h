/* A stored tensor's elements as bytes, for any type: also one that Weft cannot run. */
#ifndef CORE_MODEL_EDIT_ELEMENTS_H
#define CORE_MODEL_EDIT_ELEMENTS_H

#include "core/model/edit/editable.h"

static inline bool is_external(const Onnx__TensorProto *tensor)
{
    return tensor->data_location == ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL;
}

/* The bytes that raw_data would take. False if the type and shape do not say. */
bool elements_size(const Onnx__TensorProto *tensor, size_t *size);

/*
 * The elements as raw_data has or would have them. `*found` is false if there is no such form: for
 * strings, and for a list of numbers that does not fit its type and shape.
 */
weft_status elements_read(weft_model *model, const Onnx__TensorProto *tensor, byte_span *elements,
                          bool *found);

/* Hashes the type, shape and elements, however they are stored. */
weft_status elements_digest(weft_model *model, const Onnx__TensorProto *tensor, digest *state,
                            bool *found);

/* Compares those. A tensor whose elements cannot be told equals nothing. */
weft_status elements_equal(weft_model *model, const Onnx__TensorProto *a,
                           const Onnx__TensorProto *b, bool *equal);

/* Whether a key of external_data describes the file, and so is void once the tensor has moved. */
bool is_file_entry(const Onnx__StringStringEntryProto *entry);

/* Has the tensor saved within the model. */
void tensor_embed(Onnx__TensorProto *tensor);

#endif
