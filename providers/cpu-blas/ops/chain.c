/* Reads the nodes of a Chain into links. */
#include "providers/cpu-blas/ops/chain.h"

#include <string.h>

#include "providers/common/shape.h"
#include "providers/cpu-blas/ops/ops.h"

static const elementwise_op *find_operator(const char *name)
{
    static const elementwise_family *const families[] = {&arithmetic_family, &activation_family,
                                                         &unary_family};
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        for (size_t j = 0; j < families[i]->count; j++) {
            if (strcmp(families[i]->ops[j].name, name) == 0) {
                return &families[i]->ops[j];
            }
        }
    }
    return NULL;
}

/* Whether the operator is one call of its row function, with this many inputs. */
static bool is_one_row(const elementwise_op *op, size_t input_count)
{
    if (op->fold != NULL) {
        return op->fold == elementwise_fold && input_count == LINK_INPUTS;
    }
    return input_count <= LINK_INPUTS;
}

/* `ids` are those of the values that the chain has so far. */
static const char *add_link(chain *whole, const weft_node *member, int64_t *ids)
{
    const size_t known = whole->input_count + whole->link_count;
    const elementwise_op *op = find_operator(host->node_op(member));
    chain_link *link = &whole->links[whole->link_count++];
    link->input_count = host->input_count(member);
    if (op == NULL || !is_one_row(op, link->input_count)) {
        return host->reason("%s cannot be part of a chain", host->node_op(member));
    }
    const char *reason = elementwise_for_node(op, member, &link->plan);
    for (size_t i = 0; i < link->input_count; i++) {
        size_t source = 0;
        while (source < known && ids[source] != host->input_id(member, i)) {
            source++;
        }
        link->inputs[i] = source;
        whole->spelt_out[source] |= !link->plan.takes_repeats;
    }
    ids[known] = host->output_id(member, 0);
    return reason;
}

/* NULL, or why the node cannot run. */
static const char *read_chain(const weft_node *node, chain *whole)
{
    *whole = (chain){.input_count = host->input_count(node)};
    if (host->partition_node(node, 0) == NULL) {
        return "only the core makes chains";
    }
    if (host->partition_node(node, CHAIN_LINKS) != NULL || whole->input_count > CHAIN_INPUTS) {
        return "the chain is too long";
    }
    /* A narrower type would have to be rounded after each link. */
    weft_type type = host->output_type(node, 0);
    if (type != WEFT_FLOAT32 && type != WEFT_FLOAT64) {
        return "a chain must be of float32 or float64";
    }
    int64_t ids[CHAIN_VALUES] = {0};
    for (size_t i = 0; i < whole->input_count; i++) {
        ids[i] = host->input_id(node, i);
    }
    const char *reason = NULL;
    while (reason == NULL && host->partition_node(node, whole->link_count) != NULL) {
        reason = add_link(whole, host->partition_node(node, whole->link_count), ids);
    }
    return reason;
}

static const char *supports_chain(const weft_setup *setup)
{
    chain whole;
    return read_chain(setup->node, &whole);
}

static weft_status prepare_chain(weft_setup *setup)
{
    chain whole;
    read_chain(setup->node, &whole);
    return keep_state(setup, &whole, sizeof whole);
}

weft_status register_chain(weft_registry *registry)
{
    static const weft_kernel kernel = {
        .domain = "weft",
        .op = "Chain",
        .last_opset = 1,
        .required_inputs = 1,
        .max_outputs = 1,
        .strided_inputs = WEFT_ALL_INPUTS,
        .in_place_inputs = WEFT_ALL_INPUTS,
        .supports = supports_chain,
        .prepare = prepare_chain,
        .reshape = reshape_chain,
        .run = run_chain,
    };
    return add_kernels(registry, &kernel, 1);
}
