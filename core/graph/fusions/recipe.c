#include "core/graph/fusions.h"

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
