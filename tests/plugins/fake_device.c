#include "tests/plugins/fake_device.h"

#include <stdlib.h>
#include <string.h>

const weft_host *host;

static const char *supports_float(const weft_setup *setup)
{
    return host->input_type(setup->node, 0) == WEFT_FLOAT32 ? NULL : "float32 only";
}

/* ---- MatMul of two matrices, the second a constant that is packed on the device ---- */

static const char *supports_product(const weft_setup *setup)
{
    const weft_tensor *weights = host->constant(setup->node, 1);
    if (weights == NULL || weights->rank != 2) {
        return "B is no constant matrix";
    }
    return weights->type == WEFT_FLOAT32 ? supports_float(setup) : "float32 only";
}

static weft_status pack_weights(void *node, void *packed)
{
    const void *weights = NULL;
    weft_status status = host->constant_data(node, 1, &weights);
    if (status == WEFT_OK) {
        memcpy(device_address(packed), weights, host->constant(node, 1)->count * sizeof(float));
        fake_device_count.packs++;
    }
    return status;
}

static weft_status prepare_product(weft_setup *setup)
{
    const void *packed = NULL;
    size_t bytes = host->constant(setup->node, 1)->count * sizeof(float);
    host->drop_constant(setup->node, 1);
    weft_status status = host->shared_pack(setup->node, "rows", WEFT_INPUT(1), bytes, pack_weights,
                                           setup->node, &packed);
    setup->state = (void *)packed;
    return status;
}

static weft_status reshape_product(weft_call *call)
{
    const weft_tensor *a = call->inputs[0];
    if (a->rank != 2) {
        return host->fail(WEFT_ERROR_UNSUPPORTED, "A is no matrix");
    }
    if (a->dims[1] != call->inputs[1]->dims[0]) {
        return host->fail(WEFT_ERROR_ARGUMENT, "A does not fit B");
    }
    call->outputs[0]->rank = 2;
    call->outputs[0]->dims[0] = a->dims[0];
    call->outputs[0]->dims[1] = call->inputs[1]->dims[1];
    return WEFT_OK;
}

static weft_status run_product(weft_call *call)
{
    const float *a = device_address(call->inputs[0]->data);
    const float *b = device_address(call->state);
    float *out = device_address(call->outputs[0]->data);
    size_t depth = (size_t)call->inputs[1]->dims[0];
    size_t columns = (size_t)call->inputs[1]->dims[1];
    for (size_t i = 0; i < call->outputs[0]->count; i++) {
        out[i] = 0;
        for (size_t k = 0; k < depth; k++) {
            out[i] += a[i / columns * depth + k] * b[k * columns + i % columns];
        }
    }
    return WEFT_OK;
}

/* ---- test::Positives: the int64 positions of the positive elements, so a late output ---- */

static void infer_positions(const weft_setup *setup, weft_type *types)
{
    (void)setup;
    types[0] = WEFT_INT64;
}

static weft_status reshape_late(weft_call *call)
{
    (void)call;
    return WEFT_OK;
}

static weft_status run_positives(weft_call *call)
{
    const float *in = device_address(call->inputs[0]->data);
    weft_tensor *positions = call->outputs[0];
    positions->rank = 1;
    positions->dims[0] = 0;
    for (size_t i = 0; i < call->inputs[0]->count; i++) {
        positions->dims[0] += in[i] > 0;
    }
    weft_status status = host->allocate_output(call, 0);
    int64_t *out = device_address(positions->data);
    for (size_t i = 0; status == WEFT_OK && i < call->inputs[0]->count; i++) {
        if (in[i] > 0) {
            *out++ = (int64_t)i;
        }
    }
    return status;
}

/* ---- The provider ---- */

static const weft_kernel kernels[] = {
    {sizeof(weft_kernel), .op = "MatMul", .required_inputs = 2, .max_inputs = 2, .max_outputs = 1,
     .supports = supports_product, .prepare = prepare_product, .reshape = reshape_product,
     .run = run_product},
    {sizeof(weft_kernel), "test", "Positives", .required_inputs = 1, .max_inputs = 1,
     .max_outputs = 1, .supports = supports_float, .infer_types = infer_positions,
     .reshape = reshape_late, .run = run_positives},
};

static weft_status load(const weft_host *table, weft_registry *registry)
{
    host = table;
    weft_status status = host->add_extension(registry, WEFT_EXTENSION_DEVICE, &fake_device);
    if (status == WEFT_OK) {
        status = host->add_extension(registry, WEFT_EXTENSION_COMPILER, &fake_compiler);
    }
    for (size_t i = 0; status == WEFT_OK && i < sizeof kernels / sizeof kernels[0]; i++) {
        status = host->add_kernel(registry, &kernels[i]);
    }
    return status;
}

static const char *probe(void)
{
    return getenv("FAKE_DEVICE_UNPLUGGED") != NULL ? "the device is unplugged" : NULL;
}

/* The instance is the size of the largest allocation that the device allows. */
static weft_status open_device(const weft_settings *settings, void **instance)
{
    size_t *limit = host->allocate(1, sizeof *limit);
    if (limit == NULL) {
        return WEFT_ERROR_MEMORY;
    }
    *limit = strtoull(host->option(settings, "largest"), NULL, 10);
    *instance = limit;
    return WEFT_OK;
}

static void close_device(void *instance)
{
    host->free(instance);
}

const weft_provider *weft_provider_entry(void)
{
    static const weft_option largest = {sizeof largest, "largest", "1000000000", NULL,
                                        "The largest allocation, in bytes."};
    static const weft_option *const options[] = {&largest, NULL};
    static const weft_provider provider = {
        sizeof provider, WEFT_ABI_LEVEL, "A device for tests", options, load,
        probe,           open_device,    close_device,
    };
    return &provider;
}
