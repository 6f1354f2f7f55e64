/* weft_model_slices_int32(). A Slice's indices all have one type, so it takes all or none. */
#include <stdlib.h>
#include <string.h>

#include "core/model/edit/elements.h"
#include "core/model/edit/fields.h"
#include "core/model/edit/names.h"

/* The note on a constant that narrowed nodes read. */
typedef struct index_use {
    size_t reads;
    char *narrow_name; /* of its int32 form, once there is one */
} index_use;

typedef struct narrower {
    name_map names;
    Onnx__NodeProto **slices;
    size_t count;
    size_t capacity;
} narrower;

/* The attribute of a Constant node that gives its value as a list of integers, or NULL. */
static Onnx__AttributeProto *integer_list(const Onnx__NodeProto *node)
{
    if (node == NULL || !is_operator(node, "Constant") || node->n_attribute != 1 ||
        node->n_output != 1) {
        return NULL;
    }
    Onnx__AttributeProto *attribute = node->attribute[0];
    bool is_list = strcmp(text_or_empty(attribute->name), "value_ints") == 0;
    return is_list && text_or_empty(attribute->ref_attr_name)[0] == '\0' ? attribute : NULL;
}

static bool is_int64_constant(const name_map *names, const symbol *named)
{
    if (named == NULL || symbol_is_fed(names, named)) {
        return false;
    }
    const Onnx__TensorProto *tensor = symbol_tensor(named);
    if (tensor == NULL) {
        return integer_list(named->producer) != NULL;
    }
    size_t size = 0;
    size_t raw = wire_raw_data(tensor).size;
    return tensor->data_type == WEFT_INT64 && elements_size(tensor, &size) &&
           size == (raw > 0 ? raw : tensor->n_int64_data * sizeof(int64_t));
}

static weft_status consider_node(void *user, void *message)
{
    narrower *job = user;
    Onnx__NodeProto *node = message;
    if (!is_operator(node, "Slice") || node->n_input < 3) {
        return WEFT_OK;
    }
    for (size_t i = 1; i < node->n_input; i++) {
        const symbol *index = names_meaning(&job->names, &node->input[i]);
        if (node->input[i][0] != '\0' && !is_int64_constant(&job->names, index)) {
            return WEFT_OK;
        }
    }
    for (size_t i = 1; i < node->n_input; i++) {
        symbol *index = names_meaning(&job->names, &node->input[i]);
        if (index == NULL) {
            continue;
        }
        if (index->note == NULL) {
            index->note = region_new(&job->names.memory, 1, sizeof(index_use));
        }
        if (index->note == NULL) {
            return OUT_OF_MEMORY;
        }
        ((index_use *)index->note)->reads++;
    }
    TRY(memory_reserve(&job->slices, &job->capacity, job->count + 1, sizeof *job->slices));
    job->slices[job->count++] = node;
    return WEFT_OK;
}

/* ---- Narrowing ---- */

/* The elements stay where they were: in a list of numbers, in raw_data or in the data file. */
static weft_status narrow_tensor(weft_model *model, Onnx__TensorProto *tensor)
{
    byte_span wide;
    bool found = false;
    TRY(elements_read(model, tensor, &wide, &found));
    size_t count = wide.size / sizeof(int64_t);
    int32_t *narrow = region_new(&model->stored.memory, count, sizeof *narrow);
    if (narrow == NULL) {
        return OUT_OF_MEMORY;
    }
    for (size_t i = 0; i < count; i++) {
        int64_t index = 0;
        memcpy(&index, wide.bytes + i * sizeof index, sizeof index);
        index = index < INT32_MIN ? INT32_MIN : index;
        narrow[i] = (int32_t)(index > INT32_MAX ? INT32_MAX : index);
    }
    tensor->data_type = WEFT_INT32;
    tensor->n_int64_data = 0;
    if (tensor->has_raw_data) {
        byte_span elements = {(const uint8_t *)narrow, count * sizeof *narrow};
        return wire_set_raw_data(tensor, elements, &model->stored.memory);
    }
    tensor->int32_data = narrow;
    tensor->n_int32_data = count;
    return WEFT_OK;
}

/* A list of integers is always int64, so it has to become a tensor first. */
static weft_status narrow_node(weft_model *model, Onnx__NodeProto *constant)
{
    Onnx__AttributeProto *list = integer_list(constant);
    if (list != NULL) {
        int64_t length = (int64_t)list->n_ints;
        int64_t *dims = region_copy(&model->stored.memory, &length, 1, sizeof length);
        Onnx__TensorProto *tensor = model_new_tensor(model, WEFT_INT64, 1, dims);
        if (tensor == NULL) {
            return OUT_OF_MEMORY;
        }
        tensor->int64_data = list->ints;
        tensor->n_int64_data = list->n_ints;
        list->name = "value";
        list->has_type = true;
        list->type = ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__TENSOR;
        list->n_ints = 0;
        list->t = tensor;
    }
    return narrow_tensor(model, constant->attribute[0]->t);
}

static void narrow_declaration(Onnx__ValueInfoProto *declared)
{
    if (declared != NULL && declared->type != NULL &&
        declared->type->value_case == ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE) {
        declared->type->tensor_type->elem_type = WEFT_INT32;
    }
}

static weft_status narrow_in_place(weft_model *model, const symbol *index)
{
    narrow_declaration(index->input);
    for (const mention *each = index->mentions; each != NULL; each = each->next) {
        narrow_declaration(each->hint);
    }
    return index->producer != NULL ? narrow_node(model, index->producer)
                                   : narrow_tensor(model, index->initializer);
}

/* Others read the constant too, so an int32 one of the same kind is put beside it. */
static weft_status narrow_copy(weft_model *model, const symbol *index, char *name)
{
    region *memory = &model->stored.memory;
    Onnx__GraphProto *graph = index->home->graph;
    if (index->producer != NULL) {
        Onnx__NodeProto *node = copy_tree(memory, index->producer);
        TRY(APPEND(model, graph, node, node));
        node->name = NULL;
        node->output[0] = name;
        return narrow_node(model, node);
    }
    if (index->input != NULL) {
        Onnx__ValueInfoProto *input = copy_tree(memory, index->input);
        TRY(APPEND(model, graph, input, input));
        input->name = name;
        narrow_declaration(input);
    }
    Onnx__TensorProto *tensor = copy_tree(memory, index->initializer);
    TRY(APPEND(model, graph, initializer, tensor));
    tensor->name = name;
    return narrow_tensor(model, tensor);
}

static weft_status narrow_index(name_map *names, const symbol *index, index_use *use)
{
    if (use->reads == index->reads && !index->is_pinned) {
        use->narrow_name = index->name;
        return narrow_in_place(names->model, index);
    }
    use->narrow_name = names_invent(names, index->name);
    return use->narrow_name != NULL ? narrow_copy(names->model, index, use->narrow_name)
                                    : OUT_OF_MEMORY;
}

static weft_status narrow_all(narrower *job, weft_model *model)
{
    TRY(names_open(&job->names, model));
    TRY(visit_all(model->stored.tree, &onnx__node_proto__descriptor, consider_node, job));
    for (const symbol *each = job->names.symbols; each != NULL; each = each->next) {
        TRY(each->note != NULL ? narrow_index(&job->names, each, each->note) : WEFT_OK);
    }
    for (size_t i = 0; i < job->count; i++) {
        Onnx__NodeProto *slice = job->slices[i];
        for (size_t j = 1; j < slice->n_input; j++) {
            const symbol *index = names_meaning(&job->names, &slice->input[j]);
            if (index != NULL) {
                slice->input[j] = ((const index_use *)index->note)->narrow_name;
            }
        }
    }
    return WEFT_OK;
}

weft_status weft_model_slices_int32(weft_model *model, size_t *count)
{
    narrower job = {0};
    weft_status status = narrow_all(&job, model);
    names_close(&job.names);
    free(job.slices);
    report_count(count, status == WEFT_OK ? job.count : 0);
    return status;
}
