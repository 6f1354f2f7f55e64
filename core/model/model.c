/* Making, linking and querying the parts of a model. */
#include "core/model/model.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/model/mapping.h"

void model_free(model *owner)
{
    if (owner == NULL) {
        return;
    }
    for (constant *weights = owner->constants; weights != NULL; weights = weights->next) {
        free(weights->heap);
    }
    mapping_free_all(owner->mappings);
    region_free(&owner->memory);
    free(owner);
}

value *value_new(model *owner, graph *scope, const char *name, weft_type type)
{
    value *fresh = region_new(&owner->memory, 1, sizeof *fresh);
    if (fresh != NULL) {
        *fresh = (value){.name = name, .id = owner->value_count++, .type = type, .owner = scope};
    }
    return fresh;
}

constant *constant_new(model *owner)
{
    constant *fresh = region_new(&owner->memory, 1, sizeof *fresh);
    if (fresh != NULL) {
        fresh->tensor.size = sizeof fresh->tensor;
        fresh->next = owner->constants;
        owner->constants = fresh;
    }
    return fresh;
}

weft_node *node_new(model *owner, const char *domain, const char *op, int32_t opset,
                    size_t input_count, size_t output_count)
{
    weft_node *node = region_new(&owner->memory, 1, sizeof *node);
    value **inputs = region_new(&owner->memory, input_count, sizeof(value *));
    value **outputs = region_new(&owner->memory, output_count, sizeof(value *));
    if (node == NULL || inputs == NULL || outputs == NULL) {
        return NULL;
    }
    *node = (weft_node){
        .name = "",
        .domain = domain,
        .op = op,
        .opset = opset,
        .input_count = input_count,
        .inputs = inputs,
        .output_count = output_count,
        .outputs = outputs,
    };
    return node;
}

weft_node *node_clone(model *owner, const weft_node *like)
{
    weft_node *node =
        node_new(owner, like->domain, like->op, like->opset, like->input_count, like->output_count);
    if (node != NULL) {
        memcpy(node->inputs, like->inputs, like->input_count * sizeof(value *));
        memcpy(node->outputs, like->outputs, like->output_count * sizeof(value *));
        node->name = like->name;
        node->part_of = like->part_of;
        node->attribute_count = like->attribute_count;
        node->attributes = like->attributes;
    }
    return node;
}

value *value_derive(model *owner, const value *from, weft_type type)
{
    value *fresh = value_new(owner, from->owner, from->name, type);
    constant *weights = constant_new(owner);
    if (fresh == NULL || weights == NULL) {
        return NULL;
    }
    weights->tensor = from->weights->tensor;
    weights->tensor.type = type;
    weights->tensor.data = NULL;
    weights->derived.source = from->weights;
    fresh->weights = weights;
    return fresh;
}

/* The pointers that lead to a node from either side. */
static weft_node **link_from_before(const weft_node *node)
{
    return node->previous != NULL ? &node->previous->next : &node->owner->first;
}

static weft_node **link_from_after(const weft_node *node)
{
    return node->next != NULL ? &node->next->previous : &node->owner->last;
}

void graph_insert(graph *scope, weft_node *position, weft_node *node)
{
    node->owner = scope;
    node->previous = position != NULL ? position->previous : scope->last;
    node->next = position;
    *link_from_before(node) = node;
    *link_from_after(node) = node;
    for (size_t i = 0; i < node->output_count; i++) {
        if (node->outputs[i] != NULL) {
            node->outputs[i]->producer = node;
        }
    }
}

/* The node keeps its own links, so a walk that stands on it can go on. */
void graph_remove(weft_node *node)
{
    *link_from_before(node) = node->next;
    *link_from_after(node) = node->previous;
}

weft_node *graph_inline(graph *inner, weft_node *position)
{
    weft_node *first = inner->first != NULL ? inner->first : position->next;
    while (inner->first != NULL) {
        weft_node *node = inner->first;
        graph_remove(node);
        graph_insert(position->owner, position, node);
        for (size_t i = 0; i < node->output_count; i++) {
            if (node->outputs[i] != NULL) {
                node->outputs[i]->owner = node->owner;
            }
        }
    }
    return first;
}

bool node_is(const weft_node *node, const char *op)
{
    return node->domain[0] == '\0' && strcmp(node->op, op) == 0;
}

value *node_input(const weft_node *node, size_t index)
{
    return index < node->input_count ? node->inputs[index] : NULL;
}

const attribute *node_attribute(const weft_node *node, const char *name, attribute_kind kind)
{
    for (size_t i = 0; i < node->attribute_count; i++) {
        attribute *entry = &node->attributes[i];
        if (strcmp(entry->name, name) == 0) {
            entry->asked_as |= 1U << kind;
            return entry->kind == kind ? entry : NULL;
        }
    }
    return NULL;
}

int64_t node_int(const weft_node *node, const char *name, int64_t fallback)
{
    const attribute *found = node_attribute(node, name, ATTRIBUTE_INT);
    return found != NULL ? found->ints[0] : fallback;
}

weft_status node_check_attributes(const weft_node *node)
{
    static const char *const kinds[] = {
        [ATTRIBUTE_OTHER] = "of an unknown kind",
        [ATTRIBUTE_INT] = "an integer",
        [ATTRIBUTE_FLOAT] = "a float",
        [ATTRIBUTE_STRING] = "a string",
        [ATTRIBUTE_INTS] = "a list of integers",
        [ATTRIBUTE_FLOATS] = "a list of floats",
        [ATTRIBUTE_STRINGS] = "a list of strings",
        [ATTRIBUTE_TENSOR] = "a tensor",
        [ATTRIBUTE_GRAPH] = "a graph",
        [ATTRIBUTE_TYPE] = "a type",
    };
    for (size_t i = 0; i < node->attribute_count; i++) {
        const attribute *entry = &node->attributes[i];
        if (entry->asked_as != 0 && (entry->asked_as & 1U << entry->kind) == 0) {
            return weft_fail(WEFT_ERROR_MODEL, "attribute \"%s\" is %s, but must be %s",
                             entry->name, kinds[entry->kind],
                             kinds[__builtin_ctz(entry->asked_as)]);
        }
    }
    return WEFT_OK;
}

const char *node_title(const weft_node *node)
{
    const char *name = node->name;
    for (size_t i = 0; name[0] == '\0' && i < node->output_count; i++) {
        if (node->outputs[i] != NULL) {
            name = node->outputs[i]->name;
        }
    }
    return name;
}

node_text node_label(const weft_node *node)
{
    const bool is_part = node->part_of != NULL;
    node_text label;
    (void)snprintf(label.text, sizeof label.text, "node \"%.140s\" (%.45s%s%.45s)",
                   node_title(node), node->op, is_part ? ", part of " : "",
                   is_part ? node->part_of : "");
    return label;
}
