/* The JSON of a request: parsing it, and taking typed fields from it. */
#ifndef TOOLS_DAEMON_PROTOCOL_JSON_BODY_H
#define TOOLS_DAEMON_PROTOCOL_JSON_BODY_H

#include "tools/daemon/http/exchange.h"

/* Fails unless the text is one object. The caller releases it. */
weft_status parse_object(exchange *request, const char *text, size_t size, json_t **object);

/*
 * Gives NULL for a field that is absent or null, as are all of a NULL `object`, and fails for one
 * of another type. JSON_TRUE stands for a boolean, and JSON_REAL for any number.
 */
weft_status optional_field(const json_t *object, const char *key, json_type type, json_t **field);
weft_status required_field(const json_t *object, const char *key, json_type type, json_t **field);

/* Leaves `*flag` as it is if the field is absent. */
weft_status optional_flag(const json_t *object, const char *key, bool *flag);

#endif
