#include "core/graph/lower/rules.h"

#include <string.h>

#include "core/base/text.h"

bool has(const lowering *to, const char *name)
{
    return named(to, (weft_string){name, strlen(name)}) != NULL;
}

bool gives(const lowering *to, size_t index)
{
    return index < to->node->output_count && to->node->outputs[index] != NULL;
}

weft_type type_of(const lowering *to, const char *name)
{
    const value *item = named(to, (weft_string){name, strlen(name)});
    return item != NULL ? item->type : WEFT_UNDEFINED;
}

bool has_attribute(const lowering *to, const char *name)
{
    for (size_t i = 0; i < to->node->attribute_count; i++) {
        if (strcmp(to->node->attributes[i].name, name) == 0) {
            return true;
        }
    }
    return false;
}

long long integer(const lowering *to, const char *name, long long fallback)
{
    return node_int(to->node, name, fallback);
}

double real(const lowering *to, const char *name, double fallback)
{
    const attribute *found = node_attribute(to->node, name, ATTRIBUTE_FLOAT);
    return found != NULL ? found->floats[0] : fallback;
}

long long positive(lowering *to, const char *name)
{
    const long long number = integer(to, name, 0);
    if (number < 1 || number > INT32_MAX) {
        refuse(to, "it needs an attribute %s from 1 to %d", name, INT32_MAX);
        return 1;
    }
    return number;
}

size_t choice(lowering *to, const char *name, const char *const *choices)
{
    const attribute *found = node_attribute(to->node, name, ATTRIBUTE_STRING);
    message_text listed = {0};
    for (size_t i = 0; choices[i] != NULL; i++) {
        if (found == NULL || strcmp(found->strings[0], choices[i]) == 0) {
            return i;
        }
        text_append(&listed, "%s%s",
                    i == 0                   ? ""
                    : choices[i + 1] != NULL ? ", "
                                             : " or ",
                    choices[i]);
    }
    refuse(to, "%s is \"%.60s\", but must be %.150s", name, found != NULL ? found->strings[0] : "",
           listed.text);
    return 0;
}
