/* Relu, IsNaN and Gather on float32, which are sound but for the fault that an option names. */
#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <weft/provider.h>

#define FAULT_SIZE 32

static const weft_host *host;

static bool has(const void *instance, const char *fault)
{
    return strcmp(instance, fault) == 0;
}

static const char *supports(const weft_setup *setup)
{
    if (has(setup->instance, "declines")) {
        return "not today";
    }
    return host->input_type(setup->node, 0) == WEFT_FLOAT32 ? NULL : "float32 only";
}

/* ---- Relu, with strides and in place. It works in scratch ---- */

static weft_status prepare_relu(weft_setup *setup)
{
    if (has(setup->instance, "silent-prepare")) {
        return WEFT_ERROR_MODEL;
    }
    setup->state = host->node_memory(setup->node, 2, sizeof(float));
    return setup->state != NULL ? WEFT_OK : WEFT_ERROR_MEMORY;
}

static weft_status reshape_relu(weft_call *call)
{
    const weft_tensor *in = call->inputs[0];
    weft_tensor *out = call->outputs[0];
    out->rank = in->rank;
    memcpy(out->dims, in->dims, sizeof out->dims);
    call->scratch_size = in->count * sizeof(float);
    if (has(call->instance, "shape")) {
        out->rank = 1;
        out->dims[0] = (int64_t)in->count;
    }
    if (has(call->instance, "type")) {
        out->type = WEFT_INT32;
    }
    if (has(call->instance, "peeks") && in->count > 0 && *(const float *)in->data == 0) {
        return host->fail(WEFT_ERROR_ARGUMENT, "the first element is 0");
    }
    if (has(call->instance, "refuses")) {
        return host->fail(WEFT_ERROR_UNSUPPORTED, "no shape suits it");
    }
    return has(call->instance, "silent-reshape") ? WEFT_ERROR_ARGUMENT : WEFT_OK;
}

static float *element_at(const weft_call *call, size_t index)
{
    const weft_tensor *in = call->inputs[0];
    float *element = in->data;
    int64_t rest = (int64_t)index;
    for (int32_t axis = in->rank - 1; axis >= 0; axis--) {
        bool takes_as_dense = axis == in->rank - 1 && has(call->instance, "strides");
        element += rest % in->dims[axis] * (takes_as_dense ? 1 : in->strides[axis]);
        rest /= in->dims[axis];
    }
    return element;
}

static void misbehave(const weft_call *call)
{
    if (has(call->instance, "crashes")) {
        (void)signal(SIGSEGV, SIG_DFL);
        (void)raise(SIGSEGV);
    }
    if (has(call->instance, "exits")) {
        _exit(0);
    }
    while (has(call->instance, "hangs")) {
        pause();
    }
    if (has(call->instance, "prints")) {
        puts("running Relu");
    }
}

/* `first` stands for weights that a kernel packs at its first run, though they are fed. */
static void spoil_results(const weft_call *call, float *out)
{
    static atomic_int runs;
    static _Atomic float shared;
    size_t count = call->outputs[0]->count;
    float *first = (float *)call->state;
    if (has(call->instance, "values")) {
        out[count - 1] += 0.001F;
    } else if (has(call->instance, "drifts")) {
        out[0] += (float)(runs++ % 2) * 1e-6F;
    } else if (has(call->instance, "remembers")) {
        first[0] = first[1] != 0 ? first[0] : out[0];
        first[1] = 1;
        out[0] = first[0];
    } else if (has(call->instance, "races")) {
        shared = out[0];
        usleep(20000);
        out[0] = shared;
    }
    for (size_t i = 0; has(call->instance, "reads-past") && i < count; i++) {
        out[i] += 0 * element_at(call, count - 1)[1];
    }
}

static void spoil_memory(const weft_call *call, float *out)
{
    size_t count = call->outputs[0]->count;
    if (has(call->instance, "past-output")) {
        out[count] = 0;
    } else if (has(call->instance, "one-too-many")) {
        out[count] = element_at(call, count - 1)[1];
    } else if (has(call->instance, "before-output")) {
        out[-1] = 0;
    } else if (has(call->instance, "past-scratch")) {
        ((char *)call->scratch)[call->scratch_size] = 0;
    } else if (has(call->instance, "input")) {
        *element_at(call, 0) += 1;
    } else if (has(call->instance, "resizes")) {
        call->outputs[0]->rank = 0;
    }
}

static weft_status run_relu(weft_call *call)
{
    size_t count = call->outputs[0]->count;
    float *out = call->outputs[0]->data;
    float *work = call->scratch;
    misbehave(call);
    if (has(call->instance, "in-place")) {
        memset(out, 0, count * sizeof *out);
    }
    for (size_t i = 0; i < count; i++) {
        float start = has(call->instance, "dirty-scratch") ? work[i] : 0;
        work[i] = start + fmaxf(*element_at(call, i), 0);
    }
    memcpy(out, work, (count - has(call->instance, "unwritten")) * sizeof *out);
    spoil_results(call, out);
    spoil_memory(call, out);
    return has(call->instance, "silent-run") ? WEFT_ERROR_ARGUMENT : WEFT_OK;
}

/* ---- IsNaN ---- */

static weft_status run_is_nan(weft_call *call)
{
    const float *in = call->inputs[0]->data;
    uint8_t *out = call->outputs[0]->data;
    for (size_t i = 0; i < call->outputs[0]->count; i++) {
        out[i] = isnan(in[i]) ? 1 + has(call->instance, "bool") : 0;
    }
    return WEFT_OK;
}

/* ---- Gather of int64 indices on the first axis, with a late output ---- */

static const char *supports_gather(const weft_setup *setup)
{
    bool is_plain = host->attribute_name(setup->node, 0) == NULL &&
                    host->input_type(setup->node, 1) == WEFT_INT64;
    return is_plain ? supports(setup) : "int64 indices on the first axis only";
}

static weft_status reshape_late(weft_call *call)
{
    (void)call;
    return WEFT_OK;
}

static weft_status run_gather(weft_call *call)
{
    const weft_tensor *table = call->inputs[0];
    const weft_tensor *indices = call->inputs[1];
    weft_tensor *out = call->outputs[0];
    out->rank = indices->rank + table->rank - 1;
    for (int32_t axis = 0; axis < out->rank; axis++) {
        out->dims[axis] =
            axis < indices->rank ? indices->dims[axis] : table->dims[axis - indices->rank + 1];
    }
    if (has(call->instance, "no-output")) {
        return WEFT_OK;
    }
    weft_status status = host->allocate_output(call, 0);
    int64_t rows = table->dims[0];
    size_t width = table->count / (size_t)rows;
    for (size_t i = 0; status == WEFT_OK && i < indices->count; i++) {
        int64_t row = ((const int64_t *)indices->data)[i];
        if ((row < -rows || row >= rows) && !has(call->instance, "lenient")) {
            return has(call->instance, "silent-refusal")
                       ? WEFT_ERROR_ARGUMENT
                       : host->fail(WEFT_ERROR_ARGUMENT, "an index is out of range");
        }
        memcpy((float *)out->data + i * width,
               (const float *)table->data + (size_t)((row + rows) % rows) * width,
               width * sizeof(float));
    }
    return status;
}

/* ---- The provider ---- */

static weft_status load(const weft_host *table, weft_registry *registry)
{
    static const weft_kernel kernels[] = {
        {sizeof *kernels, .op = "Relu", .strided_inputs = WEFT_INPUT(0),
         .in_place_inputs = WEFT_INPUT(0), .supports = supports, .prepare = prepare_relu,
         .reshape = reshape_relu, .run = run_relu},
        {sizeof *kernels, .op = "IsNaN", .supports = supports, .run = run_is_nan},
        {sizeof *kernels, .op = "Gather", .required_inputs = 2, .supports = supports_gather,
         .reshape = reshape_late, .run = run_gather},
        {sizeof *kernels, "test", "IsNaN", .run = run_is_nan},
    };
    weft_status status = WEFT_OK;
    host = table;
    for (size_t i = 0; status == WEFT_OK && i < sizeof kernels / sizeof *kernels; i++) {
        status = host->add_kernel(registry, &kernels[i]);
    }
    return status;
}

static weft_status open_session(const weft_settings *settings, void **instance)
{
    *instance = host->allocate(1, FAULT_SIZE);
    if (*instance == NULL) {
        return WEFT_ERROR_MEMORY;
    }
    (void)snprintf(*instance, FAULT_SIZE, "%s", host->option(settings, "fault"));
    if (has(*instance, "aborts-in-open")) {
        abort();
    }
    return WEFT_OK;
}

static void close_session(void *instance)
{
    host->free(instance);
}

const weft_provider *weft_provider_entry(void)
{
    static const weft_option fault = {sizeof fault, "fault", "none", NULL, "What it does wrong."};
    static const weft_option *const options[] = {&fault, NULL};
    static const weft_provider provider = {
        sizeof provider, WEFT_ABI_LEVEL, "Faults for the check to find", options, load, NULL,
        open_session,    close_session,
    };
    return &provider;
}
