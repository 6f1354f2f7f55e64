/* A member's part of one search. What changes from step to step is kept in a stream. */
#include "decoder/step/member.h"

#include <stdlib.h>

#include "decoder/status.h"
#include "decoder/step/feed.h"
#include "decoder/step/load.h"
#include "decoder/step/reals.h"
#include "decoder/step/rows.h"

/* A cache gets room for at most this many steps in advance, since most searches end early. */
#define MOST_RESERVED_STEPS 512

typedef struct model_values {
    fed_value *made;      /* for each input that the run makes or repeats */
    weft_value **inputs;  /* borrowed */
    weft_value **outputs; /* of the last time that the model ran */
} model_values;

struct member_run {
    step_member *member;
    step_front front;
    model_values values[MODEL_COUNT];
    model_kind latest;   /* the model that ran last */
    weft_stream *stream; /* NULL if the step model has no states */
    weft_run *stepper;   /* it remembers the weights of a shortlist's columns */
    weft_value *columns; /* the job's shortlist, or NULL */
};

static const binding_list *ports_of(const member_run *run, contract_side side)
{
    return &run->member->contract.sides[side];
}

static weft_value *encoded(const member_run *run, const binding *bound)
{
    ptrdiff_t position = contract_match(&run->member->contract, ENCODER_OUTPUTS, bound);
    return position >= 0 ? run->values[MODEL_ENCODER].outputs[position] : NULL;
}

static weft_status failing_at(const member_run *run, model_kind model, const binding *input,
                              weft_status status)
{
    if (status != WEFT_OK) {
        (void)weft_fail(status, "%s: input \"%s\" (%s): %s", run->member->paths[model],
                        input->port->name, role_name(input->role), weft_last_error());
    }
    return status;
}

/* ---- Running one model ---- */

/* What many steps will read goes to the model's memory once. */
static weft_status move_to_reader(const member_run *run, model_kind model, const binding *input,
                                  fed_value *made)
{
    size_t position = (size_t)(input - ports_of(run, inputs_of(model))->items);
    weft_memory *memory = weft_session_input_memory(run->member->models[model].session, position);
    weft_value *value = made->value;
    if (value == NULL || (weft_value_memory(value) == NULL) == (memory == NULL)) {
        return WEFT_OK;
    }
    weft_status status = weft_value_clone(value, memory, &made->value);
    weft_value_release(value);
    return status;
}

static weft_status repeat_memory(const member_run *run, model_kind model, const binding *input,
                                 fed_value *made)
{
    const step_front *front = &run->front;
    if (made->value != NULL && !front->owners_changed) {
        return WEFT_OK;
    }
    weft_value_release(made->value);
    made->value = NULL;
    weft_value *memory = encoded(run, input);
    TRY(rows_check(memory, input->row_axis, front->job->input_count));
    TRY(rows_gather(memory, input->row_axis, front->owners, front->rows, &made->value));
    return move_to_reader(run, model, input, made);
}

static weft_status pass_encoded(const member_run *run, model_kind model, const binding *input,
                                fed_value *made)
{
    if (made->value != NULL) {
        return WEFT_OK;
    }
    made->value = weft_value_retain(encoded(run, input));
    return move_to_reader(run, model, input, made);
}

static weft_status make_input(member_run *run, model_kind model, size_t position)
{
    const binding *input = &ports_of(run, inputs_of(model))->items[position];
    fed_value *made = &run->values[model].made[position];
    weft_value **value = &run->values[model].inputs[position];
    if (input->role == ROLE_UNUSED || (model == MODEL_STEP && member_keeps(run->member, input))) {
        return WEFT_OK;
    }
    if (input->role == ROLE_FEATURES) {
        weft_value_release(made->value);
        made->value = weft_value_retain(run->front.job->inputs[0].features);
        TRY(reals_convert(&made->value, input->port->type));
    } else if (input->role == ROLE_MEMORY) {
        TRY(repeat_memory(run, model, input, made));
    } else if (role_is_carried(input->role)) {
        TRY(pass_encoded(run, model, input, made));
    } else {
        TRY(feed_fill(input, &run->front, run->member->takes_prompts, made));
    }
    *value = made->value;
    return WEFT_OK;
}

static void release_outputs(member_run *run, model_kind model)
{
    weft_value **outputs = run->values[model].outputs;
    for (size_t i = 0; outputs != NULL && i < ports_of(run, outputs_of(model))->count; i++) {
        weft_value_release(outputs[i]);
        outputs[i] = NULL;
    }
}

/* What the search itself reads becomes float32. What goes into another model keeps its type. */
static weft_status widen_results(member_run *run, model_kind model)
{
    const binding_list *outputs = ports_of(run, outputs_of(model));
    for (size_t i = 0; i < outputs->count; i++) {
        const port_role role = outputs->items[i].role;
        if (role == ROLE_LOGITS) {
            TRY(reals_convert(&run->values[model].outputs[i], run->member->facts.logits_type));
        } else if (role == ROLE_SCORES || role == ROLE_ATTENTION) {
            TRY(reals_convert(&run->values[model].outputs[i], WEFT_FLOAT32));
        }
    }
    return WEFT_OK;
}

static weft_status run_model(member_run *run, model_kind model)
{
    release_outputs(run, MODEL_FIRST);
    release_outputs(run, MODEL_STEP);
    model_values *values = &run->values[model];
    const binding_list *inputs = ports_of(run, inputs_of(model));
    for (size_t i = 0; i < inputs->count; i++) {
        TRY(failing_at(run, model, &inputs->items[i], make_input(run, model, i)));
    }
    if (model != MODEL_ENCODER && run->columns != NULL) {
        values->inputs[inputs->count - 1] = run->columns;
    }
    run->latest = model;
    model_runner *runner = &run->member->models[model];
    search_poll poll = run->front.job->poll;
    if (model != MODEL_STEP) {
        TRY(runner_run(runner, poll, values->inputs, values->outputs));
    } else {
        run->front.owners_changed = false;
        TRY(runner_step(runner, &run->stepper, run->stream, poll, values->inputs, values->outputs));
    }
    return widen_results(run, model);
}

/* ---- Starting and finishing ---- */

static weft_status allocate_values(member_run *run, model_kind model)
{
    model_values *values = &run->values[model];
    size_t inputs = ports_of(run, inputs_of(model))->count + 1;
    values->made = calloc(inputs, sizeof *values->made);
    values->inputs = calloc(inputs, sizeof(weft_value *));
    values->outputs = calloc(ports_of(run, outputs_of(model))->count + 1, sizeof(weft_value *));
    bool complete = values->made != NULL && values->inputs != NULL && values->outputs != NULL;
    return complete ? WEFT_OK : out_of_memory();
}

static weft_status make_columns(member_run *run, id_list shortlist)
{
    const step_member *member = run->member;
    if (shortlist.count == 0) {
        return WEFT_OK;
    }
    if (!member->takes_columns) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "%s %s, so it takes no shortlist from a request",
                         member->facts.path,
                         member->facts.selects ? "selects its own tokens" : "has its encoder's");
    }
    TRY(failing_in("the shortlist", member_check_words(member, shortlist)));
    int64_t count = (int64_t)shortlist.count;
    return weft_value_create(WEFT_INT64, 1, &count, shortlist.ids, &run->columns);
}

weft_status member_encode(step_member *member, const member_job *job, member_run **run)
{
    *run = calloc(1, sizeof **run);
    if (*run == NULL) {
        return out_of_memory();
    }
    (*run)->member = member;
    for (model_kind model = 0; model < MODEL_COUNT; model++) {
        TRY(allocate_values(*run, model));
    }
    bool keeps_history = contract_find(&member->contract, STEP_INPUTS, ROLE_HISTORY) >= 0;
    TRY(front_open(&(*run)->front, job, keeps_history));
    TRY(make_columns(*run, job->shortlist));
    weft_session *step = member->models[MODEL_STEP].session;
    if (weft_session_state(step, 0) != NULL) {
        TRY(weft_stream_open(step, &(*run)->stream));
    }
    return member->facts.has_encoder ? run_model(*run, MODEL_ENCODER) : WEFT_OK;
}

void member_finish(member_run *run)
{
    if (run == NULL) {
        return;
    }
    for (model_kind model = 0; model < MODEL_COUNT; model++) {
        model_values *values = &run->values[model];
        release_outputs(run, model);
        for (size_t i = 0; values->made != NULL && i < ports_of(run, inputs_of(model))->count;
             i++) {
            weft_value_release(values->made[i].value);
        }
        free(values->made);
        free(values->inputs);
        free(values->outputs);
    }
    weft_stream_free(run->stream);
    runner_give_back(&run->member->models[MODEL_STEP], run->stepper);
    weft_value_release(run->columns);
    front_clear(&run->front);
    free(run);
}

/* ---- Steps ---- */

static weft_status set_state(member_run *run, size_t position, const weft_value *value)
{
    if (!run->member->facts.selects) {
        size_t axis = ports_of(run, STEP_INPUTS)->items[position].row_axis;
        TRY(rows_check(value, axis, run->front.rows));
    }
    return weft_stream_set(run->stream, position, value);
}

/* Gives the stream those of its states that the encoder or the first model has made. */
static weft_status take_states(member_run *run, model_kind model)
{
    const binding_list *inputs = ports_of(run, STEP_INPUTS);
    for (size_t i = 0; i < inputs->count; i++) {
        const binding *input = &inputs->items[i];
        ptrdiff_t output = contract_match(&run->member->contract, outputs_of(model), input);
        if (output >= 0 && member_keeps(run->member, input)) {
            weft_status status = set_state(run, i, run->values[model].outputs[output]);
            TRY(failing_at(run, MODEL_STEP, input, status));
        }
    }
    return WEFT_OK;
}

static size_t room_for(size_t length, size_t most_steps)
{
    return length + (most_steps < MOST_RESERVED_STEPS ? most_steps : MOST_RESERVED_STEPS);
}

weft_status member_begin(member_run *run, const id_list *prompts, size_t most_rows,
                         size_t most_steps)
{
    step_front *front = &run->front;
    TRY(front_begin(front, prompts));
    size_t length = front->width;
    if (run->stream != NULL) {
        weft_stream_reset(run->stream);
        weft_stream_reserve(run->stream, most_rows, room_for(length, most_steps));
        TRY(take_states(run, MODEL_ENCODER));
    }
    if (!run->member->takes_prompts) {
        front->width = 1;
    }
    model_kind opener = contract_opener(&run->member->contract);
    TRY(run_model(run, opener));
    if (opener == MODEL_FIRST) {
        TRY(take_states(run, MODEL_FIRST));
    }
    /* A member that takes one token at a time does not batch. */
    while (front_length(front) < length) {
        TRY(member_step(run, &(member_rows){.count = 1, .tokens = front->tokens + 1}));
    }
    return WEFT_OK;
}

weft_status member_reorder(member_run *run, const size_t *parents, size_t count, size_t *places)
{
    for (size_t i = 0; places != NULL && i < count; i++) {
        places[i] = i;
    }
    if (run->stream != NULL) {
        TRY(failing_in(run->member->facts.path,
                       weft_stream_reorder(run->stream, parents, count, places)));
    }
    TRY(front_reorder(&run->front, parents, count, places));
    if (!run->member->facts.joins_freely) {
        return WEFT_OK;
    }
    /* Or else a run that new rows keep alive would grow for ever. */
    return failing_in(run->member->facts.path,
                      weft_stream_forget(run->stream, front_trim(&run->front)));
}

bool member_can_join(const member_run *run, const member_run *other)
{
    const member_facts *facts = &run->member->facts;
    return facts->joins_freely ||
           (facts->joins && front_length(&run->front) == front_length(&other->front));
}

/* More rows are likely to follow, and buffers of few sizes are used again. */
static size_t power_of_two_from(size_t count)
{
    size_t power = 1;
    while (power < count) {
        power *= 2;
    }
    return power;
}

weft_status member_join(member_run *run, const member_run *other, size_t most_rows,
                        size_t most_steps)
{
    TRY(front_join(&run->front, &other->front));
    weft_stream_reserve(run->stream, power_of_two_from(most_rows),
                        power_of_two_from(room_for(front_length(&run->front), most_steps)));
    return failing_in(run->member->facts.path, weft_stream_join(run->stream, other->stream));
}

weft_status member_step(member_run *run, const member_rows *rows)
{
    TRY(front_advance(&run->front, rows));
    return run_model(run, MODEL_STEP);
}

weft_value *member_output(const member_run *run, port_role role)
{
    model_kind model = role_is_carried(role) ? MODEL_ENCODER : run->latest;
    ptrdiff_t position = contract_find(&run->member->contract, outputs_of(model), role);
    return position >= 0 ? run->values[model].outputs[position] : NULL;
}
