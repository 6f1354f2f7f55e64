/* weft_model_merge_decoders(): two graphs become the branches of one If. */
#include "core/model/edit/merge.h"

#include "core/model/edit/dedupe.h"
#include "core/model/edit/elements.h"
#include "core/model/edit/fields.h"

#define DEFAULT_FLAG "use_cache_branch"

Onnx__AttributeProto *merge_add_attribute(merger *job, Onnx__NodeProto *node, char *name,
                                          Onnx__AttributeProto__AttributeType type)
{
    Onnx__AttributeProto *attribute =
        model_new_message(job->model, &onnx__attribute_proto__descriptor);
    if (APPEND(job->model, node, attribute, attribute) != WEFT_OK) {
        return NULL;
    }
    attribute->name = name;
    attribute->has_type = true;
    attribute->type = type;
    return attribute;
}

static weft_status add_branch(merger *job, char *name, Onnx__GraphProto *graph)
{
    Onnx__AttributeProto *branch =
        merge_add_attribute(job, job->choice, name, ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__GRAPH);
    if (branch == NULL) {
        return OUT_OF_MEMORY;
    }
    branch->g = graph;
    graph->name = text_or_empty(graph->name)[0] != '\0' ? graph->name : name;
    return WEFT_OK;
}

static weft_status build_outer_graph(merger *job)
{
    weft_model *model = job->model;
    job->outer = model_new_message(model, &onnx__graph_proto__descriptor);
    job->choice = model_new_message(model, &onnx__node_proto__descriptor);
    if (job->outer == NULL || job->choice == NULL) {
        return OUT_OF_MEMORY;
    }
    job->outer->name = "merged";
    job->choice->name = "choose_decoder";
    job->choice->op_type = "If";
    model->stored.tree->graph = job->outer;
    TRY(APPEND(model, job->outer, node, job->choice));
    TRY(APPEND(model, job->choice, input, job->flag));
    TRY(add_branch(job, "then_branch", job->branches[WITH_CACHE]));
    return add_branch(job, "else_branch", job->branches[NO_CACHE]);
}

/* ONNX forbids a branch to define a name that is an input around it, as the other's now are. */
static weft_status rename_clashes(weft_model *model)
{
    name_map names;
    weft_status status = names_open(&names, model);
    for (symbol *each = names.symbols; status == WEFT_OK && each != NULL; each = each->next) {
        const symbol *outer = each->hidden;
        if (outer != NULL && outer->home->depth == 0 && outer->input != NULL) {
            status = symbol_rename(&names, each);
        }
    }
    names_close(&names);
    return status;
}

/*
 * Scalars and short lists of integers stay in their branch: shape inference, ONNX Runtime's
 * included, does not see the values of an outer graph's constants.
 */
static bool is_weight(const symbol *constant)
{
    const Onnx__TensorProto *tensor = symbol_tensor(constant);
    size_t size = 0;
    bool is_large = !elements_size(tensor, &size) || size >= WEFT_EXTERNAL_BYTES;
    bool is_integer = tensor->data_type == WEFT_INT32 || tensor->data_type == WEFT_INT64;
    bool may_be_shape = tensor->n_dims == 0 || (tensor->n_dims == 1 && is_integer);
    return is_large || (constant->initializer != NULL && !may_be_shape);
}

static weft_status merge(merger *job, weft_model *const halves[HALF_COUNT], const char *flag)
{
    static const char *const roles[HALF_COUNT] = {"the first model", "the second model"};
    weft_model *model = job->model;
    for (int half = 0; half < HALF_COUNT; half++) {
        atomic_fetch_add(&halves[half]->references, 1);
        model->halves[half] = halves[half];
        job->labels[half] = halves[half]->file != NULL ? halves[half]->label : roles[half];
        job->trees[half] = copy_tree(&model->stored.memory, halves[half]->stored.tree);
        if (job->trees[half] == NULL) {
            return OUT_OF_MEMORY;
        }
        job->branches[half] = job->trees[half]->graph;
    }
    model->stored.tree = job->trees[NO_CACHE];
    job->flag = region_text(&model->stored.memory, flag);

    TRY(build_outer_graph(job));
    TRY(merge_inputs(job));
    weft_status status = names_open(&job->names, model);
    if (status == WEFT_OK) {
        status = merge_outputs(job);
    }
    names_close(&job->names);
    TRY(status);
    TRY(merge_headers(job));
    TRY(rename_clashes(model));
    return dedupe_constants(model, (dedupe_rules){.takes = is_weight, .to_top = true}, NULL);
}

weft_status weft_model_merge_decoders(weft_model *no_cache, weft_model *with_cache,
                                      const char *flag, uint32_t options, weft_model **merged)
{
    *merged = NULL;
    if ((options & ~WEFT_MERGE_STRICT) != 0) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "the options are %#x, but only %#x is known", options,
                         WEFT_MERGE_STRICT);
    }
    if (flag != NULL && flag[0] == '\0') {
        return weft_fail(WEFT_ERROR_ARGUMENT, "the flag needs a name, such as " DEFAULT_FLAG);
    }
    merger job = {.model = model_create("the merged model"), .strict = options != 0};
    if (job.model == NULL) {
        return OUT_OF_MEMORY;
    }
    weft_model *const halves[HALF_COUNT] = {no_cache, with_cache};
    weft_status status = merge(&job, halves, flag != NULL ? flag : DEFAULT_FLAG);
    if (status != WEFT_OK) {
        weft_model_free(job.model);
        return error_context(status, "cannot merge");
    }
    *merged = job.model;
    return WEFT_OK;
}
