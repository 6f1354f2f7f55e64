/*
 * A provider as it was written against the first release. Do not change it.
 *
 * frozen::Affine gives `x * scale + bias` for a constant vector of biases, and then the number of
 * positive results. The option `sign = minus` negates the results.
 */
#include <string.h>

#include <weft/provider.h>

typedef struct affine {
    float scale;
    size_t width;
    const float *bias;
} affine;

static const weft_host *host;

/* It declines attributes that it does not know, and names them all. */
static const char *supports(const weft_setup *setup)
{
    const char *unknown = NULL;
    const char *name = NULL;
    for (size_t i = 0; (name = host->attribute_name(setup->node, i)) != NULL; i++) {
        if (strcmp(name, "scale") != 0) {
            unknown = host->reason("%s %s", unknown != NULL ? unknown : "it does not know", name);
        }
    }
    if (host->constant(setup->node, 1) == NULL ||
        host->input_type(setup->node, 0) != WEFT_FLOAT32) {
        return "it takes float32 and a constant";
    }
    return unknown;
}

static void infer_types(const weft_setup *setup, weft_type *types)
{
    if (host->output_count(setup->node) > 1) {
        types[1] = WEFT_INT64;
    }
}

static weft_status pack_bias(void *node, void *packed)
{
    const void *bias = NULL;
    weft_status status = host->constant_data(node, 1, &bias);
    if (status == WEFT_OK) {
        memcpy(packed, bias, host->constant(node, 1)->count * sizeof(float));
    }
    return status;
}

static weft_status prepare(weft_setup *setup)
{
    affine *state = host->allocate(1, sizeof *state);
    if (state == NULL) {
        return WEFT_ERROR_MEMORY;
    }
    setup->state = state;
    state->scale = host->attribute_float(setup->node, "scale", 1);
    state->width = host->constant(setup->node, 1)->count;
    host->drop_constant(setup->node, 1);
    return host->shared_pack(setup->node, "bias", WEFT_INPUT(1), state->width * sizeof(float),
                             pack_bias, setup->node, (const void **)&state->bias);
}

static weft_status reshape(weft_call *call)
{
    const affine *state = call->state;
    const weft_tensor *x = call->inputs[0];
    if (x->rank != 2 || (size_t)x->dims[1] != state->width) {
        return host->fail(WEFT_ERROR_ARGUMENT, "x needs %zu columns", state->width);
    }
    call->outputs[0]->rank = 2;
    memcpy(call->outputs[0]->dims, x->dims, 2 * sizeof *x->dims);
    call->scratch_size = (size_t)x->dims[0] * sizeof(int64_t);
    return WEFT_OK;
}

static void run_row(void *user, size_t row, size_t worker)
{
    const weft_call *call = user;
    const affine *state = call->state;
    const weft_tensor *x = call->inputs[0];
    float *y = (float *)call->outputs[0]->data + row * state->width;
    int64_t *positives = (int64_t *)call->scratch + row;
    (void)worker;
    *positives = 0;
    for (int64_t i = 0; i < x->dims[1]; i++) {
        float element = ((const float *)x->data)[(int64_t)row * x->strides[0] + i * x->strides[1]];
        y[i] = (element * state->scale + state->bias[i]) * *(const float *)call->instance;
        *positives += y[i] > 0;
    }
}

static weft_status run(weft_call *call)
{
    size_t rows = (size_t)call->inputs[0]->dims[0];
    host->parallel_for(call, rows, run_row, call);
    if (call->outputs[1] == NULL) {
        return WEFT_OK;
    }
    int64_t total = 0;
    for (size_t row = 0; row < rows; row++) {
        total += ((const int64_t *)call->scratch)[row];
    }
    call->outputs[1]->rank = 0;
    weft_status status = host->allocate_output(call, 1);
    if (status == WEFT_OK) {
        *(int64_t *)call->outputs[1]->data = total;
    }
    return status;
}

static void release(void *memory)
{
    host->free(memory);
}

static weft_status load(const weft_host *table, weft_registry *registry)
{
    static const weft_kernel kernel = {
        .size = sizeof kernel,
        .domain = "frozen",
        .op = "Affine",
        .required_inputs = 2,
        .max_inputs = 2,
        .max_outputs = 2,
        .strided_inputs = WEFT_INPUT(0),
        .in_place_inputs = WEFT_INPUT(0),
        .supports = supports,
        .infer_types = infer_types,
        .prepare = prepare,
        .reshape = reshape,
        .run = run,
        .destroy = release,
    };
    host = table;
    return host->add_kernel(registry, &kernel);
}

static weft_status open_session(const weft_settings *settings, void **instance)
{
    float *sign = host->allocate(1, sizeof *sign);
    if (sign == NULL) {
        return WEFT_ERROR_MEMORY;
    }
    *sign = strcmp(host->option(settings, "sign"), "minus") == 0 ? -1 : 1;
    *instance = sign;
    return WEFT_OK;
}

const weft_provider *weft_provider_entry(void)
{
    static const weft_option sign = {sizeof sign, "sign", "plus", "plus|minus", "of the results"};
    static const weft_option *const options[] = {&sign, NULL};
    static const weft_provider provider = {
        sizeof provider, WEFT_ABI_LEVEL, "Frozen", options, load, NULL, open_session, release,
    };
    return &provider;
}
