#include "core/runtime/arguments.h"

#include <inttypes.h>
#include <string.h>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/runtime/value.h"

weft_status find_input(const weft_signature *signature, const char *name, size_t *index)
{
    for (*index = 0; *index < signature->input_count; ++*index) {
        if (strcmp(signature->inputs[*index]->name, name) == 0) {
            return WEFT_OK;
        }
    }
    message_text names = {0};
    for (size_t i = 0; i < signature->input_count; i++) {
        text_append(&names, "%s\"%s\"", i > 0 ? ", " : "", signature->inputs[i]->name);
    }
    return weft_fail(WEFT_ERROR_ARGUMENT, "no input is called \"%s\"; the model has %s", name,
                     names.length > 0 ? names.text : "no inputs");
}

static weft_status report_missing(const weft_signature *signature, weft_value *const *inputs)
{
    message_text names = {0};
    size_t count = 0;
    for (size_t i = 0; i < signature->input_count; i++) {
        if (inputs[i] == NULL && !signature->inputs[i]->has_default) {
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

weft_status check_arguments(const weft_signature *signature, bool check_shapes,
                            weft_value *const *inputs, size_t input_count, size_t output_count)
{
    if (input_count != signature->input_count || output_count != signature->output_count) {
        return weft_fail(WEFT_ERROR_ARGUMENT,
                         "the call has %zu inputs and %zu outputs, but the model has %zu and %zu",
                         input_count, output_count, signature->input_count,
                         signature->output_count);
    }
    for (size_t i = 0; i < input_count; i++) {
        const weft_port *port = signature->inputs[i];
        if (inputs[i] == NULL) {
            if (!port->has_default) {
                return report_missing(signature, inputs);
            }
            continue;
        }
        const weft_tensor *given = &inputs[i]->tensor;
        if (given->type != port->type) {
            return weft_fail(WEFT_ERROR_ARGUMENT, "input \"%s\" is %s, but the model takes %s",
                             port->name, weft_type_name(given->type), weft_type_name(port->type));
        }
        if (check_shapes && !shape_fits(port, given)) {
            return report_shape(port, given);
        }
    }
    return WEFT_OK;
}
