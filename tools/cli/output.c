/* Text, JSON and failures, as all commands write them. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <utf8proc.h>

#include "tools/cli/cli.h"

size_t cli_character_size(const char *text)
{
    utf8proc_int32_t code = 0;
    utf8proc_ssize_t size =
        utf8proc_iterate((const utf8proc_uint8_t *)text, (utf8proc_ssize_t)strnlen(text, 4), &code);
    return size > 0 ? (size_t)size : 0;
}

void cli_print_lines(FILE *stream, const char *text, const char *separator)
{
    while (*text != '\0') {
        unsigned char byte = (unsigned char)*text;
        size_t size = cli_character_size(text);
        bool is_control =
            byte < ' ' || byte == 0x7F || (byte == 0xC2 && (unsigned char)text[1] < 0xA0);
        if (byte == '\n' && separator != NULL) {
            (void)fputs(separator, stream);
        } else if (size == 0 || is_control) {
            (void)fprintf(stream, "\\x%02x", byte);
            size = 1;
        } else {
            (void)fwrite(text, 1, size, stream);
        }
        text += size;
    }
}

void cli_print_text(FILE *stream, const char *text)
{
    cli_print_lines(stream, text, NULL);
}

void cli_print_port(FILE *stream, const weft_port *port)
{
    (void)fputs(port->is_optional ? "optional " : "", stream);
    (void)fputs(port->is_sequence ? "sequence of " : "", stream);
    (void)fprintf(stream, "%s [%s", weft_type_name(port->type), port->rank < 0 ? "..." : "");
    for (int32_t axis = 0; axis < port->rank; axis++) {
        (void)fputs(axis > 0 ? "," : "", stream);
        if (port->dims[axis] >= 0) {
            (void)fprintf(stream, "%" PRId64, port->dims[axis]);
        } else {
            cli_print_text(stream, port->dim_names[axis] != NULL ? port->dim_names[axis] : "?");
        }
    }
    (void)fputc(']', stream);
}

void cli_print_value(FILE *stream, const weft_value *value)
{
    if (value == NULL) {
        (void)fputs("absent", stream);
        return;
    }
    if (weft_value_items(value) != NULL) {
        size_t count = weft_value_count(value);
        (void)fprintf(stream, "sequence of %zu %s tensor%s", count,
                      weft_type_name(weft_value_type(value)), count == 1 ? "" : "s");
        return;
    }
    static const char *const unnamed[WEFT_MAX_RANK] = {NULL};
    const weft_port port = {
        .type = weft_value_type(value),
        .rank = (int32_t)weft_value_rank(value),
        .dims = weft_value_dims(value),
        .dim_names = unnamed,
    };
    cli_print_port(stream, &port);
}

json_t *cli_json_text(const char *text)
{
    if (text == NULL) {
        return json_null();
    }
    char *valid = calloc(strlen(text) + 1, strlen(CLI_REPLACEMENT_CHARACTER));
    if (valid == NULL) {
        return NULL;
    }
    for (char *end = valid; *text != '\0';) {
        size_t size = cli_character_size(text);
        end = size > 0 ? mempcpy(end, text, size) : stpcpy(end, CLI_REPLACEMENT_CHARACTER);
        text += size > 0 ? size : 1;
    }
    json_t *result = json_string(valid);
    free(valid);
    return result;
}

json_t *cli_json_texts(const char *const *texts, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) {
        cli_json_append(&array, cli_json_text(texts[i]));
    }
    return array;
}

void cli_json_append(json_t **array, json_t *item)
{
    if (json_array_append_new(*array, item) != 0) {
        json_decref(*array);
        *array = NULL;
    }
}

weft_status cli_write_json(FILE *stream, json_t *value)
{
    char *line = value != NULL ? json_dumps(value, JSON_COMPACT | JSON_REAL_PRECISION(9)) : NULL;
    json_decref(value);
    if (line == NULL) {
        return weft_fail(WEFT_ERROR_MEMORY, "cannot put the result into JSON");
    }
    (void)fprintf(stream, "%s\n", line);
    free(line);
    return WEFT_OK;
}

weft_status cli_print_json(json_t *value)
{
    TRY(cli_write_json(stdout, value));
    return cli_flush();
}

weft_status cli_flush(void)
{
    if (fflush(stdout) != 0) {
        return cli_fail_errno("standard output", "write");
    }
    return ferror(stdout) ? weft_fail(WEFT_ERROR_IO, "standard output: cannot write") : WEFT_OK;
}

weft_status cli_context(weft_status status, const char *context)
{
    return status == WEFT_OK ? status : weft_fail(status, "%s: %s", context, weft_last_error());
}

weft_status cli_fail_errno(const char *path, const char *action)
{
    return weft_fail(WEFT_ERROR_IO, "%s: cannot %s: %s", path, action, strerror(errno));
}

weft_status cli_out_of_memory(void)
{
    return weft_fail(WEFT_ERROR_MEMORY, "out of memory");
}
