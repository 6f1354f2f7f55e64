/* A whole provider. Build: cc -shared -fPIC $(pkg-config --cflags weft) relu.c -o relu.so */
#include <weft/provider.h>

static const weft_host *host;

static const char *supports(const weft_setup *setup)
{
    return host->input_type(setup->node, 0) == WEFT_FLOAT32 ? NULL : "float32 only";
}

static weft_status run(weft_call *call)
{
    const float *in = call->inputs[0]->data;
    float *out = call->outputs[0]->data;
    for (size_t i = 0; i < call->outputs[0]->count; i++) {
        out[i] = in[i] < 0 ? 0 : in[i];
    }
    return WEFT_OK;
}

static weft_status load(const weft_host *table, weft_registry *registry)
{
    static const weft_kernel relu = {
        .size = sizeof relu,
        .op = "Relu",
        .required_inputs = 1,
        .max_inputs = 1,
        .max_outputs = 1,
        .in_place_inputs = WEFT_INPUT(0),
        .supports = supports,
        .run = run,
    };
    host = table;
    return host->add_kernel(registry, &relu);
}

const weft_provider *weft_provider_entry(void)
{
    static const weft_provider provider = {
        .size = sizeof provider,
        .abi_level = WEFT_ABI_LEVEL,
        .description = "Relu, and nothing else",
        .load = load,
    };
    return &provider;
}
