/* The life of a context, and of one execution in it. */
#include "core/runtime/execute.h"

#include "core/base/error.h"
#include "core/runtime/boundary.h"
#include "core/runtime/remembered.h"
#include "core/runtime/transfer.h"

weft_status context_init(weft_context *context, const plan *steps, size_t threads)
{
    *context = (weft_context){.threads = threads, .tensor_limit = SIZE_MAX};
    region *memory = &context->memory;
    context->inputs = region_new(memory, steps->top.input_count, sizeof(weft_value *));
    context->outputs = region_new(memory, steps->top.output_count, sizeof(output_binding));
    context->slots = region_new(memory, steps->slot_count, sizeof(slot));
    context->spaces = region_new(memory, 1 + steps->device_count, sizeof(arena));
    context->call_inputs = region_new(memory, steps->most_inputs, sizeof(weft_tensor *));
    context->call_outputs = region_new(memory, steps->most_outputs, sizeof(weft_tensor *));
    if (context->inputs == NULL || context->outputs == NULL || context->slots == NULL ||
        context->spaces == NULL || context->call_inputs == NULL || context->call_outputs == NULL) {
        return OUT_OF_MEMORY;
    }
    context->steps = steps;
    context->spaces[0].allowed = steps->most_bytes;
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

void context_bind_output(weft_context *context, size_t index, weft_value *bound, provider *device)
{
    output_binding *output = &context->outputs[index];
    output_binding old = *output;
    output->bound = weft_value_retain(bound);
    output->device = device != NULL ? provider_retain(device) : NULL;
    context->bound_count += bound != NULL;
    context->bound_count -= old.bound != NULL;
    weft_value_release(old.bound);
    provider_release(old.device);
}

void context_drop_results(weft_context *context)
{
    for (size_t i = 0; i < context->steps->top.output_count; i++) {
        value_hold(&context->outputs[i].result, NULL);
    }
}

void context_unbind(weft_context *context)
{
    context_drop_results(context);
    for (size_t i = 0; i < context->steps->top.input_count; i++) {
        value_hold(&context->inputs[i], NULL);
    }
    for (size_t i = 0; i < context->steps->top.output_count; i++) {
        context_bind_output(context, i, NULL, NULL);
    }
}

void context_free(weft_context *context)
{
    if (context->steps != NULL) {
        context_unbind(context);
        forget_remembered(context);
        for (size_t i = 0; i <= context->steps->device_count; i++) {
            arena *space = &context->spaces[i];
            arena_free(space);
            if (space->device != NULL) {
                const provider *device = space->device;
                device->module->device.destroy_stream(device->instance, space->stream);
            }
        }
    }
    region_free(&context->memory);
}

static weft_status run_to_results(weft_context *context)
{
    TRY(lend_arguments(context));
    context->errors_before = error_count();
    TRY(execute_program(context, &context->steps->top));
    return deliver_results(context);
}

const arena *context_space(const weft_context *context, const provider *device)
{
    ptrdiff_t space = plan_space(context->steps, device);
    return space >= 0 ? &context->spaces[space] : NULL;
}

weft_status context_wait(const weft_context *context, weft_status status)
{
    for (size_t i = 1; i <= context->steps->device_count; i++) {
        weft_status waited = transfer_wait(&context->spaces[i]);
        status = waited != WEFT_OK ? waited : status;
    }
    return status;
}

/* Waits for the devices and gives all memory back, however far the execution got. */
static weft_status finish_execution(weft_context *context, weft_status status)
{
    const plan *steps = context->steps;
    status = context_wait(context, status);
    slots_empty(context, &steps->top.leftover);
    region_free(&context->of_run);
    if (status != WEFT_OK) {
        for (size_t i = 0; i < steps->slot_count; i++) {
            slot_empty(&context->slots[i]);
        }
        context_drop_results(context);
    }
    for (size_t i = 0; context->bound_count > 0 && i < steps->top.output_count; i++) {
        if (context->outputs[i].offered != NULL) {
            block_release(context->outputs[i].offered);
            context->outputs[i].offered = NULL;
        }
    }
    for (size_t i = 0; i <= steps->device_count; i++) {
        arena_settle(&context->spaces[i]);
        if (status == WEFT_ERROR_MEMORY && i > 0) {
            /* What is kept for this size must not crowd out a run of another. */
            arena_free(&context->spaces[i]);
            value_pool_trim(steps->results[i]);
        }
    }
    return status;
}

weft_status context_execute(weft_context *context)
{
    context_drop_results(context);
    stopper_begin(&context->stop);
    if (context->threads > 1) {
        threads_begin_run();
    }
    weft_status status = run_to_results(context);
    if (context->threads > 1) {
        threads_end_run();
    }
    return stopper_end(&context->stop, finish_execution(context, status));
}
