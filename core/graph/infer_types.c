/* Element types. Kernels are chosen by them, so what a model declares for inner values is ignored.
 */
#include "core/graph/simplify.h"

#include <stdlib.h>

#include "core/base/error.h"
#include "core/graph/match.h"
#include "core/graph/place.h"
#include "core/runtime/control.h"

/* ---- Plain operators ---- */

/* Besides a weft_type, a rule may name one of these. */
enum {
    AS_INPUT_0 = 0,
    AS_INPUT_1 = -1,
    AS_INPUT_2 = -2,
    AS_INPUT_5 = -5,
    AS_INPUT_7 = -7
};

typedef struct type_rule {
    const char *op;
    int first;             /* the type of output 0 */
    int rest;              /* and of the others */
    const char *attribute; /* that gives output 0 another type, as a number */
    const char *tensor;    /* an attribute that gives output 0 its own type */
    weft_type second;      /* of output 1, if it differs from the rest */
    weft_type fallback;    /* where the input that gives the type is left out */
} type_rule;

/* The outputs of every other operator have the type of input 0. */
static const type_rule rules[] = {
    {"And", .first = WEFT_BOOL},
    {"ArgMax", .first = WEFT_INT64},
    {"ArgMin", .first = WEFT_INT64},
    {"BitCast", .attribute = "to"},
    {"Cast", .attribute = "to"},
    {"CastLike", .first = AS_INPUT_1},
    {"ConstantOfShape", WEFT_FLOAT32, .tensor = "value"},
    {"ConvInteger", .first = WEFT_INT32},
    {"DequantizeLinear", AS_INPUT_1, .attribute = "output_dtype"},
    {"DynamicQuantizeLinear", WEFT_UINT8, WEFT_UINT8, .second = WEFT_FLOAT32},
    {"Equal", .first = WEFT_BOOL},
    {"Greater", .first = WEFT_BOOL},
    {"GreaterOrEqual", .first = WEFT_BOOL},
    {"IsInf", .first = WEFT_BOOL},
    {"IsNaN", .first = WEFT_BOOL},
    {"LayerNormalization", .rest = WEFT_FLOAT32},
    {"Less", .first = WEFT_BOOL},
    {"LessOrEqual", .first = WEFT_BOOL},
    {"MatMulInteger", .first = WEFT_INT32},
    {"MaxPool", .rest = WEFT_INT64},
    {"NonMaxSuppression", .first = WEFT_INT64},
    {"NonZero", .first = WEFT_INT64},
    {"Not", .first = WEFT_BOOL},
    {"OneHot", .first = AS_INPUT_2},
    {"Or", .first = WEFT_BOOL},
    {"QLinearConv", .first = AS_INPUT_7},
    {"QLinearMatMul", .first = AS_INPUT_7},
    {"QuantizeLinear", AS_INPUT_2, .attribute = "output_dtype", .fallback = WEFT_UINT8},
    {"RandomNormalLike", .attribute = "dtype"},
    {"RandomUniformLike", .attribute = "dtype"},
    {"RegexFullMatch", .first = WEFT_BOOL},
    {"StringSplit", .rest = WEFT_INT64},
    {"TfIdfVectorizer", .first = WEFT_FLOAT32},
    {"TopK", .rest = WEFT_INT64},
    {"Unique", .rest = WEFT_INT64},
    {"Where", .first = AS_INPUT_1},
    {"Xor", .first = WEFT_BOOL},
    {MICROSOFT_DOMAIN ".GatherBlockQuantized", .first = AS_INPUT_2},
    {MICROSOFT_DOMAIN ".MatMulIntegerToFloat", .first = AS_INPUT_2},
    {WEFT_DOMAIN ".QuantizedGather", .first = AS_INPUT_2},
    {WEFT_DOMAIN ".QuantizedMatMul", .first = AS_INPUT_5},
};

weft_type numbered_type(int64_t number)
{
    return number > 0 && number <= INT8_MAX ? (weft_type)number : WEFT_UNDEFINED;
}

static const type_rule *rule_for(const weft_node *node)
{
    static const type_rule plain = {0};
    static const type_rule sizes = {"Shape", .first = WEFT_INT64};
    const builtin *row = builtin_find(node);
    if (row != NULL && row->kind == BUILTIN_SHAPE) {
        return &sizes;
    }
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        if (node_has_operator(node, rules[i].op)) {
            return &rules[i];
        }
    }
    return &plain;
}

static weft_type apply_rule(const weft_node *node, const type_rule *rule, size_t output)
{
    if (output == 0 && rule->tensor != NULL) {
        const attribute *found = node_attribute(node, rule->tensor, ATTRIBUTE_TENSOR);
        if (found != NULL) {
            return found->tensor->tensor.type;
        }
    }
    if (output == 0 && rule->attribute != NULL) {
        int64_t number = node_int(node, rule->attribute, WEFT_UNDEFINED);
        if (number != WEFT_UNDEFINED) {
            return numbered_type(number);
        }
    }
    if (output == 1 && rule->second != WEFT_UNDEFINED) {
        return rule->second;
    }
    int choice = output == 0 ? rule->first : rule->rest;
    if (choice > 0) {
        return (weft_type)choice;
    }
    const value *input = node_input(node, (size_t)-choice);
    return input != NULL ? input->type : rule->fallback;
}

static weft_status ask_kernel(weft_node *node, const placement *where)
{
    weft_type *types = memory_new(node->output_count, sizeof *types);
    if (types == NULL) {
        return OUT_OF_MEMORY;
    }
    for (size_t i = 0; i < node->output_count; i++) {
        types[i] = node->outputs[i] != NULL ? node->outputs[i]->type : WEFT_UNDEFINED;
    }
    const provider *owner = where->wrapped != NULL ? where->wrapped : where->owner;
    weft_setup setup = {sizeof setup, node, owner->instance, where->kernel->data, NULL};
    where->kernel->infer_types(&setup, types);
    for (size_t i = 0; i < node->output_count; i++) {
        if (node->outputs[i] != NULL) {
            node->outputs[i]->type = types[i];
        }
    }
    free(types);
    return WEFT_OK;
}

static weft_status infer_plain(compiler *job, weft_node *node)
{
    const type_rule *rule = rule_for(node);
    bool known = node_is_registered(&job->providers, node);
    for (size_t i = 0; i < node->output_count; i++) {
        value *output = node->outputs[i];

        /* Nobody will run it, and a guess could make the nodes after it look unsupported too. */
        if (output != NULL && (known || (output->type == WEFT_UNDEFINED && rule->op != NULL))) {
            output->type = apply_rule(node, rule, i);
            output->is_sequence = false;
            output->is_optional = false;
        }
    }
    if (node->domain[0] == '\0') {
        return WEFT_OK;
    }
    placement where = choose_runner(&job->providers, node, NULL);
    bool infers = where.kernel != NULL && where.kernel->infer_types != NULL;
    return infers ? ask_kernel(node, &where) : WEFT_OK;
}

/* ---- Control flow ---- */

static void take_type(value *item, const value *from)
{
    item->type = from->type;
    item->is_sequence = from->is_sequence;
    item->is_optional = from->is_optional;
}

static weft_status expect_type(const value *found, weft_type wanted, const char *role)
{
    if (found == NULL || found->type == wanted || found->type == WEFT_UNDEFINED ||
        wanted == WEFT_UNDEFINED) {
        return WEFT_OK;
    }
    return weft_fail(WEFT_ERROR_MODEL, "%s \"%s\" is %s, but must be %s", role, found->name,
                     weft_type_name(found->type), weft_type_name(wanted));
}

/* Whether `found` can stand wherever `wanted` does. */
static weft_status expect_like(const value *found, const value *wanted, const char *role)
{
    if (found->is_sequence != wanted->is_sequence || (found->is_optional && !wanted->is_optional)) {
        return weft_fail(WEFT_ERROR_MODEL, "%s \"%s\" must be a %s", role, found->name,
                         wanted->is_sequence ? "sequence" : "tensor");
    }
    return expect_type(found, wanted->type, role);
}

/* Gives the node `count` outputs, none of them left out, so that each result has a place. */
static weft_status complete_outputs(model *owner, weft_node *node, size_t count)
{
    if (node->output_count > count) {
        return weft_fail(WEFT_ERROR_MODEL, "it has %zu outputs, but its body gives %zu",
                         node->output_count, count);
    }
    value **outputs = region_new(&owner->memory, count, sizeof(value *));
    if (outputs == NULL) {
        return OUT_OF_MEMORY;
    }
    for (size_t i = 0; i < count; i++) {
        outputs[i] = i < node->output_count ? node->outputs[i] : NULL;
        if (outputs[i] == NULL) {
            outputs[i] = value_new(owner, node->owner, "", WEFT_UNDEFINED);
            if (outputs[i] == NULL) {
                return OUT_OF_MEMORY;
            }
            outputs[i]->producer = node;
        }
    }
    node->outputs = outputs;
    node->output_count = count;
    return WEFT_OK;
}

static weft_status check_if(model *owner, weft_node *node, const graph *yes, const graph *no)
{
    if (node->input_count != 1 || yes == NULL || no == NULL) {
        return weft_fail(WEFT_ERROR_MODEL, "it needs one input, a then_branch and an else_branch");
    }
    if (yes->input_count + no->input_count > 0) {
        return weft_fail(WEFT_ERROR_MODEL, "a branch has inputs, but may only read outer values");
    }
    if (yes->output_count != no->output_count) {
        return weft_fail(WEFT_ERROR_MODEL, "its branches give %zu and %zu outputs",
                         yes->output_count, no->output_count);
    }
    TRY(expect_type(node->inputs[0], WEFT_BOOL, "the condition"));
    return complete_outputs(owner, node, yes->output_count);
}

static weft_status check_loop(model *owner, weft_node *node, const graph *body)
{
    if (body == NULL) {
        return weft_fail(WEFT_ERROR_MODEL, "it has no body");
    }
    size_t carried =
        node->input_count > LOOP_CARRIED_INPUT ? node->input_count - LOOP_CARRIED_INPUT : 0;
    if (body->input_count != LOOP_CARRIED_INPUT + carried ||
        body->output_count < LOOP_CARRIED_OUTPUT + carried) {
        return weft_fail(WEFT_ERROR_MODEL,
                         "it carries %zu values, but its body has %zu inputs and %zu outputs",
                         carried, body->input_count, body->output_count);
    }
    TRY(expect_type(node_input(node, 0), WEFT_INT64, "the trip count"));
    TRY(expect_type(node_input(node, 1), WEFT_BOOL, "the condition"));
    take_type(body->inputs[0], &(value){.type = WEFT_INT64});
    take_type(body->inputs[1], &(value){.type = WEFT_BOOL});
    for (size_t i = LOOP_CARRIED_INPUT; i < node->input_count; i++) {
        if (node->inputs[i] == NULL) {
            return weft_fail(WEFT_ERROR_MODEL, "input %zu, a carried value, is left out", i);
        }
        bool declared_optional = body->inputs[i]->is_optional;
        take_type(body->inputs[i], node->inputs[i]);
        body->inputs[i]->is_optional |= declared_optional;
    }
    return complete_outputs(owner, node, body->output_count - LOOP_CARRIED_OUTPUT);
}

weft_status infer_body_inputs(compiler *job, weft_node *node)
{
    const builtin *row = builtin_find(node);
    if (row != NULL && row->kind == BUILTIN_IF) {
        return check_if(job->source, node, builtin_body(row, node, 0), builtin_body(row, node, 1));
    }
    if (row != NULL && row->kind == BUILTIN_LOOP) {
        return check_loop(job->source, node, builtin_body(row, node, 0));
    }
    return WEFT_OK;
}

static weft_status infer_if(weft_node *node, const graph *yes, const graph *no)
{
    for (size_t i = 0; i < node->output_count; i++) {
        take_type(node->outputs[i], yes->outputs[i]);
        node->outputs[i]->is_optional |= no->outputs[i]->is_optional;
        TRY(expect_like(no->outputs[i], node->outputs[i], "the else_branch's output"));
    }
    return WEFT_OK;
}

static weft_status infer_loop(weft_node *node, const graph *body)
{
    TRY(expect_like(body->outputs[0], &(value){.type = WEFT_BOOL}, "the body's condition"));
    for (size_t i = 0; i < node->output_count; i++) {
        const value *made = body->outputs[LOOP_CARRIED_OUTPUT + i];
        bool carried = LOOP_CARRIED_INPUT + i < body->input_count;
        take_type(node->outputs[i],
                  carried ? body->inputs[LOOP_CARRIED_INPUT + i] : &(value){.type = made->type});
        TRY(expect_like(made, node->outputs[i], carried ? "the carried value" : "the scan output"));
    }
    return WEFT_OK;
}

weft_status infer_types(compiler *job, weft_node *node)
{
    const builtin *row = builtin_find(node);
    if (row != NULL && row->kind == BUILTIN_IF) {
        return infer_if(node, builtin_body(row, node, 0), builtin_body(row, node, 1));
    }
    if (row != NULL && row->kind == BUILTIN_LOOP) {
        return infer_loop(node, builtin_body(row, node, 0));
    }
    if (row != NULL && row->kind == BUILTIN_CONTAINER && !row->is_own) {
        return infer_container(node);
    }
    if (node_is(node, "Identity") && node->input_count == 1 && node->output_count == 1) {
        take_type(node->outputs[0], node->inputs[0]);
        return WEFT_OK;
    }
    return infer_plain(job, node);
}
