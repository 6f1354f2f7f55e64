/*
 * A provider with an operator of its own, and an option.
 *
 * com.example::ZeroCrossings counts how often a signal changes sign within each frame of `frame`
 * samples: float32 [..., samples] gives int64 [..., frames]. What is left after the last whole
 * frame is dropped, unless weft.ini has:
 *
 *     [provider crossings]
 *     short_frame = keep
 */
#include <stdbool.h>
#include <string.h>

#include <weft/provider.h>

static const weft_host *host;

/* One for each session. */
typedef struct options {
    bool keeps_short_frame;
} options;

/* One for each node. */
typedef struct layer {
    int64_t frame;
} layer;

static const char *supports(const weft_setup *setup)
{
    weft_type type = host->input_type(setup->node, 0);
    return type == WEFT_FLOAT32 ? NULL
                                : host->reason("float32 only, not %s", host->type_name(type));
}

static void infer_types(const weft_setup *setup, weft_type *types)
{
    (void)setup;
    types[0] = WEFT_INT64;
}

static weft_status prepare(weft_setup *setup)
{
    layer *state = host->node_memory(setup->node, 1, sizeof *state);
    if (state == NULL) {
        return WEFT_ERROR_MEMORY;
    }
    setup->state = state;
    state->frame = host->attribute_int(setup->node, "frame", 160);
    if (state->frame < 1) {
        return host->fail(WEFT_ERROR_MODEL, "frame is %lld, but must be 1 or more",
                          (long long)state->frame);
    }
    return WEFT_OK;
}

static weft_status reshape(weft_call *call)
{
    const options *chosen = call->instance;
    const layer *state = call->state;
    const weft_tensor *signal = call->inputs[0];
    weft_tensor *counts = call->outputs[0];
    if (signal->rank == 0) {
        return host->fail(WEFT_ERROR_ARGUMENT, "the signal is a scalar, but needs a time axis");
    }
    int64_t samples = signal->dims[signal->rank - 1];
    bool has_short_frame = chosen->keeps_short_frame && samples % state->frame != 0;
    counts->rank = signal->rank;
    memcpy(counts->dims, signal->dims, sizeof counts->dims);
    counts->dims[counts->rank - 1] = samples / state->frame + has_short_frame;
    return WEFT_OK;
}

static void count_row(void *user, size_t row, size_t worker)
{
    const weft_call *call = user;
    const layer *state = call->state;
    int32_t time_axis = call->inputs[0]->rank - 1;
    int64_t samples = call->inputs[0]->dims[time_axis];
    int64_t frames = call->outputs[0]->dims[time_axis];
    const float *signal = (const float *)call->inputs[0]->data + (int64_t)row * samples;
    int64_t *counts = (int64_t *)call->outputs[0]->data + (int64_t)row * frames;
    (void)worker;
    for (int64_t frame = 0; frame < frames; frame++) {
        int64_t first = frame * state->frame;
        counts[frame] = 0;
        for (int64_t i = first + 1; i < samples && i - first < state->frame; i++) {
            counts[frame] += (signal[i] < 0) != (signal[i - 1] < 0);
        }
    }
}

/* It is not called for an empty output, so there is a frame. */
static weft_status run(weft_call *call)
{
    const weft_tensor *counts = call->outputs[0];
    size_t rows = counts->count / (size_t)counts->dims[counts->rank - 1];
    host->parallel_for(call, rows, count_row, call);
    return WEFT_OK;
}

static weft_status load(const weft_host *table, weft_registry *registry)
{
    static const weft_kernel zero_crossings = {
        .size = sizeof zero_crossings,
        .domain = "com.example",
        .op = "ZeroCrossings",
        .required_inputs = 1,
        .max_inputs = 1,
        .max_outputs = 1,
        .supports = supports,
        .infer_types = infer_types,
        .prepare = prepare,
        .reshape = reshape,
        .run = run,
    };
    host = table;
    return host->add_kernel(registry, &zero_crossings);
}

static weft_status open_session(const weft_settings *settings, void **instance)
{
    options *chosen = host->allocate(1, sizeof *chosen);
    if (chosen == NULL) {
        return WEFT_ERROR_MEMORY;
    }
    chosen->keeps_short_frame = strcmp(host->option(settings, "short_frame"), "keep") == 0;
    *instance = chosen;
    return WEFT_OK;
}

static void close_session(void *instance)
{
    host->free(instance);
}

const weft_provider *weft_provider_entry(void)
{
    static const weft_option short_frame = {
        .size = sizeof short_frame,
        .key = "short_frame",
        .fallback = "drop",
        .choices = "drop|keep",
        .help = "what becomes of the samples after the last whole frame",
    };
    static const weft_option *const keys[] = {&short_frame, NULL};
    static const weft_provider provider = {
        .size = sizeof provider,
        .abi_level = WEFT_ABI_LEVEL,
        .description = "Zero crossings of audio frames",
        .options = keys,
        .load = load,
        .open = open_session,
        .close = close_session,
    };
    return &provider;
}
