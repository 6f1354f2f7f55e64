/* Elements as a JSON array. They are read straight into their tensor. */
#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "tools/common/text.h"
#include "tools/daemon/protocol/datatype.h"
#include "tools/daemon/protocol/elements.h"
#include "tools/daemon/protocol/outline.h"
#include "tools/daemon/protocol/scalar.h"

typedef struct reader {
    const tensor_form *form;
    const char *at;
    const char *end;
    size_t count;   /* of the elements so far */
    char *elements; /* with room for the form's */
    char *pool;     /* where the next string's bytes go */
} reader;

/* The next character but blanks, or NUL at the end. */
static char peek(reader *self)
{
    while (self->at < self->end && isspace((unsigned char)*self->at)) {
        self->at++;
    }
    return (char)(self->at < self->end ? *self->at : '\0');
}

static const char *read_string(reader *self, weft_string *element)
{
    const char *end = *self->at == '"' ? skip_string(self->at, self->end) : self->at;
    json_t *string =
        json_loadb(self->at, (size_t)(end - self->at), JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    if (string == NULL) {
        return NULL;
    }
    *element = (weft_string){self->pool, json_string_length(string)};
    self->pool = mempcpy(self->pool, json_string_value(string), element->length);
    json_decref(string);
    return end;
}

static weft_status read_element(reader *self)
{
    weft_type type = self->form->type;
    if (self->count == self->form->count) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "\"data\" has more than the shape's %zu elements",
                         self->count);
    }
    void *element = self->elements + self->count * weft_type_size(type);
    const char *end =
        type == WEFT_STRING ? read_string(self, element) : scalar_read(self->at, type, element);
    if (end == NULL || strchr(",]" BLANKS, *end) == NULL) {
        size_t length = strcspn(self->at, ",]");
        return weft_fail(WEFT_ERROR_ARGUMENT, "element %zu is '%.*s', which %s cannot hold",
                         self->count, length < 40 ? (int)length : 40, self->at,
                         datatype_name(type));
    }
    self->at = end;
    self->count++;
    return WEFT_OK;
}

/* Arrays within arrays must follow the shape. */
static weft_status read_array(reader *self, size_t depth, bool is_nested)
{
    const tensor_form *form = self->form;
    size_t length = 0;
    self->at++;
    is_nested |= peek(self) == '[';
    bool holds_arrays = is_nested && depth + 1 < form->rank;
    for (; peek(self) != ']'; length++) {
        if (length > 0 && (peek(self) != ',' || ++self->at == self->end)) {
            return weft_fail(WEFT_ERROR_ARGUMENT, "\"data\" lacks a comma after %zu elements",
                             self->count);
        }
        if ((peek(self) == '[') != holds_arrays) {
            return weft_fail(WEFT_ERROR_ARGUMENT,
                             "\"data\" is neither flat nor nested %zu deep, as its shape is",
                             form->rank);
        }
        TRY(holds_arrays ? read_array(self, depth + 1, true) : read_element(self));
    }
    self->at++;
    if (is_nested && length != (size_t)form->dims[depth]) {
        return weft_fail(WEFT_ERROR_ARGUMENT,
                         "\"data\" has %zu items along axis %zu, but the shape has %zu", length,
                         depth, (size_t)form->dims[depth]);
    }
    return WEFT_OK;
}

static weft_status read_all(reader *self)
{
    TRY(read_array(self, 0, false));
    if (self->count != self->form->count) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "\"data\" has %zu elements, but the shape has %zu",
                         self->count, self->form->count);
    }
    return WEFT_OK;
}

/* No string is longer than its JSON. */
static weft_status read_strings(reader *self, weft_value **tensor)
{
    const tensor_form *form = self->form;
    size_t table_size = form->count * sizeof(weft_string);
    char *memory = malloc(table_size + (size_t)(self->end - self->at));
    if (memory == NULL) {
        return out_of_memory();
    }
    self->elements = memory;
    self->pool = memory + table_size;
    weft_status status = read_all(self);
    if (status == WEFT_OK) {
        status = weft_value_create(WEFT_STRING, form->rank, form->dims, memory, tensor);
    }
    free(memory);
    return status;
}

weft_status elements_from_json(const tensor_form *form, const char *text, const char *end,
                               weft_value **tensor)
{
    if (form->count > (size_t)(end - text) / 2) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "\"data\" has fewer than the shape's %zu elements",
                         form->count);
    }
    reader self = {form, text, end, .count = 0};
    if (form->type == WEFT_STRING) {
        return read_strings(&self, tensor);
    }
    TRY(weft_value_create(form->type, form->rank, form->dims, NULL, tensor));
    self.elements = weft_value_data(*tensor);
    return read_all(&self);
}

/* ---- Writing ---- */

static weft_status write_string(FILE *stream, const weft_string *element)
{
    json_t *string = json_stringn(element->length > 0 ? element->bytes : "", element->length);
    if (string == NULL) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "a string is not UTF-8, so it needs binary_data");
    }
    (void)json_dumpf(string, stream, JSON_ENCODE_ANY);
    json_decref(string);
    return WEFT_OK;
}

weft_status elements_to_json(const weft_value *tensor, FILE *stream)
{
    weft_type type = weft_value_type(tensor);
    const char *elements = weft_value_data(tensor);
    (void)fputc('[', stream);
    for (size_t i = 0; i < weft_value_count(tensor); i++) {
        const void *element = elements + i * weft_type_size(type);
        if (i > 0) {
            (void)fputc(',', stream);
        }
        if (type == WEFT_STRING) {
            TRY(write_string(stream, element));
        } else {
            scalar_write(stream, type, element);
        }
    }
    (void)fputc(']', stream);
    return WEFT_OK;
}
