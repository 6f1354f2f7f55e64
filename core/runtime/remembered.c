#include "core/runtime/remembered.h"

#include <string.h>

#include "core/base/error.h"
#include "core/runtime/operands.h"
#include "core/runtime/transfer.h"

struct memory_of_step {
    struct memory_of_step *next;
    const step *source;
    weft_value *key; /* NULL if there is no result */
    weft_value *result;
};

static weft_status find_memory(weft_context *context, const step *self,
                               struct memory_of_step **found)
{
    *found = context->remembered;
    while (*found != NULL && (*found)->source != self) {
        *found = (*found)->next;
    }
    if (*found == NULL) {
        struct memory_of_step fresh = {.next = context->remembered, .source = self};
        *found = region_copy(&context->memory, &fresh, 1, sizeof fresh);
        if (*found == NULL) {
            return OUT_OF_MEMORY;
        }
        context->remembered = *found;
    }
    return WEFT_OK;
}

static weft_status keep_copy(const weft_context *context, size_t space, const weft_tensor *tensor,
                             weft_value **copy)
{
    const arena *memory = &context->spaces[space];
    TRY(plan_new_value(context->steps, memory->device, tensor, copy));
    return transfer_within(memory, (*copy)->tensor.data, tensor->data, tensor_bytes(tensor));
}

weft_status run_remembered(weft_context *context, const step *self)
{
    if (self->inputs[1].space != 0) {
        return execute_kernel(context, self);
    }
    const weft_tensor *key = step_input(context, self, 1);
    weft_tensor *output = &target_slot(context, &self->outputs[0])->tensor;
    struct memory_of_step *last = NULL;
    TRY(find_memory(context, self, &last));
    if (last->key != NULL && tensor_same_shape(&last->key->tensor, key) &&
        memcmp(last->key->tensor.data, key->data, tensor_bytes(key)) == 0) {
        tensor_assign(output, &last->result->tensor);
        return WEFT_OK;
    }
    value_hold(&last->key, NULL);
    value_hold(&last->result, NULL);
    TRY(execute_kernel(context, self));
    TRY(keep_copy(context, self->outputs[0].space, output, &last->result));
    return keep_copy(context, 0, key, &last->key);
}

void forget_remembered(weft_context *context)
{
    for (struct memory_of_step *last = context->remembered; last != NULL; last = last->next) {
        weft_value_release(last->key);
        weft_value_release(last->result);
    }
    context->remembered = NULL;
}
