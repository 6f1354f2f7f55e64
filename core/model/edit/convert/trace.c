/* flow_trace(): from the tree to groups of ports, and the reads that join them. */
#include <string.h>

#include "core/model/edit/convert/flow.h"
#include "core/model/edit/convert/stored.h"
#include "core/model/edit/fields.h"

/* Stands for the type of an output that is known not to be floating-point. */
#define NOT_FLOATING WEFT_INT64

static weft_status trace_graph(float_flow *flow, Onnx__GraphProto *graph);

/* ---- Groups and their ports. A group of NULL is taken for a failed allocation. ---- */

static port_group *new_group(float_flow *flow, port_group model)
{
    model.next = flow->groups;
    port_group *group = region_copy(&flow->names.memory, &model, 1, sizeof model);
    flow->groups = group != NULL ? group : flow->groups;
    return group;
}

static void learn_type(port_group *group, weft_type type)
{
    group->was = group->was != WEFT_UNDEFINED ? group->was : type;
}

/* The note on what `slot` names. Of a name that nothing defines, it is thrown away. */
static flow_value *value_at(float_flow *flow, char **slot, flow_value *spare)
{
    const symbol *named = names_meaning(&flow->names, slot);
    return named != NULL ? named->note : spare;
}

static weft_status add_result(float_flow *flow, port_group *group, char **slot, bool is_container)
{
    flow_value *value = value_at(flow, slot, &(flow_value){0});
    value->maker = group;
    value->is_container |= is_container;
    return group != NULL ? WEFT_OK : OUT_OF_MEMORY;
}

static weft_status add_read(float_flow *flow, flow_read read, bool is_container)
{
    read.source = names_meaning(&flow->names, read.slot);
    if (read.reader == NULL || read.source == NULL) {
        return read.reader != NULL ? WEFT_OK : OUT_OF_MEMORY;
    }
    ((flow_value *)read.source->note)->is_container |= is_container;
    TRY(memory_reserve(&flow->reads, &flow->read_capacity, flow->read_count + 1, sizeof read));
    flow->reads[flow->read_count++] = read;
    return WEFT_OK;
}

static weft_status add_graph_input(float_flow *flow, port_group *group, Onnx__ValueInfoProto *input)
{
    TRY(add_result(flow, group, &input->name, declares_container(input->type)));
    learn_type(group, declared_element(input->type));
    return WEFT_OK;
}

static weft_status add_graph_output(float_flow *flow, port_group *group,
                                    Onnx__ValueInfoProto *output)
{
    flow_read read = {&output->name, .reader = group, .output = output};
    TRY(add_read(flow, read, declares_container(output->type)));
    learn_type(group, declared_element(output->type));
    return WEFT_OK;
}

/* ---- Constants ---- */

/* A matrix, or a mask: whatever is computed from it is no arithmetic on sizes. */
static weft_status examine(float_flow *flow, const Onnx__TensorProto *tensor, port_group *group)
{
    learn_type(group, (weft_type)tensor->data_type);
    if (!is_float32_or_half((weft_type)tensor->data_type)) {
        return WEFT_OK;
    }
    bool is_mask = false;
    TRY(tensor_examine(flow->names.model, tensor, &is_mask));
    size_t long_axes = 0;
    for (size_t axis = 0; axis < tensor->n_dims; axis++) {
        long_axes += tensor->dims[axis] > 1;
    }
    group->origin = is_mask || long_axes > 1 ? FROM_WEIGHTS : group->origin;
    return WEFT_OK;
}

/* `tensor` is NULL for a list of integers or strings. */
static weft_status add_constant(float_flow *flow, char **slot, Onnx__TensorProto *tensor,
                                bool is_sparse)
{
    port_group *group = new_group(flow, (port_group){.kind = GROUP_CONSTANT});
    TRY(add_result(flow, group, slot, false));
    if (tensor == NULL) {
        group->was = NOT_FLOATING;
        return WEFT_OK;
    }
    flow_value *value = value_at(flow, slot, &(flow_value){0});
    value->tensor = tensor;
    value->is_sparse = is_sparse;
    return error_context(examine(flow, tensor, group), "tensor \"%s\"", text_or_empty(*slot));
}

static weft_status trace_constant(float_flow *flow, Onnx__NodeProto *node)
{
    Onnx__TensorProto *tensor = NULL;
    TRY(attribute_elements(flow->names.model, node->attribute[0], &tensor));
    return add_constant(flow, &node->output[0], tensor, node->attribute[0]->sparse_tensor != NULL);
}

/* ---- Operators with a rule ---- */

static bool is_kept(float_flow *flow, const Onnx__NodeProto *node)
{
    const char *names[] = {node->op_type, node->name, node->n_output > 0 ? node->output[0] : NULL};
    bool kept = false;
    for (size_t i = 0; flow->keep[i] != NULL; i++) {
        for (size_t j = 0; j < COUNT_OF(names); j++) {
            bool matches = names[j] != NULL && strcmp(names[j], flow->keep[i]) == 0;
            flow->keep_found[i] |= matches;
            kept |= matches;
        }
    }
    return kept;
}

/* What all of a node's groups start as. */
static port_group usual_group(const float_flow *flow, const float_rule *rule, bool kept)
{
    const bool is_bfloat16 = flow->target == WEFT_BFLOAT16 && !flow->ignores_limits;
    const int since = is_bfloat16 ? rule->bfloat16_since : rule->float16_since;
    port_group group = {.origin = rule->origin, .exactness = rule->exactness};
    if (flow->opset < since) {
        group.demand = LACKS_TARGET;
    }
    group.demand = kept ? NEEDS_FLOAT32 : group.demand;
    return group;
}

typedef struct node_groups {
    Onnx__NodeProto *node;
    const float_rule *rule;
    port_group usual;
    port_group *by_letter['V' - 'A' + 1];
} node_groups;

static char letter_at(const char *letters, size_t count, size_t index)
{
    return (char)(count > 0 ? letters[index < count ? index : count - 1] : '-');
}

static bool is_container_letter(char letter)
{
    return letter == 't' || letter == 'd';
}

/* The group for one of T, U, V, D and A, in either case. */
static port_group *group_of(float_flow *flow, node_groups *groups, char letter)
{
    port_group **group = &groups->by_letter[letter - (is_container_letter(letter) ? 'a' : 'A')];
    if (*group == NULL) {
        port_group model = groups->usual;
        if (letter == 'A' || is_operator(groups->node, "Identity")) {
            model.kind = letter == 'A' ? GROUP_ANY_TYPE : GROUP_PASSING;
        }
        *group = new_group(flow, model);
    }
    return *group;
}

static weft_status add_typed_result(float_flow *flow, node_groups *groups, char **slot, char letter)
{
    const char *name = groups->rule->attribute;
    const Onnx__AttributeProto *attribute = find_attribute(groups->node, name);
    const weft_type stated = attribute_element(attribute);
    port_group *like = groups->by_letter['T' - 'A'];
    /* An Optional's input and its attribute have to agree. */
    const bool is_like = like != NULL && (stated == WEFT_UNDEFINED || letter == 'd');
    port_group *group = is_like ? like : group_of(flow, groups, letter);
    TRY(add_result(flow, group, slot, letter == 'd'));
    if (is_like && stated == WEFT_UNDEFINED) {
        return WEFT_OK;
    }
    group->was = stated != WEFT_UNDEFINED ? stated : WEFT_FLOAT32;
    group->kind = is_operator(groups->node, "Cast") ? GROUP_CAST : GROUP_PLAIN;
    group->typed = groups->node;
    group->attribute = name;
    if (attribute == NULL || attribute->t == NULL) {
        return WEFT_OK;
    }
    return error_context(examine(flow, attribute->t, group), "the value of \"%s\"", *slot);
}

static weft_status trace_input(float_flow *flow, node_groups *groups, char **slot, char letter)
{
    if (letter == '-' || (*slot)[0] == '\0') {
        return WEFT_OK;
    }
    port_group *group = letter == 'F' ? new_group(flow, (port_group){.exactness = ALWAYS_EXACT})
                                      : group_of(flow, groups, letter);
    return add_read(flow, (flow_read){slot, .reader = group}, is_container_letter(letter));
}

static weft_status trace_output(float_flow *flow, node_groups *groups, char **slot, char letter)
{
    const origin stated = groups->rule->origin;
    port_group own = {.origin = stated != FROM_CONSTANTS ? stated : FROM_INTEGERS};
    switch (letter) {
    case '-':
        own.was = NOT_FLOATING;
        return add_result(flow, new_group(flow, own), slot, false);
    case 'F':
        own.demand = NEEDS_ORIGINAL;
        own.origin = FROM_QUANTIZED;
        return add_result(flow, new_group(flow, own), slot, false);
    case 'D':
    case 'd':
        return add_typed_result(flow, groups, slot, letter);
    default:
        return add_result(flow, group_of(flow, groups, letter), slot, is_container_letter(letter));
    }
}

static weft_status trace_plain(float_flow *flow, node_groups *groups)
{
    Onnx__NodeProto *node = groups->node;
    const char *inputs = groups->rule->ports;
    const char *outputs = strchr(inputs, '>') + 1;
    for (size_t i = 0; i < node->n_input; i++) {
        char letter = letter_at(inputs, (size_t)(outputs - inputs) - 1, i);
        TRY(trace_input(flow, groups, &node->input[i], letter));
    }
    for (size_t i = 0; i < node->n_output; i++) {
        TRY(trace_output(flow, groups, &node->output[i], letter_at(outputs, strlen(outputs), i)));
    }
    if (node->n_output == 0 || outputs[0] == '-') {
        return WEFT_OK;
    }
    port_group *result = value_at(flow, &node->output[0], &(flow_value){0})->maker;
    for (size_t i = 0; i < COUNT_OF(groups->by_letter); i++) {
        if (groups->by_letter[i] != NULL && groups->by_letter[i] != result) {
            groups->by_letter[i]->feeds = result;
        }
    }
    return WEFT_OK;
}

/* ---- Control flow ---- */

/* How the ports of a node line up with those of its bodies. */
typedef struct body_layout {
    size_t first_input; /* the node's first that a body takes, at `first_body_input` */
    size_t first_body_input;
    size_t first_body_output; /* that gives the node's first output */
    size_t carried;           /* inputs that come back as the first outputs */
} body_layout;

static body_layout layout_of(const float_flow *flow, const Onnx__NodeProto *node)
{
    if (is_operator(node, "Loop")) {
        return (body_layout){2, 2, 1, node->n_input > 2 ? node->n_input - 2 : 0};
    }
    if (!is_operator(node, "Scan")) {
        return (body_layout){.first_input = is_operator(node, "If")};
    }
    const Onnx__AttributeProto *scanned = find_attribute(node, "num_scan_inputs");
    const size_t first = flow->opset < 9;
    const size_t others = first + (scanned != NULL ? (size_t)scanned->i : 0);
    return (body_layout){first, 0, 0, node->n_input > others ? node->n_input - others : 0};
}

static weft_status join_input(float_flow *flow, Onnx__NodeProto *node, body_layout layout,
                              size_t index, port_group *group)
{
    char **slot = &node->input[layout.first_input + index];
    TRY(add_read(flow, (flow_read){slot, .reader = group},
                 is_operator(node, "SequenceMap") && index == 0));
    for (size_t i = 0; i < node->n_attribute; i++) {
        const Onnx__GraphProto *body = node->attribute[i]->g;
        if (body != NULL && layout.first_body_input + index < body->n_input) {
            TRY(add_graph_input(flow, group, body->input[layout.first_body_input + index]));
        }
    }
    return WEFT_OK;
}

static weft_status join_output(float_flow *flow, Onnx__NodeProto *node, body_layout layout,
                               size_t index, port_group *group)
{
    for (size_t i = 0; i < node->n_attribute; i++) {
        const Onnx__GraphProto *body = node->attribute[i]->g;
        if (body != NULL && layout.first_body_output + index < body->n_output) {
            TRY(add_graph_output(flow, group, body->output[layout.first_body_output + index]));
        }
    }
    return index < node->n_output
               ? add_result(flow, group, &node->output[index], is_operator(node, "SequenceMap"))
               : WEFT_OK;
}

static weft_status trace_control(float_flow *flow, Onnx__NodeProto *node, port_group usual)
{
    const body_layout layout = layout_of(flow, node);
    usual.kind = is_operator(node, "SequenceMap") ? GROUP_PLAIN : GROUP_PASSING;
    for (size_t i = 0; layout.first_input + i < node->n_input; i++) {
        port_group *group = new_group(flow, usual);
        TRY(join_input(flow, node, layout, i, group));
        TRY(i < layout.carried ? join_output(flow, node, layout, i, group) : WEFT_OK);
    }
    for (size_t i = layout.carried; i < node->n_output; i++) {
        TRY(join_output(flow, node, layout, i, new_group(flow, usual)));
    }
    return WEFT_OK;
}

/* ---- Graphs ---- */

static port_group *untouched_group(float_flow *flow)
{
    return new_group(flow, (port_group){.demand = NEEDS_ORIGINAL, .origin = FROM_WEIGHTS});
}

/* Its outputs, and the inputs of its subgraphs, are left for adopt_rest(). */
static weft_status trace_foreign(float_flow *flow, Onnx__NodeProto *node)
{
    if (flow->foreign_nodes++ == 0) {
        flow->first_foreign = node;
    }
    for (size_t i = 0; i < node->n_input; i++) {
        TRY(add_read(flow, (flow_read){&node->input[i], .reader = untouched_group(flow)}, false));
    }
    for (size_t i = 0; i < node->n_attribute; i++) {
        const Onnx__GraphProto *body = NULL;
        for (size_t j = 0; (body = attribute_graph(node->attribute[i], j)) != NULL; j++) {
            for (size_t k = 0; k < body->n_output; k++) {
                TRY(add_graph_output(flow, untouched_group(flow), body->output[k]));
            }
        }
    }
    return WEFT_OK;
}

static weft_status trace_node(float_flow *flow, Onnx__NodeProto *node)
{
    const bool kept = is_kept(flow, node);
    if (is_operator(node, "Constant") && node->n_attribute == 1 && node->n_output == 1) {
        return trace_constant(flow, node);
    }
    for (size_t i = 0; i < node->n_attribute; i++) {
        for (size_t j = 0; attribute_graph(node->attribute[i], j) != NULL; j++) {
            TRY(trace_graph(flow, attribute_graph(node->attribute[i], j)));
        }
    }
    const float_rule *rule = float_rule_of(node, flow->opset);
    if (rule == NULL) {
        return trace_foreign(flow, node);
    }
    node_groups groups = {node, rule, .usual = usual_group(flow, rule, kept)};
    return rule->ports != NULL ? trace_plain(flow, &groups)
                               : trace_control(flow, node, groups.usual);
}

static weft_status trace_graph(float_flow *flow, Onnx__GraphProto *graph)
{
    for (size_t i = 0; i < graph->n_initializer; i++) {
        TRY(add_constant(flow, &graph->initializer[i]->name, graph->initializer[i], false));
    }
    for (size_t i = 0; i < graph->n_sparse_initializer; i++) {
        Onnx__TensorProto *values = graph->sparse_initializer[i]->values;
        TRY(values != NULL ? add_constant(flow, &values->name, values, true) : WEFT_OK);
    }
    for (size_t i = 0; i < graph->n_node; i++) {
        TRY(trace_node(flow, graph->node[i]));
    }
    return WEFT_OK;
}

static weft_status trace_ports(float_flow *flow, Onnx__GraphProto *graph)
{
    const demand asked = flow->keeps_ports ? NEEDS_ORIGINAL : TAKES_TARGET;
    for (size_t i = 0; i < graph->n_input; i++) {
        Onnx__ValueInfoProto *input = graph->input[i];
        const symbol *named = names_meaning(&flow->names, &input->name);
        if (named == NULL || !symbol_is_fed(&flow->names, named)) {
            continue;
        }
        const port_group *weights = ((flow_value *)named->note)->maker;
        port_group group = {GROUP_INPUT, .demand = asked, .origin = FROM_INTEGERS};
        if (is_float32_or_half(declared_element(input->type))) {
            bool has_weights = weights != NULL && weights->origin == FROM_WEIGHTS;
            group.origin = has_weights ? FROM_WEIGHTS : FROM_INPUTS;
        }
        group.was = weights != NULL ? weights->was : WEFT_UNDEFINED;
        TRY(add_graph_input(flow, new_group(flow, group), input));
    }
    for (size_t i = 0; i < graph->n_output; i++) {
        port_group *group = new_group(flow, (port_group){GROUP_OUTPUT, .demand = asked});
        TRY(add_graph_output(flow, group, graph->output[i]));
    }
    return WEFT_OK;
}

/* What no rule has made stays as it is, and only declarations can tell its type. */
static weft_status adopt_rest(float_flow *flow, const symbol *named)
{
    flow_value *value = named->note;
    if (value->maker == NULL) {
        value->maker = untouched_group(flow);
        if (value->maker == NULL) {
            return OUT_OF_MEMORY;
        }
    }
    if (value->maker->demand != NEEDS_ORIGINAL) {
        return WEFT_OK;
    }
    if (named->input != NULL) {
        TRY(add_graph_input(flow, value->maker, named->input));
        value->maker->origin =
            is_float32_or_half(value->maker->was) ? value->maker->origin : FROM_INTEGERS;
    }
    for (const mention *each = named->mentions; each != NULL; each = each->next) {
        if (each->hint != NULL) {
            learn_type(value->maker, declared_element(each->hint->type));
            value->is_container |= declares_container(each->hint->type);
        }
    }
    return WEFT_OK;
}

weft_status flow_trace(float_flow *flow)
{
    for (symbol *each = flow->names.symbols; each != NULL; each = each->next) {
        each->note = region_new(&flow->names.memory, 1, sizeof(flow_value));
        if (each->note == NULL) {
            return OUT_OF_MEMORY;
        }
    }
    Onnx__GraphProto *graph = flow->names.model->stored.tree->graph;
    TRY(trace_graph(flow, graph));
    TRY(trace_ports(flow, graph));
    for (const symbol *each = flow->names.symbols; each != NULL; each = each->next) {
        TRY(adopt_rest(flow, each));
    }
    return WEFT_OK;
}
