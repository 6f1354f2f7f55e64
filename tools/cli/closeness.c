#include "tools/cli/closeness.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "tools/cli/numbers.h"

#define SHAPE_TEXT_SIZE (WEFT_MAX_RANK * sizeof "9223372036854775807,")
#define MOST_SHOWN 60 /* bytes of a string */

static weft_string string_at(const weft_value *value, size_t index)
{
    weft_string string = ((const weft_string *)weft_value_data(value))[index];
    return string.length > 0 ? string : (weft_string){"", 0};
}

static bool is_close(const weft_value *found, const weft_value *expected, size_t index,
                     tolerance allowed)
{
    weft_type type = weft_value_type(found);
    if (type == WEFT_STRING) {
        weft_string have = string_at(found, index);
        weft_string want = string_at(expected, index);
        return have.length == want.length && memcmp(have.bytes, want.bytes, have.length) == 0;
    }
    if (floats_in(type) == 0) {
        size_t size = weft_type_size(type);
        return memcmp((const char *)weft_value_data(found) + index * size,
                      (const char *)weft_value_data(expected) + index * size, size) == 0;
    }
    double have = number_at(found, index);
    double want = number_at(expected, index);
    if (!isfinite(have) || !isfinite(want)) {
        return have == want || (isnan(have) && isnan(want));
    }
    return fabs(have - want) <= allowed.absolute + allowed.relative * fabs(want);
}

static const char *list_text(const int64_t *numbers, size_t count, char text[SHAPE_TEXT_SIZE])
{
    size_t length = 0;
    text[0] = '\0';
    for (size_t i = 0; i < count; i++) {
        length += (size_t)snprintf(text + length, SHAPE_TEXT_SIZE - length, "%s%" PRId64,
                                   i > 0 ? "," : "", numbers[i]);
    }
    return text;
}

static weft_status check_type_and_shape(const weft_value *found, const weft_value *expected)
{
    char have[SHAPE_TEXT_SIZE];
    char want[SHAPE_TEXT_SIZE];
    list_text(weft_value_dims(found), weft_value_rank(found), have);
    list_text(weft_value_dims(expected), weft_value_rank(expected), want);
    if (weft_value_type(found) == weft_value_type(expected) && strcmp(have, want) == 0) {
        return WEFT_OK;
    }
    return weft_fail(WEFT_ERROR_ARGUMENT, "got %s [%s], expected %s [%s]",
                     weft_type_name(weft_value_type(found)), have,
                     weft_type_name(weft_value_type(expected)), want);
}

static int shown_length(weft_string string)
{
    return string.length < MOST_SHOWN ? (int)string.length : MOST_SHOWN;
}

static weft_status check_tensor(const weft_value *found, const weft_value *expected,
                                tolerance allowed)
{
    TRY(check_type_and_shape(found, expected));
    size_t floats = floats_in(weft_value_type(found));
    size_t parts = floats > 0 ? floats : 1;
    size_t count = weft_value_count(found) * parts;
    size_t differing = 0;
    size_t first = 0;
    for (size_t i = count; i-- > 0;) {
        if (!is_close(found, expected, i, allowed)) {
            differing++;
            first = i;
        }
    }
    if (differing == 0) {
        return WEFT_OK;
    }
    int64_t position[WEFT_MAX_RANK] = {0};
    int64_t rest = (int64_t)(first / parts);
    for (size_t axis = weft_value_rank(found); axis-- > 0;) {
        position[axis] = rest % weft_value_dims(found)[axis];
        rest /= weft_value_dims(found)[axis];
    }
    char text[SHAPE_TEXT_SIZE];
    list_text(position, weft_value_rank(found), text);
    if (weft_value_type(found) == WEFT_STRING) {
        weft_string have = string_at(found, first);
        weft_string want = string_at(expected, first);
        return weft_fail(WEFT_ERROR_ARGUMENT,
                         "%zu of %zu strings differ; at [%s] got \"%.*s\", expected \"%.*s\"",
                         differing, count, text, shown_length(have), have.bytes, shown_length(want),
                         want.bytes);
    }
    int digits = floats > 0 && weft_type_size(weft_value_type(found)) / parts < 8 ? 9 : 17;
    return weft_fail(WEFT_ERROR_ARGUMENT,
                     "%zu of %zu numbers differ; at [%s] got %.*g, expected %.*g", differing, count,
                     text, digits, number_at(found, first), digits, number_at(expected, first));
}

static weft_status check_sequence(const weft_value *found, const weft_value *expected,
                                  tolerance allowed)
{
    size_t count = weft_value_count(found);
    if (count != weft_value_count(expected)) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "got a sequence of length %zu, expected %zu", count,
                         weft_value_count(expected));
    }
    for (size_t i = 0; i < count; i++) {
        weft_status status =
            check_tensor(weft_value_items(found)[i], weft_value_items(expected)[i], allowed);
        if (status != WEFT_OK) {
            return weft_fail(status, "item %zu: %s", i, weft_last_error());
        }
    }
    return WEFT_OK;
}

static const char *kind_of(const weft_value *value)
{
    if (value == NULL) {
        return "no value";
    }
    return weft_value_items(value) != NULL ? "a sequence" : "a tensor";
}

weft_status check_close(const weft_value *found, const weft_value *expected, tolerance allowed)
{
    if (strcmp(kind_of(found), kind_of(expected)) != 0) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "got %s, expected %s", kind_of(found),
                         kind_of(expected));
    }
    if (found == NULL) {
        return WEFT_OK;
    }
    return weft_value_items(found) != NULL ? check_sequence(found, expected, allowed)
                                           : check_tensor(found, expected, allowed);
}

weft_status check_output_close(const weft_port *port, const weft_value *found,
                               const weft_value *expected, tolerance allowed)
{
    weft_status status = check_close(found, expected, allowed);
    return status == WEFT_OK
               ? status
               : weft_fail(status, "output \"%s\": %s", port->name, weft_last_error());
}
