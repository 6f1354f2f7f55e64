/* weft_model_convert(): rewrites the tree with the types that flow.h has chosen. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/model/edit/convert/flow.h"
#include "core/model/edit/convert/stored.h"
#include "core/model/edit/fields.h"

#define FIRST_OPSET_WITH_BFLOAT16 13

typedef struct converter {
    float_flow flow;
    weft_model *model;
    rounding_report report;
} converter;

/* ---- Readers that need another type ---- */

static Onnx__NodeProto **copy_in(const symbol *source, weft_type type)
{
    flow_value *value = source->note;
    return &value->copies[type == WEFT_FLOAT32 ? 0 : type == WEFT_FLOAT16 ? 1 : 2];
}

/* Undefined if the value will do as it is. */
static weft_type type_to_give(const float_flow *flow, const flow_read *read)
{
    const flow_value *value = read->source->note;
    const weft_type has = group_type(flow, value->maker);
    const weft_type wants = group_type(flow, read->reader);
    const bool differs = has != wants && is_float32_or_half(has) && is_float32_or_half(wants);
    return differs && read->reader->kind != GROUP_ANY_TYPE ? wants : WEFT_UNDEFINED;
}

/*
 * A constant that another reader keeps in float32 is rounded here and not by a Cast, which would
 * let it overflow. Constants have not been converted yet.
 */
static weft_status make_copy(converter *job, const symbol *source, weft_type type, char *name)
{
    weft_model *model = job->model;
    const flow_value *value = source->note;
    const bool is_constant = value->maker->kind == GROUP_CONSTANT && !value->is_sparse &&
                             value->maker->demand != TAKES_TARGET && type != WEFT_FLOAT32;
    Onnx__NodeProto *node = model_new_message(model, &onnx__node_proto__descriptor);
    if (node == NULL) {
        return OUT_OF_MEMORY;
    }
    *copy_in(source, type) = node;
    node->op_type = is_constant ? "Constant" : "Cast";
    TRY(APPEND(model, node, output, name));
    Onnx__AttributeProto *attribute = add_attribute(model, node, "to");
    if (attribute == NULL) {
        return OUT_OF_MEMORY;
    }
    if (!is_constant) {
        attribute_set_int(attribute, type);
        return APPEND(model, node, input, source->name);
    }
    Onnx__TensorProto *tensor = copy_tree(&model->stored.memory, value->tensor);
    if (tensor == NULL) {
        return OUT_OF_MEMORY;
    }
    tensor->name = name;
    attribute_set_tensor(attribute, tensor);
    return tensor_convert(model, tensor, type, source->name, &job->report);
}

/* An output of the model keeps its name, so the copy takes that over. */
static weft_status copy_for_output(converter *job, const flow_read *read, weft_type type)
{
    char *name = read->source->name;
    TRY(symbol_rename(&job->flow.names, read->source));
    return make_copy(job, read->source, type, name);
}

static weft_status copy_for_node(converter *job, const flow_read *read, weft_type type)
{
    name_map *names = &job->flow.names;
    char *base = region_format(&names->memory, "%s_%s", read->source->name, weft_type_name(type));
    char *name = base != NULL ? names_invent(names, base) : NULL;
    TRY(name != NULL ? make_copy(job, read->source, type, name) : OUT_OF_MEMORY);
    (*copy_in(read->source, type))->name = name;
    return WEFT_OK;
}

static weft_status redirect_reads(converter *job)
{
    const float_flow *flow = &job->flow;
    for (size_t i = 0; i < flow->read_count; i++) {
        const flow_read *read = &flow->reads[i];
        const weft_type type = type_to_give(flow, read);
        if (type != WEFT_UNDEFINED && read->reader->kind == GROUP_OUTPUT &&
            *copy_in(read->source, type) == NULL) {
            TRY(copy_for_output(job, read, type));
        }
    }
    for (size_t i = 0; i < flow->read_count; i++) {
        const flow_read *read = &flow->reads[i];
        const weft_type type = type_to_give(flow, read);
        if (read->output != NULL) {
            declare_element(read->output->type, group_type(flow, read->reader));
        }
        if (type != WEFT_UNDEFINED) {
            TRY(*copy_in(read->source, type) == NULL ? copy_for_node(job, read, type) : WEFT_OK);
            *read->slot = (*copy_in(read->source, type))->output[0];
        }
    }
    return WEFT_OK;
}

static weft_status append_copies(converter *job, const symbol *source, Onnx__GraphProto *graph)
{
    flow_value *value = source->note;
    for (size_t i = 0; i < COUNT_OF(value->copies); i++) {
        TRY(value->copies[i] != NULL ? APPEND(job->model, graph, node, value->copies[i]) : WEFT_OK);
        value->copies[i] = NULL;
    }
    return WEFT_OK;
}

/* A copy follows the node that makes its source. Closing the map moves the others to the front. */
static weft_status place_copies(converter *job)
{
    name_map *names = &job->flow.names;
    for (graph_scope *scope = names->scopes; scope != NULL; scope = scope->next) {
        Onnx__GraphProto *graph = scope->graph;
        Onnx__NodeProto **nodes = graph->node;
        const size_t count = scope->stored_nodes;
        Onnx__GraphProto listed = {0};
        for (size_t i = 0; i < count; i++) {
            TRY(APPEND(job->model, &listed, node, nodes[i]));
            for (size_t j = 0; j < nodes[i]->n_output; j++) {
                const symbol *made = names_meaning(names, &nodes[i]->output[j]);
                TRY(made != NULL ? append_copies(job, made, &listed) : WEFT_OK);
            }
        }
        graph->node = listed.node;
        graph->n_node = listed.n_node;
        scope->stored_nodes = listed.n_node;
    }
    for (const symbol *each = names->symbols; each != NULL; each = each->next) {
        TRY(append_copies(job, each, each->home->graph));
    }
    return WEFT_OK;
}

/* ---- Where values are made ---- */

static weft_status retype_value(converter *job, const symbol *named)
{
    const flow_value *value = named->note;
    const weft_type type = group_type(&job->flow, value->maker);
    if (type == value->maker->was) {
        return WEFT_OK;
    }
    declare_element(named->input != NULL ? named->input->type : NULL, type);
    for (const mention *each = named->mentions; each != NULL; each = each->next) {
        declare_element(each->hint != NULL ? each->hint->type : NULL, type);
    }
    if (value->tensor == NULL || !is_float32_or_half((weft_type)value->tensor->data_type)) {
        return WEFT_OK;
    }
    if (value->maker->kind == GROUP_CONSTANT && named->initializer == NULL &&
        named->producer != NULL && named->producer->n_attribute == 1 && !value->is_sparse) {
        attribute_set_tensor(named->producer->attribute[0], value->tensor);
    }
    return tensor_convert(job->model, value->tensor, type, named->name, &job->report);
}

/* A ConstantOfShape that lacks the target type is rounded still: the Cast after it could overflow.
 */
static weft_status retype_filler(converter *job, const port_group *group, Onnx__TensorProto *filler)
{
    const char *name = group->typed->output[0];
    const weft_type type = group_type(&job->flow, group);
    if (group->demand == LACKS_TARGET) {
        TRY(tensor_convert(job->model, filler, job->flow.target, name, &job->report));
    }
    rounding_report widening = {0};
    return tensor_convert(job->model, filler, type, name,
                          group->demand == LACKS_TARGET ? &widening : &job->report);
}

static weft_status add_zero(weft_model *model, Onnx__AttributeProto *attribute, weft_type type)
{
    static const uint8_t zero[sizeof(float)];
    int64_t *dims = region_copy(&model->stored.memory, &(int64_t){1}, 1, sizeof *dims);
    Onnx__TensorProto *tensor = model_new_tensor(model, (int32_t)type, 1, dims);
    if (tensor == NULL) {
        return OUT_OF_MEMORY;
    }
    attribute_set_tensor(attribute, tensor);
    return wire_set_raw_data(tensor, (byte_span){zero, weft_type_size(type)},
                             &model->stored.memory);
}

static weft_status retype_attribute(converter *job, const port_group *group)
{
    const weft_type type = group_type(&job->flow, group);
    Onnx__AttributeProto *attribute = find_attribute(group->typed, group->attribute);
    if (attribute != NULL && attribute->t != NULL && is_float32_or_half(group->was)) {
        return retype_filler(job, group, attribute->t);
    }
    if (type == group->was) {
        return WEFT_OK;
    }
    if (attribute == NULL) {
        attribute = add_attribute(job->model, group->typed, group->attribute);
    }
    if (attribute == NULL) {
        return OUT_OF_MEMORY;
    }
    if (is_operator(group->typed, "ConstantOfShape")) {
        return add_zero(job->model, attribute, type);
    }
    if (attribute->tp != NULL) {
        declare_element(attribute->tp, type);
    } else {
        attribute_set_int(attribute, type);
    }
    return WEFT_OK;
}

/* ---- The whole ---- */

/* 0 if the model imports none, and so can have no Cast. */
static int64_t standard_opset(const Onnx__ModelProto *tree)
{
    for (size_t i = 0; i < tree->n_opset_import; i++) {
        if (is_default_domain(tree->opset_import[i]->domain)) {
            return tree->opset_import[i]->version < NEVER ? tree->opset_import[i]->version
                                                          : NEVER - 1;
        }
    }
    return 0;
}

static void warn_of_limited(const converter *job, const limited_tensors *limited, const char *fault,
                            const char *remedy)
{
    if (limited->count > 0) {
        log_message(
            WEFT_LOG_WARNING,
            "%s: numbers too %s for %s became its %s in %zu constant%s, such as %g in \"%s\"",
            job->model->label, fault, weft_type_name(job->flow.target), remedy, limited->count,
            limited->count == 1 ? "" : "s", (double)limited->example, limited->first);
    }
}

static void warn(const converter *job)
{
    const float_flow *flow = &job->flow;
    warn_of_limited(job, &job->report.too_large, "large", "largest finite value");
    warn_of_limited(job, &job->report.too_small, "small", "smallest value besides zero");
    if (flow->foreign_nodes > 0) {
        log_message(
            WEFT_LOG_WARNING,
            "%s: the types of %zu node%s, such as a %s, are fixed or not known, and were kept",
            job->model->label, flow->foreign_nodes, flow->foreign_nodes == 1 ? "" : "s",
            text_or_empty(flow->first_foreign->op_type));
    }
    if (flow->ignores_limits) {
        log_message(WEFT_LOG_WARNING,
                    "%s: bfloat16 came with opset %d, and this model has %" PRId64
                    "; Weft runs the result, but other programs will refuse it",
                    job->model->label, FIRST_OPSET_WITH_BFLOAT16, flow->opset);
    }
}

static weft_status plan(float_flow *flow, weft_model *model)
{
    TRY(names_open(&flow->names, model));
    size_t kept = 0;
    while (flow->keep[kept] != NULL) {
        kept++;
    }
    flow->keep_found = region_new(&flow->names.memory, kept + 1, sizeof *flow->keep_found);
    TRY(flow->keep_found != NULL ? flow_trace(flow) : OUT_OF_MEMORY);
    for (size_t i = 0; i < kept; i++) {
        if (!flow->keep_found[i]) {
            return weft_fail(WEFT_ERROR_ARGUMENT,
                             "\"%s\" is to be kept in float32, but no node has that operator, name "
                             "or first output",
                             flow->keep[i]);
        }
    }
    flow_choose(flow);
    return WEFT_OK;
}

static weft_status convert_model(converter *job)
{
    float_flow *flow = &job->flow;
    TRY(plan(flow, job->model));
    TRY(redirect_reads(job));
    TRY(place_copies(job));
    for (const symbol *each = flow->names.symbols; each != NULL; each = each->next) {
        TRY(retype_value(job, each));
    }
    for (const port_group *group = flow->groups; group != NULL; group = group->next) {
        TRY(group->typed != NULL ? retype_attribute(job, group) : WEFT_OK);
    }
    warn(job);
    return WEFT_OK;
}

weft_status weft_model_convert(weft_model *model, weft_type type, uint32_t options,
                               const char *const *keep, size_t *count)
{
    static const char *const nothing[] = {NULL};
    report_count(count, 0);
    if (!is_float32_or_half(type)) {
        return weft_fail(WEFT_ERROR_ARGUMENT,
                         "a model converts to float32, float16 or bfloat16, and not to %s",
                         weft_type_name(type));
    }
    if ((options & ~WEFT_CONVERT_KEEP_IO) != 0) {
        return weft_fail(WEFT_ERROR_ARGUMENT,
                         "the options are %#" PRIx32 ", but must be 0 or WEFT_CONVERT_KEEP_IO",
                         options);
    }
    const int64_t opset = standard_opset(model->stored.tree);
    converter job = {.model = model};
    job.flow = (float_flow){
        .target = type,
        .opset = opset,
        .ignores_limits = type == WEFT_BFLOAT16 && opset > 0 && opset < FIRST_OPSET_WITH_BFLOAT16,
        .keeps_ports = options != 0 || opset == 0,
        .keep = keep != NULL ? keep : nothing,
    };
    weft_status status = error_context(convert_model(&job), "%s", model->label);
    names_close(&job.flow.names);
    free(job.flow.reads);
    report_count(count, status == WEFT_OK ? job.report.converted : 0);
    return status;
}
