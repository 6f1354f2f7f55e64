#include "core/runtime/prepare.h"

#include "core/base/error.h"
#include "core/graph/place.h"
#include "core/graph/simplify.h"
#include "core/plugin/loader.h"
#include "core/runtime/transfer.h"

/* Smaller constants are not worth sharing between sessions. */
#define SHARED_BYTES 4096

typedef struct upload {
    constant *weights;
    provider *device;
} upload;

static weft_status copy_elements(void *user, void *packed)
{
    const upload *job = user;
    size_t bytes = tensor_bytes(&job->weights->tensor);
    if (job->device != NULL) {
        TRY(job->weights->derived.source != NULL ? constant_load(job->weights) : WEFT_OK);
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
    if (device == NULL && !store->lasting && weights->derived.source == NULL) {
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
    if (weights->derived.source != NULL) {
        pass_constant(store, weights->derived.source);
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

weft_status call_prepare(preparation *state, const weft_kernel *kernel, weft_call *call)
{
    weft_node *node = state->node;
    preparation *outer = node->setup;
    weft_setup setup = {sizeof setup, node, state->owner->instance, kernel->data, NULL};
    attach(node, state);
    const size_t errors_before = error_count();
    weft_status status = kernel->prepare != NULL ? kernel->prepare(&setup) : WEFT_OK;
    status = plugin_explain(status, errors_before);
    attach(node, outer);
    if (setup.state != NULL && kernel->destroy != NULL) {
        TRY(plan_on_free(state->steps, kernel->destroy, setup.state));
    }
    *call = (weft_call){.size = sizeof *call,
                        .instance = setup.instance,
                        .data = kernel->data,
                        .state = setup.state,
                        .input_count = node->input_count,
                        .output_count = node->output_count};
    return status;
}

/* Gives the step the constants that its kernel has dropped or changed. */
static weft_status fix_constants(constant_store *store, const preparation *state,
                                 const weft_node *original, step *self)
{
    for (size_t i = 0; i < original->input_count; i++) {
        value *input = state->node->inputs[i];
        if (state->dropped[i]) {
            self->inputs[i].fixed = shape_slot(store->steps, input->weights);
            TRY(self->inputs[i].fixed != NULL ? WEFT_OK : OUT_OF_MEMORY);
        } else if (input != original->inputs[i]) {
            TRY(keep_constant(store, input->weights, NULL, &self->inputs[i].fixed));
        }
    }
    return WEFT_OK;
}

static weft_status prepare_wrapper(constant_store *store, preparation *state, step *self)
{
    weft_node *original = state->node;
    placement next = next_runner(state->owner, original);
    if (!is_wrappable(&next)) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED,
                         "%s needs a later provider with a kernel in host memory, such as "
                         "cpu-blas, but only %s takes the node",
                         state->owner->module->name, next.owner->module->name);
    }
    state->node = node_clone(state->changes, original);
    if (state->node == NULL) {
        return OUT_OF_MEMORY;
    }
    state->node->placement = original->placement;
    TRY(call_prepare(state, self->kernel, &self->call));
    TRY(node_check_attributes(state->node));
    return fix_constants(store, state, original, self);
}

weft_status prepare_kernel(constant_store *store, weft_node *node, step *self)
{
    const placement *where = node->placement;
    preparation state = {store->steps, store->lasting, where->owner, .node = node};
    state.dropped = region_new(&store->steps->memory, node->input_count, sizeof(bool));
    if (state.dropped == NULL) {
        return OUT_OF_MEMORY;
    }
    self->kernel = kernel_to_call(where);
    self->promised = where->kernel;
    self->is_random = node_is_random(node);
    if (where->wrapped == NULL) {
        TRY(call_prepare(&state, self->kernel, &self->call));
        return fix_constants(store, &state, node, self);
    }
    state.changes = memory_new(1, sizeof *state.changes);
    weft_status status =
        state.changes != NULL ? prepare_wrapper(store, &state, self) : OUT_OF_MEMORY;
    model_free(state.changes);
    return status;
}
