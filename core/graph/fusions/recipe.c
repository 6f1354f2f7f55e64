#include "core/graph/fusions.h"

bool is_unfinished_product(const weft_node *node)
{
    return node->input_count <= FUSED_INPUTS && node->attribute_count < FUSED_ATTRIBUTES &&
           node_attribute(node, "activation", ATTRIBUTE_STRING) == NULL;
}

void recipe_like(recipe *fused, const weft_node *product)
{
    *fused =
        (recipe){WEFT_DOMAIN, product->op, WEFT_OPSET, .attribute_count = product->attribute_count};
    for (size_t i = 0; i < product->input_count; i++) {
        fused->inputs[i] = product->inputs[i];
    }
    for (size_t i = 0; i < product->attribute_count; i++) {
        fused->attributes[i] = product->attributes[i];
    }
}

void recipe_add_int(recipe *fused, const char *name, int64_t number)
{
    int64_t *kept = &fused->numbers[fused->attribute_count].integer;
    *kept = number;
    fused->attributes[fused->attribute_count++] = (attribute){name, ATTRIBUTE_INT, 1, .ints = kept};
}

void recipe_add_float(recipe *fused, const char *name, float number)
{
    float *kept = &fused->numbers[fused->attribute_count].real;
    *kept = number;
    fused->attributes[fused->attribute_count++] =
        (attribute){name, ATTRIBUTE_FLOAT, 1, .floats = kept};
}

void recipe_add_string(recipe *fused, const char *name, const char *const *text)
{
    fused->attributes[fused->attribute_count++] =
        (attribute){name, ATTRIBUTE_STRING, 1, .strings = text};
}
