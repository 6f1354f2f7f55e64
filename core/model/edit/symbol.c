/*
 * Changing the tree through the map of its names. What is to go is first only marked, by its name,
 * so that dropping many things takes one pass over each list.
 */
#include <string.h>

#include "core/model/edit/fields.h"
#include "core/model/edit/names.h"

static char dropped[] = "";

bool symbol_is_fed(const name_map *names, const symbol *named)
{
    return named->input != NULL &&
           (named->initializer == NULL ||
            names->model->stored.tree->ir_version >= FIRST_IR_WITH_DEFAULTS);
}

Onnx__TensorProto *symbol_tensor(const symbol *named)
{
    const Onnx__NodeProto *node = named->producer;
    if (node != NULL && is_operator(node, "Constant") && node->n_attribute == 1 &&
        node->n_output == 1) {
        return node->attribute[0]->t;
    }
    return named->initializer;
}

weft_status symbol_rename(name_map *names, symbol *named)
{
    char *name = names_invent(names, named->name);
    if (name == NULL) {
        return OUT_OF_MEMORY;
    }
    named->name = name;
    for (const mention *each = named->mentions; each != NULL; each = each->next) {
        *each->slot = *each->slot != dropped ? name : dropped;
    }
    return WEFT_OK;
}

void symbol_replace(symbol *named, const symbol *other)
{
    for (const mention *each = named->mentions; each != NULL; each = each->next) {
        *each->slot = each->declares ? dropped : other->name;
    }
    named->name = other->name;
    named->mentions = NULL;
}

weft_status symbol_hoist(name_map *names, symbol *named, graph_scope *target)
{
    weft_model *model = names->model;
    region *memory = &model->stored.memory;
    Onnx__TensorProto *tensor = copy_tree(memory, symbol_tensor(named));
    TRY(APPEND(model, target->graph, initializer, tensor));
    tensor->name = named->name;
    if (named->input != NULL) {
        TRY(APPEND(model, target->graph, input, copy_tree(memory, named->input)));
    }
    for (const mention *each = named->mentions; each != NULL; each = each->next) {
        if (each->hint != NULL) {
            TRY(APPEND(model, target->graph, value_info, copy_tree(memory, each->hint)));
            break;
        }
    }
    symbol_replace(named, named);
    named->home = target;
    return WEFT_OK;
}

/* ---- Closing ---- */

static void sweep_declarations(Onnx__ValueInfoProto **list, size_t *count)
{
    size_t kept = 0;
    for (size_t i = 0; i < *count; i++) {
        if (list[i]->name != dropped) {
            list[kept++] = list[i];
        }
    }
    *count = kept;
}

static void sweep_initializers(Onnx__GraphProto *graph)
{
    size_t kept = 0;
    for (size_t i = 0; i < graph->n_initializer; i++) {
        if (graph->initializer[i]->name != dropped) {
            graph->initializer[kept++] = graph->initializer[i];
        }
    }
    graph->n_initializer = kept;
}

static void reverse_nodes(Onnx__NodeProto **nodes, size_t start, size_t end)
{
    for (; start + 1 < end; start++, end--) {
        Onnx__NodeProto *first = nodes[start];
        nodes[start] = nodes[end - 1];
        nodes[end - 1] = first;
    }
}

/* Added nodes are constants, so at the front they come before all of their readers. */
static void sweep_nodes(Onnx__GraphProto *graph, size_t stored_nodes)
{
    reverse_nodes(graph->node, 0, stored_nodes);
    reverse_nodes(graph->node, stored_nodes, graph->n_node);
    reverse_nodes(graph->node, 0, graph->n_node);
    size_t kept = 0;
    for (size_t i = 0; i < graph->n_node; i++) {
        if (graph->node[i]->n_output != 1 || graph->node[i]->output[0] != dropped) {
            graph->node[kept++] = graph->node[i];
        }
    }
    graph->n_node = kept;
}

void names_close(name_map *names)
{
    for (const graph_scope *scope = names->scopes; scope != NULL; scope = scope->next) {
        Onnx__GraphProto *graph = scope->graph;
        sweep_initializers(graph);
        sweep_declarations(graph->input, &graph->n_input);
        sweep_declarations(graph->value_info, &graph->n_value_info);
        sweep_nodes(graph, scope->stored_nodes);
        if (scope->function != NULL) {
            scope->function->node = graph->node;
            scope->function->n_node = graph->n_node;
            scope->function->n_value_info = graph->n_value_info;
        }
    }
    table_free(&names->visible);
    table_free(&names->definitions);
    table_free(&names->slots);
    region_free(&names->memory);
}
