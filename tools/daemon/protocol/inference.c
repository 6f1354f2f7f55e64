/* Reading an inference request. */
#include "tools/daemon/protocol/inference.h"

#include <stdlib.h>
#include <string.h>

#include "tools/daemon/protocol/datatype.h"
#include "tools/daemon/protocol/elements.h"
#include "tools/daemon/protocol/json_body.h"
#include "tools/daemon/protocol/outline.h"

/* JSON, and then the bytes of the binary inputs in their order. */
typedef struct body_parts {
    const char *json;
    size_t json_size;
    const char *binary; /* what has not been taken yet */
    size_t binary_size;
} body_parts;

static weft_status split_body(const exchange *request, body_parts *parts)
{
    const char *header = exchange_header(request, "Inference-Header-Content-Length");
    size_t size = request->body.size;
    char *end = NULL;
    size_t json_size = header != NULL ? strtoul(header, &end, 10) : size;
    if (header != NULL && (*end != '\0' || json_size == 0 || json_size > size)) {
        return weft_fail(WEFT_ERROR_ARGUMENT,
                         "Inference-Header-Content-Length is \"%.40s\", but must be from 1 to the "
                         "body's %zu bytes",
                         header, size);
    }
    const char *bytes = request->body.bytes;
    *parts = (body_parts){bytes, json_size, bytes + json_size, size - json_size};
    return WEFT_OK;
}

/* ---- Tensors ---- */

static weft_status read_form(const json_t *input, tensor_form *form)
{
    json_t *datatype = NULL;
    json_t *shape = NULL;
    TRY(required_field(input, "datatype", JSON_STRING, &datatype));
    TRY(datatype_from(json_string_value(datatype), &form->type));
    TRY(required_field(input, "shape", JSON_ARRAY, &shape));
    form->rank = json_array_size(shape);
    if (form->rank > WEFT_MAX_RANK) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "\"shape\" has more than %d axes", WEFT_MAX_RANK);
    }
    form->count = 1;
    for (size_t i = 0; i < form->rank; i++) {
        const json_t *dim = json_array_get(shape, i);
        form->dims[i] = json_integer_value(dim);
        if (!json_is_integer(dim) || form->dims[i] < 0) {
            return weft_fail(WEFT_ERROR_ARGUMENT, "\"shape\" must hold integers from 0 up");
        }
        if (__builtin_mul_overflow(form->count, form->dims[i], &form->count)) {
            return weft_fail(WEFT_ERROR_ARGUMENT, "\"shape\" has too many elements");
        }
    }
    return WEFT_OK;
}

static weft_status read_binary(const tensor_form *form, json_int_t size, body_parts *parts,
                               weft_value **tensor)
{
    if (size < 0 || (size_t)size > parts->binary_size) {
        return weft_fail(WEFT_ERROR_ARGUMENT,
                         "binary_data_size is %lld, but %zu bytes are left after the JSON, whose "
                         "size Inference-Header-Content-Length gives",
                         size, parts->binary_size);
    }
    const char *bytes = parts->binary;
    parts->binary += size;
    parts->binary_size -= (size_t)size;
    return elements_from_bytes(form, bytes, (size_t)size, tensor);
}

static weft_status read_elements(const json_t *input, const json_t *parameters, body_parts *parts,
                                 weft_value **tensor)
{
    tensor_form form = {0};
    json_t *binary_size = NULL;
    TRY(read_form(input, &form));
    TRY(optional_field(parameters, "binary_data_size", JSON_INTEGER, &binary_size));
    const json_t *data = json_object_get(input, "data");
    if (binary_size != NULL && data == NULL) {
        return read_binary(&form, json_integer_value(binary_size), parts, tensor);
    }
    size_t offset = (size_t)json_integer_value(data);
    if (binary_size != NULL || offset >= parts->json_size || parts->json[offset] != '[') {
        return weft_fail(WEFT_ERROR_ARGUMENT, "it needs one of an array \"data\" and the parameter "
                                              "binary_data_size");
    }
    return elements_from_json(&form, parts->json + offset, parts->json + parts->json_size, tensor);
}

/* An input if `parts` is given, else an output. */
static weft_status read_tensor(const json_t *item, body_parts *parts, named_tensor *tensor)
{
    static const char *const extensions[] = {"shared_memory_region", "classification", NULL};
    json_t *name = NULL;
    json_t *parameters = NULL;
    TRY(required_field(item, "name", JSON_STRING, &name));
    tensor->name = json_string_value(name);
    TRY(optional_field(item, "parameters", JSON_OBJECT, &parameters));
    for (const char *const *key = extensions; *key != NULL; key++) {
        if (json_object_get(parameters, *key) != NULL) {
            return weft_fail(WEFT_ERROR_UNSUPPORTED, "the parameter %s is not supported", *key);
        }
    }
    return parts != NULL ? read_elements(item, parameters, parts, &tensor->value)
                         : optional_flag(parameters, "binary_data", &tensor->is_binary);
}

static weft_status read_tensors(const inference *self, body_parts *parts, named_tensor **tensors,
                                size_t *count)
{
    const char *role = parts != NULL ? "input" : "output";
    json_t *items = NULL;
    TRY(optional_field(self->outline, parts != NULL ? "inputs" : "outputs", JSON_ARRAY, &items));
    *tensors = calloc(json_array_size(items) + 1, sizeof **tensors);
    if (*tensors == NULL) {
        return out_of_memory();
    }
    *count = json_array_size(items);
    for (size_t i = 0; i < *count; i++) {
        named_tensor *tensor = &(*tensors)[i];
        tensor->is_binary = self->is_binary;
        weft_status status = read_tensor(json_array_get(items, i), parts, tensor);
        if (status != WEFT_OK && tensor->name == NULL) {
            return weft_fail(status, "%ss[%zu]: %s", role, i, weft_last_error());
        }
        if (status != WEFT_OK) {
            return weft_fail(status, "%s \"%.200s\": %s", role, tensor->name, weft_last_error());
        }
    }
    return WEFT_OK;
}

/* ---- The request ---- */

weft_status inference_read(exchange *request, inference *self)
{
    *self = (inference){0};
    body_parts parts = {0};
    json_t *microseconds = NULL;
    TRY(split_body(request, &parts));
    TRY(parse_outline(request, parts.json_size, &self->outline));
    TRY(optional_field(self->outline, "id", JSON_STRING, &self->id));
    TRY(optional_field(self->outline, "parameters", JSON_OBJECT, &self->parameters));
    TRY(optional_flag(self->parameters, "binary_data_output", &self->is_binary));
    TRY(optional_field(self->parameters, "timeout", JSON_INTEGER, &microseconds));
    if (json_integer_value(microseconds) > 0) {
        exchange_limit_time(request, json_number_value(microseconds) / 1e6);
    }
    TRY(read_tensors(self, &parts, &self->inputs, &self->input_count));
    if (parts.binary_size > 0) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "%zu bytes of the body belong to no input",
                         parts.binary_size);
    }
    return read_tensors(self, NULL, &self->outputs, &self->output_count);
}

weft_status inference_add_output(inference *self, const char *name)
{
    named_tensor *grown = reallocarray(self->outputs, self->output_count + 1, sizeof *grown);
    if (grown == NULL) {
        return out_of_memory();
    }
    self->outputs = grown;
    grown[self->output_count++] = (named_tensor){name, NULL, self->is_binary};
    return WEFT_OK;
}

static void free_tensors(named_tensor *tensors, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        weft_value_release(tensors[i].value);
    }
    free(tensors);
}

void inference_free(inference *self)
{
    free_tensors(self->inputs, self->input_count);
    free_tensors(self->outputs, self->output_count);
    json_decref(self->outline);
}
