#include "decoder/search/member.h"

#include <stdlib.h>

#include "decoder/search/rows.h"
#include "decoder/status.h"

static const binding_list *ports_of(const member_run *run, contract_side side)
{
    return &run->member->contract.sides[side];
}

static void release_side(member_run *run, contract_side side)
{
    for (size_t i = 0; i < ports_of(run, side)->count; i++) {
        weft_value_release(run->values[side][i]);
        run->values[side][i] = NULL;
    }
}

/*
 * Memory has the same content in every row, so it is only rebuilt when their number changes. It
 * has one row from the encoder, or from a step that passes it through, as many as that was given.
 */
static weft_status repeat_memory(const member_run *run, size_t axis, size_t rows,
                                 weft_value **memory)
{
    size_t found = axis < weft_value_rank(*memory) ? (size_t)weft_value_dims(*memory)[axis] : 0;
    if (found == rows) {
        return WEFT_OK;
    }
    TRY(rows_check(*memory, axis, found == 1 ? 1 : run->rows));
    weft_value *repeated = NULL;
    TRY(rows_gather(*memory, axis, NULL, rows, &repeated));
    weft_value_release(*memory);
    *memory = repeated;
    return WEFT_OK;
}

static weft_status make_input(member_run *run, const binding *input, const beam_front *front,
                              weft_value **value)
{
    if (!role_is_carried(input->role)) {
        return input->role == ROLE_UNUSED ? WEFT_OK : feed_create(input, front, value);
    }
    weft_value **carried = &run->values[ENCODER_OUTPUTS][input->slot];
    if (input->role == ROLE_STATE && front->timestep > 0 && !run->member->contract.selects) {
        TRY(rows_check(*carried, input->row_axis, run->rows));
        return rows_gather(*carried, input->row_axis, front->parents, front->rows, value);
    }
    if (input->role == ROLE_MEMORY) {
        TRY(repeat_memory(run, input->row_axis, front->rows, carried));
    }
    *value = weft_value_retain(*carried);
    return WEFT_OK;
}

static weft_status make_inputs(member_run *run, contract_side side, const beam_front *front)
{
    const binding_list *inputs = ports_of(run, side);
    for (size_t i = 0; i < inputs->count; i++) {
        const binding *input = &inputs->items[i];
        weft_status status = make_input(run, input, front, &run->values[side][i]);
        if (status != WEFT_OK) {
            return weft_fail(status, "input \"%s\" (%s): %s", input->port->name,
                             role_name(input->role), weft_last_error());
        }
    }
    return WEFT_OK;
}

static weft_status run_model(member_run *run, model_runner *runner, contract_side inputs,
                             contract_side outputs)
{
    weft_status status = runner_run(runner, run->poll, run->values[inputs], run->values[outputs]);
    release_side(run, inputs);
    return status;
}

weft_status member_start(member_run *run, ensemble_member *member, search_poll poll,
                         const beam_front *front)
{
    *run = (member_run){.member = member, .poll = poll, .rows = 1};
    for (contract_side side = 0; side < SIDE_COUNT; side++) {
        run->values[side] = calloc(ports_of(run, side)->count + 1, sizeof(weft_value *));
        if (run->values[side] == NULL) {
            return out_of_memory();
        }
    }
    TRY(failing_in(member->encoder_path, make_inputs(run, ENCODER_INPUTS, front)));
    return run_model(run, &member->encoder, ENCODER_INPUTS, ENCODER_OUTPUTS);
}

weft_status member_step(member_run *run, const beam_front *front)
{
    release_side(run, STEP_OUTPUTS);
    TRY(failing_in(run->member->step_path, make_inputs(run, STEP_INPUTS, front)));
    TRY(run_model(run, &run->member->step, STEP_INPUTS, STEP_OUTPUTS));
    run->rows = front->rows;

    const binding_list *outputs = ports_of(run, STEP_OUTPUTS);
    for (size_t i = 0; i < outputs->count; i++) {
        if (role_is_carried(outputs->items[i].role)) {
            weft_value **carried = &run->values[ENCODER_OUTPUTS][outputs->items[i].slot];
            weft_value_release(*carried);
            *carried = weft_value_retain(run->values[STEP_OUTPUTS][i]);
        }
    }
    return WEFT_OK;
}

const weft_value *member_output(const member_run *run, port_role role)
{
    contract_side side = role_is_carried(role) ? ENCODER_OUTPUTS : STEP_OUTPUTS;
    ptrdiff_t position = contract_find(&run->member->contract, side, role);
    return position < 0 ? NULL : run->values[side][position];
}

void member_finish(member_run *run)
{
    for (contract_side side = 0; side < SIDE_COUNT; side++) {
        if (run->values[side] != NULL) {
            release_side(run, side);
            free(run->values[side]);
        }
    }
    *run = (member_run){0};
}
