#include "decoder/step/load.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "decoder/contract/roles.h"
#include "decoder/status.h"
#include "decoder/step/reals.h"
#include "decoder/text/buffer.h"

/* ---- The contract ---- */

static const binding *find_binding(const step_contract *contract, contract_side side,
                                   port_role role)
{
    ptrdiff_t position = contract_find(contract, side, role);
    return position >= 0 ? &contract->sides[side].items[position] : NULL;
}

static weft_status describe(step_member *member, const member_plan *plan,
                            const weft_signature *const signatures[MODEL_COUNT])
{
    step_contract *contract = &member->contract;
    contract_clear(contract);
    TRY(contract_init(contract, signatures));
    for (contract_side side = 0; side < SIDE_COUNT; side++) {
        const char *path = plan->paths[model_of(side)];
        const role_lists *roles = &plan->roles[side];
        if (path != NULL) {
            TRY(failing_in(path,
                           roles_assign(contract, side, roles->text, roles->index, roles->count)));
        }
    }
    weft_status status = contract_link(contract);
    if (status != WEFT_OK && contract->has[MODEL_ENCODER]) {
        return weft_fail(status, "%s and %s: %s", plan->paths[MODEL_ENCODER],
                         plan->paths[MODEL_STEP], weft_last_error());
    }
    return failing_in(plan->paths[MODEL_STEP], status);
}

bool member_keeps(const step_member *member, const binding *input)
{
    /* Beside a cross cache, memory is read at the first step only, so it is not worth repeating. */
    if (input->role == ROLE_MEMORY) {
        return contract_find(&member->contract, STEP_INPUTS, ROLE_CROSS) >= 0;
    }
    return input->role == ROLE_STATE || input->role == ROLE_CACHE || input->role == ROLE_CROSS;
}

/* ---- What the contract allows ---- */

static bool is_free_axis(const weft_port *port, size_t axis)
{
    return port->rank < 0 || (axis < (size_t)port->rank && port->dims[axis] < 0);
}

static bool takes_prompts(const step_contract *contract)
{
    const binding *tokens =
        find_binding(contract, inputs_of(contract_opener(contract)), ROLE_TOKENS);
    return tokens == NULL || (contract_find(contract, STEP_INPUTS, ROLE_CACHE) >= 0 &&
                              is_free_axis(tokens->port, 0) && is_free_axis(tokens->port, 1));
}

/* Whether every input has a row for each hypothesis, as many as there may be, or needs none. */
static bool has_free_rows(const step_contract *contract, model_kind model)
{
    const binding_list *inputs = &contract->sides[inputs_of(model)];
    for (const binding *input = inputs->items; input < inputs->items + inputs->count; input++) {
        port_role role = input->role;
        bool is_rowless = role == ROLE_UNUSED || role == ROLE_USE_CACHE || role == ROLE_TIMESTEP ||
                          (role == ROLE_POSITIONS && input->port->rank == 1);
        bool has_rows = role != ROLE_SHARED && role != ROLE_SHORTLIST && role != ROLE_FEATURES &&
                        input->port->rank > 1 && is_free_axis(input->port, input->row_axis);
        if (!is_rowless && !has_rows) {
            return false;
        }
    }
    return true;
}

/* Padding before a prompt shifts its tokens, so the model must be told where each one is. */
static bool pads_prompts(const step_contract *contract, model_kind model)
{
    const binding_list *inputs = &contract->sides[inputs_of(model)];
    for (const binding *input = inputs->items; input < inputs->items + inputs->count; input++) {
        if (input->role == ROLE_STATE || input->role == ROLE_TIMESTEP ||
            (input->role == ROLE_POSITIONS && input->port->rank == 1)) {
            return false;
        }
    }
    return contract_find(contract, inputs_of(model), ROLE_STEP_MASK) >= 0 &&
           contract_find(contract, inputs_of(model), ROLE_POSITIONS) >= 0;
}

static void find_abilities(step_member *member)
{
    const step_contract *contract = &member->contract;
    member->takes_prompts = takes_prompts(contract);
    member->facts.selects = contract->selects;
    member->facts.takes_features = contract_find(contract, ENCODER_INPUTS, ROLE_FEATURES) >= 0;
    member->facts.batches = member->takes_prompts && member->takes_columns && !member->mixes_rows;
    member->pads_sources = true;
    member->pads_prompts = true;
    for (model_kind model = 0; model < MODEL_COUNT; model++) {
        if (contract->has[model]) {
            member->facts.batches &= has_free_rows(contract, model);
            member->pads_sources &= contract_find(contract, inputs_of(model), ROLE_MASK) >= 0;
            member->pads_prompts &= model == MODEL_ENCODER || pads_prompts(contract, model);
        }
    }
    /* All that a row remembers must lie in the stream's caches and states. */
    member->facts.joins = member->facts.batches && !contract->has[MODEL_ENCODER] &&
                          contract_find(contract, STEP_INPUTS, ROLE_CACHE) >= 0 &&
                          contract_find(contract, STEP_INPUTS, ROLE_HISTORY) < 0 &&
                          contract_find(contract, STEP_INPUTS, ROLE_CROSS) < 0 &&
                          contract_find(contract, STEP_INPUTS, ROLE_TIMESTEP) < 0;
    member->facts.joins_freely = member->facts.joins && member->pads_prompts;
}

/* ---- The keys of a session ---- */

/* The last free axis but for the rows', or where attention has it if none is declared. */
static size_t growing_axis(const binding *cache)
{
    const weft_port *port = cache->port;
    size_t found = 0;
    size_t count = 0;
    for (size_t axis = 0; port->rank > 0 && axis < (size_t)port->rank; axis++) {
        if (axis != cache->row_axis && port->dims[axis] < 0) {
            found = axis;
            count++;
        }
    }
    if (count == 1) {
        return found;
    }
    return port->rank >= 2 ? (size_t)port->rank - 2 : 2;
}

static void write_axis(text_buffer *text, const char *before, size_t axis)
{
    char digits[24];
    (void)snprintf(digits, sizeof digits, "%zu", axis);
    buffer_add(text, string_of(before));
    buffer_add(text, string_of(digits));
}

static void write_states(const step_member *member, text_buffer *text)
{
    const step_contract *contract = &member->contract;
    const binding_list *inputs = &contract->sides[STEP_INPUTS];
    for (const binding *input = inputs->items; input < inputs->items + inputs->count; input++) {
        if (!member_keeps(member, input)) {
            continue;
        }
        bool is_fixed = input->role == ROLE_MEMORY || input->role == ROLE_CROSS;
        ptrdiff_t output = contract_match(contract, STEP_OUTPUTS, input);
        if (!is_fixed || (input->role == ROLE_CROSS && !contract->has[MODEL_FIRST])) {
            buffer_add(text, string_of(contract->sides[STEP_OUTPUTS].items[output].port->name));
            buffer_add(text, string_of(" -> "));
        }
        buffer_add(text, string_of(input->port->name));
        buffer_add(text, string_of(is_fixed ? " fixed" : ""));
        if (input->role == ROLE_CACHE) {
            write_axis(text, " append=", growing_axis(input));
        }
        buffer_add(text, string_of(","));
    }
}

/* The tokens tell a stream how many rows its first, empty states have. */
static void write_row_axes(const step_member *member, text_buffer *text)
{
    const binding_list *inputs = &member->contract.sides[STEP_INPUTS];
    for (const binding *input = inputs->items; input < inputs->items + inputs->count; input++) {
        bool has_rows = member_keeps(member, input) || input->role == ROLE_TOKENS;
        if (has_rows && !member->contract.selects && input->port->rank != 0) {
            buffer_add(text, string_of(input->port->name));
            write_axis(text, "=", input->row_axis);
            buffer_add(text, string_of(","));
        }
    }
}

/* Sets a key to what `write` writes, or to nothing if that is NULL. */
static weft_status set_written(weft_options *options, const char *key, const step_member *member,
                               void (*write)(const step_member *, text_buffer *))
{
    text_buffer text = {0};
    if (write != NULL) {
        write(member, &text);
    }
    return buffer_close(
        &text, text.failed ? WEFT_OK : weft_options_set(options, key, buffer_text(&text).bytes));
}

static weft_status set_session_keys(const step_member *member, model_kind model,
                                    weft_options *options)
{
    const step_contract *contract = &member->contract;
    TRY(set_written(options, "state", member, model == MODEL_STEP ? write_states : NULL));
    TRY(set_written(options, "row_axes", member, model == MODEL_STEP ? write_row_axes : NULL));

    const binding *logits = find_binding(contract, outputs_of(model), ROLE_LOGITS);
    const char *name = logits != NULL ? logits->port->name : "";
    bool has_positions = logits != NULL && member->takes_prompts && logits->port->rank != 2;
    TRY(weft_options_set(options, "last_position", has_positions ? name : ""));
    return weft_options_set(options, "columns", member->takes_columns ? name : "");
}

/* ---- Where outputs go ---- */

/* The search reads these itself. Memory is among them where its rows are repeated for each step. */
static bool is_read_on_host(const step_member *member, const binding *output)
{
    switch (output->role) {
    case ROLE_TOKENS:
    case ROLE_SCORES:
    case ROLE_PARENTS:
    case ROLE_ATTENTION:
    case ROLE_SHORTLIST:
        return true;
    case ROLE_MEMORY:
        return !member_keeps(member, output);
    default:
        return false;
    }
}

static weft_status choose_what_stays(step_member *member)
{
    for (model_kind model = 0; model < MODEL_COUNT; model++) {
        const binding_list *outputs = &member->contract.sides[outputs_of(model)];
        bool *stays = calloc(outputs->count + 1, sizeof *stays);
        member->models[model].stays = stays;
        if (stays == NULL) {
            return out_of_memory();
        }
        for (size_t i = 0; i < outputs->count; i++) {
            stays[i] = !is_read_on_host(member, &outputs->items[i]);
        }
    }
    const binding *logits = find_binding(&member->contract, STEP_OUTPUTS, ROLE_LOGITS);
    bool is_usable = logits != NULL && is_real(logits->port->type);
    member->facts.logits_type = is_usable ? logits->port->type : WEFT_FLOAT32;
    return WEFT_OK;
}

/* ---- Opening ---- */

/* These find one scale for all rows. DynamicQuantizeLSTM finds one for each. */
static bool quantizes_dynamically(const weft_report *report)
{
    bool found = false;
    for (size_t i = 0; i < report->node_count && !found; i++) {
        const char *op = report->nodes[i]->op;
        found =
            strcmp(op, "DynamicQuantizeLinear") == 0 || strcmp(op, "DynamicQuantizeMatMul") == 0;
    }
    return found;
}

/* A session must be told its states when it opens, so the contract is first read from the files. */
static weft_status open_sessions(step_member *member, const member_plan *plan,
                                 weft_options *options, weft_report *reports[MODEL_COUNT])
{
    const weft_signature *signatures[MODEL_COUNT] = {0};
    for (model_kind model = 0; model < MODEL_COUNT; model++) {
        if (plan->paths[model] != NULL) {
            TRY(weft_inspect(plan->paths[model], options, WEFT_STAGE_STORED, &reports[model]));
            signatures[model] = reports[model]->signature;
            member->mixes_rows |= quantizes_dynamically(reports[model]);
        }
    }
    TRY(describe(member, plan, signatures));
    member->takes_columns = !member->contract.selects &&
                            contract_find(&member->contract, ENCODER_OUTPUTS, ROLE_SHORTLIST) < 0;
    find_abilities(member);

    for (model_kind model = 0; model < MODEL_COUNT; model++) {
        if (plan->paths[model] != NULL) {
            TRY(set_session_keys(member, model, options));
            TRY(weft_session_open(plan->paths[model], options, &member->models[model].session));
            signatures[model] = weft_session_signature(member->models[model].session);
        }
    }
    /* An encoder's keys are all empty, as those of the next session must be. */
    TRY(set_session_keys(member, MODEL_ENCODER, options));
    return describe(member, plan, signatures);
}

weft_status member_open(const member_plan *plan, weft_options *options, step_member **member)
{
    step_member *opened = calloc(1, sizeof *opened);
    *member = opened;
    if (opened == NULL) {
        return out_of_memory();
    }
    for (model_kind model = 0; model < MODEL_COUNT; model++) {
        opened->paths[model] = plan->paths[model] != NULL ? strdup(plan->paths[model]) : NULL;
        if (opened->paths[model] == NULL && plan->paths[model] != NULL) {
            return out_of_memory();
        }
    }
    opened->limits = plan->limits;
    opened->facts = (member_facts){
        .path = opened->paths[MODEL_STEP],
        .weight = plan->weight,
        .start_id = plan->start_id,
        .positions = plan->limits.positions,
        .has_encoder = plan->paths[MODEL_ENCODER] != NULL,
    };
    weft_report *reports[MODEL_COUNT] = {0};
    weft_status status = open_sessions(opened, plan, options, reports);
    for (model_kind model = 0; model < MODEL_COUNT; model++) {
        weft_report_free(reports[model]);
    }
    return status == WEFT_OK ? choose_what_stays(opened) : status;
}

void member_free(step_member *member)
{
    if (member == NULL) {
        return;
    }
    contract_clear(&member->contract);
    for (model_kind model = 0; model < MODEL_COUNT; model++) {
        runner_clear(&member->models[model]);
        free(member->paths[model]);
    }
    free(member);
}

const member_facts *member_about(const step_member *member)
{
    return &member->facts;
}
