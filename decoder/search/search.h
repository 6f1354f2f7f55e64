/* A search over a batch of inputs, which share the steps of a decoder's members. */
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

/*
 * Fails if a task cannot be searched: its input is too long, or its settings do not fit. Gives the
 * most tokens that it can generate.
 */
weft_status search_check(const weft_decoder *decoder, const member_input *input,
                         const search_task *task, size_t *most_steps);

/* Runs the encoders. Call search_free() whether or not it succeeds. `job` must outlive that. */
weft_status search_open(const weft_decoder *decoder, const member_job *job, batch_search **opened);
void search_free(batch_search *search);

/*
 * The log-probabilities, with no mask or penalty, of the ids in `wanted` as the token after
 * `prompt`. For a job of one input and no shortlist.
 */
weft_status search_peek(batch_search *search, id_list prompt, id_range wanted, float *log_probs);

/*
 * Both arrays have an item for each of the job's inputs. This and search_peek() may be called any
 * number of times. The caller clears each outcome, also after a failure.
 */
weft_status search_run(batch_search *search, const search_task *tasks, search_outcome *outcomes);
void search_outcome_clear(search_outcome *outcome);

#endif
