#include "core/graph/compile.h"

#include <string.h>

#include "core/base/error.h"
#include "core/graph/fusions/facts.h"
#include "core/graph/uses.h"

static weft_status load_model(compiler *job, const model_origin *origin)
{
    if (origin->bytes != NULL) {
        return error_context(model_load_memory(origin->bytes, origin->size, &job->source),
                             "model in memory");
    }
    const char *path = origin->path;
    if (path == NULL) {
        path = weft_options_text(job->options, "model", 0);
    }
    if (path == NULL) {
        return weft_fail(WEFT_ERROR_CONFIG, "no model is named: give a path or set \"model\"");
    }
    return error_context(model_load_file(path, &job->source), "%s", path);
}

weft_status compiler_open(compiler *job, const model_origin *origin, const weft_options *options,
                          bool with_providers)
{
    *job = (compiler){.options = options};
    if (options == NULL) {
        TRY(weft_options_open(NULL, &job->own_options));
        job->options = job->own_options;
    }
    TRY(load_model(job, origin));
    return with_providers ? providers_open(job->options, &job->providers) : WEFT_OK;
}

void compiler_close(compiler *job)
{
    if (job->source != NULL) {
        model_free(job->source);
    }
    providers_close(&job->providers);
    region_free(&job->states.memory);
    weft_options_free(job->own_options);
}

/* Callers read an output by its port, so that must not be blank or stale. */
static void describe_outputs(const graph *top)
{
    for (size_t i = 0; i < top->output_count; i++) {
        weft_port *port = (weft_port *)top->declared[i];
        const value *output = top->outputs[i];
        if (port->type == WEFT_UNDEFINED) {
            port->is_sequence = output->is_sequence;
            port->is_optional = output->is_optional;
        }
        if (output->type != WEFT_UNDEFINED) {
            port->type = output->type;
        }
    }
}

/* These find one scale for all rows. DynamicQuantizeLSTM finds one for each. */
static bool quantizes_dynamically(const graph *scope)
{
    bool found = false;
    for (const weft_node *node = scope->first; node != NULL && !found; node = node->next) {
        found = strcmp(node->op, "DynamicQuantizeLinear") == 0 ||
                strcmp(node->op, "DynamicQuantizeMatMul") == 0;
        for (size_t i = 0; i < node->attribute_count && !found; i++) {
            found = node_subgraph(node, i) != NULL && quantizes_dynamically(node_subgraph(node, i));
        }
    }
    return found;
}

static weft_status run_passes(compiler *job)
{
    graph *top = job->source->top;
    bool optimize = weft_options_number(job->options, "optimize", 0) != 0;
    bool fuses = optimize && weft_options_number(job->options, "fuse", 0) != 0;
    graph_add_uses(top);
    allow_folding(job);
    TRY(return_inner_values(job));
    if (optimize) {
        remove_dead_code(top);
    }
    note_checked_ranks(job);
    TRY(simplify(job, optimize));
    describe_outputs(top);
    if (optimize) {
        remove_dead_code(top);
        TRY(fuses ? fuse_quantized(job, top) : WEFT_OK);
        TRY(fold_remaining(job, top));
    }
    TRY(restrict_outputs(job));
    TRY(layout_read(job->options, &job->source->signature, &job->states));
    job->states.mixes_rows = quantizes_dynamically(top);
    TRY(add_state_nodes(job));
    if (fuses) {
        TRY(fuse(job, top));
        mark_levels(top, 0);
        TRY(form_chains(job, top));
    }
    TRY(place_graph(job, top));
    TRY(wrap_outputs(job));
    TRY(keep_steering_on_host(job, top));
    TRY(form_partitions(job, top));
    choose_input_memory(top);
    TRY(insert_transfers(job, top));
    if (optimize) {
        keep_invariants(top);
    }
    return WEFT_OK;
}

weft_status compile_model(compiler *job)
{
    weft_status status = run_passes(job);
    const provider_list *list = &job->providers;
    bool lacked_memory = list->assistant != NULL && list->assistant->lacked_memory;
    for (size_t i = 0; i < list->count; i++) {
        lacked_memory |= list->items[i]->lacked_memory;
    }
    return lacked_memory ? weft_fail(WEFT_ERROR_MEMORY, "out of memory") : status;
}
