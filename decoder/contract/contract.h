/*
 * A step contract: what each input and output of an encoder and its step model means.
 *
 * The search reads nothing else about a model. Whoever describes one calls contract_init(), gives
 * the bindings their roles and row axes (roles.c does so from a [decoder] section), and then calls
 * contract_link().
 */
#ifndef DECODER_CONTRACT_CONTRACT_H
#define DECODER_CONTRACT_CONTRACT_H

#include <stdbool.h>

#include <weft/weft.h>

typedef enum port_role {
    ROLE_UNUSED,    /* an output that is dropped, or an input that keeps its default */
    ROLE_SOURCE,    /* the input's ids */
    ROLE_LENGTH,    /* how many they are */
    ROLE_MASK,      /* a one for each of them */
    ROLE_TOKENS,    /* each hypothesis's last token */
    ROLE_SCORES,    /* each hypothesis's score so far */
    ROLE_TIMESTEP,  /* how many steps came before */
    ROLE_LOGITS,    /* a row for each hypothesis, from which the search selects */
    ROLE_PARENTS,   /* from a step that selects: the row that each new hypothesis continues */
    ROLE_ATTENTION, /* a row of weights for each hypothesis */
    ROLE_MEMORY,    /* from the encoder, repeated for each hypothesis */
    ROLE_SHARED,    /* from the encoder, as it is */
    ROLE_SHORTLIST, /* the same, and also the token of each column of the logits */
    ROLE_STATE,     /* from the encoder at first, and then from the step before */
    ROLE_COUNT
} port_role;

typedef enum contract_side {
    ENCODER_INPUTS,
    ENCODER_OUTPUTS,
    STEP_INPUTS,
    STEP_OUTPUTS,
    SIDE_COUNT
} contract_side;

typedef struct binding {
    const weft_port *port;
    port_role role;
    size_t row_axis; /* of an input: the axis along which the hypotheses lie */
    size_t slot;     /* of a carried role: the encoder output that gives its first value */
} binding;

typedef struct binding_list {
    size_t count;
    binding *items; /* in the order of the model's signature */
} binding_list;

typedef struct step_contract {
    binding_list sides[SIDE_COUNT];
    bool selects; /* the step model picks the next hypotheses and reorders its states itself */
} step_contract;

/* Makes every port ROLE_UNUSED. The signatures must outlive the contract. */
weft_status contract_init(step_contract *contract, const weft_signature *encoder,
                          const weft_signature *step);

/* Checks that the roles fit the ports and each other, and fills `slot` and `selects`. */
weft_status contract_link(step_contract *contract);

void contract_clear(step_contract *contract);

/* The position of the first port with this role, or -1. */
ptrdiff_t contract_find(const step_contract *contract, contract_side side, port_role role);

/* Whether values of this role begin at the encoder and are kept from step to step. */
bool role_is_carried(port_role role);

bool side_is_input(contract_side side);

/* As a [decoder] section spells them. */
const char *role_name(port_role role);
const char *side_name(contract_side side);

#endif
