/* Ports, values and JSON, as all commands write them. */
#include <inttypes.h>
#include <stdlib.h>

#include "tools/cli/cli.h"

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
            print_text(stream, port->dim_names[axis] != NULL ? port->dim_names[axis] : "?");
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
        return fail_errno("standard output", "write");
    }
    return ferror(stdout) ? weft_fail(WEFT_ERROR_IO, "standard output: cannot write") : WEFT_OK;
}
