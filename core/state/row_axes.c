/*
 * Finds the axis of each input along which the rows of a batch lie. These are guesses, which
 * batch.c puts to the test.
 */
#include "core/state/layout.h"

#include <string.h>

#include "core/base/error.h"
#include "core/config/text.h"
#include "core/runtime/arguments.h"

int32_t axis_named(const weft_port *port, const char *name)
{
    for (int32_t axis = 0; name != NULL && axis < port->rank; axis++) {
        if (port->dim_names[axis] != NULL && strcmp(port->dim_names[axis], name) == 0) {
            return axis;
        }
    }
    return NO_AXIS;
}

/* ---- As the key gives them ---- */

static weft_status read_axis(const weft_signature *signature, state_layout *layout,
                             const char *item)
{
    char *text = region_text(&layout->memory, item);
    if (text == NULL) {
        return OUT_OF_MEMORY;
    }
    char *equals = strrchr(text, '=');
    if (equals == NULL) {
        return weft_fail(WEFT_ERROR_CONFIG, "an axis is written as INPUT=AXIS");
    }
    *equals = '\0';
    int64_t axis = 0;
    size_t input = 0;
    TRY(layout_number(layout, "the axis", text_trim(equals + 1), WEFT_MAX_RANK - 1, &axis));
    if (find_port(signature->inputs, signature->input_count, "input", text_trim(text), &input) !=
        WEFT_OK) {
        return WEFT_ERROR_CONFIG;
    }
    const weft_port *port = signature->inputs[input];
    port_layout *place = &layout->inputs[input];
    if (port->rank >= 0 && axis >= port->rank) {
        return weft_fail(WEFT_ERROR_CONFIG, "\"%s\" has rank %d", port->name, port->rank);
    }
    if (place->state != NULL && place->state->append_axis == axis) {
        return weft_fail(WEFT_ERROR_CONFIG, "\"%s\" is appended along that axis", port->name);
    }
    place->row_axis = (int32_t)axis;
    place->row_axis_given = true;
    return WEFT_OK;
}

/* ---- As the model declares them ---- */

static bool is_fed_name(const weft_signature *signature, const state_layout *layout,
                        const char *name)
{
    for (size_t i = 0; i < signature->input_count; i++) {
        if (layout->inputs[i].state == NULL && axis_named(signature->inputs[i], name) != NO_AXIS) {
            return true;
        }
    }
    return false;
}

/* A state's only free axis, or else the only one whose name a fed input has too. */
static int32_t guess_for_state(const weft_signature *signature, const state_layout *layout,
                               const state_link *link)
{
    const weft_port *port = signature->inputs[link->ports.input];
    int32_t free_axis = NO_AXIS;
    int32_t shared_axis = NO_AXIS;
    size_t free_count = 0;
    size_t shared_count = 0;
    for (int32_t axis = 0; axis < port->rank; axis++) {
        if (axis == link->append_axis) {
            continue;
        }
        if (port->dims[axis] < 0) {
            free_axis = axis;
            free_count++;
        }
        if (is_fed_name(signature, layout, port->dim_names[axis])) {
            shared_axis = axis;
            shared_count++;
        }
    }
    if (free_count == 1) {
        return free_axis;
    }
    return shared_count == 1 ? shared_axis : NO_AXIS;
}

/* The axis that has the name of a state's row axis. */
static int32_t match_state(const weft_signature *signature, const state_layout *layout,
                           const weft_port *port)
{
    int32_t found = NO_AXIS;
    for (size_t i = 0; i < layout->count && found == NO_AXIS; i++) {
        size_t input = layout->links[i].ports.input;
        int32_t axis = layout->inputs[input].row_axis;
        if (axis != NO_AXIS && axis < signature->inputs[input]->rank) {
            found = axis_named(port, signature->inputs[input]->dim_names[axis]);
        }
    }
    return found;
}

static int32_t next_free_axis(const weft_port *port, int32_t after)
{
    for (int32_t axis = after + 1; axis < port->rank; axis++) {
        if (port->dims[axis] < 0) {
            return axis;
        }
    }
    return after;
}

/* Where names do not tell, the batch comes first or, after the time, second. */
static void guess_for_input(const weft_signature *signature, state_layout *layout, size_t input)
{
    const weft_port *port = signature->inputs[input];
    port_layout *place = &layout->inputs[input];
    if (!place->row_axis_given && place->state == NULL) {
        place->row_axis = match_state(signature, layout, port);
    }
    place->second_guess = place->row_axis;
    if (place->row_axis == NO_AXIS && place->state == NULL) {
        place->row_axis = next_free_axis(port, NO_AXIS);
        place->second_guess = next_free_axis(port, place->row_axis);
    }
}

static void guess_axes(const weft_signature *signature, state_layout *layout)
{
    for (size_t i = 0; i < layout->count; i++) {
        size_t input = layout->links[i].ports.input;
        if (!layout->inputs[input].row_axis_given) {
            layout->inputs[input].row_axis = guess_for_state(signature, layout, &layout->links[i]);
        }
    }
    for (size_t i = 0; i < signature->input_count; i++) {
        guess_for_input(signature, layout, i);
    }
}

weft_status layout_find_rows(const weft_options *options, const weft_signature *signature,
                             state_layout *layout)
{
    for (size_t i = 0; weft_options_text(options, "row_axes", i) != NULL; i++) {
        const char *item = weft_options_text(options, "row_axes", i);
        TRY(error_context(read_axis(signature, layout, item), "row_axes \"%s\"", item));
    }
    guess_axes(signature, layout);
    return WEFT_OK;
}
