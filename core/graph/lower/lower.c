#include "core/graph/lower/lower.h"

#include <string.h>

#include "core/base/error.h"
#include "core/graph/lower/rules.h"
#include "core/graph/place.h"
#include "core/graph/uses.h"

static const lowering_rule *const tables[] = {
    attention_rules, fused_rules,  geometry_rules,   older_rules,
    random_rules,    signal_rules, statistics_rules,
};

const char *lowered_operator(size_t index)
{
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (const lowering_rule *rule = tables[i]; rule->op != NULL; rule++) {
            if (rule->last_opset == 0 && index-- == 0) {
                return rule->op;
            }
        }
    }
    return NULL;
}

static const lowering_rule *find_rule(const weft_node *node)
{
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (const lowering_rule *rule = tables[i]; rule->op != NULL; rule++) {
            if (node_has_operator(node, rule->op) &&
                (rule->last_opset == 0 || node->opset <= rule->last_opset)) {
                return rule;
            }
        }
    }
    return NULL;
}

/* ---- Rules ---- */

/* Empty past the last. */
static weft_string next_name(const char **names)
{
    *names += strspn(*names, "? ");
    weft_string name = {*names, strcspn(*names, "? ")};
    *names += name.length;
    return name;
}

static void name_inputs(lowering *to, const char *names)
{
    size_t count = 0;
    for (weft_string name; (name = next_name(&names)).length > 0; count++) {
        value *input = node_input(to->node, count);
        if (input == NULL && *names != '?') {
            refuse(to, "input %zu is missing", count);
        }
        give_name(to, name, input);
    }
    if (to->node->input_count > count) {
        refuse(to, "it has %zu inputs, but the most is %zu", to->node->input_count, count);
    }
}

static void deliver(lowering *to, weft_string name, value *output)
{
    give_name(to, (weft_string){"result", strlen("result")}, named(to, name));
    emit(to, "result = Identity(result)");
    if (to->status != WEFT_OK) {
        return;
    }
    weft_node *last = to->made.last;
    last->outputs[0] = output;
    output->producer = last;
}

static void deliver_outputs(lowering *to, const char *names)
{
    const char *checked = names;
    for (size_t i = 0; i < to->node->output_count; i++) {
        if (named(to, next_name(&checked)) == NULL && gives(to, i)) {
            refuse(to, "output %zu is not supported", i);
        }
    }
    for (size_t i = 0; i < to->node->output_count && to->refusal == NULL; i++) {
        const weft_string name = next_name(&names);
        if (gives(to, i)) {
            deliver(to, name, to->node->outputs[i]);
        }
    }
}

static weft_status apply_rule(lowering *to, const lowering_rule *rule)
{
    const value *first = node_input(to->node, 0);
    to->real = first != NULL && first->type != WEFT_UNDEFINED ? first->type : WEFT_FLOAT32;
    name_inputs(to, rule->inputs);
    const size_t input_count = to->name_count;
    if (to->refusal == NULL) {
        rule->lower(to);
    }
    TRY(to->status);
    TRY(node_check_attributes(to->node));
    if (to->name_count > input_count) {
        deliver_outputs(to, rule->outputs);
    }
    to->node->refusal = to->refusal;
    return to->status;
}

/* ---- Functions ---- */

/* Two calls of a function must not give their values the same names. */
static weft_status mark_parts(model *owner, const weft_node *call)
{
    for (weft_node *node = call->function->first; node != NULL; node = node->next) {
        node->name = region_format(&owner->memory, "%s@%s", node_title(call), node_title(node));
        node->part_of = call->op;
        TRY(node->name != NULL ? WEFT_OK : OUT_OF_MEMORY);
        for (size_t i = 0; i < node->output_count; i++) {
            value *made = node->outputs[i];
            if (made != NULL) {
                made->name = region_format(&owner->memory, "%s@%s", node_title(call), made->name);
                TRY(made->name != NULL ? WEFT_OK : OUT_OF_MEMORY);
            }
        }
    }
    return WEFT_OK;
}

static void connect_function(const weft_node *call)
{
    graph *body = call->function;
    graph_add_uses(body);
    value **port = body->inputs;
    for (size_t i = 0; i < call->input_count; i++) {
        if (call->inputs[i] != NULL) {
            value_replace(*port++, call->inputs[i]);
        }
    }
    port = body->outputs;
    for (size_t i = 0; i < call->output_count; i++) {
        if (call->outputs[i] != NULL) {
            follow_replacement(port);
            value_replace(call->outputs[i], *port);
            value_drop_use(port++);
        }
    }
}

/* ---- The whole ---- */

weft_status lower_node(compiler *job, weft_node *node, weft_node **next, bool *is_gone)
{
    const lowering_rule *rule = node->function == NULL ? find_rule(node) : NULL;
    if (rule == NULL && node->function == NULL) {
        return WEFT_OK;
    }
    const placement where = choose_runner(&job->providers, node, NULL);
    if (is_placed(&where)) {
        return WEFT_OK;
    }
    lowering to = {.owner = job->source, .node = node};
    if (rule != NULL) {
        TRY(apply_rule(&to, rule));
        if (to.refusal != NULL || to.made.first == NULL) {
            return WEFT_OK;
        }
        graph_add_uses(&to.made);
    } else {
        TRY(mark_parts(job->source, node));
        connect_function(node);
    }
    *next = graph_inline(rule != NULL ? &to.made : node->function, node);
    *is_gone = true;
    node_delete(node);
    return WEFT_OK;
}
