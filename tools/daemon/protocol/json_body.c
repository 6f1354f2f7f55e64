#include "tools/daemon/protocol/json_body.h"

#include <microhttpd.h>

#include "tools/common/text.h"

/* A tree of JSON can take forty times the memory of its text. Tensors' elements never get here. */
#define MOST_JSON_BYTES (1U << 20)

weft_status parse_object(exchange *request, const char *text, size_t size, json_t **object)
{
    if (size > MOST_JSON_BYTES) {
        return exchange_refuse(request, MHD_HTTP_CONTENT_TOO_LARGE,
                               "besides tensors' data, the JSON has more than %u bytes",
                               MOST_JSON_BYTES);
    }
    const char *start = skip_byte_order_mark(text);
    json_error_t error;
    *object = json_loadb(start, size - (size_t)(start - text), JSON_REJECT_DUPLICATES, &error);
    if (*object == NULL) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "the body is not valid JSON: line %d: %s", error.line,
                         error.text);
    }
    if (!json_is_object(*object)) {
        json_decref(*object);
        *object = NULL;
        return weft_fail(WEFT_ERROR_ARGUMENT, "the body must be a JSON object");
    }
    return WEFT_OK;
}

weft_status optional_field(const json_t *object, const char *key, json_type type, json_t **field)
{
    static const char *const type_names[] = {
        [JSON_OBJECT] = "an object",   [JSON_ARRAY] = "an array", [JSON_STRING] = "a string",
        [JSON_INTEGER] = "an integer", [JSON_REAL] = "a number",  [JSON_TRUE] = "true or false",
    };
    json_t *found = json_object_get(object, key);
    *field = NULL;
    if (found == NULL || json_is_null(found)) {
        return WEFT_OK;
    }
    if (json_typeof(found) != type && !(type == JSON_TRUE && json_is_false(found)) &&
        !(type == JSON_REAL && json_is_integer(found))) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "\"%s\" must be %s", key, type_names[type]);
    }
    *field = found;
    return WEFT_OK;
}

weft_status required_field(const json_t *object, const char *key, json_type type, json_t **field)
{
    TRY(optional_field(object, key, type, field));
    return *field != NULL ? WEFT_OK : weft_fail(WEFT_ERROR_ARGUMENT, "\"%s\" is missing", key);
}

weft_status optional_flag(const json_t *object, const char *key, bool *flag)
{
    json_t *field = NULL;
    TRY(optional_field(object, key, JSON_TRUE, &field));
    *flag = field != NULL ? json_is_true(field) : *flag;
    return WEFT_OK;
}
