/* Who runs each node. */
#ifndef CORE_GRAPH_PLACE_H
#define CORE_GRAPH_PLACE_H

#include "core/base/text.h"
#include "core/plugin/plugin.h"
#include "core/runtime/builtin.h"

/* A node has a kernel, a builtin or a claim; a Dense may have both of the first two. */
typedef struct placement {
    provider *owner; /* whose kernel it is, or in whose memory the builtin works */
    const weft_kernel *kernel;
    const builtin *builtin;
    bool claimed;         /* by the owner's compiler */
    provider *wrapped;    /* if the owner is a wrapper: whose kernel it is, in the end */
    provider *caster;     /* if the owner takes it only in float32: who casts it there and back */
    const char *declined; /* "provider: reason" lines, or NULL */

    size_t phase;        /* for forming partitions */
    size_t member_count; /* the nodes of a partition or a chain */
    weft_node **members;
} placement;

static inline bool is_placed(const placement *where)
{
    return where->kernel != NULL || where->builtin != NULL || where->claimed;
}

/* A wrapper's own callbacks stand in for those of the kernel, whose other fields hold. */
static inline const weft_kernel *kernel_to_call(const placement *where)
{
    return where->wrapped != NULL ? &where->owner->module->wrapper_kernel : where->kernel;
}

/* For weft_kernel's sets of inputs. */
static inline bool input_in_set(uint32_t set, size_t index)
{
    return (set & WEFT_INPUT(index)) != 0;
}

/* Offers a node to one provider. Returns NULL and fills `where` if it takes it, or else why not. */
const char *offer_node(provider *candidate, weft_node *node, placement *where);

/* The same for a node's float32 form, if `caster` takes the Casts around it. */
const char *offer_widened(provider *candidate, provider *caster, const weft_node *node,
                          placement *where);

/* NULL if the core takes the node, or why not. */
const char *offer_to_builtin(const builtin *row, const weft_node *node);

static inline bool is_wrappable(const placement *where)
{
    return where->kernel != NULL && where->caster == NULL && !provider_is_device(where->owner);
}

/* The first provider after a wrapper whose kernel it can wrap, or else that takes the node. */
placement next_runner(const provider *wrapper, weft_node *node);

/* The first provider that takes the node, or else the core. `declined` may be NULL. */
placement choose_runner(const provider_list *providers, weft_node *node, message_text *declined);

/* Whether anyone might take an operator of this name. */
bool node_is_registered(const provider_list *providers, const weft_node *node);

/* The provider's name, "core", or NULL if nobody runs it. */
const char *placement_runner(const placement *where);

/* Fails with a list of all the operators that nobody runs, if there are any. */
weft_status check_all_placed(graph *top);

#endif
