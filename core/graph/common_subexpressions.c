#include "core/graph/simplify.h"

#include <string.h>

#include "core/base/error.h"
#include "core/graph/place.h"
#include "core/graph/uses.h"

static weft_status remember(compiler *job, table *seen, digest key, void *item)
{
    const digest *kept = region_copy(&job->source->memory, &key, 1, sizeof key);
    return kept != NULL ? table_put(seen, kept, sizeof key, item) : OUT_OF_MEMORY;
}

/* A constant takes no slot, so any graph may read one that another graph defines. */
weft_status merge_constant(compiler *job, table *seen, value **read)
{
    constant *weights = (*read)->weights;
    if (weights == NULL || tensor_bytes(&weights->tensor) > SMALL_CONSTANT_BYTES) {
        return WEFT_OK;
    }
    digest key = constant_digest(weights);
    value *first = table_get(seen, &key, sizeof key);
    if (first == NULL) {
        return remember(job, seen, key, *read);
    }
    if (first != *read) {
        value_replace(*read, first);
        *read = first;
    }
    return WEFT_OK;
}

static void add_text(digest *key, const char *text)
{
    digest_add(key, text, strlen(text));
}

static void add_attribute(digest *key, const attribute *entry)
{
    add_text(key, entry->name);
    digest_add(key, &entry->kind, sizeof entry->kind);
    digest content = {0};
    switch (entry->kind) {
    case ATTRIBUTE_INT:
    case ATTRIBUTE_INTS:
        digest_add(&content, entry->ints, entry->count * sizeof *entry->ints);
        break;
    case ATTRIBUTE_FLOAT:
    case ATTRIBUTE_FLOATS:
        digest_add(&content, entry->floats, entry->count * sizeof *entry->floats);
        break;
    case ATTRIBUTE_STRING:
    case ATTRIBUTE_STRINGS:
        for (size_t i = 0; i < entry->count; i++) {
            add_text(&content, entry->strings[i]);
        }
        break;
    case ATTRIBUTE_TENSOR:
        content = constant_digest(entry->tensor);
        break;
    default: /* what cannot be compared is equal to nothing else */
        content.low = (uintptr_t)entry;
        break;
    }
    digest_add(key, &content, sizeof content);
}

static digest node_digest(const weft_node *node)
{
    digest key = {0};
    add_text(&key, node->op);
    digest_add(&key, &node->opset, sizeof node->opset);
    size_t counts[] = {node->input_count, node->output_count, node->attribute_count};
    digest_add(&key, counts, sizeof counts);
    for (size_t i = 0; i < node->input_count; i++) {
        size_t id = node->inputs[i] != NULL ? node->inputs[i]->id : SIZE_MAX;
        digest_add(&key, &id, sizeof id);
    }
    for (size_t i = 0; i < node->output_count; i++) {
        bool present = node->outputs[i] != NULL;
        digest_add(&key, &present, sizeof present);
    }
    for (size_t i = 0; i < node->attribute_count; i++) {
        add_attribute(&key, &node->attributes[i]);
    }
    return key;
}

/* Whether the outputs of an earlier node can be read in `scope`. */
static bool in_reach(const weft_node *earlier, const graph *scope)
{
    const value *output = earlier->outputs[earlier->output_count - 1];
    if (output->weights != NULL) {
        return false; /* folded, and its elements may be gone again */
    }
    while (scope != NULL && scope != output->owner) {
        scope = scope->holder != NULL ? scope->holder->owner : NULL;
    }
    return scope != NULL;
}

/* A provider may choose nodes by name, and compute them in its own way. */
static bool same_runner(const compiler *job, weft_node *a, weft_node *b)
{
    const provider_list *providers = &job->providers;
    return providers->count == 1 ||
           choose_runner(providers, a, NULL).owner == choose_runner(providers, b, NULL).owner;
}

weft_status merge_node(compiler *job, table *seen, weft_node *node, bool *merged)
{
    if (node->output_count == 0) {
        return WEFT_OK;
    }
    digest key = node_digest(node);
    weft_node *earlier = table_get(seen, &key, sizeof key);
    if (earlier == NULL || !in_reach(earlier, node->owner) || !same_runner(job, earlier, node)) {
        return remember(job, seen, key, node);
    }
    for (size_t i = 0; i < node->output_count; i++) {
        if (node->outputs[i] != NULL) {
            value_replace(node->outputs[i], earlier->outputs[i]);
        }
    }
    node_delete(node);
    *merged = true;
    return WEFT_OK;
}
