/* weft_model_map_graph(): for each name, the nodes that write it and those that read it. */
#include <stdlib.h>
#include <string.h>

#include "core/model/edit/editable.h"
#include "core/model/edit/fields.h"

/* The map and all that it points to lie in `memory`. */
typedef struct full_map {
    weft_graph_map map;
    region memory;
} full_map;

typedef struct position_list {
    size_t *items;
    size_t count;
    size_t capacity;
} position_list;

typedef struct named_value {
    const char *name;
    position_list producers;
    position_list consumers;
    struct named_value *next;
} named_value;

typedef struct mapper {
    const Onnx__ModelProto *tree;
    region *memory;
    const weft_node_info **nodes;
    size_t node_count;
    size_t node_capacity;
    table by_name;
    named_value *values;
    named_value **end;
} mapper;

static weft_status add_graph(mapper *job, const Onnx__GraphProto *graph, ptrdiff_t parent,
                             const char *branch);

static weft_status add_position(region *memory, position_list *list, size_t position)
{
    if (list->count > 0 && list->items[list->count - 1] == position) {
        return WEFT_OK;
    }
    if (list->count == list->capacity) {
        list->capacity = 2 * list->count + 1;
        size_t *larger = region_new(memory, list->capacity, sizeof *larger);
        if (larger == NULL) {
            return OUT_OF_MEMORY;
        }
        for (size_t i = 0; i < list->count; i++) {
            larger[i] = list->items[i];
        }
        list->items = larger;
    }
    list->items[list->count++] = position;
    return WEFT_OK;
}

static weft_status find_value(mapper *job, const char *name, named_value **value)
{
    *value = table_get(&job->by_name, name, strlen(name));
    if (*value != NULL) {
        return WEFT_OK;
    }
    name = region_text(job->memory, name);
    *value = region_new(job->memory, 1, sizeof **value);
    if (name == NULL || *value == NULL) {
        return OUT_OF_MEMORY;
    }
    (*value)->name = name;
    *job->end = *value;
    job->end = &(*value)->next;
    return table_put(&job->by_name, name, strlen(name), *value);
}

/* Links the node that is being added to its inputs or its outputs, and copies their names. */
static weft_status link_names(mapper *job, char *const *names, size_t count, bool writes,
                              const char *const **copies)
{
    const char **list = region_new(job->memory, count, sizeof *list);
    if (list == NULL) {
        return OUT_OF_MEMORY;
    }
    for (size_t i = 0; i < count; i++) {
        list[i] = "";
        if (names[i][0] != '\0') {
            named_value *value = NULL;
            TRY(find_value(job, names[i], &value));
            TRY(add_position(job->memory, writes ? &value->producers : &value->consumers,
                             job->node_count));
            list[i] = value->name;
        }
    }
    *copies = list;
    return WEFT_OK;
}

static const char *plain_domain(const char *domain)
{
    return is_default_domain(domain) ? "" : domain;
}

static int32_t opset_of(const Onnx__ModelProto *tree, const char *domain)
{
    for (size_t i = 0; i < tree->n_opset_import; i++) {
        if (strcmp(plain_domain(tree->opset_import[i]->domain), domain) == 0) {
            return (int32_t)tree->opset_import[i]->version;
        }
    }
    return 0;
}

static weft_status add_node(mapper *job, const Onnx__NodeProto *node, ptrdiff_t parent,
                            const char *branch)
{
    weft_node_info info = {
        .size = sizeof info,
        .name = region_text(job->memory, text_or_empty(node->name)),
        .domain = region_text(job->memory, plain_domain(node->domain)),
        .op = region_text(job->memory, text_or_empty(node->op_type)),
        .opset = opset_of(job->tree, plain_domain(node->domain)),
        .input_count = node->n_input,
        .output_count = node->n_output,
        .parent = parent,
        .branch = branch,
    };
    TRY(link_names(job, node->input, node->n_input, false, &info.inputs));
    TRY(link_names(job, node->output, node->n_output, true, &info.outputs));
    size_t position = job->node_count;
    TRY(memory_reserve(&job->nodes, &job->node_capacity, position + 1, sizeof *job->nodes));
    job->nodes[position] = region_copy(job->memory, &info, 1, sizeof info);
    if (info.name == NULL || info.domain == NULL || info.op == NULL ||
        job->nodes[position] == NULL) {
        return OUT_OF_MEMORY;
    }
    job->node_count++;

    for (size_t i = 0; i < node->n_attribute; i++) {
        const Onnx__AttributeProto *attribute = node->attribute[i];
        for (size_t j = 0; attribute_graph(attribute, j) != NULL; j++) {
            const char *name = region_text(job->memory, text_or_empty(attribute->name));
            TRY(name != NULL
                    ? add_graph(job, attribute_graph(attribute, j), (ptrdiff_t)position, name)
                    : OUT_OF_MEMORY);
        }
    }
    return WEFT_OK;
}

static weft_status add_graph(mapper *job, const Onnx__GraphProto *graph, ptrdiff_t parent,
                             const char *branch)
{
    for (size_t i = 0; i < graph->n_node; i++) {
        TRY(add_node(job, graph->node[i], parent, branch));
    }
    return WEFT_OK;
}

static weft_status fill_map(mapper *job, weft_graph_map *map)
{
    TRY(add_graph(job, job->tree->graph, -1, NULL));
    size_t count = job->by_name.count;
    weft_graph_links *links = region_new(job->memory, count, sizeof *links);
    const weft_graph_links **values = region_new(job->memory, count, sizeof *values);
    *map = (weft_graph_map){
        .size = sizeof *map,
        .node_count = job->node_count,
        .nodes = region_copy(job->memory, job->nodes, job->node_count, sizeof *job->nodes),
        .value_count = count,
        .values = values,
    };
    if (links == NULL || values == NULL || map->nodes == NULL) {
        return OUT_OF_MEMORY;
    }
    for (const named_value *each = job->values; each != NULL; each = each->next) {
        *links = (weft_graph_links){
            .size = sizeof *links,
            .name = each->name,
            .producer_count = each->producers.count,
            .producers = each->producers.items,
            .consumer_count = each->consumers.count,
            .consumers = each->consumers.items,
        };
        *values++ = links++;
    }
    return WEFT_OK;
}

weft_status weft_model_map_graph(weft_model *model, weft_graph_map **map)
{
    *map = NULL;
    full_map *full = memory_new(1, sizeof *full);
    if (full == NULL) {
        return OUT_OF_MEMORY;
    }
    mapper job = {.tree = model->stored.tree, .memory = &full->memory, .end = &job.values};
    weft_status status = fill_map(&job, &full->map);
    free(job.nodes);
    table_free(&job.by_name);
    if (status == WEFT_OK) {
        *map = &full->map;
    } else {
        weft_graph_map_free(&full->map);
    }
    return status;
}

void weft_graph_map_free(weft_graph_map *map)
{
    full_map *full = (full_map *)map;
    if (full != NULL) {
        region_free(&full->memory);
        free(full);
    }
}
