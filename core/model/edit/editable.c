#include "core/model/edit/editable.h"

#include <stdlib.h>
#include <string.h>

#include "core/model/edit/elements.h"
#include "core/model/edit/fields.h"

/* Less than this is not worth a system call. */
#define LEAST_BYTES_DROPPED ((size_t)64 << 10)

weft_model *model_create(const char *label)
{
    weft_model *model = memory_new(1, sizeof *model);
    if (model == NULL) {
        return NULL;
    }
    atomic_init(&model->references, 1);
    model->label = region_text(&model->stored.memory, label);
    if (model->label == NULL) {
        free(model);
        return NULL;
    }
    return model;
}

void weft_model_free(weft_model *model)
{
    if (model == NULL || atomic_fetch_sub(&model->references, 1) > 1) {
        return;
    }
    weft_model_free(model->halves[0]);
    weft_model_free(model->halves[1]);
    table_free(&model->capacities);
    document_close(&model->stored);
    free(model);
}

/* ---- Opening ---- */

static weft_status map_external(weft_model *model, Onnx__TensorProto *tensor)
{
    size_t size = 0;
    if (!elements_size(tensor, &size)) {
        uint64_t length = 0;
        TRY(document_external_length(tensor, &length));
        if (length == 0) {
            return weft_fail(
                WEFT_ERROR_UNSUPPORTED,
                "its external data has no length, and its type (%d) and shape give none",
                tensor->data_type);
        }
        size = (size_t)length;
    }
    byte_span elements = {0};
    TRY(document_external_data(&model->stored, tensor, size, &elements));
    return wire_set_raw_data(tensor, elements, &model->stored.memory);
}

static weft_status open_tensor(void *model, void *message)
{
    Onnx__TensorProto *tensor = message;
    if (!is_external(tensor)) {
        return WEFT_OK;
    }
    return error_context(map_external(model, tensor), "tensor \"%s\"", text_or_empty(tensor->name));
}

/* Takes the model over. `status` is that of opening its document. */
static weft_status finish_opening(weft_model *model, weft_status status, weft_model **result)
{
    if (status == WEFT_OK) {
        model->file = model->stored.mappings;
        status = visit_all(model->stored.tree, &onnx__tensor_proto__descriptor, open_tensor, model);
    }
    if (status != WEFT_OK) {
        error_context(status, "%s", model->label);
        weft_model_free(model);
        return status;
    }
    *result = model;
    return WEFT_OK;
}

weft_status weft_model_open(const char *path, weft_model **model)
{
    *model = NULL;
    if (path == NULL) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "no path was given for the model to edit");
    }
    weft_model *fresh = model_create(path);
    if (fresh == NULL) {
        return OUT_OF_MEMORY;
    }
    return finish_opening(fresh, document_open_file(&fresh->stored, path), model);
}

weft_status weft_model_open_bytes(const void *bytes, size_t size, weft_model **model)
{
    *model = NULL;
    if (bytes == NULL && size > 0) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "the model's %zu bytes are at NULL", size);
    }
    weft_model *fresh = model_create("the model in memory");
    if (fresh == NULL) {
        return OUT_OF_MEMORY;
    }
    byte_span copy = {region_copy(&fresh->stored.memory, bytes, size, 1), size};
    weft_status status =
        copy.bytes != NULL ? document_open_memory(&fresh->stored, copy) : OUT_OF_MEMORY;
    return finish_opening(fresh, status, model);
}

/* ---- For the edits ---- */

typedef struct list_capacity {
    void *items; /* the key */
    size_t capacity;
} list_capacity;

weft_status model_append(weft_model *model, void *list, size_t *count, void *item)
{
    if (item == NULL) {
        return OUT_OF_MEMORY;
    }
    void *items = NULL;
    memcpy(&items, list, sizeof items);
    const list_capacity *known = table_get(&model->capacities, &items, sizeof items);
    if (known == NULL || known->capacity == *count) {
        list_capacity *larger = region_new(&model->stored.memory, 1, sizeof *larger);
        void *moved = region_new(&model->stored.memory, 2 * *count + 1, sizeof item);
        if (larger == NULL || moved == NULL) {
            return OUT_OF_MEMORY;
        }
        *larger = (list_capacity){moved, 2 * *count + 1};
        TRY(table_put(&model->capacities, &larger->items, sizeof moved, larger));
        if (*count > 0) {
            memcpy(moved, items, *count * sizeof item);
        }
        items = moved;
        memcpy(list, &items, sizeof items);
    }
    memcpy((char *)items + *count * sizeof item, &item, sizeof item);
    ++*count;
    return WEFT_OK;
}

void *model_new_message(weft_model *model, const ProtobufCMessageDescriptor *type)
{
    void *message = region_new(&model->stored.memory, 1, type->sizeof_message);
    if (message != NULL) {
        protobuf_c_message_init(type, message);
    }
    return message;
}

Onnx__TensorProto *model_new_tensor(weft_model *model, int32_t type, size_t rank, int64_t *dims)
{
    Onnx__TensorProto *tensor = model_new_message(model, &onnx__tensor_proto__descriptor);
    if (tensor == NULL || dims == NULL) {
        return NULL;
    }
    tensor->has_data_type = true;
    tensor->data_type = type;
    tensor->dims = dims;
    tensor->n_dims = rank;
    return tensor;
}

void model_done_with(const weft_model *model, byte_span bytes)
{
    if (model == NULL || bytes.size < LEAST_BYTES_DROPPED) {
        return;
    }
    for (const mapping *file = model->stored.mappings; file != NULL; file = file->next) {
        if ((uintptr_t)bytes.bytes - (uintptr_t)file->content.bytes < file->content.size) {
            mapping_drop_pages(bytes.bytes, bytes.size);
            return;
        }
    }
    model_done_with(model->halves[0], bytes);
    model_done_with(model->halves[1], bytes);
}

bool is_default_domain(const char *domain)
{
    return domain == NULL || domain[0] == '\0' || strcmp(domain, "ai.onnx") == 0;
}

bool is_operator(const Onnx__NodeProto *node, const char *op)
{
    return is_default_domain(node->domain) && strcmp(text_or_empty(node->op_type), op) == 0;
}
