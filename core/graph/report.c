/* weft_inspect(): a model's graph as plain structs. */
#include <stdlib.h>

#include "core/base/error.h"
#include "core/graph/compile.h"
#include "core/graph/place.h"
#include "core/graph/uses.h"

/* The report's strings are the model's, and it lies in the model's memory. */
typedef struct full_report {
    weft_report report;
    model *source;
    const weft_node_info **nodes;
    size_t capacity;
} full_report;

static weft_status add_graph(full_report *full, const graph *scope, ptrdiff_t parent,
                             const char *branch);

static const char *const *list_names(region *memory, value *const *values, size_t count)
{
    const char **names = region_new(memory, count, sizeof *names);
    for (size_t i = 0; names != NULL && i < count; i++) {
        names[i] = values[i] != NULL ? values[i]->name : "";
    }
    return names;
}

static weft_status add_node(full_report *full, const weft_node *node, ptrdiff_t parent,
                            const char *branch)
{
    region *memory = &full->source->memory;
    const placement *where = node->placement;
    weft_node_info info = {
        .size = sizeof info,
        .name = node->name,
        .domain = node->domain,
        .op = node->op,
        .opset = node->opset,
        .input_count = node->input_count,
        .inputs = list_names(memory, node->inputs, node->input_count),
        .output_count = node->output_count,
        .outputs = list_names(memory, node->outputs, node->output_count),
        .parent = parent,
        .branch = branch,
        .provider = where != NULL ? placement_runner(where) : NULL,
        .declined = where != NULL ? where->declined : NULL,
        .fused = node->fused,
    };
    size_t position = full->report.node_count;
    TRY(memory_reserve(&full->nodes, &full->capacity, position + 1, sizeof(weft_node_info *)));
    full->nodes[position] = region_copy(memory, &info, 1, sizeof info);
    if (info.inputs == NULL || info.outputs == NULL || full->nodes[position] == NULL) {
        return OUT_OF_MEMORY;
    }
    full->report.node_count++;

    for (size_t i = 0; where != NULL && i < where->member_count; i++) {
        const char *kind = where->members[i]->placement->claimed ? "partition" : "chain";
        TRY(add_node(full, where->members[i], (ptrdiff_t)position, kind));
    }
    for (size_t i = 0; i < node->attribute_count; i++) {
        if (node_subgraph(node, i) != NULL) {
            TRY(add_graph(full, node_subgraph(node, i), (ptrdiff_t)position,
                          node->attributes[i].name));
        }
    }
    return WEFT_OK;
}

static weft_status add_graph(full_report *full, const graph *scope, ptrdiff_t parent,
                             const char *branch)
{
    for (const weft_node *node = scope->first; node != NULL; node = node->next) {
        TRY(add_node(full, node, parent, branch));
    }
    return WEFT_OK;
}

static weft_status fill_report(compiler *job, weft_stage stage, full_report *full)
{
    full->report = (weft_report){sizeof full->report, .signature = &job->source->signature};
    for (const constant *item = job->source->constants; item != NULL; item = item->next) {
        full->report.weight_bytes += tensor_bytes(&item->tensor);
    }
    if (stage == WEFT_STAGE_PLACED) {
        TRY(compile_model(job));
    }
    TRY(add_graph(full, job->source->top, -1, NULL));
    full->report.nodes = full->nodes;
    return WEFT_OK;
}

weft_status weft_inspect(const char *path, const weft_options *options, weft_stage stage,
                         weft_report **report)
{
    *report = NULL;
    full_report *full = memory_new(1, sizeof *full);
    if (full == NULL) {
        return OUT_OF_MEMORY;
    }
    compiler job;
    weft_status status =
        compiler_open(&job, &(model_origin){.path = path}, options, stage == WEFT_STAGE_PLACED);
    if (status == WEFT_OK) {
        full->source = job.source;
        status = error_context(fill_report(&job, stage, full), "%s", job.source->source);
        job.source = NULL;
    }
    compiler_close(&job);
    if (status == WEFT_OK) {
        *report = &full->report;
    } else {
        weft_report_free(&full->report);
    }
    return status;
}

void weft_report_free(weft_report *report)
{
    full_report *full = (full_report *)report;
    if (full == NULL) {
        return;
    }
    if (full->source != NULL) {
        model_free(full->source);
    }
    free(full->nodes);
    free(full);
}
