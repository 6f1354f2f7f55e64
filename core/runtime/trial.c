#include "core/runtime/trial.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/error.h"
#include "core/graph/place.h"
#include "core/plugin/loader.h"
#include "core/runtime/transfer.h"

#define GUARD_BYTES 1024
#define ROW_GAP 3 /* elements */

/* They differ from each other and from an input's, since a loop that runs on copies its guard. */
#define OUTPUT_GUARD 0xA5
#define SCRATCH_GUARD 0x5A

/* Memory of the host or a device with a guard on each side, and its image on the host. */
typedef struct guarded {
    block *memory; /* NULL if there is none */
    size_t first;  /* where the bytes between the guards begin */
    size_t bytes;
    unsigned char guard; /* the byte that they hold */
    bool is_result;      /* its image outlives the trial */
    unsigned char *image;
    weft_tensor tensor; /* what the kernel is given */
    weft_tensor given;  /* a copy of that, which it cannot change */
} guarded;

typedef struct trial {
    weft_context *context;
    const step *self;
    const trial_terms *terms;
    region *kept;   /* the caller's, for the images of outputs */
    region passing; /* all else */
    guarded *inputs;
    guarded *outputs;
    guarded scratch;
} trial;

/* ---- Guarded memory ---- */

static size_t whole_size(const guarded *area)
{
    return area->first + area->bytes + GUARD_BYTES;
}

static weft_status upload(const guarded *area)
{
    return transfer_in(area->memory->home, area->memory->data, NULL, area->image, whole_size(area));
}

static weft_status download(const guarded *area, unsigned char *to)
{
    TRY(transfer_out(area->memory->home, NULL, to, area->memory->data, whole_size(area)));
    return transfer_wait(area->memory->home);
}

/* `skew` bytes past a multiple of 64. The caller has set `guard` and `is_result`. */
static weft_status open_area(trial *state, size_t space, size_t bytes, size_t skew, guarded *area)
{
    if (bytes > PTRDIFF_MAX) {
        return weft_fail(WEFT_ERROR_MEMORY, "out of memory: it asks for %zu bytes", bytes);
    }
    area->first = GUARD_BYTES + skew;
    area->bytes = bytes;
    TRY(arena_take(&state->context->spaces[space], whole_size(area), &area->memory));
    area->image = region_new(area->is_result ? state->kept : &state->passing, whole_size(area), 1);
    TRY(area->image != NULL ? WEFT_OK : OUT_OF_MEMORY);
    memset(area->image, area->guard, whole_size(area));
    memset(area->image + area->first, state->terms->fill, bytes);
    area->tensor.data = area->memory->data + area->first;
    return upload(area);
}

static bool is_filled(const unsigned char *bytes, size_t count, unsigned char fill)
{
    return bytes[0] == fill && memcmp(bytes, bytes + 1, count - 1) == 0;
}

/* Brings the image up to date. `*side` is the one whose guard was written to, or NULL. */
static weft_status read_area(const guarded *area, const char **side)
{
    TRY(download(area, area->image));
    *side = NULL;
    if (!is_filled(area->image, area->first, area->guard)) {
        *side = "before the start";
    }
    if (!is_filled(area->image + area->first + area->bytes, GUARD_BYTES, area->guard)) {
        *side = "past the end";
    }
    return WEFT_OK;
}

static void close_area(guarded *area)
{
    if (area->memory != NULL) {
        block_release(area->memory);
    }
}

/* ---- Inputs ---- */

static bool is_reused(const trial *state, size_t input)
{
    return state->terms->in_place && input == state->terms->reused;
}

/* Sets the strides of a tensor that is not empty. Returns how many elements it then spans. */
static size_t spread(weft_tensor *tensor, trial_layout layout)
{
    int64_t span = layout == LAYOUT_SCATTERED ? 2 : 1;
    for (int32_t i = 0; i < tensor->rank; i++) {
        int32_t axis = layout == LAYOUT_SCATTERED ? i : tensor->rank - 1 - i;
        tensor->strides[axis] = span;
        span = span * tensor->dims[axis] + (layout == LAYOUT_PADDED ? ROW_GAP : 0);
    }
    return (size_t)span;
}

static void reverse_last_axis(weft_tensor *tensor)
{
    int64_t *stride = &tensor->strides[tensor->rank - 1];
    int64_t last = (tensor->dims[tensor->rank - 1] - 1) * *stride;
    tensor->data = (char *)tensor->data + last * (int64_t)tensor_item_size(tensor);
    *stride = -*stride;
}

static weft_status open_input(trial *state, size_t index, const weft_tensor *source)
{
    const weft_kernel *promised = state->self->promised;
    guarded *area = &state->inputs[index];
    TRY(tensor_init(&area->tensor, source->type, (size_t)source->rank, source->dims));
    if (source->data == NULL) {
        return WEFT_OK;
    }
    bool strided = input_in_set(promised->strided_inputs & ~promised->shape_inputs, index) &&
                   source->rank > 0 && source->count > 0;
    size_t span = strided ? spread(&area->tensor, state->terms->layout) : source->count;
    size_t item = tensor_item_size(source);
    area->guard = state->terms->fill;
    area->is_result = is_reused(state, index);
    TRY(open_area(state, state->self->inputs[index].space, span * item, item, area));
    if (strided && state->terms->layout == LAYOUT_SCATTERED) {
        reverse_last_axis(&area->tensor);
    }
    return WEFT_OK;
}

/* Writes the elements of those inputs that are in the set. */
static weft_status fill_inputs(const trial *state, const weft_tensor *sources, uint32_t set)
{
    const arena host = {0};
    for (size_t i = 0; i < state->self->input_count; i++) {
        const guarded *area = &state->inputs[i];
        if (area->memory != NULL && input_in_set(set, i)) {
            weft_tensor in_image = area->tensor;
            in_image.data = area->image + ((char *)area->tensor.data - area->memory->data);
            TRY(transfer_view(&host, &in_image, NULL, &sources[i]));
            TRY(upload(area));
        }
    }
    return WEFT_OK;
}

static weft_status check_inputs_intact(const trial *state)
{
    for (size_t i = 0; i < state->self->input_count; i++) {
        const guarded *area = &state->inputs[i];
        if (area->memory == NULL || is_reused(state, i)) {
            continue;
        }
        unsigned char *found = memory_new(whole_size(area), 1);
        weft_status status = found != NULL ? download(area, found) : OUT_OF_MEMORY;
        bool is_intact = status == WEFT_OK && memcmp(found, area->image, whole_size(area)) == 0;
        free(found);
        TRY(status);
        if (!is_intact) {
            return weft_fail(WEFT_ERROR_PROVIDER, "it changes input %zu, or memory beside it", i);
        }
    }
    return WEFT_OK;
}

/* ---- Outputs ---- */

static bool has_output(const step *self, size_t index)
{
    return index < self->output_count && self->outputs[index].index != NO_SLOT;
}

static weft_status open_output(trial *state, size_t index)
{
    const target *output = &state->self->outputs[index];
    guarded *area = &state->outputs[index];
    if (area->tensor.type != output->type) {
        return weft_fail(WEFT_ERROR_PROVIDER,
                         "it changes the type of output %zu, which only infer_types may", index);
    }
    TRY(tensor_finish(&area->tensor));
    size_t bytes = tensor_bytes(&area->tensor);
    if (bytes > state->context->tensor_limit) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED, "output %zu is over the size limit", index);
    }
    if (index == 0 && state->terms->in_place) {
        const guarded *reused = &state->inputs[state->terms->reused];
        if (!tensor_same_shape(&area->tensor, &reused->tensor)) {
            return weft_fail(WEFT_ERROR_PROVIDER, "output 0 gets another shape");
        }
        *area = *reused;
        area->memory->references++;
    } else {
        area->guard = OUTPUT_GUARD;
        area->is_result = true;
        TRY(open_area(state, output->space, bytes, tensor_item_size(&area->tensor), area));
    }
    area->given = area->tensor;
    return WEFT_OK;
}

weft_status trial_allocate_output(trial *running, size_t index)
{
    if (!has_output(running->self, index) || running->outputs[index].memory != NULL) {
        return weft_fail(WEFT_ERROR_PROVIDER, "output %zu is not waiting for memory", index);
    }
    return open_output(running, index);
}

static weft_status read_output(const trial *state, size_t index, weft_tensor *result)
{
    const guarded *area = &state->outputs[index];
    if (area->memory == NULL) {
        return weft_fail(WEFT_ERROR_PROVIDER, "it gives output %zu no shape or no memory", index);
    }
    if (area->tensor.data != area->given.data || area->tensor.type != area->given.type ||
        !tensor_same_shape(&area->tensor, &area->given)) {
        return weft_fail(
            WEFT_ERROR_PROVIDER,
            "it changes the type, shape or address of output %zu, which has its memory", index);
    }
    const char *side = NULL;
    TRY(read_area(area, &side));
    if (side != NULL) {
        return weft_fail(WEFT_ERROR_PROVIDER, "it writes %s of output %zu", side, index);
    }
    *result = area->given;
    result->data = area->image + area->first;
    return WEFT_OK;
}

/* ---- The call ---- */

static weft_status call_kernel(weft_status (*callback)(weft_call *), weft_call *call)
{
    const size_t errors_before = error_count();
    weft_status status = callback(call);
    bool failed = status != WEFT_OK && status != WEFT_ERROR_CANCELLED;
    return plugin_explain(failed && error_count() == errors_before ? WEFT_ERROR_PROVIDER : status,
                          errors_before);
}

static weft_status open_arguments(trial *state, const weft_tensor *inputs, weft_call *call)
{
    weft_context *context = state->context;
    const step *self = state->self;
    gather_arguments(context, self, call);
    for (size_t i = 0; i < self->input_count; i++) {
        if (context->call_inputs[i] != NULL) {
            TRY(open_input(state, i, &inputs[i]));
            context->call_inputs[i] = &state->inputs[i].tensor;
        }
    }
    for (size_t i = 0; i < self->output_count; i++) {
        if (has_output(self, i)) {
            state->outputs[i].tensor = *context->call_outputs[i];
            context->call_outputs[i] = &state->outputs[i].tensor;
        }
    }
    return WEFT_OK;
}

static weft_status reshape_and_run(trial *state, const weft_tensor *inputs)
{
    const step *self = state->self;
    weft_call call = self->call;
    uint32_t shown = state->terms->hides_inputs ? self->promised->shape_inputs : WEFT_ALL_INPUTS;
    TRY(open_arguments(state, inputs, &call));
    TRY(fill_inputs(state, inputs, shown));
    TRY(call_kernel(self->kernel->reshape != NULL ? self->kernel->reshape : reshape_like_input,
                    &call));
    TRY(fill_inputs(state, inputs, ~shown));

    bool work = false;
    for (size_t i = 0; i < self->output_count; i++) {
        const weft_tensor *output = call.outputs[i];
        if (output != NULL) {
            TRY(output->rank != WEFT_UNKNOWN_RANK ? open_output(state, i) : WEFT_OK);
            work |= output->rank == WEFT_UNKNOWN_RANK || output->count > 0;
        }
    }
    if (work && call.scratch_size > 0) {
        state->scratch.guard = SCRATCH_GUARD;
        TRY(open_area(state, self->space, call.scratch_size, 0, &state->scratch));
        call.scratch = state->scratch.tensor.data;
    }
    state->context->trial = state;
    weft_status status = work ? call_kernel(self->kernel->run, &call) : WEFT_OK;
    state->context->trial = NULL;
    return status;
}

static weft_status examine(const trial *state, weft_tensor *outputs)
{
    for (size_t i = 0; i < state->self->output_count; i++) {
        outputs[i].rank = WEFT_UNKNOWN_RANK;
        TRY(has_output(state->self, i) ? read_output(state, i, &outputs[i]) : WEFT_OK);
    }
    const char *side = NULL;
    TRY(state->scratch.memory != NULL ? read_area(&state->scratch, &side) : WEFT_OK);
    if (side != NULL) {
        return weft_fail(WEFT_ERROR_PROVIDER, "it writes %s of its %zu bytes of scratch", side,
                         state->scratch.bytes);
    }
    return check_inputs_intact(state);
}

weft_status trial_run(weft_context *context, const step *self, const weft_tensor *inputs,
                      const trial_terms *terms, region *memory, weft_tensor *outputs)
{
    trial state = {context, self, terms, .kept = memory};
    size_t count = self->input_count + self->output_count;
    state.inputs = region_new(&state.passing, count, sizeof(guarded));
    if (state.inputs == NULL) {
        return OUT_OF_MEMORY;
    }
    state.outputs = state.inputs + self->input_count;
    weft_status status = context_wait(context, reshape_and_run(&state, inputs));
    if (status == WEFT_OK) {
        status = examine(&state, outputs);
    }
    for (size_t i = 0; i < count; i++) {
        close_area(&state.inputs[i]);
    }
    close_area(&state.scratch);
    region_free(&state.passing);
    return status;
}
