/*
 * Partitions for providers that compile subgraphs.
 *
 * A graph runs in phases that take turns: one for the plain nodes, one for each provider's claimed
 * nodes, and round again. A node joins the first phase of its kind that comes no earlier than those
 * of its inputs. Edges then never lead to an earlier phase, so the claimed nodes of one phase can
 * become one node without making a cycle.
 */
#include "core/graph/compile.h"

#include <stdlib.h>

#include "core/base/error.h"
#include "core/graph/place.h"
#include "core/graph/uses.h"

typedef struct ranked_node {
    weft_node *node;
    size_t position;
} ranked_node;

static size_t turn_of(const compiler *job, const placement *where)
{
    for (size_t i = 0; where->claimed && i < job->providers.count; i++) {
        if (job->providers.items[i] == where->owner) {
            return 1 + i;
        }
    }
    return 0;
}

static void follow_producer(void *user, value **read)
{
    const weft_node *node = user;
    const weft_node *producer = (*read)->producer;
    if (producer != NULL && producer->owner == node->owner &&
        producer->placement->phase > node->placement->phase) {
        node->placement->phase = producer->placement->phase;
    }
}

static void assign_phase(const compiler *job, weft_node *node)
{
    size_t turns = 1 + job->providers.count;
    size_t *phase = &node->placement->phase;
    node_visit_reads(node, follow_producer, node);
    *phase += (turn_of(job, node->placement) + turns - *phase % turns) % turns;
}

static int by_phase(const void *left, const void *right)
{
    const ranked_node *a = left;
    const ranked_node *b = right;
    size_t first = a->node->placement->phase;
    size_t second = b->node->placement->phase;
    if (first == second) {
        first = a->position;
        second = b->position;
    }
    return (first > second) - (first < second);
}

/* ---- One partition ---- */

typedef struct boundary {
    weft_node *whole;
    table listed; /* the ids of the values that the partition makes, or already reads */
} boundary;

static weft_status list_value(boundary *edge, value *item)
{
    return table_put(&edge->listed, &item->id, sizeof item->id, item);
}

/* Afterwards the `uses` of a member's output are those outside the partition. */
static weft_status find_inputs(boundary *edge, const weft_node *member)
{
    weft_node *whole = edge->whole;
    for (size_t i = 0; i < member->input_count; i++) {
        value *read = member->inputs[i];
        if (read == NULL) {
            continue;
        }
        if (table_get(&edge->listed, &read->id, sizeof read->id) == NULL) {
            TRY(list_value(edge, read));
            whole->inputs[whole->input_count++] = read;
        } else if (read->weights == NULL) {
            read->uses--;
        }
    }
    for (size_t i = 0; i < member->output_count; i++) {
        TRY(member->outputs[i] != NULL ? list_value(edge, member->outputs[i]) : WEFT_OK);
    }
    return WEFT_OK;
}

/* The last node's outputs are always kept, so that a partition has one even if it is dead code. */
static void find_outputs(weft_node *whole, const weft_node *member, bool last)
{
    for (size_t i = 0; i < member->output_count; i++) {
        if (member->outputs[i] != NULL && (last || member->outputs[i]->uses > 0)) {
            whole->outputs[whole->output_count++] = member->outputs[i];
        }
    }
}

static weft_node *new_partition(model *owner, const ranked_node *members, size_t count)
{
    size_t inputs = 0;
    size_t outputs = 0;
    for (size_t i = 0; i < count; i++) {
        inputs += members[i].node->input_count;
        outputs += members[i].node->output_count;
    }
    provider *compiling = members[0].node->placement->owner;
    placement where = {.owner = compiling,
                       .kernel = &compiling->module->partition_kernel,
                       .member_count = count,
                       .members = region_new(&owner->memory, count, sizeof(weft_node *))};
    weft_node *whole = node_new(owner, WEFT_DOMAIN, "Partition", WEFT_OPSET, inputs, outputs);
    if (whole == NULL || where.members == NULL) {
        return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        where.members[i] = members[i].node;
    }
    whole->name = members[0].node->name;
    whole->input_count = 0;
    whole->output_count = 0;
    whole->placement = region_copy(&owner->memory, &where, 1, sizeof where);
    return whole->placement != NULL ? whole : NULL;
}

static weft_status add_partition(model *owner, graph *scope, const ranked_node *members,
                                 size_t count)
{
    boundary edge = {.whole = new_partition(owner, members, count)};
    weft_status status = edge.whole != NULL ? WEFT_OK : OUT_OF_MEMORY;
    for (size_t i = 0; i < count && status == WEFT_OK; i++) {
        status = find_inputs(&edge, members[i].node);
    }
    table_free(&edge.listed);
    TRY(status);
    for (size_t i = 0; i < count; i++) {
        find_outputs(edge.whole, members[i].node, i + 1 == count);
    }
    graph_insert(scope, NULL, edge.whole);
    return WEFT_OK;
}

/* ---- A graph ---- */

static weft_status rebuild_in_phases(compiler *job, graph *scope, ranked_node *nodes, size_t count)
{
    size_t position = 0;
    for (weft_node *node = scope->first; node != NULL; node = node->next, position++) {
        assign_phase(job, node);
        nodes[position] = (ranked_node){node, position};
    }
    while (scope->first != NULL) {
        graph_remove(scope->first);
    }
    qsort(nodes, count, sizeof *nodes, by_phase);

    for (size_t start = 0, end = 1; start < count; start = end++) {
        const placement *where = nodes[start].node->placement;
        if (!where->claimed) {
            graph_insert(scope, NULL, nodes[start].node);
            continue;
        }
        while (end < count && nodes[end].node->placement->phase == where->phase) {
            end++;
        }
        TRY(add_partition(job->source, scope, &nodes[start], end - start));
    }
    return WEFT_OK;
}

weft_status form_partitions(compiler *job, graph *scope)
{
    bool claims = false;
    for (weft_node *node = scope->first; node != NULL; node = node->next) {
        claims |= node->placement->claimed;
        for (size_t i = 0; i < node->attribute_count; i++) {
            if (node_subgraph(node, i) != NULL) {
                TRY(form_partitions(job, node_subgraph(node, i)));
            }
        }
    }
    if (!claims) {
        return WEFT_OK;
    }
    size_t count = graph_node_count(scope);
    ranked_node *nodes = memory_new(count, sizeof *nodes);
    if (nodes == NULL) {
        return OUT_OF_MEMORY;
    }
    weft_status status = rebuild_in_phases(job, scope, nodes, count);
    free(nodes);
    return status;
}
