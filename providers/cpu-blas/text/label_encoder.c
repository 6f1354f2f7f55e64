/* LabelEncoder of ai.onnx.ml: replaces each key by its value, and anything else by a default. */
#include <stdio.h>

#include "providers/cpu-blas/ops/sort_key.h"
#include "providers/cpu-blas/text/text.h"

typedef struct label_map {
    dictionary keys;
    void *values; /* and then the default */
} label_map;

/* Keys or values, in whichever attribute has them. A list of strings is not yet a tensor. */
typedef struct label_list {
    weft_tensor tensor;
    const char *const *texts;
} label_list;

static label_list find_labels(const weft_node *node, const char *side)
{
    char name[32];
    label_list found = {0};
    (void)snprintf(name, sizeof name, "%s_tensor", side);
    const weft_tensor *tensor = host->attribute_tensor(node, name);
    if (tensor != NULL) {
        return (label_list){.tensor = *tensor};
    }
    (void)snprintf(name, sizeof name, "%s_strings", side);
    found.tensor.type = WEFT_STRING;
    found.texts = host->attribute_strings(node, name, &found.tensor.count);
    if (found.tensor.count == 0) {
        (void)snprintf(name, sizeof name, "%s_floats", side);
        found.tensor.type = WEFT_FLOAT32;
        found.tensor.data = (void *)host->attribute_floats(node, name, &found.tensor.count);
    }
    if (found.tensor.count == 0) {
        (void)snprintf(name, sizeof name, "%s_int64s", side);
        found.tensor.type = WEFT_INT64;
        found.tensor.data = (void *)host->attribute_ints(node, name, &found.tensor.count);
    }
    return found;
}

static bool is_label_type(weft_type type)
{
    return type == WEFT_STRING || check_type('n', type) == NULL;
}

static const char *supports_labels(const weft_setup *setup)
{
    const weft_tensor keys = find_labels(setup->node, "keys").tensor;
    const weft_tensor values = find_labels(setup->node, "values").tensor;
    const weft_tensor *fallback = host->attribute_tensor(setup->node, "default_tensor");
    const weft_type type = host->input_type(setup->node, 0);
    if (keys.count != values.count || !is_label_type(values.type)) {
        return "it needs a number or a string as the value of each key";
    }
    if (keys.type != type || !is_label_type(type)) {
        return host->reason("the input is %s, but the keys are %s", host->type_name(type),
                            host->type_name(keys.type));
    }
    if (fallback != NULL && (fallback->type != values.type || fallback->count != 1)) {
        return "default_tensor is not one element of the values' type";
    }
    return NULL;
}

static void infer_labels(const weft_setup *setup, weft_type *types)
{
    types[0] = find_labels(setup->node, "values").tensor.type;
}

/* A string itself, or else the bytes of `*number`, which are alike for equal numbers. */
static weft_string key_at(const label_list *list, size_t index, uint64_t *number)
{
    if (list->tensor.type == WEFT_STRING) {
        return list->texts != NULL ? string_of(list->texts[index])
                                   : string_at(&list->tensor, index);
    }
    make_sort_keys(number, strip_from(strip_of(&list->tensor), index), 1);
    return (weft_string){(const char *)number, sizeof *number};
}

static weft_status keep_value(weft_node *node, const label_list *list, size_t index, void *to)
{
    const weft_type type = list->tensor.type;
    if (type != WEFT_STRING) {
        memcpy(to, element_at(list->tensor.data, (ptrdiff_t)index, type), element_size(type));
        return WEFT_OK;
    }
    *(weft_string *)to = key_at(list, index, NULL);
    return keep_string(node, to);
}

static weft_status keep_default(weft_node *node, weft_type type, void *to)
{
    const weft_tensor *given = host->attribute_tensor(node, "default_tensor");
    const char *text = host->attribute_string(node, "default_string", "_Unused");
    const int64_t integer = host->attribute_int(node, "default_int64", -1);
    scalar number = is_floating(type)
                        ? scalar_of(type, host->attribute_float(node, "default_float", -0.0F))
                    : type != WEFT_STRING ? load_scalar(type, &integer, WEFT_INT64)
                                          : (scalar){0};
    const label_list plain = {{.type = type, .data = &number}, &text};
    return keep_value(node, given != NULL ? &(label_list){.tensor = *given} : &plain, 0, to);
}

static weft_status prepare_labels(weft_setup *setup)
{
    weft_node *node = setup->node;
    const label_list keys = find_labels(node, "keys");
    const label_list values = find_labels(node, "values");
    const weft_type type = values.tensor.type;
    const size_t count = keys.tensor.count;
    label_map map = {.values = host->node_memory(node, count + 1, element_size(type))};
    TRY(map.values != NULL ? dictionary_start(&map.keys, node, count) : WEFT_ERROR_MEMORY);
    for (size_t i = 0; i < count; i++) {
        TRY(dictionary_add(&map.keys, node, key_at(&keys, i, &(uint64_t){0})));
        TRY(keep_value(node, &values, i, element_at(map.values, (ptrdiff_t)i, type)));
    }
    dictionary_sort(&map.keys);
    TRY(keep_default(node, type, element_at(map.values, (ptrdiff_t)count, type)));
    return keep_state(setup, &map, sizeof map);
}

static weft_status run_labels(weft_call *call)
{
    const label_map *map = call->state;
    const label_list in = {.tensor = *call->inputs[0]};
    const weft_tensor *out = call->outputs[0];
    for (size_t i = 0; i < out->count; i++) {
        const size_t found = dictionary_find(&map->keys, key_at(&in, i, &(uint64_t){0}));
        memcpy(element_at(out->data, (ptrdiff_t)i, out->type),
               element_at(map->values, (ptrdiff_t)at_most(found, map->keys.count), out->type),
               element_size(out->type));
    }
    return WEFT_OK;
}

weft_status register_label_encoder(weft_registry *registry)
{
    static const weft_kernel kernel = {
        .domain = "ai.onnx.ml",
        .op = "LabelEncoder",
        .first_opset = 2,
        ARITY(1, 1, 1),
        .supports = supports_labels,
        .infer_types = infer_labels,
        .prepare = prepare_labels,
        .run = run_labels,
    };
    return add_kernels(registry, &kernel, 1);
}
