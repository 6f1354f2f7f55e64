#include "tools/cli/inspection.h"

static json_t *shape_json(const weft_port *port)
{
    json_t *shape = port->rank >= 0 ? json_array() : json_null();
    for (int32_t axis = 0; axis < port->rank; axis++) {
        int64_t size = port->dims[axis];
        append_or_drop(&shape,
                       size >= 0 ? json_integer(size) : text_to_json(port->dim_names[axis]));
    }
    return shape;
}

static json_t *ports_json(const weft_port *const *ports, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        const weft_port *port = ports[i];
        append_or_drop(&list,
                       json_pack("{so ss so sb sb sb}", "name", text_to_json(port->name), "type",
                                 weft_type_name(port->type), "shape", shape_json(port),
                                 "has_default", port->has_default, "is_sequence", port->is_sequence,
                                 "is_optional", port->is_optional));
    }
    return list;
}

static json_t *likely_states_json(const inspection *view)
{
    const weft_signature *signature = view->report->signature;
    json_t *list = json_array();
    for (size_t i = 0; i < signature->input_count; i++) {
        if (view->feeders[i] != NULL) {
            append_or_drop(&list,
                           json_pack("{so so}", "output", text_to_json(view->feeders[i]->name),
                                     "input", text_to_json(signature->inputs[i]->name)));
        }
    }
    return list;
}

static json_t *operators_json(const inspection *view)
{
    json_t *list = json_array();
    for (size_t i = 0; i < view->distinct; i++) {
        const weft_node_info *node = view->operators[i].node;
        append_or_drop(&list, json_pack("{so so sI}", "domain", text_to_json(node->domain), "op",
                                        text_to_json(node->op), "count",
                                        (json_int_t)view->operators[i].count));
    }
    return list;
}

static json_t *node_json(const weft_node_info *node)
{
    /* clang-format off */
    return json_pack("{so so so si so so so so so so so}",
                     "name", text_to_json(node->name),
                     "domain", text_to_json(node->domain),
                     "op", text_to_json(node->op),
                     "opset", (int)node->opset,
                     "inputs", texts_to_json(node->inputs, node->input_count),
                     "outputs", texts_to_json(node->outputs, node->output_count),
                     "parent", node->parent >= 0 ? json_integer(node->parent) : json_null(),
                     "branch", text_to_json(node->branch),
                     "provider", text_to_json(node->provider),
                     "fused", text_to_json(node->fused),
                     "declined", text_to_json(node->declined));
    /* clang-format on */
}

/* The maps count Constant nodes, which `nodes` leaves out, so they describe a node in place. */
static json_t *linked_nodes_json(const weft_graph_map *links, const size_t *positions, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        const weft_node_info *node = links->nodes[positions[i]];
        /* clang-format off */
        append_or_drop(&list, json_pack("{sI so so so so}",
                        "position", (json_int_t)positions[i],
                        "name", text_to_json(node->name),
                        "op", text_to_json(node->op),
                        "parent", node->parent >= 0 ? json_integer(node->parent) : json_null(),
                        "branch", text_to_json(node->branch)));
        /* clang-format on */
    }
    return list;
}

/* An object from each name to the nodes that write it, or to those that read it. */
static json_t *links_json(const weft_graph_map *links, bool producers)
{
    json_t *map = json_object();
    for (size_t i = 0; map != NULL && i < links->value_count; i++) {
        const weft_graph_links *value = links->values[i];
        size_t count = producers ? value->producer_count : value->consumer_count;
        if (count == 0) {
            continue;
        }
        json_t *name = text_to_json(value->name);
        json_t *nodes =
            linked_nodes_json(links, producers ? value->producers : value->consumers, count);
        if (json_object_set_new(map, json_string_value(name), nodes) != 0) {
            json_decref(map);
            map = NULL;
        }
        json_decref(name);
    }
    return map;
}

json_t *inspection_json(const inspection *view)
{
    const weft_signature *signature = view->report->signature;
    json_t *nodes = json_array();
    for (size_t i = 0; i < view->report->node_count; i++) {
        append_or_drop(&nodes, node_json(view->report->nodes[i]));
    }
    /* clang-format off */
    return json_pack("{sI sI so sI so so so so so so so}",
                     "ir_version", (json_int_t)signature->ir_version,
                     "opset", (json_int_t)signature->opset,
                     "producer", text_to_json(signature->producer),
                     "weight_bytes", (json_int_t)view->report->weight_bytes,
                     "inputs", ports_json(signature->inputs, signature->input_count),
                     "outputs", ports_json(signature->outputs, signature->output_count),
                     "likely_states", likely_states_json(view),
                     "operators", operators_json(view),
                     "nodes", nodes,
                     "producers", links_json(view->links, true),
                     "consumers", links_json(view->links, false));
    /* clang-format on */
}
