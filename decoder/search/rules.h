/* Which tokens a hypothesis must, may not, or should rather not go on with. */
#ifndef DECODER_SEARCH_RULES_H
#define DECODER_SEARCH_RULES_H

#include "decoder/search/beam.h"
#include "decoder/search/selector.h"

/* The only tokens that this step allows, each at no cost; or none if the choice is free. */
id_list rules_forced(const input_beam *beam);

/* Adds a row to the selector's question, with its masks and penalties. */
weft_status rules_describe(input_beam *beam, const beam_row *row, token_selector *selector);

#endif
