#include "core/runtime/arguments.h"

#include <inttypes.h>
#include <string.h>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/runtime/value.h"

weft_status find_port(const weft_port *const *ports, size_t count, const char *kind,
                      const char *name, size_t *index)
{
    for (*index = 0; *index < count; ++*index) {
        if (strcmp(ports[*index]->name, name) == 0) {
            return WEFT_OK;
        }
    }
    message_text names = {0};
    for (size_t i = 0; i < count; i++) {
        text_append(&names, "%s\"%s\"", i > 0 ? ", " : "", ports[i]->name);
    }
    return weft_fail(WEFT_ERROR_ARGUMENT, "no %s is called \"%s\"; the model has %s", kind, name,
                     count > 0 ? names.text : "none");
}

static bool is_missing(const weft_port *port, const weft_value *given)
{
    return given == NULL && !port->has_default && !port->is_optional;
}

static weft_status report_missing(const weft_signature *signature, weft_value *const *inputs)
{
    message_text names = {0};
    size_t count = 0;
    for (size_t i = 0; i < signature->input_count; i++) {
        if (is_missing(signature->inputs[i], inputs[i])) {
            text_append(&names, "%s\"%s\"", count++ > 0 ? ", " : "", signature->inputs[i]->name);
        }
    }
    return weft_fail(WEFT_ERROR_ARGUMENT,
                     count > 1 ? "inputs %s are missing" : "input %s is missing", names.text);
}

static bool shape_fits(const weft_port *port, const weft_tensor *given)
{
    bool fits = port->rank < 0 || port->rank == given->rank;
    for (int32_t axis = 0; fits && axis < port->rank; axis++) {
        fits = port->dims[axis] < 0 || port->dims[axis] == given->dims[axis];
    }
    return fits;
}

static weft_status report_shape(const weft_port *port, const weft_tensor *given)
{
    message_text wanted = {0};
    for (int32_t axis = 0; axis < port->rank; axis++) {
        const char *comma = axis > 0 ? "," : "";
        const char *name = port->dim_names[axis];
        if (port->dims[axis] >= 0) {
            text_append(&wanted, "%s%" PRId64, comma, port->dims[axis]);
        } else {
            text_append(&wanted, "%s%s", comma, name != NULL ? name : "?");
        }
    }
    return weft_fail(WEFT_ERROR_ARGUMENT, "input \"%s\" has shape %s, but the model takes [%s]",
                     port->name, shape_of(given).text, wanted.text);
}

static const char *kind_name(bool is_sequence)
{
    return is_sequence ? "a sequence" : "a tensor";
}

/* The shapes of a sequence's items are not checked: exporters declare that of the first. */
weft_status check_input(const weft_port *port, bool check_shapes, const weft_tensor *given)
{
    bool is_sequence = given->rank == RANK_SEQUENCE;
    if (is_sequence != (port->is_sequence != 0)) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "input \"%s\" is %s, but the model takes %s",
                         port->name, kind_name(is_sequence), kind_name(!is_sequence));
    }
    if (given->type != port->type) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "input \"%s\" is %s, but the model takes %s",
                         port->name, weft_type_name(given->type), weft_type_name(port->type));
    }
    if (check_shapes && !is_sequence && !shape_fits(port, given)) {
        return report_shape(port, given);
    }
    return WEFT_OK;
}

weft_status check_inputs(const weft_signature *signature, bool check_shapes,
                         weft_value *const *inputs)
{
    for (size_t i = 0; i < signature->input_count; i++) {
        if (is_missing(signature->inputs[i], inputs[i])) {
            return report_missing(signature, inputs);
        }
        if (inputs[i] != NULL) {
            TRY(check_input(signature->inputs[i], check_shapes, &inputs[i]->tensor));
        }
    }
    return WEFT_OK;
}

weft_status check_output(const weft_port *port, const weft_value *result)
{
    bool is_sequence = result != NULL && result->tensor.rank == RANK_SEQUENCE;
    if (result == NULL ? port->is_optional : is_sequence == (port->is_sequence != 0)) {
        return WEFT_OK;
    }
    return weft_fail(WEFT_ERROR_MODEL, "output \"%s\" is %s, but is declared as %s", port->name,
                     result == NULL ? "absent" : kind_name(is_sequence),
                     kind_name(port->is_sequence));
}
