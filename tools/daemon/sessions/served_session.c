#include "tools/daemon/sessions/served_session.h"

#include <sched.h>

#include "tools/common/text.h"
#include "tools/daemon/protocol/datatype.h"

const weft_state *state_of_input(const served_session *self, size_t input)
{
    const weft_state *state = NULL;
    for (size_t i = 0; (state = weft_session_state(self->session, i)) != NULL; i++) {
        if (state->input == input) {
            break;
        }
    }
    return state;
}

const weft_state *state_of_output(const served_session *self, size_t output)
{
    const weft_state *state = NULL;
    for (size_t i = 0; (state = weft_session_state(self->session, i)) != NULL; i++) {
        if (state->output == (ptrdiff_t)output) {
            break;
        }
    }
    return state;
}

/* ---- Loading ---- */

static weft_status check_ports(const char *role, const weft_port *const *ports, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (ports[i]->is_sequence || datatype_name(ports[i]->type) == NULL) {
            return weft_fail(WEFT_ERROR_UNSUPPORTED,
                             "%s \"%s\" is %s%s, which the inference protocol cannot carry", role,
                             ports[i]->name, ports[i]->is_sequence ? "a sequence of " : "",
                             weft_type_name(ports[i]->type));
        }
    }
    return WEFT_OK;
}

static size_t processor_count(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : 1;
}

static weft_status open_session(model *served, const weft_options *options)
{
    served_session *self = (served_session *)served;
    TRY(weft_session_open(NULL, options, &self->session));
    self->signature = weft_session_signature(self->session);
    TRY(check_ports("input", self->signature->inputs, self->signature->input_count));
    TRY(check_ports("output", self->signature->outputs, self->signature->output_count));

    size_t batch_size = (size_t)weft_options_number(options, "batch_size", 0);
    size_t run_count = (size_t)weft_options_number(options, "parallel_runs", 0);
    if (run_count == 0) {
        run_count = batch_size > 1 ? 1 : processor_count();
    }
    return batcher_init(&self->queue, self->session, batch_size > 0 ? batch_size : 1, run_count);
}

static void close_session(model *served)
{
    served_session *self = (served_session *)served;
    batcher_free(&self->queue);
    weft_session_free(self->session);
}

/* ---- Metadata ---- */

/* The protocol has no word for an unknown rank. */
static json_t *describe_port(const weft_port *port)
{
    json_t *shape = port->rank < 0 ? json_pack("[i]", -1) : json_array();
    for (int32_t i = 0; i < port->rank; i++) {
        append_or_drop(&shape, json_integer(port->dims[i]));
    }
    return json_pack("{so ss so}", "name", text_to_json(port->name), "datatype",
                     datatype_name(port->type), "shape", shape);
}

/* What a stream carries by itself is left out. */
static json_t *describe_session(const model *served)
{
    const served_session *self = (const served_session *)served;
    json_t *inputs = json_array();
    json_t *outputs = json_array();
    for (size_t i = 0; i < self->signature->input_count; i++) {
        const weft_state *state = state_of_input(self, i);
        if (state == NULL || state->output < 0) {
            append_or_drop(&inputs, describe_port(self->signature->inputs[i]));
        }
    }
    for (size_t i = 0; i < self->signature->output_count; i++) {
        if (state_of_output(self, i) == NULL) {
            append_or_drop(&outputs, describe_port(self->signature->outputs[i]));
        }
    }
    return json_pack("{so so}", "inputs", inputs, "outputs", outputs);
}

const model_kind session_kind = {
    .section = "session",
    .size = sizeof(served_session),
    .open = open_session,
    .close = close_session,
    .describe = describe_session,
    .infer = session_infer,
};
