#include "core/model/edit/data_file.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/model/edit/elements.h"
#include "core/model/edit/fields.h"

/* ONNX asks for whole pages, so that a tensor can be mapped. Small ones get a cache line. */
#define PAGE_ALIGNMENT 4096

struct data_entry {
    Onnx__TensorProto *tensor;
    uint64_t offset;
};

static weft_status add_entry(void *user, void *message)
{
    data_layout *layout = user;
    Onnx__TensorProto *tensor = message;
    if (!is_external(tensor)) {
        return WEFT_OK;
    }
    TRY(memory_reserve(&layout->entries, &layout->capacity, layout->count + 1,
                       sizeof *layout->entries));
    layout->entries[layout->count++].tensor = tensor;
    return WEFT_OK;
}

/* `placed` maps a span to its entry: tensors that shared their bytes when read still do. */
static weft_status place_entry(data_layout *layout, struct data_entry *entry, table *placed)
{
    const ProtobufCBinaryData *span = &entry->tensor->raw_data;
    const struct data_entry *earlier = table_get(placed, span->data, span->len);
    if (earlier != NULL) {
        entry->offset = earlier->offset;
        return WEFT_OK;
    }
    size_t size = wire_raw_data(entry->tensor).size;
    uint64_t alignment = size >= WEFT_EXTERNAL_BYTES ? PAGE_ALIGNMENT : MEMORY_ALIGNMENT;
    entry->offset = (layout->size + alignment - 1) / alignment * alignment;
    layout->size = entry->offset + size;
    return table_put(placed, span->data, span->len, entry);
}

weft_status data_layout_plan(data_layout *layout, weft_model *model)
{
    *layout = (data_layout){.model = model};
    table placed = {0};
    weft_status status =
        visit_all(model->stored.tree, &onnx__tensor_proto__descriptor, add_entry, layout);
    for (size_t i = 0; status == WEFT_OK && i < layout->count; i++) {
        status = place_entry(layout, &layout->entries[i], &placed);
    }
    table_free(&placed);
    return status;
}

void data_layout_free(data_layout *layout)
{
    free(layout->entries);
}

static weft_status add_key(weft_model *model, Onnx__TensorProto *tensor, char *key, char *value)
{
    Onnx__StringStringEntryProto *entry =
        model_new_message(model, &onnx__string_string_entry_proto__descriptor);
    if (entry == NULL || value == NULL) {
        return OUT_OF_MEMORY;
    }
    entry->key = key;
    entry->value = value;
    return APPEND(model, tensor, external_data, entry);
}

static weft_status locate_tensor(weft_model *model, const struct data_entry *entry, char *name)
{
    region *memory = &model->stored.memory;
    Onnx__TensorProto *tensor = entry->tensor;
    size_t kept = 0;
    for (size_t i = 0; i < tensor->n_external_data; i++) {
        if (!is_file_entry(tensor->external_data[i])) {
            tensor->external_data[kept++] = tensor->external_data[i];
        }
    }
    tensor->n_external_data = kept;
    TRY(add_key(model, tensor, "location", name));
    TRY(add_key(model, tensor, "offset", region_format(memory, "%" PRIu64, entry->offset)));
    return add_key(model, tensor, "length",
                   region_format(memory, "%zu", wire_raw_data(tensor).size));
}

weft_status data_layout_locate(const data_layout *layout, const char *name)
{
    char *copy = region_text(&layout->model->stored.memory, name);
    for (size_t i = 0; i < layout->count; i++) {
        TRY(locate_tensor(layout->model, &layout->entries[i], copy));
    }
    return WEFT_OK;
}

void data_layout_write(const data_layout *layout, byte_sink *sink)
{
    static const uint8_t padding[PAGE_ALIGNMENT];
    for (size_t i = 0; i < layout->count; i++) {
        const struct data_entry *entry = &layout->entries[i];
        if (entry->offset >= sink->size) {
            sink_put(sink, (byte_span){padding, (size_t)(entry->offset - sink->size)});
            sink_put(sink, wire_raw_data(entry->tensor));
        }
    }
}
