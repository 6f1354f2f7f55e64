#include "providers/cpu-blas/linear/linear.h"

#include "providers/common/products.h"

/* The activation that the core has fused into a node, or NULL if none or an unknown one. */
static simd_unary_fn *fused_activation(const weft_setup *setup)
{
    static const simd_unary functions[] = {
        [FUSED_RELU] = SIMD_RELU, [FUSED_SIGMOID] = SIMD_SIGMOID,     [FUSED_TANH] = SIMD_TANH,
        [FUSED_GELU] = SIMD_GELU, [FUSED_GELU_TANH] = SIMD_GELU_TANH, [FUSED_SWISH] = SIMD_SWISH,
    };
    const cpu_instance *cpu = setup->instance;
    const fused_function function = read_fused_function(setup->node);
    return function == FUSED_NONE ? NULL : cpu->simd->unary[functions[function]];
}

const char *supports_linear(const weft_setup *setup)
{
    const char *mismatch = supports_wide_signature(setup);
    if (mismatch != NULL) {
        return mismatch;
    }
    weft_type type = host->input_type(setup->node, 0);
    const char *activation = host->attribute_string(setup->node, "activation", NULL);
    if (activation != NULL && (type != WEFT_FLOAT32 || fused_activation(setup) == NULL)) {
        return host->reason("%s cannot be fused for %s", activation, host->type_name(type));
    }
    return NULL;
}

weft_status prepare_product(weft_setup *setup, size_t size)
{
    product_state *state = host->node_memory(setup->node, 1, size);
    if (state == NULL) {
        return WEFT_ERROR_MEMORY;
    }
    setup->state = state;
    state->activation = fused_activation(setup);
    return choose_multiplier(&state->multiplier, setup->instance, host->input_type(setup->node, 0));
}

weft_status pack_constant_matrix(weft_setup *setup, size_t input, bool is_transposed)
{
    product_state *state = setup->state;
    const weft_tensor *b = host->constant(setup->node, input);
    if (b == NULL || b->rank != 2) {
        return WEFT_OK;
    }
    const weight_layout layout = {
        .count = 1,
        .depth = (size_t)b->dims[is_transposed ? 1 : 0],
        .columns = (size_t)b->dims[is_transposed ? 0 : 1],
        .transposed = is_transposed,
        .sections = 1,
    };
    narrow_multiplier(&state->multiplier, setup->node, input, layout.depth, layout.columns);
    return share_weights(&state->multiplier, setup->node, input, &layout, &state->packed);
}

weft_status register_linear(weft_registry *registry)
{
    TRY(register_conv(registry));
    TRY(register_determinant(registry));
    TRY(register_einsum(registry));
    TRY(register_gather_weights(registry));
    TRY(register_gemm(registry));
    TRY(register_group_norm(registry));
    TRY(register_layer_norm(registry));
    TRY(register_matmul(registry));
    return register_softmax(registry);
}
