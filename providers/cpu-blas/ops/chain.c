/* Finds the row functions of a Chain's links. */
#include "providers/cpu-blas/ops/chain.h"

#include "providers/cpu-blas/ops/ops.h"

static const char *supports_chain(const weft_setup *setup)
{
    chain_graph graph;
    const char *reason = read_chain(setup->node, &graph);

    /* A narrower type would have to be rounded after each link. */
    weft_type type = host->output_type(setup->node, 0);
    if (reason == NULL && type != WEFT_FLOAT32 && type != WEFT_FLOAT64) {
        return "a chain must be of float32 or float64";
    }
    return reason;
}

static weft_status prepare_chain(weft_setup *setup)
{
    chain whole = {0};
    read_chain(setup->node, &whole.graph);
    for (size_t i = 0; i < whole.graph.link_count; i++) {
        const chain_node *link = &whole.graph.links[i];
        whole.plans[i] = elementwise_for(&link->formula);
        for (size_t side = 0; side < link->input_count; side++) {
            whole.spelt_out[link->inputs[side]] |= !whole.plans[i].takes_repeats;
        }
    }
    return keep_state(setup, &whole, sizeof whole);
}

static const weft_kernel kernels[] = {
    {CHAIN_OPERATOR, .strided_inputs = WEFT_ALL_INPUTS, .in_place_inputs = WEFT_ALL_INPUTS,
     .supports = supports_chain, .prepare = prepare_chain, .reshape = reshape_chain,
     .run = run_chain},
};

weft_status register_chain(weft_registry *registry)
{
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
