#include "providers/common/attributes.h"

#include <inttypes.h>
#include <string.h>

weft_status keep_attribute(weft_setup *setup, const char *name, int64_t fallback)
{
    int64_t value = host->attribute_int(setup->node, name, fallback);
    return keep_state(setup, &value, sizeof value);
}

weft_status keep_state(weft_setup *setup, const void *state, size_t size)
{
    setup->state = host->node_memory(setup->node, 1, size);
    if (setup->state == NULL) {
        return WEFT_ERROR_MEMORY;
    }
    memcpy(setup->state, state, size);
    return WEFT_OK;
}

weft_status keep_integers(weft_node *node, const char *name, const int64_t **items, size_t *count)
{
    const int64_t *given = host->attribute_ints(node, name, count);
    int64_t *copy = host->node_memory(node, *count, sizeof *copy);
    for (size_t i = 0; copy != NULL && i < *count; i++) {
        copy[i] = given[i];
    }
    *items = copy;
    return copy != NULL ? WEFT_OK : WEFT_ERROR_MEMORY;
}

weft_status read_count(const weft_node *node, const char *name, int64_t fallback, int64_t *count)
{
    *count = host->attribute_int(node, name, fallback);
    if (*count < 1) {
        return host->fail(WEFT_ERROR_MODEL, "%s is %" PRId64 ", but must be at least 1", name,
                          *count);
    }
    return WEFT_OK;
}

size_t attribute_choice(const weft_node *node, const char *attribute, const char *names)
{
    const char *given = host->attribute_string(node, attribute, NULL);
    for (size_t position = 0; given != NULL; position++) {
        const size_t length = strcspn(names, "|");
        if (length == strlen(given) && strncmp(names, given, length) == 0) {
            return position;
        }
        if (names[length] == '\0') {
            return NO_CHOICE;
        }
        names += length + 1;
    }
    return 0;
}

weft_status read_choice(const weft_node *node, const char *attribute, const char *names,
                        size_t *position)
{
    *position = attribute_choice(node, attribute, names);
    return *position != NO_CHOICE
               ? WEFT_OK
               : host->fail(WEFT_ERROR_MODEL, "%s is \"%s\", but must be one of %s", attribute,
                            host->attribute_string(node, attribute, ""), names);
}
