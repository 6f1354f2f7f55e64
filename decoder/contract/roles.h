/* The role lists of a [decoder] section, such as "tokens, memory@1*3, state*". */
#ifndef DECODER_CONTRACT_ROLES_H
#define DECODER_CONTRACT_ROLES_H

#include "decoder/contract/contract.h"

/* In place of a list: the ports' names give the roles. */
#define ROLES_BY_NAME "named"

/*
 * Gives roles to one side's ports by position, passing over inputs that have a default. `text` is
 * one list for all members of the ensemble, or a list for each with "|" between them.
 */
weft_status roles_assign(step_contract *contract, contract_side side, const char *text,
                         size_t member, size_t member_count);

#endif
