/*
 * A step contract: what each input and output of a step model, and of those before it, means.
 *
 * Nothing else is known about a model. Whoever describes one calls contract_init(), gives the
 * bindings their roles (roles.c does so from a [decoder] section, and names.c from the ports'
 * names), and then calls contract_link().
 */
#ifndef DECODER_CONTRACT_CONTRACT_H
#define DECODER_CONTRACT_CONTRACT_H

#include <stdbool.h>

#include <weft/weft.h>

typedef enum port_role {
    ROLE_UNUSED,    /* an output that is dropped, or an input that keeps its default */
    ROLE_SOURCE,    /* the input's ids */
    ROLE_LENGTH,    /* how many they are */
    ROLE_MASK,      /* a one for each of them, and a zero for padding */
    ROLE_FEATURES,  /* the input, where that is no text */
    ROLE_TOKENS,    /* each hypothesis's tokens that the model has not seen */
    ROLE_HISTORY,   /* all of its tokens, for a model that keeps nothing */
    ROLE_POSITIONS, /* of either, counted from the hypothesis's first */
    ROLE_SEGMENTS,  /* a zero for each of them */
    ROLE_STEP_MASK, /* a one for each token, seen or not, and a zero for padding */
    ROLE_USE_CACHE, /* false at the first step, and then true */
    ROLE_SCORES,    /* each hypothesis's score so far */
    ROLE_TIMESTEP,  /* how many steps came before */
    ROLE_LOGITS,    /* a row for each hypothesis, from which the search selects */
    ROLE_PARENTS,   /* from a step that selects: the row that each new hypothesis continues */
    ROLE_ATTENTION, /* a row of weights for each hypothesis */
    ROLE_MEMORY,    /* from the encoder, with a row for each hypothesis */
    ROLE_SHARED,    /* from the encoder, as it is */
    ROLE_SHORTLIST, /* the same, and also the token of each column of the logits */
    ROLE_STATE,     /* from the encoder at first, and then from the step before */
    ROLE_CACHE,     /* empty at first, and longer after each step */
    ROLE_CROSS,     /* from the first step, and the same for all hypotheses of an input */
    ROLE_COUNT
} port_role;

typedef enum model_kind {
    MODEL_ENCODER,
    MODEL_FIRST, /* takes the first step in the step model's place */
    MODEL_STEP,
    MODEL_COUNT
} model_kind;

typedef enum contract_side {
    ENCODER_INPUTS,
    ENCODER_OUTPUTS,
    FIRST_INPUTS,
    FIRST_OUTPUTS,
    STEP_INPUTS,
    STEP_OUTPUTS,
    SIDE_COUNT
} contract_side;

typedef struct binding {
    const weft_port *port;
    port_role role;
    size_t row_axis; /* of an input: the axis along which the hypotheses lie */
    size_t number;   /* ports of one carried role and number, on any side, are the same value */
} binding;

typedef struct binding_list {
    size_t count;
    binding *items; /* in the order of the model's signature */
} binding_list;

typedef struct step_contract {
    bool has[MODEL_COUNT];
    binding_list sides[SIDE_COUNT];
    bool selects; /* the step model picks the next hypotheses and reorders its states itself */
} step_contract;

/*
 * Makes every port ROLE_UNUSED. A signature is NULL where there is no such model. They must
 * outlive the contract.
 */
weft_status contract_init(step_contract *contract,
                          const weft_signature *const signatures[MODEL_COUNT]);

/* Checks that the roles fit the ports and each other, and fills `selects`. */
weft_status contract_link(step_contract *contract);

void contract_clear(step_contract *contract);

/* The position of the first port with this role, or -1. */
ptrdiff_t contract_find(const step_contract *contract, contract_side side, port_role role);

/* The position of the port that is the same carried value as `bound`, or -1. */
ptrdiff_t contract_match(const step_contract *contract, contract_side side, const binding *bound);

size_t contract_count(const step_contract *contract, contract_side side, port_role role);

/* Whether values of this role come from a model, and are kept from step to step. */
bool role_is_carried(port_role role);

static inline contract_side inputs_of(model_kind model)
{
    return (contract_side)(2 * model);
}

static inline contract_side outputs_of(model_kind model)
{
    return (contract_side)(2 * model + 1);
}

static inline model_kind model_of(contract_side side)
{
    return (model_kind)(side / 2);
}

static inline bool side_is_input(contract_side side)
{
    return side == inputs_of(model_of(side));
}

/* The model that takes the first step. */
static inline model_kind contract_opener(const step_contract *contract)
{
    return contract->has[MODEL_FIRST] ? MODEL_FIRST : MODEL_STEP;
}

/* As a [decoder] section spells them. */
const char *role_name(port_role role);
const char *side_name(contract_side side);

#endif
