/* A member's models, opened with the states that their contract calls for. */
#ifndef DECODER_STEP_LOAD_H
#define DECODER_STEP_LOAD_H

#include "decoder/contract/folder.h"
#include "decoder/step/runner.h"

/* One side's roles, as roles_assign() takes them. */
typedef struct role_lists {
    const char *text;
    size_t index;
    size_t count;
} role_lists;

typedef struct member_plan {
    const char *paths[MODEL_COUNT]; /* NULL where there is no such model */
    role_lists roles[SIDE_COUNT];
    model_limits limits;
    int64_t start_id;
    double weight;
} member_plan;

struct step_member {
    member_facts facts;
    char *paths[MODEL_COUNT];
    model_runner models[MODEL_COUNT];
    step_contract contract;
    model_limits limits;
    bool takes_prompts; /* whole, and not a token at a time */
    bool takes_columns; /* as the last input of the first and step models */
    bool mixes_rows;    /* a row's result depends on the others, so inputs never share a run */
    bool pads_sources;
    bool pads_prompts;
};

/* Changes the keys of `options` that describe one session. Free `*member` also after a failure. */
weft_status member_open(const member_plan *plan, weft_options *options, step_member **member);
void member_free(step_member *member);

/* Whether the step model's stream supplies this input of it. */
bool member_keeps(const step_member *member, const binding *input);

/* Fails if the step model is known to lack one of the ids. */
weft_status member_check_words(const step_member *member, id_list words);

#endif
