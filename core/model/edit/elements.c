#include "core/model/edit/elements.h"

#include <string.h>

#include "core/model/edit/fields.h"
#include "core/model/packing.h"

/* In a file, elements of under 8 bits share their bytes. 0 for strings and unknown types. */
static size_t stored_bits(weft_type type)
{
    return type == WEFT_STRING ? 0 : 8 * weft_type_size(type) / elements_per_byte(type);
}

bool elements_size(const Onnx__TensorProto *tensor, size_t *size)
{
    size_t bits = stored_bits((weft_type)tensor->data_type);
    if (bits == 0 || tensor->segment != NULL) {
        return false;
    }
    for (size_t axis = 0; axis < tensor->n_dims; axis++) {
        if (tensor->dims[axis] < 0 || __builtin_mul_overflow(bits, tensor->dims[axis], &bits)) {
            return false;
        }
    }
    *size = bits / 8 + (bits % 8 != 0);
    return true;
}

/* The list that holds the elements when raw_data does not. */
static field_items number_list(const Onnx__TensorProto *tensor)
{
    const char *name = "int32_data";
    if (tensor->data_type == WEFT_FLOAT32 || tensor->data_type == WEFT_COMPLEX64) {
        name = "float_data";
    } else if (tensor->data_type == WEFT_FLOAT64 || tensor->data_type == WEFT_COMPLEX128) {
        name = "double_data";
    } else if (tensor->data_type == WEFT_UINT32 || tensor->data_type == WEFT_UINT64) {
        name = "uint64_data";
    } else if (tensor->data_type == WEFT_INT64) {
        name = "int64_data";
    }
    return items_of(&tensor->base,
                    protobuf_c_message_descriptor_get_field_by_name(tensor->base.descriptor, name));
}

weft_status elements_read(weft_model *model, const Onnx__TensorProto *tensor, byte_span *elements,
                          bool *found)
{
    *elements = wire_raw_data(tensor);
    *found = elements->size > 0;
    size_t size = 0;
    if (*found || !elements_size(tensor, &size)) {
        return WEFT_OK;
    }

    /* An item holds half of a complex element, or a narrow one, or one byte of smaller ones. */
    field_items list = number_list(tensor);
    size_t width = (stored_bits((weft_type)tensor->data_type) + 7) / 8;
    width = width < list.item_size ? width : list.item_size;
    *found = list.count * width == size;
    *elements = (byte_span){(const uint8_t *)list.first, size};
    if (!*found || width == list.item_size) {
        return WEFT_OK;
    }
    uint8_t *narrowed = region_new(&model->stored.memory, size, 1);
    if (narrowed == NULL) {
        return OUT_OF_MEMORY;
    }
    for (size_t i = 0; i < list.count; i++) {
        memcpy(narrowed + i * width, list.first + i * list.item_size, width);
    }
    elements->bytes = narrowed;
    return WEFT_OK;
}

weft_status elements_digest(weft_model *model, const Onnx__TensorProto *tensor, digest *state,
                            bool *found)
{
    digest_add(state, &tensor->data_type, sizeof tensor->data_type);
    digest_add(state, tensor->dims, tensor->n_dims * sizeof *tensor->dims);
    if (tensor->data_type == WEFT_STRING) {
        for (size_t i = 0; i < tensor->n_string_data; i++) {
            digest_add(state, tensor->string_data[i].data, tensor->string_data[i].len);
        }
        *found = true;
        return WEFT_OK;
    }
    byte_span elements;
    TRY(elements_read(model, tensor, &elements, found));
    for (size_t done = 0; *found && done < elements.size;) {
        byte_span piece = piece_at(elements, done);
        digest_add(state, piece.bytes, piece.size);
        model_done_with(model, piece);
        done += piece.size;
    }
    return WEFT_OK;
}

static bool same_bytes(const void *a, size_t a_size, const void *b, size_t b_size)
{
    return a_size == b_size && (a_size == 0 || memcmp(a, b, a_size) == 0);
}

static bool same_strings(const Onnx__TensorProto *a, const Onnx__TensorProto *b)
{
    bool same = a->n_string_data == b->n_string_data && !a->has_raw_data && !b->has_raw_data;
    for (size_t i = 0; same && i < a->n_string_data; i++) {
        same = same_bytes(a->string_data[i].data, a->string_data[i].len, b->string_data[i].data,
                          b->string_data[i].len);
    }
    return same;
}

weft_status elements_equal(weft_model *model, const Onnx__TensorProto *a,
                           const Onnx__TensorProto *b, bool *equal)
{
    *equal = a->data_type == b->data_type && a->segment == NULL && b->segment == NULL &&
             same_bytes(a->dims, a->n_dims * sizeof *a->dims, b->dims, b->n_dims * sizeof *b->dims);
    if (!*equal || a->data_type == WEFT_STRING) {
        *equal = *equal && same_strings(a, b);
        return WEFT_OK;
    }
    byte_span left;
    byte_span right;
    bool has_left = false;
    bool has_right = false;
    TRY(elements_read(model, a, &left, &has_left));
    TRY(elements_read(model, b, &right, &has_right));
    *equal = has_left && has_right && left.size == right.size;
    for (size_t done = 0; *equal && done < left.size;) {
        byte_span piece = piece_at(left, done);
        *equal = memcmp(piece.bytes, right.bytes + done, piece.size) == 0;
        model_done_with(model, piece);
        model_done_with(model, piece_at(right, done));
        done += piece.size;
    }
    return WEFT_OK;
}

bool is_file_entry(const Onnx__StringStringEntryProto *entry)
{
    static const char *const keys[] = {"location", "offset", "length", "checksum", "basepath"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (strcmp(text_or_empty(entry->key), keys[i]) == 0) {
            return true;
        }
    }
    return false;
}

void tensor_embed(Onnx__TensorProto *tensor)
{
    tensor->has_data_location = false;
    tensor->data_location = ONNX__TENSOR_PROTO__DATA_LOCATION__DEFAULT;
    tensor->n_external_data = 0;
}
