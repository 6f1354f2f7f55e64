/* Plain copies in place of the stream's appended and fixed states. */
#include <string.h>

typedef struct interim {
    weft_value *held[512];
} interim;

static void interim_reset(weft_stream *stream)
{
    for (size_t i = 0; stream != NULL && i < 512; i++) {
        weft_value_release(((interim *)stream)->held[i]);
        ((interim *)stream)->held[i] = NULL;
    }
}

static weft_status interim_set(weft_stream *stream, size_t i, const weft_value *value)
{
    weft_value_retain((weft_value *)value);
    weft_value_release(((interim *)stream)->held[i]);
    ((interim *)stream)->held[i] = (weft_value *)value;
    return WEFT_OK;
}

static weft_status interim_reorder(member_run *run, const size_t *parents, size_t count)
{
    const binding_list *inputs = &run->member->contract.sides[STEP_INPUTS];
    for (size_t i = 0; i < inputs->count; i++) {
        weft_value **held = &((interim *)run->stream)->held[i];
        weft_value *old = *held;
        if (old != NULL) {
            TRY(rows_check(old, inputs->items[i].row_axis, run->front.rows));
            TRY(rows_gather(old, inputs->items[i].row_axis, parents, count, held));
            weft_value_release(old);
        }
    }
    return WEFT_OK;
}

static weft_status interim_logits(member_run *run, weft_value **logits)
{
    weft_value *old = *logits;
    size_t rank = weft_value_rank(old);
    if (rank == 3 && run->member->takes_prompts) {
        size_t last = (size_t)weft_value_dims(old)[1] - 1;
        TRY(rows_gather(old, 1, &last, 1, logits));
        weft_value_release(old);
        old = *logits;
    }
    if (run->columns != NULL) {
        TRY(rows_gather(old, rank - 1, weft_value_data(run->columns),
                        weft_value_count(run->columns), logits));
        weft_value_release(old);
    }
    return WEFT_OK;
}

static weft_status interim_feed(member_run *run, model_kind model)
{
    model_values *values = &run->values[model];
    const step_contract *contract = &run->member->contract;
    const binding_list *inputs = &contract->sides[inputs_of(model)];
    weft_value **held = ((interim *)run->stream)->held;
    for (size_t i = 0; model == MODEL_STEP && i < inputs->count; i++) {
        const binding *input = &inputs->items[i];
        if (member_keeps(run->member, input)) {
            if (held[i] == NULL) {
                int64_t dims[WEFT_MAX_RANK];
                for (size_t axis = 0; axis < (size_t)input->port->rank; axis++) {
                    dims[axis] = input->port->dims[axis] < 0 ? 0 : input->port->dims[axis];
                }
                dims[input->row_axis] = (int64_t)run->front.rows;
                TRY(weft_value_create(input->port->type, (size_t)input->port->rank, dims, NULL,
                                      &held[i]));
            }
            values->inputs[i] = held[i];
        }
    }
    TRY(runner_run(&run->member->models[model], run->front.job->poll, values->inputs,
                   values->outputs));
    for (size_t i = 0; model == MODEL_STEP && i < inputs->count; i++) {
        port_role role = inputs->items[i].role;
        if (role == ROLE_STATE || role == ROLE_CACHE ||
            (role == ROLE_CROSS && run->front.timestep == 0)) {
            (void)interim_set(
                run->stream, i,
                values->outputs[contract_match(contract, STEP_OUTPUTS, &inputs->items[i])]);
        }
    }
    ptrdiff_t logits = contract_find(contract, outputs_of(model), ROLE_LOGITS);
    return logits >= 0 ? interim_logits(run, &values->outputs[logits]) : WEFT_OK;
}

#define runner_feed(...) interim_feed(run, model)
#define weft_session_state(...) step
#define weft_stream_open(session, stream)                                                          \
    ((*(stream) = calloc(1, sizeof(interim))) != NULL ? WEFT_OK : out_of_memory())
#define weft_stream_free(stream) (interim_reset(stream), free(stream))
#define weft_stream_reset interim_reset
#define weft_stream_reserve(stream, rows, length) ((void)(rows), (void)(length))
#define weft_stream_set interim_set
#define weft_stream_reorder(stream, parents, count, places) interim_reorder(run, parents, count)
