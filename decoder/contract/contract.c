#include "decoder/contract/contract.h"

#include <stdlib.h>

#include "decoder/status.h"

#define ON(side) (1U << (side))
#define INTO_STEP (ON(FIRST_INPUTS) | ON(STEP_INPUTS))
#define FROM_STEP (ON(FIRST_OUTPUTS) | ON(STEP_OUTPUTS))
#define INPUTS (ON(ENCODER_INPUTS) | INTO_STEP)
#define FROM_ENCODER (ON(ENCODER_OUTPUTS) | INTO_STEP | FROM_STEP)

#define TYPE(type) (1U << (type))
#define INTEGER_TYPES (TYPE(WEFT_INT32) | TYPE(WEFT_INT64))
#define INTEGERS INTEGER_TYPES, "int32 or int64"
#define REAL_TYPES (TYPE(WEFT_FLOAT32) | TYPE(WEFT_FLOAT16) | TYPE(WEFT_BFLOAT16))
#define REALS REAL_TYPES, "float32, float16 or bfloat16"
#define FLAGS                                                                                      \
    INTEGER_TYPES | TYPE(WEFT_BOOL) | REAL_TYPES, "bool, int32, int64, float32, float16 or "       \
                                                  "bfloat16"
#define ANY_TYPE 0, NULL

static const struct role_rule {
    const char *name;
    unsigned sides;
    unsigned types; /* 0 for any */
    const char *type_names;
} rules[ROLE_COUNT] = {
    [ROLE_UNUSED] = {"unused", ON(ENCODER_INPUTS) | FROM_ENCODER, ANY_TYPE},
    [ROLE_SOURCE] = {"source", INPUTS, INTEGERS},
    [ROLE_LENGTH] = {"length", INPUTS, INTEGERS},
    [ROLE_MASK] = {"mask", INPUTS, FLAGS},
    [ROLE_FEATURES] = {"features", ON(ENCODER_INPUTS), REALS},
    [ROLE_TOKENS] = {"tokens", INTO_STEP | FROM_STEP, INTEGERS},
    [ROLE_HISTORY] = {"history", ON(STEP_INPUTS), INTEGERS},
    [ROLE_POSITIONS] = {"positions", INTO_STEP, INTEGERS},
    [ROLE_SEGMENTS] = {"segments", INTO_STEP, INTEGERS},
    [ROLE_STEP_MASK] = {"step_mask", INTO_STEP, FLAGS},
    [ROLE_USE_CACHE] = {"use_cache", INTO_STEP, FLAGS},
    [ROLE_SCORES] = {"scores", INTO_STEP | FROM_STEP, REALS},
    [ROLE_TIMESTEP] = {"timestep", INTO_STEP, INTEGERS},
    [ROLE_LOGITS] = {"logits", FROM_STEP, REALS},
    [ROLE_PARENTS] = {"parents", FROM_STEP, INTEGERS},
    [ROLE_ATTENTION] = {"attention", FROM_STEP, REALS},
    [ROLE_MEMORY] = {"memory", FROM_ENCODER, ANY_TYPE},
    [ROLE_SHARED] = {"shared", FROM_ENCODER, ANY_TYPE},
    [ROLE_SHORTLIST] = {"shortlist", FROM_ENCODER, INTEGERS},
    [ROLE_STATE] = {"state", FROM_ENCODER, ANY_TYPE},
    [ROLE_CACHE] = {"cache", ON(STEP_INPUTS) | FROM_STEP, ANY_TYPE},
    [ROLE_CROSS] = {"cross", ON(STEP_INPUTS) | FROM_STEP, ANY_TYPE},
};

const char *role_name(port_role role)
{
    return rules[role].name;
}

const char *side_name(contract_side side)
{
    static const char *const names[SIDE_COUNT] = {
        "encoder_inputs", "encoder_outputs", "first_inputs",
        "first_outputs",  "step_inputs",     "step_outputs",
    };
    return names[side];
}

bool role_is_carried(port_role role)
{
    return role >= ROLE_MEMORY;
}

static weft_status list_init(binding_list *list, const weft_port *const *ports, size_t count)
{
    list->items = calloc(count + 1, sizeof *list->items);
    if (list->items == NULL) {
        return out_of_memory();
    }
    list->count = count;
    for (size_t i = 0; i < count; i++) {
        list->items[i].port = ports[i];
    }
    return WEFT_OK;
}

weft_status contract_init(step_contract *contract,
                          const weft_signature *const signatures[MODEL_COUNT])
{
    *contract = (step_contract){0};
    for (model_kind model = 0; model < MODEL_COUNT; model++) {
        const weft_signature *ports = signatures[model];
        if (ports != NULL) {
            contract->has[model] = true;
            TRY(list_init(&contract->sides[inputs_of(model)], ports->inputs, ports->input_count));
            TRY(list_init(&contract->sides[outputs_of(model)], ports->outputs,
                          ports->output_count));
        }
    }
    return WEFT_OK;
}

void contract_clear(step_contract *contract)
{
    for (contract_side side = 0; side < SIDE_COUNT; side++) {
        free(contract->sides[side].items);
    }
    *contract = (step_contract){0};
}

size_t contract_count(const step_contract *contract, contract_side side, port_role role)
{
    size_t count = 0;
    for (size_t i = 0; i < contract->sides[side].count; i++) {
        count += contract->sides[side].items[i].role == role;
    }
    return count;
}

ptrdiff_t contract_match(const step_contract *contract, contract_side side, const binding *bound)
{
    const binding_list *list = &contract->sides[side];
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i].role == bound->role && list->items[i].number == bound->number) {
            return (ptrdiff_t)i;
        }
    }
    return -1;
}

ptrdiff_t contract_find(const step_contract *contract, contract_side side, port_role role)
{
    return contract_match(contract, side, &(binding){.role = role});
}

/* ---- Checking ---- */

/* The search copies rows as bytes, and reads every output that has a role. */
static weft_status check_plain(const weft_port *port)
{
    if (!port->is_sequence && !port->is_optional && port->type != WEFT_STRING) {
        return WEFT_OK;
    }
    const char *kind = port->is_sequence ? "a sequence" : "a tensor of strings";
    return weft_fail(WEFT_ERROR_UNSUPPORTED,
                     "\"%s\" is %s, but a decoder's models may take and give only tensors of "
                     "numbers",
                     port->name, port->is_optional ? "optional" : kind);
}

static weft_status check_binding(const binding *bound, contract_side side)
{
    const struct role_rule *rule = &rules[bound->role];
    const weft_port *port = bound->port;
    TRY(check_plain(port));
    if ((rule->sides & ON(side)) == 0) {
        return weft_fail(WEFT_ERROR_CONFIG, "\"%s\" has the role %s, which does not belong here",
                         port->name, rule->name);
    }
    if (bound->role == ROLE_UNUSED && side_is_input(side) && !port->has_default) {
        return weft_fail(WEFT_ERROR_CONFIG, "\"%s\" has no default, so it cannot be unused",
                         port->name);
    }
    /* An output's type may be undeclared, so the search checks those again as they come. */
    if (rule->types != 0 && (port->type != WEFT_UNDEFINED || side_is_input(side)) &&
        (port->type > WEFT_BFLOAT16 || (rule->types & TYPE(port->type)) == 0)) {
        return weft_fail(WEFT_ERROR_CONFIG, "\"%s\" is %s, but the role %s takes %s", port->name,
                         weft_type_name(port->type), rule->name, rule->type_names);
    }
    return WEFT_OK;
}

/* Exactly one of the two roles must be there. */
static weft_status check_either(const step_contract *contract, contract_side side, port_role role,
                                port_role other)
{
    bool has_role = contract_count(contract, side, role) > 0;
    if (has_role != (contract_count(contract, side, other) > 0)) {
        return WEFT_OK;
    }
    return weft_fail(WEFT_ERROR_CONFIG,
                     has_role ? "%s has both %s and %s; give one" : "%s lacks the role %s, or %s",
                     side_name(side), role_name(role), role_name(other));
}

static weft_status check_absent(const step_contract *contract, port_role role, const char *reason)
{
    for (contract_side side = 0; side < SIDE_COUNT; side++) {
        if (contract_count(contract, side, role) > 0) {
            return weft_fail(WEFT_ERROR_CONFIG, "%s has the role %s, but %s", side_name(side),
                             role_name(role), reason);
        }
    }
    return WEFT_OK;
}

static weft_status check_source(const step_contract *contract)
{
    if (contract->has[MODEL_ENCODER]) {
        TRY(check_either(contract, ENCODER_INPUTS, ROLE_SOURCE, ROLE_FEATURES));
    }
    if (contract_count(contract, ENCODER_INPUTS, ROLE_SOURCE) == 0) {
        for (port_role role = ROLE_SOURCE; role <= ROLE_MASK; role++) {
            TRY(check_absent(contract, role, "there is no encoder that reads a source"));
        }
    }
    return WEFT_OK;
}

static weft_status check_step(const step_contract *contract, model_kind model)
{
    TRY(check_either(contract, inputs_of(model), ROLE_TOKENS, ROLE_HISTORY));
    contract_side side = outputs_of(model);
    for (port_role role = ROLE_SOURCE; role < ROLE_COUNT; role++) {
        size_t count = contract_count(contract, side, role);
        if (count > 1 && !role_is_carried(role)) {
            return weft_fail(WEFT_ERROR_CONFIG, "%s has the role %s %zu times, not once",
                             side_name(side), role_name(role), count);
        }
    }
    size_t selection = contract_count(contract, side, ROLE_TOKENS) +
                       contract_count(contract, side, ROLE_SCORES) +
                       contract_count(contract, side, ROLE_PARENTS);
    bool has_logits = contract_count(contract, side, ROLE_LOGITS) > 0;
    if (selection != (contract->selects ? 3 : 0) || has_logits == contract->selects) {
        return weft_fail(WEFT_ERROR_CONFIG,
                         "%s needs either logits, or all of tokens, scores and parents",
                         side_name(side));
    }
    if (contract->selects && contract_count(contract, inputs_of(model), ROLE_SCORES) == 0) {
        return weft_fail(WEFT_ERROR_CONFIG, "%s lacks the role scores",
                         side_name(inputs_of(model)));
    }
    return WEFT_OK;
}

static weft_status check_kind_of_step(const step_contract *contract)
{
    bool rereads = contract_count(contract, STEP_INPUTS, ROLE_HISTORY) > 0;
    if (rereads || contract->selects) {
        const char *reason = rereads ? "the step reads the whole history" : "the step selects";
        TRY(check_absent(contract, ROLE_CACHE, reason));
        TRY(check_absent(contract, ROLE_CROSS, reason));
    }
    if (contract->selects) {
        return check_absent(contract, ROLE_HISTORY, "the step selects");
    }
    if (contract_count(contract, ENCODER_OUTPUTS, ROLE_SHORTLIST) > 1) {
        return weft_fail(WEFT_ERROR_CONFIG, "encoder_outputs has more than one shortlist");
    }
    return WEFT_OK;
}

/* Where a carried role's values are counted. Without an encoder, states begin as zeros. */
static contract_side origin_of(const step_contract *contract, port_role role)
{
    bool begins_at_step = role == ROLE_CACHE || role == ROLE_CROSS ||
                          (role == ROLE_STATE && !contract->has[MODEL_ENCODER]);
    return begins_at_step ? STEP_INPUTS : ENCODER_OUTPUTS;
}

/* Whether a side must have all values of a carried role. It may otherwise have all or none. */
static bool needs_all(const step_contract *contract, contract_side side, port_role role)
{
    switch (role) {
    case ROLE_STATE:
    case ROLE_CACHE:
        return side != FIRST_INPUTS;
    case ROLE_CROSS:
        return side == outputs_of(contract_opener(contract));
    default:
        return role != ROLE_SHORTLIST && side == inputs_of(contract_opener(contract));
    }
}

static weft_status check_same_types(const step_contract *contract, contract_side side,
                                    port_role role)
{
    contract_side origin = origin_of(contract, role);
    for (size_t i = 0; i < contract->sides[side].count; i++) {
        const binding *bound = &contract->sides[side].items[i];
        if (bound->role != role) {
            continue;
        }
        const weft_port *port = bound->port;
        const weft_port *first =
            contract->sides[origin].items[contract_match(contract, origin, bound)].port;
        if (first->type != port->type && first->type != WEFT_UNDEFINED &&
            port->type != WEFT_UNDEFINED) {
            return weft_fail(WEFT_ERROR_CONFIG,
                             "%s: \"%s\" is %s, but \"%s\" of %s, which it matches, is %s",
                             side_name(side), port->name, weft_type_name(port->type), first->name,
                             side_name(origin), weft_type_name(first->type));
        }
    }
    return WEFT_OK;
}

static weft_status check_carried(const step_contract *contract, port_role role)
{
    contract_side origin = origin_of(contract, role);
    size_t given = contract_count(contract, origin, role);
    for (contract_side side = inputs_of(contract_opener(contract)); side < SIDE_COUNT; side++) {
        size_t count = contract_count(contract, side, role);
        if (count != given && (count > 0 || needs_all(contract, side, role))) {
            return weft_fail(WEFT_ERROR_CONFIG, "%zu of %s have the role %s, but %zu of %s do",
                             given, side_name(origin), role_name(role), count, side_name(side));
        }
        TRY(check_same_types(contract, side, role));
    }
    if (origin != ENCODER_OUTPUTS && contract_count(contract, FIRST_INPUTS, role) > 0) {
        return weft_fail(WEFT_ERROR_CONFIG, "first_inputs has the role %s, but no encoder gives it",
                         role_name(role));
    }
    return WEFT_OK;
}

weft_status contract_link(step_contract *contract)
{
    for (contract_side side = 0; side < SIDE_COUNT; side++) {
        for (size_t i = 0; i < contract->sides[side].count; i++) {
            TRY(failing_in(side_name(side), check_binding(&contract->sides[side].items[i], side)));
        }
    }
    contract->selects = contract_count(contract, STEP_OUTPUTS, ROLE_LOGITS) == 0;
    TRY(check_source(contract));
    for (model_kind model = contract_opener(contract); model < MODEL_COUNT; model++) {
        TRY(check_step(contract, model));
    }
    TRY(check_kind_of_step(contract));
    for (port_role role = ROLE_MEMORY; role < ROLE_COUNT; role++) {
        TRY(check_carried(contract, role));
    }
    return WEFT_OK;
}
