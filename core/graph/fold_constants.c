/* A node is folded by planning and running it as a graph of its own, on the session's providers. */
#include "core/graph/simplify.h"

#include <stdlib.h>

#include "core/base/error.h"
#include "core/graph/place.h"
#include "core/graph/uses.h"
#include "core/model/limits.h"
#include "core/runtime/execute.h"

/* A result may be this many times its inputs, as when int8 becomes float32, and a little more. */
#define GROWTH 4
#define SPARE_BYTES ((size_t)1 << 20)

/* Besides its results, a kernel may need scratch, and a result may be copied. */
#define WORKING_BYTES ((size_t)64 << 20)

void allow_folding(compiler *job)
{
    job->folding_room = MOST_GROWTH_BYTES;
    for (const constant *item = job->source->constants; item != NULL; item = item->next) {
        job->folding_room += GROWTH * constant_size(item);
    }
}

/* What folding may add once the node is gone, and with it the constants that it alone reads. */
static size_t room_without(const compiler *job, const weft_node *node)
{
    size_t room = job->folding_room;
    for (size_t i = 0; i < node->input_count; i++) {
        const value *input = node->inputs[i];
        room += input != NULL && input->uses == 1 ? constant_size(input->weights) : 0;
    }
    return room;
}

/* The most bytes that the results may have, or 0 if an input is not constant. */
static size_t size_limit(const compiler *job, const weft_node *node)
{
    size_t limit = SPARE_BYTES;
    for (size_t i = 0; i < node->input_count; i++) {
        const value *input = node->inputs[i];
        if (input != NULL && input->weights == NULL) {
            return 0;
        }
        limit += input != NULL ? GROWTH * constant_size(input->weights) : 0;
    }
    size_t room = room_without(job, node);
    room = room > SMALL_CONSTANT_BYTES ? room : SMALL_CONSTANT_BYTES;
    return limit < room ? limit : room;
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
        context.spaces[0].allowed = GROWTH * limit + WORKING_BYTES;
        status = context_execute(&context);
        status = context.spaces[0].has_refused ? WEFT_ERROR_UNSUPPORTED : status;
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

/* The run has held each tensor to the limit, but not their sum or the bytes of strings. */
static weft_status check_size(const weft_node *node, weft_value **results, size_t limit,
                              size_t *total)
{
    for (size_t i = 0; i < node->output_count && results[i] != NULL; i++) {
        size_t bytes = 0;
        TRY(tensor_stored_bytes(&results[i]->tensor, &bytes));
        *total += bytes;
    }
    return *total <= limit
               ? WEFT_OK
               : weft_fail(WEFT_ERROR_UNSUPPORTED, "its results are over the size limit");
}

static weft_status adopt_results(compiler *job, weft_node *node, weft_value **results, size_t bytes)
{
    size_t room = room_without(job, node);
    job->folding_room = room > bytes ? room - bytes : 0;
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
    size_t limit = size_limit(job, node);
    if (limit == 0) {
        return WEFT_OK;
    }
    weft_value **results = memory_new(node->output_count, sizeof(weft_value *));
    if (results == NULL) {
        return OUT_OF_MEMORY;
    }
    weft_status status = evaluate(job, node, limit, results);
    size_t bytes = 0;
    if (status == WEFT_OK) {
        status = check_size(node, results, limit, &bytes);
    }
    if (status == WEFT_OK) {
        status = adopt_results(job, node, results, bytes);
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
