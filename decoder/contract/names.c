#include "decoder/contract/names.h"

#include <string.h>

#include "decoder/status.h"

#define PAST "past_key_values."
#define PRESENT "present."

/* A first model's sides go by the step model's names. */
static const struct known_name {
    const char *name;
    contract_side side;
    port_role role;
} known_names[] = {
    {"input_ids", ENCODER_INPUTS, ROLE_SOURCE},
    {"attention_mask", ENCODER_INPUTS, ROLE_MASK},
    {"input_features", ENCODER_INPUTS, ROLE_FEATURES},
    {"last_hidden_state", ENCODER_OUTPUTS, ROLE_MEMORY},
    {"input_ids", STEP_INPUTS, ROLE_TOKENS},
    {"decoder_input_ids", STEP_INPUTS, ROLE_TOKENS},
    {"attention_mask", STEP_INPUTS, ROLE_STEP_MASK},
    {"decoder_attention_mask", STEP_INPUTS, ROLE_STEP_MASK},
    {"encoder_attention_mask", STEP_INPUTS, ROLE_MASK},
    {"encoder_hidden_states", STEP_INPUTS, ROLE_MEMORY},
    {"position_ids", STEP_INPUTS, ROLE_POSITIONS},
    {"cache_position", STEP_INPUTS, ROLE_POSITIONS},
    {"token_type_ids", STEP_INPUTS, ROLE_SEGMENTS},
    {"use_cache_branch", STEP_INPUTS, ROLE_USE_CACHE},
    {"logits", STEP_OUTPUTS, ROLE_LOGITS},
};

/* What follows `prefix`, such as "0.decoder.key", or NULL. */
static const char *after(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : NULL;
}

static port_role cache_role(const char *suffix)
{
    return strstr(suffix, ".encoder.") != NULL ? ROLE_CROSS : ROLE_CACHE;
}

/* Numbers a cache by its place among the step's inputs. One that is not there stays unused. */
static void assign_cache(const step_contract *contract, const char *suffix, binding *bound)
{
    const binding_list *inputs = &contract->sides[STEP_INPUTS];
    port_role role = cache_role(suffix);
    size_t number = 0;
    for (size_t i = 0; i < inputs->count; i++) {
        const char *other = after(inputs->items[i].port->name, PAST);
        if (other != NULL && strcmp(other, suffix) == 0) {
            bound->role = role;
            bound->number = number;
            return;
        }
        number += other != NULL && cache_role(other) == role;
    }
}

static bool has_cache(const step_contract *contract)
{
    const binding_list *inputs = &contract->sides[STEP_INPUTS];
    for (size_t i = 0; i < inputs->count; i++) {
        if (after(inputs->items[i].port->name, PAST) != NULL) {
            return true;
        }
    }
    return false;
}

static port_role known_role(contract_side side, const char *name)
{
    if (model_of(side) == MODEL_FIRST) {
        side = side_is_input(side) ? STEP_INPUTS : STEP_OUTPUTS;
    }
    for (size_t i = 0; i < sizeof known_names / sizeof known_names[0]; i++) {
        if (known_names[i].side == side && strcmp(known_names[i].name, name) == 0) {
            return known_names[i].role;
        }
    }
    return ROLE_UNUSED;
}

static weft_status assign(const step_contract *contract, contract_side side, binding *bound)
{
    const char *name = bound->port->name;
    const char *suffix = after(name, side_is_input(side) ? PAST : PRESENT);
    if (suffix != NULL && model_of(side) != MODEL_ENCODER) {
        assign_cache(contract, suffix, bound);
    } else {
        bound->role = known_role(side, name);
    }
    if (bound->role == ROLE_TOKENS && side == STEP_INPUTS && !has_cache(contract)) {
        bound->role = ROLE_HISTORY;
    }
    if (bound->role == ROLE_UNUSED && side_is_input(side) && !bound->port->has_default) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED,
                         "the input \"%s\" is none that a decoder of text or speech is known to "
                         "have; give its role in %s",
                         name, side_name(side));
    }
    return WEFT_OK;
}

weft_status names_assign(step_contract *contract, contract_side side)
{
    binding_list *ports = &contract->sides[side];
    for (size_t i = 0; i < ports->count; i++) {
        TRY(assign(contract, side, &ports->items[i]));
    }
    if (side == STEP_OUTPUTS && contract_count(contract, side, ROLE_LOGITS) == 0) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED,
                         "there is no output \"logits\"; export the model for a task that "
                         "generates, such as text-generation-with-past");
    }
    return WEFT_OK;
}
