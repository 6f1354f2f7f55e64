/* The roles that Optimum's names for inputs and outputs stand for. */
#ifndef DECODER_CONTRACT_NAMES_H
#define DECODER_CONTRACT_NAMES_H

#include "decoder/contract/contract.h"

/* An output of another name is unused. An input of another name, with no default, is an error. */
weft_status names_assign(step_contract *contract, contract_side side);

#endif
