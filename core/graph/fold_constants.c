/* A node is folded by planning and running it as a graph of its own, on the session's providers. */
#include "core/graph/simplify.h"

#include <stdlib.h>

#include "core/base/error.h"
#include "core/graph/place.h"
#include "core/graph/uses.h"
#include "core/runtime/execute.h"

/* A result may be this many times its inputs, as when int8 becomes float32, and a little more. */
#define GROWTH 4
#define SPARE_BYTES ((size_t)1 << 20)

/* The most bytes that a result may have, or 0 if an input is not constant. */
static size_t size_limit(const weft_node *node)
{
    size_t limit = SPARE_BYTES;
    for (size_t i = 0; i < node->input_count; i++) {
        const value *input = node->inputs[i];
        if (input != NULL && input->weights == NULL) {
            return 0;
        }
        limit += input != NULL ? GROWTH * constant_size(input->weights) : 0;
    }
    return limit;
}

/* Fills `scope` with a copy of the node, and has it return the outputs that are not left out. */
static weft_status isolate(compiler *job, const weft_node *node, graph *scope)
{
    model *owner = job->source;
    weft_node *copy = node_clone(owner, node);
    scope->outputs = region_new(&owner->memory, node->output_count, sizeof(value *));
    if (copy == NULL || scope->outputs == NULL) {
        return OUT_OF_MEMORY;
    }
    for (size_t i = 0; i < node->output_count; i++) {
        if (node->outputs[i] != NULL) {
            copy->outputs[i] =
                value_new(owner, scope, node->outputs[i]->name, node->outputs[i]->type);
            if (copy->outputs[i] == NULL) {
                return OUT_OF_MEMORY;
            }
            copy->outputs[i]->uses = 1;
            scope->outputs[scope->output_count++] = copy->outputs[i];
        }
    }
    graph_insert(scope, NULL, copy);
    return WEFT_OK;
}

static weft_status run_plan(const plan *steps, size_t limit, weft_value **results)
{
    weft_context context;
    weft_status status = context_init(&context, steps, 1);
    if (status == WEFT_OK) {
        context.tensor_limit = limit;
        status = context_execute(&context);
    }
    for (size_t i = 0; status == WEFT_OK && i < steps->top.output_count; i++) {
        results[i] = weft_value_retain(context.outputs[i].result);
    }
    context_free(&context);
    return status;
}

static weft_status evaluate(compiler *job, const weft_node *node, size_t limit,
                            weft_value **results)
{
    graph scope = {0};
    TRY(isolate(job, node, &scope));
    TRY(place_graph(job, &scope));
    TRY(check_all_placed(&scope));
    TRY(form_partitions(job, &scope));
    TRY(insert_transfers(job, &scope));
    plan *steps = NULL;
    TRY(plan_build(&scope, &job->providers, false, &steps));
    weft_status status = run_plan(steps, limit, results);
    plan_free(steps);
    return status;
}

static weft_status make_constant(model *owner, value *output, const weft_tensor *result)
{
    constant *weights = constant_new(owner);
    if (weights == NULL) {
        return OUT_OF_MEMORY;
    }
    TRY(tensor_init(&weights->tensor, result->type, (size_t)result->rank, result->dims));
    TRY(constant_fill(weights, result->data));
    output->weights = weights;
    output->producer = NULL;
    return WEFT_OK;
}

static weft_status adopt_results(compiler *job, weft_node *node, weft_value **results)
{
    for (size_t i = 0; i < node->output_count; i++) {
        if (node->outputs[i] != NULL) {
            TRY(make_constant(job->source, node->outputs[i], &(*results++)->tensor));
        }
    }
    node_delete(node);
    return WEFT_OK;
}

weft_status fold_node(compiler *job, weft_node *node)
{
    size_t limit = size_limit(node);
    if (limit == 0) {
        return WEFT_OK;
    }
    weft_value **results = memory_new(node->output_count, sizeof(weft_value *));
    if (results == NULL) {
        return OUT_OF_MEMORY;
    }
    weft_status status = evaluate(job, node, limit, results);
    if (status == WEFT_OK) {
        status = adopt_results(job, node, results);
    } else if (status != WEFT_ERROR_MEMORY) {
        /* It may lie in a branch that is never taken, so leave any error to the run. */
        log_message(WEFT_LOG_DEBUG, "%s is not folded: %s", node_label(node).text,
                    weft_last_error());
        status = WEFT_OK;
    }
    for (size_t i = 0; i < node->output_count; i++) {
        weft_value_release(results[i]);
    }
    free(results);
    return status;
}

weft_status fold_to_true(compiler *job, weft_node *node)
{
    uint8_t truth = 1;
    TRY(make_constant(job->source, node->outputs[0],
                      &(weft_tensor){.type = WEFT_BOOL, .data = &truth}));
    node_delete(node);
    return WEFT_OK;
}
