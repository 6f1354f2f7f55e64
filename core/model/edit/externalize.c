/* weft_model_externalize(). It marks tensors; saving moves their bytes. */
#include <string.h>

#include "core/model/edit/elements.h"
#include "core/model/edit/fields.h"

typedef struct externalizer {
    weft_model *model;
    size_t least_bytes;
    size_t count;
} externalizer;

static weft_status place_tensor(externalizer *job, Onnx__TensorProto *tensor)
{
    byte_span elements;
    bool found = false;
    TRY(elements_read(job->model, tensor, &elements, &found));
    if (!found || elements.size < job->least_bytes || elements.size == 0) {
        if (is_external(tensor)) {
            tensor_embed(tensor);
        }
        return WEFT_OK;
    }
    TRY(wire_set_raw_data(tensor, elements, &job->model->stored.memory));
    tensor->n_float_data = 0;
    tensor->n_double_data = 0;
    tensor->n_int32_data = 0;
    tensor->n_int64_data = 0;
    tensor->n_uint64_data = 0;
    tensor->has_data_location = true;
    tensor->data_location = ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL;
    job->count++;
    return WEFT_OK;
}

static weft_status place_tensors(externalizer *job, Onnx__TensorProto **tensors, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        TRY(place_tensor(job, tensors[i]));
    }
    return WEFT_OK;
}

static weft_status place_initializers(void *job, void *message)
{
    Onnx__GraphProto *graph = message;
    return place_tensors(job, graph->initializer, graph->n_initializer);
}

static weft_status place_attributes(void *job, void *message)
{
    Onnx__NodeProto *node = message;
    for (size_t i = 0; i < node->n_attribute; i++) {
        Onnx__AttributeProto *attribute = node->attribute[i];
        TRY(place_tensors(job, &attribute->t, attribute->t != NULL));
        TRY(place_tensors(job, attribute->tensors, attribute->n_tensors));
    }
    return WEFT_OK;
}

static bool is_plain_name(const char *name)
{
    /* ONNX's checker refuses any location with ".." in it. */
    return name[0] != '\0' && strcmp(name, ".") != 0 && strchr(name, '/') == NULL &&
           strstr(name, "..") == NULL;
}

weft_status weft_model_externalize(weft_model *model, const char *file_name, size_t least_bytes,
                                   size_t *count)
{
    report_count(count, 0);
    if (file_name != NULL && !is_plain_name(file_name)) {
        return weft_fail(WEFT_ERROR_ARGUMENT,
                         "the data file cannot be \"%s\": it lies beside the model, so give a "
                         "plain name such as \"weights.bin\"",
                         file_name);
    }
    model->data_name = file_name != NULL ? region_text(&model->stored.memory, file_name) : NULL;
    if (file_name != NULL && model->data_name == NULL) {
        return OUT_OF_MEMORY;
    }

    /* Sparse tensors and functions' defaults stay: other readers look for no data file there. */
    externalizer job = {model, least_bytes, 0};
    TRY(visit_all(model->stored.tree, &onnx__graph_proto__descriptor, place_initializers, &job));
    TRY(visit_all(model->stored.tree, &onnx__node_proto__descriptor, place_attributes, &job));
    report_count(count, job.count);
    return WEFT_OK;
}
