#include "core/runtime/boundary.h"

#include "core/base/error.h"
#include "core/runtime/sequences.h"
#include "core/runtime/transfer.h"

/* Points a slot at a copy in the arena of elements that lie in the memory of `source`. */
static weft_status copy_into_arena(weft_context *context, slot *place, size_t space,
                                   provider *source)
{
    arena *memory = &context->spaces[space];
    size_t bytes = tensor_bytes(&place->tensor);
    block *copy = NULL;
    TRY(arena_take(memory, bytes, &copy));
    weft_status status = transfer_in(memory, copy->data, source, place->tensor.data, bytes);
    slot_empty(place);
    place->memory = copy;
    place->tensor.data = copy->data;
    return status;
}

/* ---- Inputs ---- */

static bool overlap(const weft_value *a, const weft_value *b)
{
    uintptr_t first = (uintptr_t)a->tensor.data;
    uintptr_t second = (uintptr_t)b->tensor.data;
    return first < second + tensor_bytes(&b->tensor) && second < first + tensor_bytes(&a->tensor);
}

static bool will_be_overwritten(const weft_context *context, const weft_value *input)
{
    for (size_t i = 0; context->bound_count > 0 && i < context->steps->top.output_count; i++) {
        if (context->outputs[i].bound != NULL && overlap(input, context->outputs[i].bound)) {
            return true;
        }
    }
    return false;
}

static weft_status lend_tensor(weft_context *context, const weft_value *given, slot *place,
                               size_t space)
{
    tensor_assign(&place->tensor, &given->tensor);
    if (same_memory(given->device, context->spaces[space].device) &&
        !will_be_overwritten(context, given)) {
        return WEFT_OK;
    }
    return copy_into_arena(context, place, space, given->device);
}

static weft_status lend_sequence(weft_context *context, const weft_value *given, slot *place)
{
    sequence_begin(place, given->tensor.type);
    for (size_t i = 0; i < given->tensor.count; i++) {
        slot *item = NULL;
        TRY(sequence_extend(context, place, 0, &item));
        TRY(lend_tensor(context, weft_value_items(given)[i], item, 0));
    }
    return WEFT_OK;
}

static weft_status lend_input(weft_context *context, size_t index)
{
    const target *input = &context->steps->top.inputs[index];
    const weft_value *given = context->inputs[index];
    slot *place = target_slot(context, input);
    if (given != NULL) {
        return given->tensor.rank == RANK_SEQUENCE
                   ? lend_sequence(context, given, place)
                   : lend_tensor(context, given, place, input->space);
    }
    if (context->steps->defaults[index] != NULL) {
        slot_share(place, context->steps->defaults[index]);
    } else {
        place->tensor.rank = RANK_ABSENT;
    }
    return WEFT_OK;
}

weft_status lend_arguments(weft_context *context)
{
    const program *top = &context->steps->top;
    for (size_t i = 0; context->bound_count > 0 && i < top->output_count; i++) {
        output_binding *output = &context->outputs[i];
        arena *memory = &context->spaces[top->outputs[i].space];
        if (output->bound != NULL && same_memory(output->bound->device, memory->device)) {
            TRY(arena_adopt(memory, weft_value_retain(output->bound), &output->offered));
            output->offered->is_bound = true;
        }
    }
    for (size_t i = 0; i < top->input_count; i++) {
        TRY(lend_input(context, i));
    }
    return WEFT_OK;
}

/* ---- Outputs ---- */

/* A new value owns its elements alone, so it is a copy unless it was computed in its own memory. */
static weft_status new_result(weft_context *context, const slot *made, size_t space,
                              provider *device, weft_value **result)
{
    const weft_tensor *tensor = &made->tensor;
    if (tensor->type == WEFT_STRING) {
        size_t bytes = 0;
        TRY(tensor_stored_bytes(tensor, &bytes));
        TRY(arena_charge(&context->spaces[0], bytes));
        return weft_value_create(tensor->type, (size_t)tensor->rank, tensor->dims, tensor->data,
                                 result);
    }
    weft_value *own = made->memory != NULL ? made->memory->result : NULL;
    if (own != NULL && own->tensor.data == tensor->data && same_memory(own->device, device) &&
        atomic_load(&own->references) == 1) {
        *result = weft_value_retain(own);
        value_describe(own, tensor);
        return WEFT_OK;
    }
    TRY(device == NULL ? arena_charge(&context->spaces[0], tensor_bytes(tensor)) : WEFT_OK);
    TRY(plan_new_value(context->steps, device, tensor, result));
    return transfer_out(&context->spaces[space], device, (*result)->tensor.data, tensor->data,
                        tensor_bytes(tensor));
}

static weft_status new_sequence(weft_context *context, const slot *made, weft_value **result)
{
    TRY(value_new_sequence(made->tensor.type, made->tensor.count, result));
    weft_value **items = (*result)->tensor.data;
    for (size_t i = 0; i < made->tensor.count; i++) {
        TRY(new_result(context, sequence_item(made, i), sequence_item_space(made, i), NULL,
                       &items[i]));
    }
    return WEFT_OK;
}

static weft_status fill_bound(weft_context *context, const slot *made, size_t space,
                              output_binding *output)
{
    const weft_tensor *tensor = &made->tensor;
    const weft_tensor *bound = &output->bound->tensor;
    if (tensor->rank < 0) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "it is not a tensor, but one is bound to it");
    }
    if (tensor->type != bound->type || !tensor_same_shape(tensor, bound)) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "it is %s %s, but the bound value is %s %s",
                         weft_type_name(tensor->type), shape_of(tensor).text,
                         weft_type_name(bound->type), shape_of(bound).text);
    }
    output->result = weft_value_retain(output->bound);
    if (made->memory != NULL && made->memory == output->offered) {
        return WEFT_OK;
    }
    return transfer_out(&context->spaces[space], output->bound->device, bound->data, tensor->data,
                        tensor_bytes(tensor));
}

/* A state's output may be a view, since a stream often has no need of it. */
static weft_status make_dense(weft_context *context, slot *made, size_t space)
{
    if (made->tensor.rank < 0 || tensor_is_dense(&made->tensor)) {
        return WEFT_OK;
    }
    block *copy = NULL;
    TRY(arena_take(&context->spaces[space], tensor_bytes(&made->tensor), &copy));
    weft_status status = transfer_dense(&context->spaces[space], copy->data, &made->tensor);
    slot_empty(made);
    made->memory = copy;
    made->tensor.data = copy->data;
    return status == WEFT_OK ? tensor_finish(&made->tensor) : status;
}

static weft_status deliver_result(weft_context *context, const operand *source,
                                  output_binding *output)
{
    const slot *made = operand_slot(context, source);
    if (output->is_kept) {
        return WEFT_OK;
    }
    if (output->bound != NULL) {
        return fill_bound(context, made, source->space, output);
    }
    if (made->tensor.rank == RANK_ABSENT) {
        return WEFT_OK;
    }
    if (made->tensor.rank == RANK_SEQUENCE) {
        return new_sequence(context, made, &output->result);
    }
    return new_result(context, made, source->space, output->device, &output->result);
}

/* After a branch or a loop, a result may lie in memory that is about to take another. */
static weft_status leave_bound_memory(weft_context *context, slot *made, size_t space,
                                      const block *own)
{
    for (size_t i = 0; made->tensor.rank == RANK_SEQUENCE && i < made->tensor.count; i++) {
        TRY(leave_bound_memory(context, sequence_item(made, i), sequence_item_space(made, i),
                               NULL));
    }
    if (made->memory == NULL || !made->memory->is_bound || made->memory == own) {
        return WEFT_OK;
    }
    return copy_into_arena(context, made, space, context->spaces[space].device);
}

weft_status deliver_results(weft_context *context)
{
    const program *top = &context->steps->top;
    for (size_t i = 0; i < top->output_count; i++) {
        if (!context->outputs[i].is_kept) {
            TRY(make_dense(context, operand_slot(context, &top->outputs[i]),
                           top->outputs[i].space));
        }
    }
    for (size_t i = 0; context->bound_count > 0 && i < top->output_count; i++) {
        TRY(leave_bound_memory(context, operand_slot(context, &top->outputs[i]),
                               top->outputs[i].space, context->outputs[i].offered));
    }
    for (size_t i = 0; i < top->output_count; i++) {
        weft_status status = deliver_result(context, &top->outputs[i], &context->outputs[i]);
        if (status != WEFT_OK) {
            return error_context(status, "output \"%s\"", context->steps->output_names[i]);
        }
    }
    return WEFT_OK;
}
