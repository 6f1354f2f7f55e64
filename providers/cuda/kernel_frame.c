/* Stands between the host and every kernel, so that none has to mind the device or its own name. */
#include <stdio.h>

#include "providers/cuda/run_stream.h"

/* The `data` of a registered kernel is the row of the table that it stands for. */
typedef struct framed_state {
    const void *own; /* the kernel's */
    char node[];
} framed_state;

static weft_setup own_setup(const weft_setup *setup)
{
    weft_setup own = *setup;
    own.data = ((const weft_kernel *)setup->data)->data;
    return own;
}

static const char *supports(const weft_setup *setup)
{
    weft_setup own = own_setup(setup);
    return ((const weft_kernel *)setup->data)->supports(&own);
}

static void infer_types(const weft_setup *setup, weft_type *types)
{
    weft_setup own = own_setup(setup);
    ((const weft_kernel *)setup->data)->infer_types(&own, types);
}

/* As the host does in its own errors. */
static int name_node(char *text, size_t size, const weft_node *node)
{
    const char *name = host->node_name(node);
    for (size_t i = 0; name[0] == '\0' && i < host->output_count(node); i++) {
        name = host->output_name(node, i);
    }
    return snprintf(text, size, "node \"%.180s\" (%.60s)", name, host->node_op(node));
}

static weft_status prepare(weft_setup *setup)
{
    size_t size = (size_t)name_node(NULL, 0, setup->node) + 1;
    framed_state *state = host->node_memory(setup->node, 1, sizeof *state + size);
    if (state == NULL) {
        return WEFT_ERROR_MEMORY;
    }
    (void)name_node(state->node, size, setup->node);
    setup->state = state;

    const weft_kernel *kernel = setup->data;
    if (kernel->prepare == NULL) {
        return WEFT_OK;
    }
    const cuda_device *device = ((const cuda_instance *)setup->instance)->device;
    weft_setup own = own_setup(setup);
    own.state = NULL;
    CUcontext callers = NULL;
    TRY(device_enter(device, &callers));
    weft_status status = kernel->prepare(&own);
    state->own = own.state;
    return device_leave(device, callers, status);
}

static weft_status call_as_own(weft_call *call, weft_status (*callback)(weft_call *call))
{
    const weft_kernel *kernel = call->data;
    const framed_state *state = call->state;
    call->data = kernel->data;
    call->state = state->own;
    weft_status status = callback(call);
    call->data = kernel;
    call->state = state;
    return status;
}

static weft_status reshape(weft_call *call)
{
    return call_as_own(call, ((const weft_kernel *)call->data)->reshape);
}

static weft_status run(weft_call *call)
{
    const cuda_device *device = ((const cuda_instance *)call->instance)->device;
    ((run_stream *)call->stream)->node = ((const framed_state *)call->state)->node;
    CUcontext callers = NULL;
    TRY(device_enter(device, &callers));
    return device_leave(device, callers, call_as_own(call, ((const weft_kernel *)call->data)->run));
}

weft_status add_cuda_kernels(weft_registry *registry, const weft_kernel *kernels, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        weft_kernel framed = kernels[i];
        framed.data = &kernels[i];
        framed.supports = framed.supports != NULL ? supports : NULL;
        framed.infer_types = framed.infer_types != NULL ? infer_types : NULL;
        framed.prepare = prepare;
        framed.reshape = framed.reshape != NULL ? reshape : NULL;
        framed.run = run;
        TRY(add_kernels(registry, &framed, 1));
    }
    return WEFT_OK;
}
