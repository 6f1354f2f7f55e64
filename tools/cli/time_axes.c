/* Each search goes through sets of axes, from the surest sign of time to the weakest. */
#include "tools/cli/time_axes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cli/name_words.h"

#define FLAG "time-axis"

/* A bit for each axis. */
typedef unsigned axis_set;

/* ---- The flag ---- */

static bool flag_names(const char *flag, const weft_port *port)
{
    size_t length = strlen(port->name);
    return strncmp(flag, port->name, length) == 0 && flag + length == strrchr(flag, '=');
}

static bool flag_names_any(const char *flag, const weft_port *const *ports, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (flag_names(flag, ports[i])) {
            return true;
        }
    }
    return false;
}

static bool read_axis(const char *text, long *axis)
{
    char *end = NULL;
    *axis = strtol(text, &end, 10);
    return end != text && *end == '\0';
}

static weft_status check_flags(cli_arguments *arguments, const weft_signature *model)
{
    const char *flag = NULL;
    for (size_t i = 0; (flag = cli_each(arguments, FLAG, i)) != NULL; i++) {
        const char *equals = strrchr(flag, '=');
        long axis = 0;
        if (equals == NULL || !(strcmp(equals, "=none") == 0 || read_axis(equals + 1, &axis))) {
            return cli_misuse(arguments, "--" FLAG " is \"%s\", but must be NAME=AXIS or NAME=none",
                              flag);
        }
        if (!flag_names_any(flag, model->inputs, model->input_count) &&
            !flag_names_any(flag, model->outputs, model->output_count)) {
            return cli_misuse(arguments, "--" FLAG ": the model has no input or output \"%.*s\"",
                              (int)(equals - flag), flag);
        }
    }
    return WEFT_OK;
}

/* What the last flag for the port has after its =, or NULL. */
static const char *given_axis(const cli_arguments *arguments, const weft_port *port)
{
    const char *given = NULL;
    const char *flag = NULL;
    for (size_t i = 0; (flag = cli_each(arguments, FLAG, i)) != NULL; i++) {
        given = flag_names(flag, port) ? strrchr(flag, '=') + 1 : given;
    }
    return given;
}

static weft_status take_axis(cli_arguments *arguments, const weft_port *port,
                             const weft_value *value, int *axis)
{
    const long rank = (long)weft_value_rank(value);
    long number = 0;
    if (!read_axis(given_axis(arguments, port), &number)) {
        *axis = NO_AXIS;
        return WEFT_OK;
    }
    if (number < -rank || number >= rank) {
        return cli_misuse(arguments, "--" FLAG " is %ld for \"%s\", which has rank %ld", number,
                          port->name, rank);
    }
    *axis = (int)(number < 0 ? number + rank : number);
    return WEFT_OK;
}

/* ---- What a port declares ---- */

typedef struct declared_axes {
    axis_set timed; /* free, and named as time */
    axis_set open;  /* free, and not known to be the batch */
    axis_set fixed;
    axis_set defied; /* fixed, but of another size */
} declared_axes;

static bool port_has_dimension(const weft_port *port, const char *name)
{
    for (int32_t axis = 0; name != NULL && axis < port->rank; axis++) {
        if (port->dim_names[axis] != NULL && strcmp(port->dim_names[axis], name) == 0) {
            return true;
        }
    }
    return false;
}

/* A state outlasts the chunks, so a dimension that it shares is not their length. */
static bool is_batch(const job *work, const char *name)
{
    const weft_state *state = NULL;
    for (size_t i = 0; (state = weft_session_state(work->session, i)) != NULL; i++) {
        if (port_has_dimension(work->signature->inputs[state->input], name)) {
            return true;
        }
    }
    return names_batch(name);
}

/* NULL if it has none, or if the declaration is for another rank. */
static const char *dimension_name(const weft_port *port, const weft_value *value, int axis)
{
    return port->rank == (int32_t)weft_value_rank(value) ? port->dim_names[axis] : NULL;
}

static declared_axes read_declaration(const job *work, const weft_port *port,
                                      const weft_value *value)
{
    declared_axes found = {0};
    const int rank = (int)weft_value_rank(value);
    for (int axis = 0; axis < rank; axis++) {
        const char *name = dimension_name(port, value, axis);
        if (port->rank == rank && port->dims[axis] >= 0) {
            found.fixed |= 1U << axis;
            found.defied |= (axis_set)(weft_value_dims(value)[axis] != port->dims[axis]) << axis;
        } else if (names_time(name) || !is_batch(work, name)) {
            found.open |= 1U << axis;
            found.timed |= (axis_set)names_time(name) << axis;
        }
    }
    return found;
}

/* The one axis of the first set that has any. */
static weft_status choose_axis(cli_arguments *arguments, const weft_port *port,
                               const axis_set *sets, size_t count, int *axis)
{
    axis_set set = 0;
    for (size_t i = 0; set == 0 && i < count; i++) {
        set = sets[i];
    }
    *axis = set != 0 ? __builtin_ctz(set) : NO_AXIS;
    axis_set others = set & (set - 1);
    if (others == 0) {
        return WEFT_OK;
    }
    return cli_misuse(arguments,
                      "either axis %d or axis %d of \"%s\" could be time; say which with --" FLAG
                      " %s=AXIS",
                      *axis, __builtin_ctz(others), port->name, port->name);
}

/* ---- Inputs ---- */

/* A cell takes one frame and declares no time, so its input has an axis more than declared. */
static bool has_extra_axis(const weft_port *port, const weft_value *value)
{
    return port->rank >= 0 && (size_t)port->rank + 1 == weft_value_rank(value);
}

/* The axes without which such an input has the declared shape. */
static axis_set extra_axes(const weft_port *port, const weft_value *value)
{
    axis_set found = 0;
    for (int32_t extra = 0; has_extra_axis(port, value) && extra <= port->rank; extra++) {
        bool fits = true;
        for (int32_t axis = 0; axis < port->rank; axis++) {
            const int64_t size = weft_value_dims(value)[axis + (axis >= extra)];
            fits = fits && (port->dims[axis] < 0 || port->dims[axis] == size);
        }
        found |= (axis_set)fits << extra;
    }
    return found;
}

/* Sets `*could_be_cut` if the input has an axis that would be time if it were longer. */
static weft_status find_input_axis(cli_arguments *arguments, const job *work, size_t input,
                                   int *axis, bool *could_be_cut)
{
    const weft_port *port = work->signature->inputs[input];
    const weft_value *value = work->inputs[input];
    if (given_axis(arguments, port) != NULL) {
        return take_axis(arguments, port, value, axis);
    }
    const declared_axes declared = read_declaration(work, port, value);
    const axis_set extra = extra_axes(port, value);
    axis_set overlong = 0;
    axis_set several = 0;
    for (size_t i = 0; i < weft_value_rank(value); i++) {
        const int64_t size = weft_value_dims(value)[i];
        overlong |= (axis_set)((declared.fixed >> i & 1) != 0 && size > port->dims[i]) << i;
        several |= (axis_set)(size > 1) << i;
    }
    *could_be_cut = *could_be_cut || declared.open != 0;

    /* A model for chunks of one size may declare it, so there the input is longer than declared. */
    const axis_set sets[] = {declared.timed, overlong, extra & several, extra,
                             declared.open & several};
    return choose_axis(arguments, port, sets, sizeof sets / sizeof *sets, axis);
}

static weft_status add_to_timeline(cli_arguments *arguments, const job *work, size_t input,
                                   timeline *plan)
{
    const int64_t length = weft_value_dims(work->inputs[input])[plan->seams[input].axis];
    const weft_port *port = work->signature->inputs[input];
    plan->seams[input].is_implied = has_extra_axis(port, work->inputs[input]);
    if (plan->seams[input].is_implied && (plan->chunk != 1 || length == 0)) {
        return cli_misuse(arguments,
                          "input \"%s\" has an axis more than the model declares, which "
                          "needs --chunk 1 and at least one step",
                          port->name);
    }
    if (plan->length < 0) {
        plan->leader = input;
        plan->length = length;
    }
    if (length == plan->length) {
        return WEFT_OK;
    }
    return cli_misuse(arguments,
                      "input \"%s\" has %" PRId64 " steps on axis %d, but \"%s\" has %" PRId64
                      " on axis %d; give one of them whole with --" FLAG " NAME=none",
                      work->signature->inputs[plan->leader]->name, plan->length,
                      plan->seams[plan->leader].axis, port->name, length, plan->seams[input].axis);
}

weft_status timeline_plan(cli_arguments *arguments, const job *work, timeline *plan)
{
    TRY(check_flags(arguments, work->signature));
    plan->seams = calloc(work->signature->input_count + 1, sizeof *plan->seams);
    if (plan->seams == NULL) {
        return out_of_memory();
    }
    plan->length = -1;
    bool could_be_cut = false;
    for (size_t i = 0; i < work->signature->input_count; i++) {
        plan->seams[i].axis = NO_AXIS;
        if (work->inputs[i] != NULL) {
            TRY(find_input_axis(arguments, work, i, &plan->seams[i].axis, &could_be_cut));
        }
        if (plan->seams[i].axis != NO_AXIS) {
            TRY(add_to_timeline(arguments, work, i, plan));
        }
    }
    if (plan->length < 0 && !could_be_cut) {
        return cli_misuse(arguments, "no input that was given has an axis that could be time; name "
                                     "one with --" FLAG " NAME=AXIS");
    }
    plan->chunk_count = plan->length > 0 ? (size_t)((plan->length - 1) / plan->chunk) + 1 : 1;
    if (plan->length > 0 && plan->chunk_count == 1) {
        plan->trial = plan->length / 2;
    } else if (plan->length > 0 && plan->length % plan->chunk == 0) {
        plan->trial = 2 * plan->chunk;
    }
    return WEFT_OK;
}

int64_t timeline_chunk(const timeline *plan, size_t index)
{
    const int64_t left = plan->length - (int64_t)index * plan->chunk;
    return left < plan->chunk ? left : plan->chunk;
}

/* ---- Outputs ---- */

/* What the pieces of an output show, beside the leading input. */
typedef struct observed_axes {
    axis_set namesake;   /* named as the input's time */
    axis_set varying;    /* between pieces */
    axis_set in_step;    /* always as long as the chunk */
    axis_set like_batch; /* as long as another free axis of the input */
} observed_axes;

static observed_axes observe(const job *work, const timeline *plan, const weft_port *port,
                             weft_value *const *pieces)
{
    const weft_port *lead_port = work->signature->inputs[plan->leader];
    const weft_value *lead = work->inputs[plan->leader];
    const int lead_axis = plan->seams[plan->leader].axis;
    const char *time = dimension_name(lead_port, lead, lead_axis);
    const axis_set not_batch = read_declaration(work, lead_port, lead).fixed | 1U << lead_axis;

    const weft_value *trial = pieces[plan->chunk_count];
    const bool has_trial = trial != NULL && weft_value_items(trial) == NULL &&
                           weft_value_rank(trial) == weft_value_rank(pieces[0]);

    observed_axes found = {0};
    for (int axis = 0; axis < (int)weft_value_rank(pieces[0]); axis++) {
        const char *name = dimension_name(port, pieces[0], axis);
        const int64_t first = weft_value_dims(pieces[0])[axis];
        bool in_step = true;
        for (size_t i = 0; i < plan->chunk_count + has_trial; i++) {
            const int64_t size = weft_value_dims(pieces[i])[axis];
            found.varying |= (axis_set)(size != first) << axis;
            in_step =
                in_step && size == (i < plan->chunk_count ? timeline_chunk(plan, i) : plan->trial);
        }
        for (size_t i = 0; i < weft_value_rank(lead); i++) {
            bool is_alike = (not_batch >> i & 1) == 0 && weft_value_dims(lead)[i] == first;
            found.like_batch |= (axis_set)is_alike << axis;
        }
        found.in_step |= (axis_set)in_step << axis;
        found.namesake |= (axis_set)(name != NULL && time != NULL && strcmp(name, time) == 0)
                          << axis;
    }
    return found;
}

/* The axis in the place of the leading input's time, if it is declared as that one is. */
static axis_set same_place(const job *work, const timeline *plan, const declared_axes *declared,
                           size_t rank)
{
    const weft_value *lead = work->inputs[plan->leader];
    const axis_set place = rank == weft_value_rank(lead) ? 1U << plan->seams[plan->leader].axis : 0;
    const axis_set fixed =
        read_declaration(work, work->signature->inputs[plan->leader], lead).fixed;
    return place & (declared->open | (declared->fixed & fixed));
}

static weft_status find_output_axis(cli_arguments *arguments, const job *work, const timeline *plan,
                                    size_t output, weft_value *const *pieces, int *axis)
{
    const weft_port *port = work->signature->outputs[output];
    if (given_axis(arguments, port) != NULL) {
        return take_axis(arguments, port, pieces[0], axis);
    }
    const declared_axes declared = read_declaration(work, port, pieces[0]);
    if (plan->length < 0) {
        *axis = declared.open != 0 ? __builtin_ctz(declared.open) : NO_AXIS;
        return WEFT_OK;
    }
    if (plan->seams[plan->leader].is_implied) {
        *axis = NO_AXIS;
        return WEFT_OK;
    }
    const observed_axes seen = observe(work, plan, port, pieces);
    axis_set sets[] = {
        seen.varying,
        seen.namesake,
        declared.timed,
        seen.in_step & same_place(work, plan, &declared, weft_value_rank(pieces[0])),
        seen.in_step & (declared.open | declared.defied),
        declared.open & ~seen.like_batch,
    };
    /* One piece is the whole, along whichever axis. */
    for (size_t i = 0; plan->chunk_count == 1 && i < sizeof sets / sizeof *sets; i++) {
        sets[i] &= -sets[i];
    }
    return choose_axis(arguments, port, sets, sizeof sets / sizeof *sets, axis);
}

weft_status find_output_seam(cli_arguments *arguments, const job *work, const timeline *plan,
                             size_t output, weft_value *const *pieces, seam *along)
{
    *along = (seam){0};
    TRY(find_output_axis(arguments, work, plan, output, pieces, &along->axis));
    if (along->axis == NO_AXIS) {
        const seam lead = plan->seams[plan->leader];
        const bool mirrors = lead.is_implied && (size_t)lead.axis <= weft_value_rank(pieces[0]);
        *along = (seam){mirrors ? lead.axis : 0, .is_implied = true};
    }
    return WEFT_OK;
}
