/* Cast, CastLike, and weft::Dense, which is a cast of a view to its own type. */
#include "providers/cpu-blas/ops/convert.h"
#include "providers/cpu-blas/ops/copy.h"
#include "providers/cpu-blas/ops/ops.h"

static const char *supports_cast(const weft_setup *setup)
{
    if (host->attribute_int(setup->node, "to", WEFT_UNDEFINED) == WEFT_UNDEFINED) {
        return "it needs an integer attribute \"to\" that names a type";
    }
    return check_types(setup, "r>r");
}

static void cast_span(const void *user, const walk_span *span)
{
    const weft_call *call = user;
    convert_elements((strip){span->data[0], call->outputs[0]->type, 1},
                     (strip){span->data[1], call->inputs[0]->type, span->steps[1]}, span->count);
}

static weft_status run_cast(weft_call *call)
{
    tensor_walk walk;
    walk_tensors(&walk, (const weft_tensor *[]){call->outputs[0], call->inputs[0]}, 2);
    if (call->outputs[0]->type == call->inputs[0]->type) {
        copy_walk(call, &walk);
    } else {
        walk_parallel(call, &walk, 2, cast_span, call);
    }
    return WEFT_OK;
}

#define CASTS(inputs)                                                                              \
    .required_inputs = (inputs), .max_inputs = (inputs), .max_outputs = 1,                         \
    .strided_inputs = WEFT_ALL_INPUTS, .run = run_cast

static const weft_kernel kernels[] = {
    {.op = "Cast", .first_opset = 6, .supports = supports_cast, CASTS(1)},
    {.op = "CastLike", SIGNATURE("rR>R"), CASTS(2)},
    {.domain = "weft",
     .op = "Dense",
     .first_opset = 1,
     .last_opset = 1,
     SIGNATURE("A>A"),
     CASTS(1)},
};

weft_status register_cast(weft_registry *registry)
{
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
