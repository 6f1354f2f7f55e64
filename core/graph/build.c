#include "core/graph/build.h"

#include <string.h>

#include "core/base/error.h"
#include "core/graph/uses.h"
#include "core/runtime/builtin.h"

/* The opset in which recipes are written, whatever the model's is. */
#define RECIPE_OPSET 18

weft_status build_attribute(model *owner, weft_node *node, attribute added)
{
    size_t count = node->attribute_count;
    attribute *longer = region_new(&owner->memory, count + 1, sizeof *longer);
    if (longer == NULL) {
        return OUT_OF_MEMORY;
    }
    for (size_t i = 0; i < count; i++) {
        longer[i] = node->attributes[i];
    }
    longer[count] = added;
    node->attributes = longer;
    node->attribute_count++;
    return WEFT_OK;
}

weft_status build_int_attribute(model *owner, weft_node *node, const char *name, int64_t number)
{
    const int64_t *kept = region_copy(&owner->memory, &number, 1, sizeof number);
    return kept != NULL
               ? build_attribute(owner, node, (attribute){name, ATTRIBUTE_INT, 1, .ints = kept})
               : OUT_OF_MEMORY;
}

weft_node *build_cast(model *owner, value *from, value *to)
{
    weft_node *node = node_new(owner, "", "Cast", RECIPE_OPSET, 1, 1);
    if (node == NULL || build_int_attribute(owner, node, "to", to->type) != WEFT_OK) {
        return NULL;
    }
    node->inputs[0] = from;
    node->outputs[0] = to;
    return node;
}

weft_status add_node(builder at, const node_recipe *recipe, value **output)
{
    size_t count = 1;
    while (count < RECIPE_INPUTS && recipe->inputs[count] != NULL) {
        count++;
    }
    const value *first = recipe->inputs[0];
    weft_node *node = node_new(at.owner, recipe->is_own ? WEFT_DOMAIN : "", recipe->op,
                               recipe->is_own ? WEFT_OPSET : RECIPE_OPSET, count, 1);
    const char *name = region_format(&at.owner->memory, "%s@%s", first->name, recipe->op);
    weft_type type = recipe->type != WEFT_UNDEFINED ? recipe->type : first->type;
    *output = node != NULL && name != NULL ? value_new(at.owner, at.scope, name, type) : NULL;
    if (*output == NULL) {
        return OUT_OF_MEMORY;
    }
    memcpy(node->inputs, recipe->inputs, count * sizeof(value *));
    node->outputs[0] = *output;
    if (recipe->number_name != NULL) {
        TRY(build_int_attribute(at.owner, node, recipe->number_name, recipe->number));
    }
    graph_insert(at.scope, at.node, node);
    node_add_uses(node);
    return WEFT_OK;
}

weft_status build_if(builder at, value *condition, const value *like, value **output)
{
    static const char *const names[] = {"then_branch", "else_branch"};
    region *memory = &at.owner->memory;
    attribute *branches = region_new(memory, COUNT_OF(names), sizeof *branches);
    graph *bodies = region_new(memory, COUNT_OF(names), sizeof *bodies);
    value **results = region_new(memory, COUNT_OF(names), sizeof(value *));
    if (branches == NULL || bodies == NULL || results == NULL) {
        return OUT_OF_MEMORY;
    }
    value *made = NULL;
    TRY(add_node(at, &(node_recipe){"If", {condition}, .type = like->type}, &made));
    made->name = like->name;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        bodies[i] = (graph){.holder = made->producer, .output_count = 1, .outputs = &results[i]};
        branches[i] = (attribute){names[i], ATTRIBUTE_GRAPH, 1, .body = &bodies[i]};
    }
    made->producer->attribute_count = COUNT_OF(names);
    made->producer->attributes = branches;
    *output = made;
    return WEFT_OK;
}

static weft_status new_integers(model *owner, const int64_t *items, size_t count, constant **made)
{
    *made = constant_new(owner);
    if (*made == NULL) {
        return OUT_OF_MEMORY;
    }
    TRY(tensor_init(&(*made)->tensor, WEFT_INT64, 1, &(int64_t){(int64_t)count}));
    return constant_fill(*made, items);
}

weft_status build_integers(builder at, const int64_t *items, size_t count, value **made)
{
    *made = value_new(at.owner, at.scope, "integers", WEFT_INT64);
    return *made != NULL ? new_integers(at.owner, items, count, &(*made)->weights) : OUT_OF_MEMORY;
}

weft_status build_list_input(model *owner, const char *name, value **input)
{
    graph *top = owner->top;
    value **longer = region_new(&owner->memory, top->input_count + 1, sizeof(value *));
    *input = longer != NULL ? value_new(owner, top, name, WEFT_INT64) : NULL;
    if (*input == NULL) {
        return OUT_OF_MEMORY;
    }
    for (size_t i = 0; i < top->input_count; i++) {
        longer[i] = top->inputs[i];
    }
    longer[top->input_count++] = *input;
    top->inputs = longer;
    return new_integers(owner, &(int64_t){0}, 0, &(*input)->fallback);
}

void redirect_read(value **read, value *heir)
{
    (*read)->uses--;
    heir->uses++;
    *read = heir;
}

ptrdiff_t if_output_index(const value *made)
{
    const weft_node *node = made->producer;
    for (size_t i = 0; node != NULL && node_is(node, "If") && i < node->output_count; i++) {
        if (node->outputs[i] == made) {
            return (ptrdiff_t)i;
        }
    }
    return -1;
}

graph *if_branch(const weft_node *node, size_t index)
{
    return builtin_body(builtin_find(node), node, index);
}
