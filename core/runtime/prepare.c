#include "core/runtime/prepare.h"

#include "core/base/error.h"
#include "core/graph/place.h"
#include "core/runtime/transfer.h"

/* Smaller constants are not worth sharing between sessions. */
#define SHARED_BYTES 4096

typedef struct upload {
    const constant *weights;
    provider *device;
} upload;

static weft_status copy_elements(void *user, void *packed)
{
    const upload *job = user;
    size_t bytes = tensor_bytes(&job->weights->tensor);
    if (job->device != NULL) {
        return transfer_now(job->device, packed, NULL, constant_elements(job->weights), bytes);
    }
    constant_copy(job->weights, packed);
    return WEFT_OK;
}

static slot *shape_slot(plan *steps, const constant *weights)
{
    slot *fixed = region_new(&steps->memory, 1, sizeof *fixed);
    if (fixed != NULL) {
        fixed->tensor = weights->tensor;
        fixed->tensor.data = NULL;
    }
    return fixed;
}

weft_status keep_constant(constant_store *store, constant *weights, provider *device, slot **kept)
{
    *kept = shape_slot(store->steps, weights);
    if (*kept == NULL) {
        return OUT_OF_MEMORY;
    }
    void **data = &(*kept)->tensor.data;
    size_t bytes = constant_size(weights);
    if (device != NULL && weights->tensor.type == WEFT_STRING) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED, "strings cannot be kept on a device");
    }
    if (device == NULL && bytes < SHARED_BYTES) {
        *data = region_new(&store->steps->memory, bytes, 1);
        if (*data == NULL) {
            return OUT_OF_MEMORY;
        }
        constant_copy(weights, *data);
        return WEFT_OK;
    }
    if (device == NULL && !store->lasting) {
        TRY(constant_load(weights));
        *data = weights->tensor.data;
        return WEFT_OK;
    }
    digest key = constant_digest(weights);
    if (device != NULL) {
        digest_add(&key, &device->identity, sizeof device->identity);
    }
    upload job = {weights, device};
    return plan_share(store->steps, key, device, bytes, copy_elements, &job, data);
}

weft_status keep_value(constant_store *store, value *source, slot **kept)
{
    *kept = table_get(&store->kept, &source->id, sizeof source->id);
    if (*kept != NULL) {
        return WEFT_OK;
    }
    TRY(keep_constant(store, source->weights, source->device, kept));
    return table_put(&store->kept, &source->id, sizeof source->id, *kept);
}

void pass_constant(const constant_store *store, constant *weights)
{
    if (!store->lasting) {
        return;
    }
    weights->readers--;
    if (constant_size(weights) < SHARED_BYTES) {
        return;
    }
    if (weights->readers == 0) {
        constant_discard(weights);
    } else {
        constant_unload(weights);
    }
}

static void attach(weft_node *node, preparation *state)
{
    node->setup = state;
    for (size_t i = 0; i < node->placement->member_count; i++) {
        node->placement->members[i]->setup = state;
    }
}

weft_status prepare_kernel(constant_store *store, weft_node *node, step *self)
{
    plan *steps = store->steps;
    const weft_kernel *kernel = node->placement->kernel;
    provider *owner = node->placement->owner;
    weft_setup setup = {sizeof setup, node, owner->instance, kernel->data, NULL};
    preparation state = {steps, store->lasting, owner, node, NULL};
    state.dropped = region_new(&steps->memory, node->input_count, sizeof(bool));
    if (state.dropped == NULL) {
        return OUT_OF_MEMORY;
    }
    attach(node, &state);
    weft_status status = kernel->prepare != NULL ? kernel->prepare(&setup) : WEFT_OK;
    attach(node, NULL);
    if (setup.state != NULL && kernel->destroy != NULL) {
        TRY(plan_on_free(steps, kernel->destroy, setup.state));
    }
    TRY(status);

    self->kernel = kernel;
    self->call = (weft_call){.size = sizeof self->call,
                             .instance = owner->instance,
                             .data = kernel->data,
                             .state = setup.state,
                             .input_count = node->input_count,
                             .output_count = node->output_count};
    for (size_t i = 0; i < node->input_count; i++) {
        if (state.dropped[i]) {
            self->inputs[i].fixed = shape_slot(steps, node->inputs[i]->weights);
            if (self->inputs[i].fixed == NULL) {
                return OUT_OF_MEMORY;
            }
        }
    }
    return WEFT_OK;
}
