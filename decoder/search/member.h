/* One encoder and step model of an ensemble, and the values that it carries through a search. */
#ifndef DECODER_SEARCH_MEMBER_H
#define DECODER_SEARCH_MEMBER_H

#include "decoder/contract/contract.h"
#include "decoder/search/feed.h"
#include "decoder/search/runner.h"

typedef struct ensemble_member {
    char *encoder_path; /* for messages */
    char *step_path;
    model_runner encoder;
    model_runner step;
    step_contract contract;
    double weight; /* an ensemble's weights sum to 1 */
} ensemble_member;

typedef struct member_run {
    ensemble_member *member;
    search_poll poll;
    weft_value **values[SIDE_COUNT]; /* the encoder's outputs are replaced as the search goes on */
    size_t rows;                     /* that the last step was given */
} member_run;

/* Runs the encoder. Call member_finish() whether or not it succeeds. */
weft_status member_start(member_run *run, ensemble_member *member, search_poll poll,
                         const beam_front *front);

/* Brings the carried values into line with `front`, and runs the step model. */
weft_status member_step(member_run *run, const beam_front *front);

/* The last step's output with this role, or the shortlist; NULL if there is none. Borrowed. */
const weft_value *member_output(const member_run *run, port_role role);

/* Also takes a zeroed run. */
void member_finish(member_run *run);

#endif
