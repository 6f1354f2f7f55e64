/* The core's Gather of a constant matrix, which reads the copy that a product has packed. */
#include "providers/common/products.h"
#include "providers/cpu-blas/linear/linear.h"
#include "providers/cpu-blas/ops/indexing.h"

typedef struct gather_state {
    product_state product;
    bool transposes; /* the stored matrix, before it gathers */
    int64_t axis;    /* the one that then holds the product's columns */
} gather_state;

static weft_status prepare_tied(weft_setup *setup)
{
    TRY(prepare_product(setup, sizeof(gather_state)));
    gather_state *state = setup->state;
    state->axis = host->attribute_int(setup->node, "axis", 0);
    state->transposes = host->attribute_int(setup->node, "transposed", 0) != 0;
    return pack_constant_matrix(setup, 0, (state->axis == 0) != state->transposes);
}

static weft_tensor gathered_shape(const weft_call *call)
{
    const bool transposes = ((const gather_state *)call->state)->transposes;
    const int64_t *dims = call->inputs[0]->dims;
    return (weft_tensor){.rank = 2, .dims = {dims[transposes], dims[!transposes]}};
}

static weft_status reshape_tied(weft_call *call)
{
    const gather_state *state = call->state;
    const weft_tensor whole = gathered_shape(call);
    return picked_shape(&(index_rule){INDEX_SLICES, state->axis}, &whole, call->inputs[1],
                        call->outputs[0]);
}

static weft_status run_gather(weft_call *call)
{
    const gather_state *state = call->state;
    const multiplier *packer = &state->product.multiplier;
    const weft_tensor *indices = call->inputs[1];
    const int64_t columns = gathered_shape(call).dims[state->axis];
    const size_t depth = (size_t)gathered_shape(call).dims[1 - state->axis];
    void *data = call->outputs[0]->data;
    const matrix out = state->axis == 0 ? transposed(dense_matrix(data, WEFT_FLOAT32, depth))
                                        : dense_matrix(data, WEFT_FLOAT32, indices->count);
    for (size_t i = 0; i < indices->count; i++) {
        int64_t index = ((const int64_t *)indices->data)[i];
        if (index < -columns || index >= columns) {
            return host->fail(WEFT_ERROR_ARGUMENT,
                              "indices[%zu] is %" PRId64 ", but the axis has size %" PRId64, i,
                              index, columns);
        }
        matrix column = packed_column(packer, state->product.packed, depth,
                                      (size_t)(index < 0 ? index + columns : index));
        copy_matrix(packer->simd, matrix_from(out, 0, i), column, depth, 1);
    }
    return WEFT_OK;
}

weft_status register_gather_weights(weft_registry *registry)
{
    static const weft_kernel kernel = {
        .domain = "weft",
        .op = "Gather",
        .last_opset = 1,
        .required_inputs = 2,
        .max_inputs = 2,
        .max_outputs = 1,
        .supports = supports_tied_gather,
        .prepare = prepare_tied,
        .reshape = reshape_tied,
        .run = run_gather,
    };
    return add_kernels(registry, &kernel, 1);
}
