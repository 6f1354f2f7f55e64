/*
 * A search over a batch of inputs, which share the steps of a decoder's members. Inputs leave it as
 * they end, and those of another search may join it.
 */
#ifndef DECODER_SEARCH_SEARCH_H
#define DECODER_SEARCH_SEARCH_H

#include <weft/decoder.h>

#include "decoder/search/settings.h"

#define MOST_MASKED_RANGES 8

/* The ids from `first` up to but not including `end`, which may be INT64_MAX. */
typedef struct id_range {
    int64_t first;
    int64_t end;
} id_range;

/* What one hypothesis may not go on with. */
typedef struct token_mask {
    size_t count;
    id_range ranges[MOST_MASKED_RANGES];
    /*
     * If above 0: where, after all other masks, the ids from this one on are together likelier than
     * any one id below it, those below are masked too. Whisper's timestamps need that.
     */
    int64_t split;
} token_mask;

/* Fills a zeroed mask, given the tokens that a hypothesis has generated so far. */
typedef void search_mask_fn(void *user, const int64_t *generated, size_t count, token_mask *mask);

/* Is told each generated token of the best hypothesis, in order, as soon as that is certain. */
typedef weft_status search_token_fn(void *user, int64_t token);

/* Says whether a hypothesis ends with the last of these tokens, which begin with the prompt. */
typedef weft_status search_stop_fn(void *user, id_list sequence, bool *stops);

/* What to search for one input. */
typedef struct search_task {
    const search_settings *settings;
    id_list prompt; /* with the start token. It is not scored, and is no part of a result */
    id_list source; /* what an encoder has read, if that is text */
    bool want_attention;
    search_mask_fn *mask; /* each callback may be NULL */
    search_stop_fn *stops;
    search_token_fn *on_token;
    void *user;
} search_task;

typedef struct search_hypothesis {
    id_list tokens;     /* with the end token if it was reached */
    bool ended;         /* by an end token */
    weft_ending ending; /* never a stop, which only the task knows */
    double score;       /* after the length penalty */
    double sum;         /* before it */
    size_t attention_width;
    float *attention;
} search_hypothesis;

typedef struct search_outcome {
    size_t count;
    search_hypothesis *hypotheses; /* the best first */
} search_outcome;

typedef struct batch_search batch_search;
typedef struct input_beam input_beam;

/* Whether several inputs can begin together, if member_can_share() agrees. */
bool search_batches(const weft_decoder *decoder);

/* Whether search_can_join() holds at any lengths. */
bool search_joins_freely(const weft_decoder *decoder);

/* Fails if a task cannot be searched: its input is too long, or its settings do not fit. */
weft_status search_check(const weft_decoder *decoder, const member_input *input,
                         const search_task *task);

/* Runs the encoders. Call search_free() whether or not it succeeds. `job` must outlive that. */
weft_status search_open(const weft_decoder *decoder, const member_job *job, batch_search **opened);
void search_free(batch_search *search);

/*
 * The log-probabilities, with no mask or penalty, of the ids in `wanted` as the token after
 * `prompt`. For a job of one input and no shortlist.
 */
weft_status search_peek(batch_search *search, id_list prompt, id_range wanted, float *log_probs);

/*
 * A whole search, for a job of one input. This and search_peek() may be called any number of times.
 * The caller clears the outcome, also after a failure.
 */
weft_status search_run(batch_search *search, const search_task *task, search_outcome *outcome);
void search_outcome_clear(search_outcome *outcome);

/* ---- A step at a time. After a failure of one of these, the search can only be freed. ---- */

/*
 * The first step, with a new beam for each of the job's inputs. The search borrows each until a
 * step leaves it with no rows or with a failure of its own, which the job's poll may also give it.
 */
weft_status search_begin(batch_search *search, input_beam *const *beams);

/* For a search that still has a beam. */
weft_status search_step(batch_search *search);

/* For searches that have begun, still have a beam, and have the same shortlist. */
bool search_can_join(const batch_search *search, const batch_search *other);

/* Takes over the beams of `other`, which can then only be freed. */
weft_status search_join(batch_search *search, const batch_search *other);

#endif
