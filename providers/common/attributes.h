/* A node's attributes, and the state that a kernel keeps of them. */
#ifndef PROVIDERS_COMMON_ATTRIBUTES_H
#define PROVIDERS_COMMON_ATTRIBUTES_H

#include "providers/common/host.h"

/* Makes a copy of `state` a kernel's state. */
weft_status keep_state(weft_setup *setup, const void *state, size_t size);

/* Makes the integer attribute `name` a kernel's whole state, which kept_attribute() reads. */
weft_status keep_attribute(weft_setup *setup, const char *name, int64_t fallback);

static inline int64_t kept_attribute(const weft_call *call)
{
    return *(const int64_t *)call->state;
}

/* A copy of a list of integers that lasts as long as the node. */
weft_status keep_integers(weft_node *node, const char *name, const int64_t **items, size_t *count);

/* An integer that must be at least 1, and so must be given if `fallback` is 0. */
weft_status read_count(const weft_node *node, const char *name, int64_t fallback, int64_t *count);

#define NO_CHOICE SIZE_MAX

/* A string attribute's position in names such as "avg|max", or NO_CHOICE. It defaults to 0. */
size_t attribute_choice(const weft_node *node, const char *attribute, const char *names);

/* The same, with an error in place of NO_CHOICE. */
weft_status read_choice(const weft_node *node, const char *attribute, const char *names,
                        size_t *position);

#endif
