/*
 * One model of an ensemble, as the search drives it:
 *
 *     member_encode, then member_begin, then member_reorder and member_step in turn, member_finish.
 *
 * After member_begin() row i belongs to input i. The rows of an input that has ended are dropped
 * by a reordering that names none of them.
 */
#ifndef DECODER_STEP_MEMBER_H
#define DECODER_STEP_MEMBER_H

#include "decoder/contract/contract.h"

/* A loaded step model with its encoder, if it has one. Many threads may run it at once. */
typedef struct step_member step_member;

/* What a member carries through one search. */
typedef struct member_run member_run;

typedef struct member_facts {
    const char *path; /* of the step model, for messages */
    double weight;    /* of its log-probabilities in a token's score */
    int64_t start_id; /* that a prompt begins with where the input is no part of it; or -1 */
    size_t positions; /* the most tokens that a prompt and its continuation can have; 0 for any */
    weft_type logits_type; /* float32 or a half type, which is widened where the logits lie */
    bool has_encoder;
    bool takes_features;
    bool selects; /* it gives tokens, scores and parents, and reorders its states itself */
    bool batches; /* one run can take several inputs, where member_can_share() agrees */
    bool joins;   /* a run can take in another that has begun, if their rows are equally long */
    bool joins_freely; /* or whatever their lengths */
} member_facts;

typedef struct search_poll {
    weft_poll_fn *callback; /* may be NULL */
    void *user;
} search_poll;

typedef struct id_list {
    size_t count;
    int64_t *ids;
} id_list;

/* What an encoder reads. A member that has none ignores it. */
typedef struct member_input {
    id_list source;
    weft_value *features; /* in place of ids, with one row */
} member_input;

/* It outlives the run. What an input points to lasts while that has rows, and the shortlist through
 * the first step. */
typedef struct member_job {
    size_t input_count; /* 1 unless the member batches */
    const member_input *inputs;
    id_list shortlist; /* ascending; if there is one, the logits have just these columns */
    search_poll poll;
} member_job;

/* Indexed by where the rows live. */
typedef struct member_rows {
    size_t count;
    const int64_t *tokens;
    const float *scores; /* so far */
} member_rows;

/* Lives as long as the member. */
const member_facts *member_about(const step_member *member);

/* Fails if the member cannot take this input and prompt: too long, or an id that it lacks. */
weft_status member_check(const step_member *member, const member_input *input, id_list prompt);

/*
 * Whether these checked inputs, in one run of at most `most_steps` further steps, each get what
 * they would get alone. A model without masks takes only equal lengths.
 */
bool member_can_share(const step_member *member, size_t count, const member_input *inputs,
                      const id_list *prompts, size_t most_steps);

/* Runs the encoder. Call member_finish() whether or not it succeeds. */
weft_status member_encode(step_member *member, const member_job *job, member_run **run);

/*
 * The first step: one row for each input, over its prompt, which has at least one token. A later
 * call starts again from the encoder's outputs. There will be at most `most_rows` rows and
 * `most_steps` further steps.
 */
weft_status member_begin(member_run *run, const id_list *prompts, size_t most_rows,
                         size_t most_steps);

/*
 * As weft_stream_reorder(): new row i goes on from row `parents[i]` and lives at `places[i]`, a
 * permutation that the member picks, or at i if `places` is NULL. Not for a member that selects.
 */
weft_status member_reorder(member_run *run, const size_t *parents, size_t count, size_t *places);

/* Whether member_join() can take these runs of one member. */
bool member_can_join(const member_run *run, const member_run *other);

/*
 * Between steps, puts the rows of `other` after the run's own. The two numbers are as for
 * member_begin(), and hold for all of them. After a failure the run can only be finished.
 */
weft_status member_join(member_run *run, const member_run *other, size_t most_rows,
                        size_t most_steps);

weft_status member_step(member_run *run, const member_rows *rows);

/*
 * The last step's output with this role, or NULL if there is none. Borrowed until the next call
 * that changes the run. The logits are those of the last position only, a row for each row, in
 * any memory. The others are on the host. ROLE_SHORTLIST is the encoder's, never the job's.
 */
weft_value *member_output(const member_run *run, port_role role);

/* Accepts NULL. */
void member_finish(member_run *run);

#endif
