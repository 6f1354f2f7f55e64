/*
 * Gathers elementwise nodes into chains. A chain has one result: it takes in a node only when it
 * holds all of that node's readers, so nothing is computed twice.
 */
#include "core/graph/compile.h"

#include "core/base/error.h"
#include "core/graph/place.h"
#include "core/graph/uses.h"

#define MOST_LINKS 16
#define LINK_INPUTS 2

typedef struct chain {
    size_t count;
    weft_node *links[MOST_LINKS]; /* the first gives the result */
    placement places[MOST_LINKS];
} chain;

static bool is_elementwise(const weft_node *node)
{
    static const char *const ops[] = {"Abs",
                                      "Add",
                                      "Ceil",
                                      "Celu",
                                      "Cos",
                                      "Div",
                                      "Elu",
                                      "Erf",
                                      "Exp",
                                      "Floor",
                                      "Gelu",
                                      "HardSigmoid",
                                      "HardSwish",
                                      "LeakyRelu",
                                      "Log",
                                      "Max",
                                      "Min",
                                      "Mish",
                                      "Mul",
                                      "Neg",
                                      "Pow",
                                      "PRelu",
                                      "Reciprocal",
                                      "Relu",
                                      "Round",
                                      "Selu",
                                      "Sigmoid",
                                      "Sign",
                                      "Sin",
                                      "Softplus",
                                      "Softsign",
                                      "Sqrt",
                                      "Sub",
                                      "Sum",
                                      "Swish",
                                      "Tanh",
                                      "ThresholdedRelu"};
    for (size_t i = 0; i < COUNT_OF(ops); i++) {
        if (node_is(node, ops[i])) {
            bool folds = node_is(node, "Max") || node_is(node, "Min") || node_is(node, "Sum");
            return folds ? node->input_count == LINK_INPUTS : node->input_count <= LINK_INPUTS;
        }
    }
    return false;
}

static bool has_one_floating_type(const weft_node *node)
{
    if (node->output_count != 1 || node->outputs[0] == NULL) {
        return false;
    }
    weft_type type = node->outputs[0]->type;
    for (size_t i = 0; i < node->input_count; i++) {
        if (node->inputs[i] == NULL || node->inputs[i]->type != type) {
            return false;
        }
    }
    return type == WEFT_FLOAT32 || type == WEFT_FLOAT64 || type == WEFT_FLOAT16 ||
           type == WEFT_BFLOAT16;
}

/* A chain never takes work from one provider to give it to another. */
static void try_link(const compiler *job, chain *found, weft_node *node)
{
    if (found->count == MOST_LINKS || !has_one_floating_type(node) || !is_elementwise(node)) {
        return;
    }
    placement where = choose_runner(&job->providers, node, NULL);
    if (where.kernel != NULL && where.wrapped == NULL && where.caster == NULL &&
        (found->count == 0 || where.owner == found->places[0].owner)) {
        found->links[found->count] = node;
        found->places[found->count++] = where;
    }
}

static size_t reads_within(const chain *found, const value *read)
{
    size_t reads = 0;
    for (size_t i = 0; i < found->count; i++) {
        for (size_t j = 0; j < found->links[i]->input_count; j++) {
            reads += found->links[i]->inputs[j] == read;
        }
    }
    return reads;
}

static bool is_made_within(const chain *found, const value *read)
{
    for (size_t i = 0; i < found->count; i++) {
        if (found->links[i]->outputs[0] == read) {
            return true;
        }
    }
    return false;
}

/* A node of another level stays outside, where a loop runs it less often. */
static void grow_chain(const compiler *job, chain *found)
{
    for (size_t i = 0; i < found->count; i++) {
        const weft_node *reader = found->links[i];
        for (size_t j = 0; j < reader->input_count; j++) {
            const value *read = reader->inputs[j];
            weft_node *producer = read->producer;
            if (producer != NULL && producer->owner == reader->owner &&
                producer->level == reader->level && !is_made_within(found, read) &&
                reads_within(found, read) == read->uses) {
                try_link(job, found, producer);
            }
        }
    }
}

static void add_inputs(const chain *found, const weft_node *link, weft_node *whole)
{
    for (size_t i = 0; i < link->input_count; i++) {
        size_t known = 0;
        while (known < whole->input_count && whole->inputs[known] != link->inputs[i]) {
            known++;
        }
        if (known == whole->input_count && !is_made_within(found, link->inputs[i])) {
            whole->inputs[whole->input_count++] = link->inputs[i];
        }
    }
}

static void list_in_order(const chain *found, weft_node **members)
{
    for (size_t i = 0; i < found->count; i++) {
        size_t earlier = 0;
        for (size_t j = 0; j < found->count; j++) {
            earlier += found->links[j]->position < found->links[i]->position;
        }
        members[earlier] = found->links[i];
    }
}

/* Its placement lists the links, and has no kernel yet. NULL when memory runs out. */
static weft_node *build_node(model *owner, const chain *found)
{
    weft_node *whole =
        node_new(owner, WEFT_DOMAIN, "Chain", WEFT_OPSET, found->count * LINK_INPUTS, 1);
    placement *where = region_new(&owner->memory, 1, sizeof *where);
    weft_node **members = region_new(&owner->memory, found->count, sizeof(weft_node *));
    if (whole == NULL || where == NULL || members == NULL) {
        return NULL;
    }
    list_in_order(found, members);
    whole->input_count = 0;
    for (size_t i = 0; i < found->count; i++) {
        add_inputs(found, members[i], whole);
    }
    *where = (placement){.member_count = found->count, .members = members};
    whole->placement = where;
    whole->name = found->links[0]->name;
    whole->outputs[0] = found->links[0]->outputs[0];
    return whole;
}

/* Makes `*last`, the chain's last node, the fused node if the provider takes that. */
static weft_status replace_links(model *owner, const chain *found, weft_node **last)
{
    weft_node *whole = build_node(owner, found);
    if (whole == NULL) {
        return OUT_OF_MEMORY;
    }
    placement taken = {0};
    if (offer_node(found->places[0].owner, whole, &taken) != NULL || taken.kernel == NULL) {
        return WEFT_OK;
    }
    placement *places = region_copy(&owner->memory, found->places, found->count, sizeof *places);
    if (places == NULL) {
        return OUT_OF_MEMORY;
    }
    whole->placement->owner = taken.owner;
    whole->placement->kernel = taken.kernel;
    graph_insert((*last)->owner, *last, whole);
    node_add_uses(whole);
    for (size_t i = 0; i < found->count; i++) {
        found->links[i]->placement = &places[i];
        node_delete(found->links[i]);
    }
    *last = whole;
    return WEFT_OK;
}

weft_status form_chains(compiler *job, graph *scope)
{
    size_t position = 0;
    for (weft_node *node = scope->first; node != NULL; node = node->next) {
        node->position = position++;
    }
    for (weft_node *node = scope->last; node != NULL; node = node->previous) {
        for (size_t i = 0; i < node->attribute_count; i++) {
            if (node_subgraph(node, i) != NULL) {
                TRY(form_chains(job, node_subgraph(node, i)));
            }
        }
        chain found;
        found.count = 0;
        try_link(job, &found, node);
        grow_chain(job, &found);
        if (found.count > 1) {
            TRY(replace_links(job->source, &found, &node));
        }
    }
    return WEFT_OK;
}
