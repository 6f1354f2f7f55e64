#include "providers/cuda/linear/linear.h"

const char *supports_product(const weft_setup *setup)
{
    const char *activation = host->attribute_string(setup->node, "activation", NULL);
    if (activation != NULL && read_fused_function(setup->node) == FUSED_NONE) {
        return host->reason("%s cannot be fused", activation);
    }
    return check_types(setup, "F>F");
}

product_sums place_sums(scratch_cutter *cutter, const product_finish *finish,
                        const weft_tensor *out)
{
    const weft_type wide = wide_type(finish->type);
    if (wide == finish->type || !changes_sums(finish)) {
        return (product_sums){finish->type, out->data};
    }
    return (product_sums){wide, cut_scratch(cutter, count_elements(out), element_size(wide))};
}

weft_status register_linear(weft_registry *registry)
{
    TRY(register_conv(registry));
    TRY(register_gather_weights(registry));
    TRY(register_matmul(registry));
    return register_norms(registry);
}
