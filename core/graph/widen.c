#include "core/graph/widen.h"

#include <string.h>

#include "core/base/error.h"
#include "core/graph/build.h"
#include "core/graph/place.h"

static bool is_half(const value *item)
{
    return item != NULL && (item->type == WEFT_FLOAT16 || item->type == WEFT_BFLOAT16);
}

static bool is_floating(const value *item)
{
    return is_half(item) || (item != NULL && item->type == WEFT_FLOAT32);
}

/* Any other operator is wrong with two floating types, and widening must not hide that. */
static bool may_mix_types(const weft_node *node)
{
    static const char *const ops[] = {"BatchNormalization", "GridSample",       "OneHot", "Pow",
                                      "QuantizeLinear",     "RMSNormalization", "Resize"};
    for (size_t i = 0; i < COUNT_OF(ops); i++) {
        if (node_is(node, ops[i])) {
            return true;
        }
    }
    return false;
}

/* Then the type of its result does not follow from its inputs. */
static bool names_half_type(const weft_node *node)
{
    static const char *const names[] = {"dtype", "output_dtype", "to"};
    for (size_t i = 0; i < node->attribute_count; i++) {
        const attribute *entry = &node->attributes[i];
        for (size_t j = 0; entry->kind == ATTRIBUTE_INT && j < COUNT_OF(names); j++) {
            if (strcmp(entry->name, names[j]) == 0 &&
                (entry->ints[0] == WEFT_FLOAT16 || entry->ints[0] == WEFT_BFLOAT16)) {
                return true;
            }
        }
    }
    return false;
}

weft_type widenable_type(const weft_node *node)
{
    weft_type half = WEFT_UNDEFINED;
    for (size_t i = 0; i < node->input_count; i++) {
        if (is_half(node->inputs[i])) {
            half = node->inputs[i]->type;
        }
    }
    bool has_members = node->placement != NULL && node->placement->member_count > 0;
    if (half == WEFT_UNDEFINED || has_members || names_half_type(node) || node_is(node, "Cast") ||
        node_is(node, "BitCast")) {
        return WEFT_UNDEFINED;
    }
    for (size_t i = 0; i < node->input_count; i++) {
        const value *input = node->inputs[i];
        if (is_floating(input) &&
            (!is_plain_tensor(input) || (input->type != half && !may_mix_types(node)))) {
            return WEFT_UNDEFINED;
        }
    }
    return half;
}

/* A constant is converted only when it is read, so a kernel can still keep it narrow. */
static value *wide_value(model *owner, graph *scope, const value *half)
{
    if (half->weights != NULL) {
        value *wide = value_derive(owner, half, WEFT_FLOAT32);
        if (wide != NULL) {
            wide->weights->exact_in = half->type;
        }
        return wide;
    }
    const char *name = region_format(&owner->memory, "%s@float32", half->name);
    value *wide = name != NULL ? value_new(owner, scope, name, WEFT_FLOAT32) : NULL;
    if (wide != NULL) {
        wide->uses = 1;
        wide->shape_like = half->shape_like;
    }
    return wide;
}

static bool widen_values(model *owner, graph *scope, value **values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (is_half(values[i])) {
            values[i] = wide_value(owner, scope, values[i]);
            if (values[i] == NULL) {
                return false;
            }
        }
    }
    return true;
}

weft_node *wide_form(model *owner, const weft_node *node)
{
    weft_node *wide = node_clone(owner, node);
    bool complete = wide != NULL &&
                    widen_values(owner, node->owner, wide->inputs, wide->input_count) &&
                    widen_values(owner, node->owner, wide->outputs, wide->output_count);
    return complete ? wide : NULL;
}

/* The Cast has the node's name, since it is part of that node's work. */
static weft_status add_cast(model *owner, const weft_node *node, weft_node *position, value *from,
                            value *to)
{
    weft_node *cast = build_cast(owner, from, to);
    placement *where = region_new(&owner->memory, 1, sizeof *where);
    if (cast == NULL || where == NULL) {
        return OUT_OF_MEMORY;
    }
    const char *reason = offer_node(node->placement->caster, cast, where);
    if (reason != NULL) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED, "%s: %s does not take a Cast for it: %s",
                         node_label(node).text, node->placement->caster->module->name, reason);
    }
    cast->name = node->name;
    cast->placement = where;
    graph_insert(node->owner, position, cast);
    return WEFT_OK;
}

/* Readers in one graph share a Cast. */
static weft_status widen_input(model *owner, weft_node *node, value **read, value *wide)
{
    value *half = *read;
    *read = wide;
    if (wide == half || wide->weights != NULL) {
        return WEFT_OK;
    }
    if (half->wide_form != NULL && half->wide_form->owner == node->owner) {
        *read = half->wide_form;
        (*read)->uses++;
        return WEFT_OK;
    }
    half->wide_form = wide;
    return add_cast(owner, node, node, half, wide);
}

weft_status widen_node(model *owner, weft_node *node)
{
    const weft_node *wide = wide_form(owner, node);
    if (wide == NULL) {
        return OUT_OF_MEMORY;
    }
    for (size_t i = 0; i < node->input_count; i++) {
        TRY(widen_input(owner, node, &node->inputs[i], wide->inputs[i]));
    }
    for (size_t i = 0; i < node->output_count; i++) {
        if (wide->outputs[i] != node->outputs[i]) {
            TRY(add_cast(owner, node, node->next, wide->outputs[i], node->outputs[i]));
            node->outputs[i] = wide->outputs[i];
            node->outputs[i]->producer = node;
        }
    }
    return WEFT_OK;
}
