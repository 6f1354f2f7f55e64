#include "core/runtime/execute.h"

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/plugin/loader.h"
#include "core/runtime/check_kernel.h"
#include "core/runtime/events.h"

/* ---- Memory for outputs ---- */

/* The memory in which the caller will find the output, if the step can write there. */
static weft_status offer_result_memory(weft_context *context, const target *output, size_t bytes,
                                       block **memory)
{
    const output_binding *wanted = &context->outputs[output->result - 1];
    arena *space = &context->spaces[output->space];
    block *offered = wanted->offered;
    if (offered != NULL && offered->references == 1 && offered->home == space &&
        bytes == tensor_bytes(&wanted->bound->tensor)) {
        offered->references++;
        *memory = offered;
    } else if (wanted->bound == NULL && same_memory(wanted->device, space->device)) {
        weft_value *result = NULL;
        TRY(arena_admit(space, bytes));
        TRY(value_pool_take(context->steps->results[output->space], bytes, &result));
        TRY(arena_adopt(space, result, memory));
        block_charge(*memory, bytes);
    }
    return WEFT_OK;
}

static weft_status give_memory(weft_context *context, const target *output)
{
    slot *place = target_slot(context, output);
    size_t bytes = tensor_bytes(&place->tensor);
    if (bytes > context->tensor_limit) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED, "an output of shape %s is over the size limit",
                         shape_of(&place->tensor).text);
    }
    if (output->result != 0) {
        TRY(offer_result_memory(context, output, bytes, &place->memory));
    }
    if (place->memory == NULL) {
        TRY(arena_take(&context->spaces[output->space], bytes, &place->memory));
    }
    place->tensor.data = place->memory->data;
    return WEFT_OK;
}

weft_status allocate_target(weft_context *context, const target *output)
{
    weft_tensor *tensor = &target_slot(context, output)->tensor;
    tensor->type = output->type;
    TRY(tensor_finish(tensor));
    return give_memory(context, output);
}

/* Lets output 0 overwrite an input that nothing else will read. */
static bool take_input_memory(weft_context *context, const step *self)
{
    slot *output = target_slot(context, &self->outputs[0]);
    size_t result = self->outputs[0].result;
    if (result != 0 && context->outputs[result - 1].bound != NULL) {
        return false;
    }
    for (uint32_t left = self->in_place; left != 0; left &= left - 1) {
        const slot *input = &context->slots[self->inputs[__builtin_ctz(left)].index];
        block *memory = input->memory;
        if (memory != NULL && memory->references == 1 && memory->data == input->tensor.data &&
            (memory->result != NULL || result == 0) &&
            tensor_same_shape(&input->tensor, &output->tensor) && tensor_is_dense(&input->tensor)) {
            memory->references++;
            output->memory = memory;
            output->tensor.data = memory->data;
            return true;
        }
    }
    return false;
}

/* Sets `*work` unless every output is known to be empty. */
static weft_status allocate_outputs(weft_context *context, const step *self, bool *work)
{
    for (size_t i = 0; i < self->output_count; i++) {
        weft_tensor *tensor = context->call_outputs[i];
        if (tensor == NULL) {
            continue;
        }
        if (tensor->rank == WEFT_UNKNOWN_RANK) {
            *work = true;
            continue;
        }
        TRY(tensor_finish(tensor));
        *work |= tensor->count > 0;
        if (i > 0 || !take_input_memory(context, self)) {
            TRY(give_memory(context, &self->outputs[i]));
        }
    }
    return WEFT_OK;
}

/* ---- Kernels ---- */

void gather_arguments(weft_context *context, const step *self, weft_call *call)
{
    for (size_t i = 0; i < self->input_count; i++) {
        const slot *input = operand_slot(context, &self->inputs[i]);
        context->call_inputs[i] = input != NULL ? &input->tensor : NULL;
    }
    for (size_t i = 0; i < self->output_count; i++) {
        weft_tensor *tensor = NULL;
        if (self->outputs[i].index != NO_SLOT) {
            tensor = &target_slot(context, &self->outputs[i])->tensor;
            tensor->type = self->outputs[i].type;
            tensor->rank = WEFT_UNKNOWN_RANK;
            tensor->data = NULL;
        }
        context->call_outputs[i] = tensor;
    }
    call->context = context;
    call->inputs = context->call_inputs;
    call->outputs = context->call_outputs;
    call->threads = context->threads;
    call->stream = context->spaces[self->space].stream;
}

weft_status reshape_like_input(weft_call *call)
{
    if (call->input_count > 0 && call->inputs[0] != NULL && call->outputs[0] != NULL) {
        call->outputs[0]->rank = call->inputs[0]->rank;
        for (int32_t axis = 0; axis < call->inputs[0]->rank; axis++) {
            call->outputs[0]->dims[axis] = call->inputs[0]->dims[axis];
        }
    }
    return WEFT_OK;
}

static weft_status check_outputs_made(const weft_context *context, const step *self)
{
    for (size_t i = 0; i < self->output_count; i++) {
        const target *output = &self->outputs[i];
        if (output->index != NO_SLOT && target_slot(context, output)->memory == NULL) {
            return weft_fail(WEFT_ERROR_PROVIDER, "provider %s gave output %zu no shape",
                             self->runner, i);
        }
    }
    return WEFT_OK;
}

weft_status execute_kernel(weft_context *context, const step *self)
{
    if (context->steps->checks_kernels) {
        TRY(check_kernel(context, self));
    }
    const weft_kernel *kernel = self->kernel;
    weft_call call = self->call;
    gather_arguments(context, self, &call);
    TRY(kernel->reshape != NULL ? kernel->reshape(&call) : reshape_like_input(&call));

    bool work = false;
    TRY(allocate_outputs(context, self, &work));
    if (!work) {
        return WEFT_OK;
    }
    block *scratch = NULL;
    if (call.scratch_size > 0) {
        TRY(arena_take(&context->spaces[self->space], call.scratch_size, &scratch));
        call.scratch = scratch->data;
    }
    context->calling = self;
    weft_status status = kernel->run(&call);
    context->calling = NULL;
    if (scratch != NULL) {
        block_release(scratch);
    }
    return status == WEFT_OK ? check_outputs_made(context, self) : status;
}

/* ---- Programs ---- */

static weft_status execute_step(weft_context *context, const step *self)
{
    return self->builtin != NULL ? self->builtin->run(context, self)
                                 : execute_kernel(context, self);
}

static weft_status observe_step(weft_context *context, const step *self)
{
    int64_t start_ns = clock_ns(CLOCK_MONOTONIC);
    context->depth++;
    weft_status status = execute_step(context, self);
    context->depth--;
    return status == WEFT_OK ? event_report(context, self, start_ns) : status;
}

static weft_status check_cancelled(weft_context *context)
{
    return should_stop(&context->stop) ? WEFT_ERROR_CANCELLED : WEFT_OK;
}

weft_status execute_program(weft_context *context, const program *body)
{
    TRY(check_cancelled(context));
    for (size_t i = 0; i < body->step_count; i++) {
        const step *self = &body->steps[i];
        if (self->once != NO_SLOT) {
            block **token = &context->slots[self->once].memory;
            if (*token != NULL) {
                continue;
            }
            TRY(arena_take(&context->spaces[0], 0, token));
        }
        weft_status status =
            context->observer == NULL ? execute_step(context, self) : observe_step(context, self);
        if (status != WEFT_OK) {
            return error_context(plugin_explain(status, context->errors_before), "%s", self->label);
        }
        slots_empty(context, &self->dying);
        TRY(check_cancelled(context));
    }
    return WEFT_OK;
}
