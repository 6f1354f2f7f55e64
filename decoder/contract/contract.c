#include "decoder/contract/contract.h"

#include <stdlib.h>

#include "decoder/status.h"

#define ON(side) (1U << (side))
#define INPUTS (ON(ENCODER_INPUTS) | ON(STEP_INPUTS))
#define STEP (ON(STEP_INPUTS) | ON(STEP_OUTPUTS))
#define CARRIED (ON(ENCODER_OUTPUTS) | STEP)

#define TYPE(type) (1U << (type))
#define INTEGERS (TYPE(WEFT_INT32) | TYPE(WEFT_INT64))
#define FLAGS (INTEGERS | TYPE(WEFT_BOOL) | TYPE(WEFT_FLOAT32))

static const struct role_rule {
    const char *name;
    unsigned sides;
    unsigned types; /* 0 for any */
    const char *type_names;
} rules[ROLE_COUNT] = {
    [ROLE_UNUSED] = {"unused", ON(ENCODER_INPUTS) | CARRIED, 0, NULL},
    [ROLE_SOURCE] = {"source", INPUTS, INTEGERS, "int32 or int64"},
    [ROLE_LENGTH] = {"length", INPUTS, INTEGERS, "int32 or int64"},
    [ROLE_MASK] = {"mask", INPUTS, FLAGS, "bool, int32, int64 or float32"},
    [ROLE_TOKENS] = {"tokens", STEP, INTEGERS, "int32 or int64"},
    [ROLE_SCORES] = {"scores", STEP, TYPE(WEFT_FLOAT32), "float32"},
    [ROLE_TIMESTEP] = {"timestep", ON(STEP_INPUTS), INTEGERS, "int32 or int64"},
    [ROLE_LOGITS] = {"logits", ON(STEP_OUTPUTS), TYPE(WEFT_FLOAT32), "float32"},
    [ROLE_PARENTS] = {"parents", ON(STEP_OUTPUTS), INTEGERS, "int32 or int64"},
    [ROLE_ATTENTION] = {"attention", ON(STEP_OUTPUTS), TYPE(WEFT_FLOAT32), "float32"},
    [ROLE_MEMORY] = {"memory", CARRIED, 0, NULL},
    [ROLE_SHARED] = {"shared", CARRIED, 0, NULL},
    [ROLE_SHORTLIST] = {"shortlist", CARRIED, INTEGERS, "int32 or int64"},
    [ROLE_STATE] = {"state", CARRIED, 0, NULL},
};

const char *role_name(port_role role)
{
    return rules[role].name;
}

const char *side_name(contract_side side)
{
    static const char *const names[SIDE_COUNT] = {"encoder_inputs", "encoder_outputs",
                                                  "step_inputs", "step_outputs"};
    return names[side];
}

bool role_is_carried(port_role role)
{
    return rules[role].sides == CARRIED;
}

bool side_is_input(contract_side side)
{
    return (ON(side) & INPUTS) != 0;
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

weft_status contract_init(step_contract *contract, const weft_signature *encoder,
                          const weft_signature *step)
{
    *contract = (step_contract){0};
    TRY(list_init(&contract->sides[ENCODER_INPUTS], encoder->inputs, encoder->input_count));
    TRY(list_init(&contract->sides[ENCODER_OUTPUTS], encoder->outputs, encoder->output_count));
    TRY(list_init(&contract->sides[STEP_INPUTS], step->inputs, step->input_count));
    return list_init(&contract->sides[STEP_OUTPUTS], step->outputs, step->output_count);
}

void contract_clear(step_contract *contract)
{
    for (contract_side side = 0; side < SIDE_COUNT; side++) {
        free(contract->sides[side].items);
    }
    *contract = (step_contract){0};
}

/* How many of the first `end` ports have the role. */
static size_t count_role(const binding_list *list, size_t end, port_role role)
{
    size_t count = 0;
    for (size_t i = 0; i < end; i++) {
        count += list->items[i].role == role;
    }
    return count;
}

static size_t uses(const step_contract *contract, contract_side side, port_role role)
{
    return count_role(&contract->sides[side], contract->sides[side].count, role);
}

static ptrdiff_t find_use(const binding_list *list, port_role role, size_t skipped)
{
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i].role == role && skipped-- == 0) {
            return (ptrdiff_t)i;
        }
    }
    return -1;
}

ptrdiff_t contract_find(const step_contract *contract, contract_side side, port_role role)
{
    return find_use(&contract->sides[side], role, 0);
}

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

static weft_status check_needed(const step_contract *contract, contract_side side, port_role role)
{
    if (uses(contract, side, role) == 0) {
        return weft_fail(WEFT_ERROR_CONFIG, "%s lacks the role %s", side_name(side),
                         role_name(role));
    }
    return WEFT_OK;
}

static weft_status check_step_outputs(const step_contract *contract)
{
    for (port_role role = ROLE_SOURCE; role < ROLE_COUNT; role++) {
        size_t count = uses(contract, STEP_OUTPUTS, role);
        if (count > 1 && !role_is_carried(role)) {
            return weft_fail(WEFT_ERROR_CONFIG, "step_outputs has the role %s %zu times, not once",
                             role_name(role), count);
        }
    }
    size_t selection = uses(contract, STEP_OUTPUTS, ROLE_TOKENS) +
                       uses(contract, STEP_OUTPUTS, ROLE_SCORES) +
                       uses(contract, STEP_OUTPUTS, ROLE_PARENTS);
    if (selection != (contract->selects ? 3 : 0)) {
        return weft_fail(WEFT_ERROR_CONFIG,
                         "step_outputs needs either logits, or all of tokens, scores and parents");
    }
    return WEFT_OK;
}

/* A step takes all that the encoder gives. It returns every state, and may return the rest. */
static weft_status check_carried(const step_contract *contract, port_role role)
{
    size_t given = uses(contract, ENCODER_OUTPUTS, role);
    for (contract_side side = STEP_INPUTS; side <= STEP_OUTPUTS; side++) {
        size_t count = uses(contract, side, role);
        bool may_lack = side == STEP_OUTPUTS ? role != ROLE_STATE : role == ROLE_SHORTLIST;
        if (count != given && !(count == 0 && may_lack)) {
            return weft_fail(WEFT_ERROR_CONFIG,
                             "%zu of encoder_outputs have the role %s, but %zu of %s do", given,
                             role_name(role), count, side_name(side));
        }
    }
    return WEFT_OK;
}

/* The n-th port of a carried role on one side is the n-th on the others. */
static weft_status assign_slots(step_contract *contract, contract_side side)
{
    const binding_list *origins = &contract->sides[ENCODER_OUTPUTS];
    binding_list *list = &contract->sides[side];
    for (size_t i = 0; i < list->count; i++) {
        binding *bound = &list->items[i];
        if (!role_is_carried(bound->role)) {
            continue;
        }
        bound->slot = (size_t)find_use(origins, bound->role, count_role(list, i, bound->role));
        const weft_port *origin = origins->items[bound->slot].port;
        const weft_port *port = bound->port;
        if (origin->type != port->type && origin->type != WEFT_UNDEFINED &&
            port->type != WEFT_UNDEFINED) {
            return weft_fail(WEFT_ERROR_CONFIG,
                             "%s: \"%s\" is %s, but the encoder's \"%s\", which it matches, is %s",
                             side_name(side), port->name, weft_type_name(port->type), origin->name,
                             weft_type_name(origin->type));
        }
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
    contract->selects = uses(contract, STEP_OUTPUTS, ROLE_LOGITS) == 0;
    TRY(check_needed(contract, ENCODER_INPUTS, ROLE_SOURCE));
    TRY(check_needed(contract, STEP_INPUTS, ROLE_TOKENS));
    TRY(check_step_outputs(contract));
    if (contract->selects) {
        TRY(check_needed(contract, STEP_INPUTS, ROLE_SCORES));
    } else if (uses(contract, ENCODER_OUTPUTS, ROLE_SHORTLIST) > 1) {
        return weft_fail(WEFT_ERROR_CONFIG, "encoder_outputs has more than one shortlist");
    }
    for (port_role role = 0; role < ROLE_COUNT; role++) {
        if (role_is_carried(role)) {
            TRY(check_carried(contract, role));
        }
    }
    TRY(assign_slots(contract, STEP_INPUTS));
    return assign_slots(contract, STEP_OUTPUTS);
}
