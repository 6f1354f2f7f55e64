/* Building the map. symbol.c changes the tree through it. */
#include "core/model/edit/names.h"

#include <string.h>

#include "core/model/edit/fields.h"

/* ModelProto's training_info, which the schema here leaves out. */
#define TRAINING_INFO_FIELD 20

static weft_status map_graph(name_map *names, graph_scope *parent, Onnx__GraphProto *graph,
                             Onnx__FunctionProto *function);

static symbol *visible(const name_map *names, const char *name)
{
    return name != NULL ? table_get(&names->visible, name, strlen(name)) : NULL;
}

static weft_status add_mention(name_map *names, char **slot, bool declares,
                               Onnx__ValueInfoProto *hint)
{
    symbol *meaning = visible(names, *slot);
    if (meaning == NULL) {
        return WEFT_OK;
    }
    mention *fresh = region_new(&names->memory, 1, sizeof *fresh);
    if (fresh == NULL) {
        return OUT_OF_MEMORY;
    }
    *fresh = (mention){slot, meaning, declares, hint, meaning->mentions};
    meaning->mentions = fresh;
    return table_put(&names->slots, &fresh->slot, sizeof fresh->slot, fresh);
}

static weft_status pin(name_map *names, char **slot)
{
    symbol *meaning = visible(names, *slot);
    if (meaning != NULL) {
        meaning->is_pinned = true;
    }
    return add_mention(names, slot, false, NULL);
}

/* `origin` has the home, and one of initializer, producer and input, or none. */
static weft_status define(name_map *names, char **slot, symbol origin)
{
    if (*slot == NULL || (*slot)[0] == '\0') {
        return WEFT_OK;
    }
    symbol *known = visible(names, *slot);
    if (known != NULL && known->home == origin.home) {
        /* Anything but an input's own initializer is a fault, which no edit should build on. */
        known->is_pinned |= origin.input == NULL || known->input != NULL;
        known->input = origin.input != NULL ? origin.input : known->input;
        return add_mention(names, slot, true, NULL);
    }
    origin.name = *slot;
    origin.hidden = known;
    origin.namesake = names_defined(names, *slot);
    symbol *fresh = region_copy(&names->memory, &origin, 1, sizeof origin);
    if (fresh == NULL) {
        return OUT_OF_MEMORY;
    }
    *names->end = fresh;
    names->end = &fresh->next;
    TRY(table_put(&names->visible, *slot, strlen(*slot), fresh));
    TRY(table_put(&names->definitions, *slot, strlen(*slot), fresh));
    return add_mention(names, slot, true, NULL);
}

static weft_status define_all(name_map *names, graph_scope *scope)
{
    Onnx__GraphProto *graph = scope->graph;
    for (size_t i = 0; i < graph->n_initializer; i++) {
        Onnx__TensorProto *tensor = graph->initializer[i];
        TRY(define(names, &tensor->name, (symbol){.home = scope, .initializer = tensor}));
    }
    for (size_t i = 0; i < graph->n_sparse_initializer; i++) {
        Onnx__TensorProto *values = graph->sparse_initializer[i]->values;
        TRY(values != NULL ? define(names, &values->name, (symbol){.home = scope}) : WEFT_OK);
    }
    for (size_t i = 0; i < graph->n_input; i++) {
        Onnx__ValueInfoProto *input = graph->input[i];
        TRY(define(names, &input->name, (symbol){.home = scope, .input = input}));
    }
    for (size_t i = 0; scope->function != NULL && i < scope->function->n_input; i++) {
        TRY(define(names, &scope->function->input[i], (symbol){.home = scope}));
    }
    for (size_t i = 0; i < graph->n_node; i++) {
        Onnx__NodeProto *node = graph->node[i];
        for (size_t j = 0; j < node->n_output; j++) {
            TRY(define(names, &node->output[j], (symbol){.home = scope, .producer = node}));
        }
    }
    return WEFT_OK;
}

static weft_status map_node(name_map *names, graph_scope *scope, Onnx__NodeProto *node)
{
    for (size_t i = 0; i < node->n_input; i++) {
        symbol *meaning = visible(names, node->input[i]);
        if (meaning != NULL) {
            meaning->reads++;
        }
        TRY(add_mention(names, &node->input[i], false, NULL));
    }
    for (size_t i = 0; i < node->n_attribute; i++) {
        for (size_t j = 0; attribute_graph(node->attribute[i], j) != NULL; j++) {
            TRY(map_graph(names, scope, attribute_graph(node->attribute[i], j), NULL));
        }
    }
    return WEFT_OK;
}

static weft_status map_declarations(name_map *names, const graph_scope *scope)
{
    Onnx__GraphProto *graph = scope->graph;
    for (size_t i = 0; i < graph->n_output; i++) {
        TRY(pin(names, &graph->output[i]->name));
    }
    for (size_t i = 0; scope->function != NULL && i < scope->function->n_output; i++) {
        TRY(pin(names, &scope->function->output[i]));
    }
    for (size_t i = 0; i < graph->n_value_info; i++) {
        TRY(add_mention(names, &graph->value_info[i]->name, true, graph->value_info[i]));
    }
    for (size_t i = 0; i < graph->n_quantization_annotation; i++) {
        Onnx__TensorAnnotation *annotation = graph->quantization_annotation[i];
        TRY(pin(names, &annotation->tensor_name));
        for (size_t j = 0; j < annotation->n_quant_parameter_tensor_names; j++) {
            TRY(pin(names, &annotation->quant_parameter_tensor_names[j]->value));
        }
    }
    return WEFT_OK;
}

static weft_status map_graph(name_map *names, graph_scope *parent, Onnx__GraphProto *graph,
                             Onnx__FunctionProto *function)
{
    graph_scope *scope = region_new(&names->memory, 1, sizeof *scope);
    if (scope == NULL || graph == NULL) {
        return OUT_OF_MEMORY;
    }
    size_t depth = parent != NULL ? parent->depth + 1 : 0;
    *scope = (graph_scope){graph, function, parent, depth, graph->n_node, names->scopes};
    names->scopes = scope;

    symbol **first = names->end;
    TRY(define_all(names, scope));
    for (size_t i = 0; i < graph->n_node; i++) {
        TRY(map_node(names, scope, graph->node[i]));
    }
    TRY(map_declarations(names, scope));
    for (const symbol *own = *first; own != NULL && own->home == scope; own = own->next) {
        TRY(table_put(&names->visible, own->name, strlen(own->name), own->hidden));
    }
    return WEFT_OK;
}

static Onnx__GraphProto *body_of(name_map *names, const Onnx__FunctionProto *function)
{
    Onnx__GraphProto body = {
        .n_node = function->n_node,
        .node = function->node,
        .n_value_info = function->n_value_info,
        .value_info = function->value_info,
    };
    return region_copy(&names->memory, &body, 1, sizeof body);
}

/* Training changes weights that are equal now. Any name among its bytes is taken to be meant. */
static void pin_trained(name_map *names, const ProtobufCMessageUnknownField *training)
{
    for (symbol *each = names->symbols; each != NULL; each = each->next) {
        each->is_pinned |=
            each->home->depth == 0 && symbol_tensor(each) != NULL &&
            memmem(training->data, training->len, each->name, strlen(each->name)) != NULL;
    }
}

weft_status names_open(name_map *names, weft_model *model)
{
    *names = (name_map){.model = model, .end = &names->symbols};
    const Onnx__ModelProto *tree = model->stored.tree;
    TRY(map_graph(names, NULL, tree->graph, NULL));
    for (unsigned i = 0; i < tree->base.n_unknown_fields; i++) {
        if (tree->base.unknown_fields[i].tag == TRAINING_INFO_FIELD) {
            pin_trained(names, &tree->base.unknown_fields[i]);
        }
    }
    for (size_t i = 0; i < tree->n_functions; i++) {
        TRY(map_graph(names, NULL, body_of(names, tree->functions[i]), tree->functions[i]));
    }
    return WEFT_OK;
}

symbol *names_meaning(const name_map *names, char **slot)
{
    const mention *found = table_get(&names->slots, &slot, sizeof slot);
    return found != NULL ? found->meaning : NULL;
}

symbol *names_defined(const name_map *names, const char *name)
{
    return table_get(&names->definitions, name, strlen(name));
}

/* The suffix only rises, so no two invented names are the same. */
char *names_invent(name_map *names, const char *base)
{
    char *name = NULL;
    do {
        name = region_format(&names->model->stored.memory, "%s_%zu", base, ++names->last_suffix);
    } while (name != NULL && names_defined(names, name) != NULL);
    return name;
}
