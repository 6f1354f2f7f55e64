/* The places where a model states a floating-point type or stores such numbers. */
#ifndef CORE_MODEL_EDIT_CONVERT_STORED_H
#define CORE_MODEL_EDIT_CONVERT_STORED_H

#include "core/model/edit/editable.h"

/* ---- Declared types. `type` may be NULL. ---- */

/* That of a tensor, or of the tensors within sequences and optionals; or undefined. */
weft_type declared_element(const Onnx__TypeProto *type);

/* Changes it, if it is float32 or a half. */
void declare_element(Onnx__TypeProto *type, weft_type element);

bool declares_container(const Onnx__TypeProto *type);

/* ---- Attributes ---- */

Onnx__AttributeProto *find_attribute(const Onnx__NodeProto *node, const char *name);

/* The element type that an attribute gives as a number, a tensor or a type. It may be NULL. */
weft_type attribute_element(const Onnx__AttributeProto *attribute);

/* Appends one with just a name. NULL if out of memory. */
Onnx__AttributeProto *add_attribute(weft_model *model, Onnx__NodeProto *node, const char *name);

/* Each makes that the attribute's value, in place of any floats. */
void attribute_set_int(Onnx__AttributeProto *attribute, int64_t number);
void attribute_set_tensor(Onnx__AttributeProto *attribute, Onnx__TensorProto *tensor);

/*
 * The elements that a Constant's attribute holds, or NULL if they are integers or strings in a
 * list. Floats in a list are given as a new tensor, which is not in the tree.
 */
weft_status attribute_elements(weft_model *model, const Onnx__AttributeProto *attribute,
                               Onnx__TensorProto **tensor);

/* ---- Tensors of float32 or a half ---- */

/* Tensors that rounding alone would have spoilt in some way. */
typedef struct limited_tensors {
    size_t count;
    const char *first;
    float example;
} limited_tensors;

typedef struct rounding_report {
    size_t converted;
    limited_tensors too_large;
    limited_tensors too_small;
} rounding_report;

/*
 * Fails unless the elements fit the shape. `*is_mask` tells whether the first is so far below zero
 * that it stands for minus infinity.
 */
weft_status tensor_examine(weft_model *model, const Onnx__TensorProto *tensor, bool *is_mask);

/*
 * Rounds the elements of an examined tensor to `type`, as raw or external bytes. A
 * finite number stays finite, and a single number that is not zero stays so.
 */
weft_status tensor_convert(weft_model *model, Onnx__TensorProto *tensor, weft_type type,
                           const char *name, rounding_report *report);

#endif
