#include "providers/common/ops/chain.h"

#include "providers/common/ops/elementwise.h"

/* `ids` are those of the values that the chain has so far. */
static const char *add_link(chain_graph *whole, const weft_node *member, int64_t *ids)
{
    const size_t known = whole->input_count + whole->link_count;
    chain_node *link = &whole->links[whole->link_count++];
    link->input_count = host->input_count(member);
    for (size_t i = 0; i < link->input_count; i++) {
        size_t source = 0;
        while (source < known && ids[source] != host->input_id(member, i)) {
            source++;
        }
        link->inputs[i] = source;
    }
    ids[known] = host->output_id(member, 0);
    return read_formula(member, &link->formula);
}

const char *read_chain(const weft_node *node, chain_graph *whole)
{
    *whole = (chain_graph){.input_count = host->input_count(node)};
    if (host->partition_node(node, 0) == NULL) {
        return "only the core makes chains";
    }
    if (host->partition_node(node, CHAIN_LINKS) != NULL || whole->input_count > CHAIN_INPUTS) {
        return "the chain is too long";
    }
    int64_t ids[CHAIN_VALUES] = {0};
    for (size_t i = 0; i < whole->input_count; i++) {
        ids[i] = host->input_id(node, i);
    }
    const char *reason = NULL;
    while (reason == NULL && host->partition_node(node, whole->link_count) != NULL) {
        const weft_node *member = host->partition_node(node, whole->link_count);
        reason = host->input_count(member) <= LINK_INPUTS ? add_link(whole, member, ids)
                                                          : "a link has too many inputs";
    }
    return reason;
}
