/* A run from its caller's side: the context's life, and values going in and out. */
#include "core/runtime/execute.h"

#include <string.h>

#include "core/base/error.h"
#include "core/runtime/transfer.h"

weft_status context_init(weft_context *context, const plan *steps, value_pool *results,
                         size_t threads)
{
    *context = (weft_context){
        .steps = steps, .results = results, .threads = threads, .tensor_limit = SIZE_MAX};
    region *memory = &context->memory;
    context->slots = region_new(memory, steps->slot_count, sizeof(slot));
    context->spaces = region_new(memory, 1 + steps->device_count, sizeof(arena));
    context->call_inputs = region_new(memory, steps->most_inputs, sizeof(weft_tensor *));
    context->call_outputs = region_new(memory, steps->most_outputs, sizeof(weft_tensor *));
    if (context->slots == NULL || context->spaces == NULL || context->call_inputs == NULL ||
        context->call_outputs == NULL) {
        return OUT_OF_MEMORY;
    }
    for (size_t i = 0; i < steps->slot_count; i++) {
        context->slots[i].tensor.size = sizeof(weft_tensor);
    }
    for (size_t i = 0; i < steps->device_count; i++) {
        provider *device = steps->devices[i];
        arena *space = &context->spaces[1 + i];
        TRY(device->module->device.create_stream(device->instance, &space->stream));
        space->device = device;
    }
    return WEFT_OK;
}

void context_free(weft_context *context)
{
    for (size_t i = 0; context->spaces != NULL && i <= context->steps->device_count; i++) {
        arena *space = &context->spaces[i];
        arena_free(space);
        if (space->device != NULL) {
            space->device->module->device.destroy_stream(space->device->instance, space->stream);
        }
    }
    region_free(&context->memory);
}

static void lend_inputs(weft_context *context, weft_value *const *inputs)
{
    const plan *steps = context->steps;
    for (size_t i = 0; i < steps->top.input_count; i++) {
        tensor_assign(&target_slot(context, &steps->top.inputs[i])->tensor,
                      inputs[i] != NULL ? &inputs[i]->tensor : &steps->defaults[i]->tensor);
    }
}

/* A result owns its elements alone, so it is a copy unless it was computed in a value of its own.
 */
static weft_status take_result(weft_context *context, const slot *output, weft_value **result)
{
    const weft_tensor *tensor = &output->tensor;
    weft_value *own = output->memory != NULL ? output->memory->result : NULL;
    if (own != NULL && own->tensor.data == tensor->data && atomic_load(&own->references) == 1) {
        *result = weft_value_retain(own);
    } else {
        TRY(value_pool_take(context->results, tensor_bytes(tensor), result));
        memcpy((*result)->tensor.data, tensor->data, tensor_bytes(tensor));
    }
    void *data = (*result)->tensor.data;
    tensor_assign(&(*result)->tensor, tensor);
    (*result)->tensor.data = data;
    return WEFT_OK;
}

static weft_status run_to_results(weft_context *context, weft_value **outputs)
{
    const program *top = &context->steps->top;
    TRY(execute_program(context, top));
    for (size_t i = 1; i <= context->steps->device_count; i++) {
        TRY(transfer_wait(&context->spaces[i]));
    }
    for (size_t i = 0; i < top->output_count; i++) {
        TRY(take_result(context, operand_slot(context, &top->outputs[i]), &outputs[i]));
    }
    slots_empty(context, &top->leftover);
    return WEFT_OK;
}

/* Leaves the context as a run that succeeded would. */
static void abandon_run(weft_context *context, weft_value **outputs)
{
    for (size_t i = 1; i <= context->steps->device_count; i++) {
        transfer_wait(&context->spaces[i]);
    }
    for (size_t i = 0; i < context->steps->slot_count; i++) {
        slot_empty(&context->slots[i]);
    }
    for (size_t i = 0; i < context->steps->top.output_count; i++) {
        weft_value_release(outputs[i]);
        outputs[i] = NULL;
    }
}

weft_status context_execute(weft_context *context, weft_value *const *inputs, weft_value **outputs)
{
    for (size_t i = 0; i < context->steps->top.output_count; i++) {
        outputs[i] = NULL;
    }
    lend_inputs(context, inputs);
    if (context->threads > 1) {
        threads_begin_run();
    }
    weft_status status = run_to_results(context, outputs);
    if (context->threads > 1) {
        threads_end_run();
    }
    if (status != WEFT_OK) {
        abandon_run(context, outputs);
    }
    for (size_t i = 0; i <= context->steps->device_count; i++) {
        arena_settle(&context->spaces[i]);
    }
    if (status == WEFT_ERROR_CANCELLED) {
        atomic_store(&context->cancelled, false);
        return weft_fail(status, "the run was cancelled");
    }
    return status;
}
