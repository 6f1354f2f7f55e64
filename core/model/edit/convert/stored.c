#include "core/model/edit/convert/stored.h"

#include <math.h>
#include <string.h>

#include "core/base/half.h"
#include "core/model/edit/elements.h"

#define LARGEST_FLOAT16 65504.0f

/* ---- Declared types ---- */

static int32_t *element_field(const Onnx__TypeProto *type)
{
    switch (type != NULL ? type->value_case : ONNX__TYPE_PROTO__VALUE__NOT_SET) {
    case ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE:
        return &type->tensor_type->elem_type;
    case ONNX__TYPE_PROTO__VALUE_SPARSE_TENSOR_TYPE:
        return &type->sparse_tensor_type->elem_type;
    case ONNX__TYPE_PROTO__VALUE_SEQUENCE_TYPE:
        return element_field(type->sequence_type->elem_type);
    case ONNX__TYPE_PROTO__VALUE_OPTIONAL_TYPE:
        return element_field(type->optional_type->elem_type);
    default:
        return NULL;
    }
}

weft_type declared_element(const Onnx__TypeProto *type)
{
    const int32_t *field = element_field(type);
    return field != NULL ? (weft_type)*field : WEFT_UNDEFINED;
}

void declare_element(Onnx__TypeProto *type, weft_type element)
{
    int32_t *field = element_field(type);
    if (field != NULL && is_float32_or_half((weft_type)*field) && is_float32_or_half(element)) {
        *field = (int32_t)element;
    }
}

bool declares_container(const Onnx__TypeProto *type)
{
    return element_field(type) != NULL && type->value_case != ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE;
}

/* ---- Attributes ---- */

Onnx__AttributeProto *find_attribute(const Onnx__NodeProto *node, const char *name)
{
    for (size_t i = 0; i < node->n_attribute; i++) {
        if (strcmp(text_or_empty(node->attribute[i]->name), name) == 0) {
            return node->attribute[i];
        }
    }
    return NULL;
}

weft_type attribute_element(const Onnx__AttributeProto *attribute)
{
    if (attribute == NULL) {
        return WEFT_UNDEFINED;
    }
    if (attribute->t != NULL) {
        return (weft_type)attribute->t->data_type;
    }
    return attribute->tp != NULL ? declared_element(attribute->tp) : (weft_type)attribute->i;
}

Onnx__AttributeProto *add_attribute(weft_model *model, Onnx__NodeProto *node, const char *name)
{
    Onnx__AttributeProto *attribute = model_new_message(model, &onnx__attribute_proto__descriptor);
    if (APPEND(model, node, attribute, attribute) != WEFT_OK) {
        return NULL;
    }
    attribute->name = (char *)name;
    return attribute;
}

void attribute_set_int(Onnx__AttributeProto *attribute, int64_t number)
{
    attribute->has_type = true;
    attribute->type = ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INT;
    attribute->has_i = true;
    attribute->i = number;
}

void attribute_set_tensor(Onnx__AttributeProto *attribute, Onnx__TensorProto *tensor)
{
    attribute->name = "value";
    attribute->has_type = true;
    attribute->type = ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__TENSOR;
    attribute->has_f = false;
    attribute->n_floats = 0;
    attribute->t = tensor;
}

weft_status attribute_elements(weft_model *model, const Onnx__AttributeProto *attribute,
                               Onnx__TensorProto **tensor)
{
    *tensor = attribute->sparse_tensor != NULL ? attribute->sparse_tensor->values : attribute->t;
    const bool is_list = strcmp(text_or_empty(attribute->name), "value_floats") == 0;
    if (!is_list && strcmp(text_or_empty(attribute->name), "value_float") != 0) {
        return WEFT_OK;
    }
    const int64_t length = is_list ? (int64_t)attribute->n_floats : 1;
    int64_t *dims = region_copy(&model->stored.memory, &length, 1, sizeof length);
    *tensor = model_new_tensor(model, WEFT_FLOAT32, is_list, dims);
    if (*tensor == NULL) {
        return OUT_OF_MEMORY;
    }
    (*tensor)->float_data = is_list ? attribute->floats : (float *)&attribute->f;
    (*tensor)->n_float_data = (size_t)length;
    return WEFT_OK;
}

/* ---- Tensors ---- */

weft_status tensor_examine(weft_model *model, const Onnx__TensorProto *tensor, bool *is_mask)
{
    const weft_type type = (weft_type)tensor->data_type;
    byte_span elements;
    bool found = false;
    size_t size = 0;
    TRY(elements_read(model, tensor, &elements, &found));
    if (!found || !elements_size(tensor, &size) || size != elements.size) {
        return weft_fail(WEFT_ERROR_MODEL, "its stored %s elements do not fit its shape",
                         weft_type_name(type));
    }
    float first = 0;
    TRY(weft_convert(&first, WEFT_FLOAT32, elements.bytes, type, size > 0, WEFT_ROUND_TRUNCATE));
    *is_mask = first <= -LARGEST_FLOAT16;
    return WEFT_OK;
}

static void note_limited(limited_tensors *limited, const char *name, float example)
{
    if (example != 0 && limited->count++ == 0) {
        limited->first = name;
        limited->example = example;
    }
}

/* Returns the last number that would have overflowed, or 0. The neighbour of infinity is finite. */
static float keep_finite(uint16_t *halves, weft_type type, const uint8_t *from, weft_type from_type,
                         size_t count)
{
    const unsigned infinite = type == WEFT_FLOAT16 ? 0x7c00 : 0x7f80;
    float example = 0;
    for (size_t i = 0; i < count; i++) {
        if ((halves[i] & 0x7fffu) != infinite) {
            continue;
        }
        float number = 0;
        (void)weft_convert(&number, WEFT_FLOAT32, from + i * weft_type_size(from_type), from_type,
                           1, WEFT_ROUND_TRUNCATE);
        if (isfinite(number)) {
            halves[i]--;
            example = number;
        }
    }
    return example;
}

/* A lone tiny number is an epsilon, there to prevent a division by zero. Returns it, or 0. */
static float keep_nonzero(uint16_t *half, const uint8_t *from, weft_type from_type)
{
    float number = 0;
    (void)weft_convert(&number, WEFT_FLOAT32, from, from_type, 1, WEFT_ROUND_TRUNCATE);
    if ((*half & 0x7fffu) != 0 || number == 0) {
        return 0;
    }
    ++*half;
    return number;
}

weft_status tensor_convert(weft_model *model, Onnx__TensorProto *tensor, weft_type type,
                           const char *name, rounding_report *report)
{
    const weft_type from_type = (weft_type)tensor->data_type;
    if (from_type == type) {
        return WEFT_OK;
    }
    byte_span from;
    bool found = false;
    TRY(elements_read(model, tensor, &from, &found));
    const size_t from_size = weft_type_size(from_type);
    const size_t count = from.size / from_size;
    char *elements = region_new(&model->stored.memory, count, weft_type_size(type));
    if (elements == NULL) {
        return OUT_OF_MEMORY;
    }
    float too_large = 0;
    for (size_t done = 0; done < from.size;) {
        const byte_span piece = piece_at(from, done);
        const size_t length = piece.size / from_size;
        void *to = elements + done / from_size * weft_type_size(type);
        TRY(weft_convert(to, type, piece.bytes, from_type, length, WEFT_ROUND_NEAREST_EVEN));
        if (type != WEFT_FLOAT32) {
            float example = keep_finite(to, type, piece.bytes, from_type, length);
            too_large = too_large != 0 ? too_large : example;
        }
        model_done_with(model, piece);
        done += piece.size;
    }
    note_limited(&report->too_large, name, too_large);
    if (type != WEFT_FLOAT32 && count == 1) {
        note_limited(&report->too_small, name,
                     keep_nonzero((void *)elements, from.bytes, from_type));
    }
    report->converted++;
    tensor->data_type = (int32_t)type;
    tensor->n_float_data = 0;
    tensor->n_int32_data = 0;
    byte_span bytes = {(const uint8_t *)elements, count * weft_type_size(type)};
    return wire_set_raw_data(tensor, bytes, &model->stored.memory);
}
