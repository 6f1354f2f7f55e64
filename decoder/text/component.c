#include "decoder/text/component.h"

#include "decoder/status.h"
#include "decoder/text/vocabulary.h"

weft_status component_read(json_t *component, const char *list_key, const component_type *types,
                           void *target)
{
    if (component == NULL || json_is_null(component)) {
        return WEFT_OK;
    }
    weft_string name = {0};
    TRY(field_need_text(component, "type", &name));
    if (field_is(component, "type", "Sequence")) {
        json_t *list = json_object_get(component, list_key);
        if (!json_is_array(list)) {
            return weft_fail(WEFT_ERROR_CONFIG, "a Sequence has no list \"%s\"", list_key);
        }
        for (size_t i = 0; i < json_array_size(list); i++) {
            TRY(component_read(json_array_get(list, i), list_key, types, target));
        }
        return WEFT_OK;
    }
    for (; types->name != NULL; types++) {
        if (field_is(component, "type", types->name)) {
            return failing_in(types->name, types->read(target, component, types->variant));
        }
    }
    return weft_fail(WEFT_ERROR_UNSUPPORTED, "the type \"%s\" is not supported", name.bytes);
}

weft_status component_check_room(size_t count)
{
    if (count == MOST_TEXT_STEPS) {
        (void)weft_fail(WEFT_ERROR_UNSUPPORTED, "there are more than %d steps", MOST_TEXT_STEPS);
        return WEFT_ERROR_UNSUPPORTED;
    }
    return WEFT_OK;
}

bool field_flag(const json_t *object, const char *key, bool fallback)
{
    const json_t *value = json_object_get(object, key);
    return json_is_boolean(value) ? json_is_true(value) : fallback;
}

weft_string field_text(const json_t *object, const char *key, const char *fallback)
{
    const json_t *value = json_object_get(object, key);
    if (!json_is_string(value)) {
        return string_of(fallback);
    }
    return (weft_string){json_string_value(value), json_string_length(value)};
}

bool field_is(const json_t *object, const char *key, const char *text)
{
    return string_equal(field_text(object, key, ""), string_of(text));
}

weft_status field_need_text(const json_t *object, const char *key, weft_string *text)
{
    *text = field_text(object, key, "");
    if (text->length == 0) {
        return weft_fail(WEFT_ERROR_CONFIG, "\"%s\" is missing, empty or not text", key);
    }
    return WEFT_OK;
}

weft_status value_need_id(const json_t *value, const char *what, int64_t *id)
{
    *id = json_integer_value(value);
    if (!json_is_integer(value) || *id < 0 || *id >= VOCABULARY_MOST_IDS) {
        return weft_fail(WEFT_ERROR_CONFIG, "\"%s\" has no id from 0 to %d", what,
                         VOCABULARY_MOST_IDS - 1);
    }
    return WEFT_OK;
}

weft_status field_prepend_scheme(const json_t *object, prepend_scheme *scheme)
{
    static const char *const names[] = {"always", "first", "never"};
    bool prepends = field_flag(object, "add_prefix_space", true);
    weft_string name = field_text(object, "prepend_scheme", prepends ? "always" : "never");
    for (*scheme = PREPEND_ALWAYS; *scheme <= PREPEND_NEVER; (*scheme)++) {
        if (string_equal(name, string_of(names[*scheme]))) {
            return WEFT_OK;
        }
    }
    return weft_fail(WEFT_ERROR_UNSUPPORTED, "the prepend_scheme \"%s\" is not supported",
                     name.bytes);
}
