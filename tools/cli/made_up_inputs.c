#include "tools/cli/made_up_inputs.h"

#include <stdlib.h>
#include <string.h>

/* What follows "name=" in `assignment`, or NULL if it is for another name. */
static const char *value_for(const char *assignment, const char *name)
{
    const char *equals = strrchr(assignment, '=');
    bool matches = equals != NULL && name != NULL &&
                   strlen(name) == (size_t)(equals - assignment) &&
                   strncmp(assignment, name, strlen(name)) == 0;
    return matches ? equals + 1 : NULL;
}

static const char *last_value_for(const cli_arguments *arguments, const char *flag,
                                  const char *name)
{
    const char *last = NULL;
    for (size_t i = 0; cli_each(arguments, flag, i) != NULL; i++) {
        const char *value = value_for(cli_each(arguments, flag, i), name);
        last = value != NULL ? value : last;
    }
    return last;
}

/* Reads sizes with commas between them. Returns their number, or -1 if that is not what it is. */
static int parse_sizes(const char *text, int64_t sizes[WEFT_MAX_RANK])
{
    int count = 0;
    while (*text != '\0') {
        size_t digits = strspn(text, "0123456789");
        if (digits == 0 || digits > 18 || count == WEFT_MAX_RANK) {
            return -1;
        }
        sizes[count++] = strtoll(text, NULL, 10);
        text += digits + (text[digits] == ',');
    }
    return count;
}

static bool has_dimension(const weft_port *port, const char *assignment)
{
    for (int32_t axis = 0; axis < port->rank; axis++) {
        if (port->dims[axis] < 0 && value_for(assignment, port->dim_names[axis]) != NULL) {
            return true;
        }
    }
    return false;
}

static bool has_name(const weft_port *port, const char *assignment)
{
    return value_for(assignment, port->name) != NULL;
}

/* A flag that applies to nothing would silently time the wrong size. */
static weft_status check_used(cli_arguments *arguments, const job *work, const char *flag,
                              bool (*applies)(const weft_port *, const char *))
{
    const char *assignment = NULL;
    for (size_t i = 0; (assignment = cli_each(arguments, flag, i)) != NULL; i++) {
        bool used = false;
        for (size_t input = 0; input < work->signature->input_count; input++) {
            used |=
                work->inputs[input] == NULL && applies(work->signature->inputs[input], assignment);
        }
        if (!used) {
            return cli_misuse(arguments,
                              "--%s %s fits no made-up input; \"weft inspect\" shows the names",
                              flag, assignment);
        }
    }
    return WEFT_OK;
}

static weft_status choose_shape(cli_arguments *arguments, const weft_port *port, int *rank,
                                int64_t dims[WEFT_MAX_RANK])
{
    const char *shape = last_value_for(arguments, "shape", port->name);
    *rank = shape != NULL ? parse_sizes(shape, dims) : port->rank;
    if (shape != NULL) {
        return *rank >= 0
                   ? WEFT_OK
                   : cli_misuse(arguments, "--shape has \"%s\", but needs sizes such as 1,80,300",
                                shape);
    }
    if (*rank < 0 || *rank > WEFT_MAX_RANK) {
        return cli_misuse(arguments,
                          "input \"%s\" declares no usable shape; give --shape or --input",
                          port->name);
    }
    for (int axis = 0; axis < *rank; axis++) {
        int64_t sizes[WEFT_MAX_RANK] = {1};
        const char *size = last_value_for(arguments, "dim", port->dim_names[axis]);
        if (size != NULL && parse_sizes(size, sizes) != 1) {
            return cli_misuse(arguments, "--dim has \"%s\", but needs one size, such as 128", size);
        }
        dims[axis] = port->dims[axis] >= 0 ? port->dims[axis] : sizes[0];
    }
    return WEFT_OK;
}

/*
 * Integers and booleans are 1, which is valid as a token, a mask, a length and a divisor. Floats of
 * 8 bits or fewer have that code too, which is a small number. Strings stay empty.
 */
static void fill(weft_value *value)
{
    weft_type type = weft_value_type(value);
    size_t size = weft_type_size(type);
    char *element = weft_value_data(value);
    uint32_t noise = 1;
    for (size_t i = 0; i < weft_value_count(value); i++, element += size) {
        noise = noise * 1664525U + 1013904223U;
        float real = (float)(noise >> 8) * 0x1p-23F - 1.0F;
        uint16_t sign_and_fraction = (uint16_t)(noise >> 16);
        if (type == WEFT_FLOAT32 || type == WEFT_COMPLEX64) {
            memcpy(element, &real, sizeof real);
        } else if (type == WEFT_FLOAT64 || type == WEFT_COMPLEX128) {
            memcpy(element, &(double){real}, sizeof(double));
        } else if (type == WEFT_FLOAT16) {
            memcpy(element, &(uint16_t){(sign_and_fraction & 0x83FF) | 0x3800}, size);
        } else if (type == WEFT_BFLOAT16) {
            memcpy(element, &(uint16_t){(sign_and_fraction & 0x807F) | 0x3F00}, size);
        } else if (type != WEFT_STRING) {
            element[__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? size - 1 : 0] = 1;
        }
    }
}

/* A sequence gets one item. */
static weft_status make_up_value(cli_arguments *arguments, const weft_port *port,
                                 weft_value **value)
{
    int rank = 0;
    int64_t dims[WEFT_MAX_RANK] = {0};
    TRY(choose_shape(arguments, port, &rank, dims));
    TRY(with_context(weft_value_create(port->type, (size_t)rank, dims, NULL, value), port->name));
    fill(*value);
    if (!port->is_sequence) {
        return WEFT_OK;
    }
    weft_value *item = *value;
    weft_status status = weft_value_create_sequence(port->type, &item, 1, value);
    weft_value_release(item);
    return status;
}

weft_status make_up_inputs(cli_arguments *arguments, job *work)
{
    TRY(check_used(arguments, work, "dim", has_dimension));
    TRY(check_used(arguments, work, "shape", has_name));
    for (size_t i = 0; i < work->signature->input_count; i++) {
        const weft_port *port = work->signature->inputs[i];
        bool left_out = (port->has_default || port->is_optional) &&
                        !last_value_for(arguments, "shape", port->name);
        if (work->inputs[i] != NULL || left_out) {
            continue;
        }
        TRY(make_up_value(arguments, port, &work->inputs[i]));
        (void)fputs("weft: made up input \"", stderr);
        print_text(stderr, port->name);
        (void)fputs("\": ", stderr);
        cli_print_value(stderr, work->inputs[i]);
        (void)fputc('\n', stderr);
    }
    return WEFT_OK;
}
