/* Reading the components of a tokenizer.json: objects with a "type", alone or in a Sequence. */
#ifndef DECODER_TEXT_COMPONENT_H
#define DECODER_TEXT_COMPONENT_H

#include <jansson.h>

#include "decoder/text/buffer.h"

#define MOST_TEXT_STEPS 32

/* `variant` is the table's, so that one function can serve several types. */
typedef weft_status component_fn(void *target, json_t *component, int variant);

typedef struct component_type {
    const char *name;
    component_fn *read;
    int variant;
} component_type;

/*
 * Reads `component`, which may be absent or null, by its row of `types`; the last row has no name.
 * A Sequence lists its components under `list_key`.
 */
weft_status component_read(json_t *component, const char *list_key, const component_type *types,
                           void *target);

/* Fails if a chain with `count` steps has no room for another. */
weft_status component_check_room(size_t count);

/* These give `fallback` for a field that is absent or null. Text lives as long as the object. */
bool field_flag(const json_t *object, const char *key, bool fallback);
weft_string field_text(const json_t *object, const char *key, const char *fallback);
bool field_is(const json_t *object, const char *key, const char *text);

/* Fails unless the field is text that is not empty. */
weft_status field_need_text(const json_t *object, const char *key, weft_string *text);

/* Fails unless the value is an id that a vocabulary could have. `what` is for the message. */
weft_status value_need_id(const json_t *value, const char *what, int64_t *id);

typedef enum prepend_scheme {
    PREPEND_ALWAYS,
    PREPEND_FIRST,
    PREPEND_NEVER
} prepend_scheme;

/* Where a Metaspace puts its mark before text, which older files say in another way. */
weft_status field_prepend_scheme(const json_t *object, prepend_scheme *scheme);

#endif
