/*
 * Finds the work in a loop that is the same on every trip. It is not moved: its node runs when the
 * loop first reaches it, and the results are kept until the loop ends. So a loop of no trips and a
 * branch that is never taken neither pay for it nor fail on it.
 *
 * A value's level is the depth of the innermost loop whose trips can change it, or 0. A node whose
 * level is below its own depth runs once in each run of the loop one deeper than that level.
 */
#include "core/graph/compile.h"

#include "core/graph/place.h"
#include "core/graph/simplify.h"
#include "core/graph/uses.h"

static bool is_loop(const weft_node *node)
{
    const builtin *row = builtin_find(node);
    return row != NULL && row->kind == BUILTIN_LOOP;
}

/* ---- Levels ---- */

static bool is_repeatable(const weft_node *node)
{
    bool repeatable = node_is_deterministic(node);
    for (size_t i = 0; node->placement != NULL && i < node->placement->member_count; i++) {
        repeatable &= is_repeatable(node->placement->members[i]);
    }
    for (size_t i = 0; i < node->attribute_count; i++) {
        const graph *inner = node_subgraph(node, i);
        for (const weft_node *part = inner != NULL ? inner->first : NULL; part != NULL;
             part = part->next) {
            repeatable &= is_repeatable(part);
        }
    }
    return repeatable;
}

typedef struct level_search {
    size_t depth; /* of the node; a higher level is that of a loop within it */
    size_t level;
} level_search;

static void note_level(void *user, value **read)
{
    level_search *search = user;
    if ((*read)->level <= search->depth && (*read)->level > search->level) {
        search->level = (*read)->level;
    }
}

static void set_levels(value *const *values, size_t count, size_t level)
{
    for (size_t i = 0; i < count; i++) {
        if (values[i] != NULL) {
            values[i]->level = level;
        }
    }
}

void mark_levels(graph *scope, size_t depth)
{
    set_levels(scope->inputs, scope->input_count, depth);
    for (weft_node *node = scope->first; node != NULL; node = node->next) {
        for (size_t i = 0; i < node->attribute_count; i++) {
            if (node_subgraph(node, i) != NULL) {
                mark_levels(node_subgraph(node, i), depth + is_loop(node));
            }
        }
        level_search search = {depth, depth};
        if (depth > 0 && is_repeatable(node)) {
            search.level = 0;
            node_visit_reads(node, note_level, &search);
        }
        node->level = search.level;
        set_levels(node->outputs, node->output_count, search.level);
    }
}

/* ---- What is kept ---- */

/* The loops around a graph, from the innermost. */
typedef struct nest {
    weft_node *loop;
    size_t depth;
    const struct nest *outer;
} nest;

static kept_place new_place(weft_node *loop)
{
    return (kept_place){loop, loop->kept_count++};
}

static void keep_if_made_once(value *read)
{
    if (read->producer != NULL && read->producer->once.loop != NULL && read->kept.loop == NULL) {
        read->kept = new_place(read->producer->once.loop);
    }
}

/* What only its neighbours of the same level read dies as usual, since they run just as often. */
static void keep_inputs(const weft_node *node)
{
    for (size_t i = 0; i < node->input_count; i++) {
        value *read = node->inputs[i];
        if (read != NULL && (read->owner != node->owner || read->level != node->level)) {
            keep_if_made_once(read);
        }
    }
}

static void keep_in_graph(graph *scope, const nest *around)
{
    for (weft_node *node = scope->first; node != NULL; node = node->next) {
        if (node->level < around->depth) {
            const nest *keeper = around;
            while (keeper->depth > node->level + 1) {
                keeper = keeper->outer;
            }
            node->once = new_place(keeper->loop);
        }
        keep_inputs(node);
        const nest inner = {node, around->depth + 1, around};
        for (size_t i = 0; i < node->attribute_count; i++) {
            if (node_subgraph(node, i) != NULL) {
                keep_in_graph(node_subgraph(node, i), is_loop(node) ? &inner : around);
            }
        }
    }
    for (size_t i = 0; i < scope->output_count; i++) {
        keep_if_made_once(scope->outputs[i]);
    }
}

void keep_invariants(graph *top)
{
    mark_levels(top, 0);
    keep_in_graph(top, &(nest){0});
}
