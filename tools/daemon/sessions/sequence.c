#include "tools/daemon/sessions/sequence.h"

#include <string.h>

#include "tools/daemon/protocol/json_body.h"

/* As in Triton, 7 and "7" are two ids, and 0 and "" are none. */
static weft_status read_id(const json_t *given, sequence *self)
{
    const char *digits = json_string_value(json_array_get(given, 0));
    const char *text = digits != NULL ? digits + strspn(digits, "0") : json_string_value(given);
    if (given == NULL || json_is_null(given) || (text != NULL && *text == '\0')) {
        return WEFT_OK;
    }
    if (text == NULL || strlen(text) > MOST_ID_BYTES ||
        (digits != NULL && digits[strspn(digits, "0123456789")] != '\0')) {
        return weft_fail(
            WEFT_ERROR_ARGUMENT,
            "sequence_id must be an unsigned 64-bit integer, or a string of at most %d "
            "bytes",
            MOST_ID_BYTES);
    }
    (void)snprintf(self->id, sizeof self->id, digits != NULL ? "%s" : "\"%s\"", text);
    return WEFT_OK;
}

weft_status sequence_read(const inference *call, sequence *self)
{
    *self = (sequence){0};
    TRY(read_id(json_object_get(call->parameters, "sequence_id"), self));
    TRY(optional_flag(call->parameters, "sequence_start", &self->is_start));
    TRY(optional_flag(call->parameters, "sequence_end", &self->is_end));
    if (self->id[0] == '\0' && (self->is_start || self->is_end)) {
        return weft_fail(WEFT_ERROR_ARGUMENT,
                         "sequence_start and sequence_end need a sequence_id other than 0 or \"\"");
    }
    return WEFT_OK;
}
