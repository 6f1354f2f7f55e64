#include "core/graph/compile.h"

#include "core/base/error.h"
#include "core/graph/fusions.h"
#include "core/graph/place.h"
#include "core/graph/uses.h"

/* The one provider that would get all of the matched nodes but the core's own, or NULL. A wrapper
 * must see each of its nodes. */
static provider *common_provider(const compiler *job, const match *found)
{
    provider *common = NULL;
    for (size_t i = 0; i < found->node_count; i++) {
        placement where = choose_runner(&job->providers, found->nodes[i], NULL);
        if (where.builtin != NULL) {
            continue;
        }
        if (where.owner == NULL || where.wrapped != NULL ||
            (common != NULL && where.owner != common)) {
            return NULL;
        }
        common = where.owner;
    }
    return common;
}

/* The recipe must lie in the model: the node points into it. */
static weft_node *build_node(model *owner, const match *found, recipe *fused)
{
    size_t input_count = FUSED_INPUTS;
    while (input_count > 0 && fused->inputs[input_count - 1] == NULL) {
        input_count--;
    }
    weft_node *node = node_new(owner, fused->domain, fused->op, fused->opset, input_count, 1);
    if (node == NULL) {
        return NULL;
    }
    message_text replaced = {0};
    for (size_t i = 0; i < found->node_count; i++) {
        const weft_node *old = found->nodes[i];
        text_append(&replaced, "%s%s", i > 0 ? "+" : "", old->fused != NULL ? old->fused : old->op);
    }
    node->name = found->nodes[0]->name;
    node->part_of = found->nodes[0]->part_of;
    node->fused = region_text(&owner->memory, replaced.text);
    node->inputs = fused->inputs;
    node->outputs[0] = found->nodes[found->node_count - 1]->outputs[0];
    node->attribute_count = fused->attribute_count;
    node->attributes = fused->attributes;
    return node->fused != NULL ? node : NULL;
}

static void replace_match(const match *found, weft_node *node)
{
    weft_node *root = found->nodes[found->node_count - 1];
    graph_insert(root->owner, root, node);
    node_add_uses(node);
    node_delete(root);
    for (size_t i = found->node_count - 1; i-- > 0;) {
        if (found->nodes[i]->outputs[0]->uses == 0) {
            node_delete(found->nodes[i]);
        }
    }
}

/* A fusion never takes work from one provider to give it to another. */
static weft_status try_fusion(compiler *job, const fusion *rule, weft_node *root, bool *done)
{
    match found;
    provider *runner =
        match_pattern(rule->pattern, root, &found) ? common_provider(job, &found) : NULL;
    if (runner == NULL) {
        return WEFT_OK;
    }
    recipe *fused = region_new(&job->source->memory, 1, sizeof *fused);
    if (fused == NULL) {
        return OUT_OF_MEMORY;
    }
    if (!rule->describe(&found, fused)) {
        return WEFT_OK;
    }
    weft_node *node = build_node(job->source, &found, fused);
    if (node == NULL) {
        return OUT_OF_MEMORY;
    }
    placement where = {0};
    *done = offer_node(runner, node, &where) == NULL;
    if (*done) {
        replace_match(&found, node);
    }
    return WEFT_OK;
}

static weft_status fuse_round(compiler *job, graph *scope, const fusion *rules)
{
    weft_node *next = NULL;
    for (weft_node *node = scope->first; node != NULL; node = next) {
        next = node->next;
        for (size_t i = 0; i < node->attribute_count; i++) {
            if (node_subgraph(node, i) != NULL) {
                TRY(fuse_round(job, node_subgraph(node, i), rules));
            }
        }
        bool done = false;
        for (const fusion *rule = rules; rule->pattern != NULL && !done; rule++) {
            TRY(try_fusion(job, rule, node, &done));
        }
    }
    return WEFT_OK;
}

weft_status fuse_quantized(compiler *job, graph *scope)
{
    TRY(fuse_round(job, scope, quantized_fusions));
    remove_dead_code(scope);
    return WEFT_OK;
}

/* Each round sees the nodes that earlier ones made. */
weft_status fuse(compiler *job, graph *scope)
{
    static const fusion *const rounds[] = {
        activation_fusions, layer_norm_fusions, rms_norm_fusions,
        rotary_fusions,     mask_fusions,       merged_attention_fusions,
        attention_fusions,  embedding_fusions,  product_fusions,
    };
    for (size_t i = 0; i < COUNT_OF(rounds); i++) {
        TRY(fuse_round(job, scope, rounds[i]));
        remove_dead_code(scope);
    }
    count_shape_uses(scope);
    return WEFT_OK;
}
