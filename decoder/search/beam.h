/* The hypotheses of one input: those that run, those that have ended, and when to stop. */
#ifndef DECODER_SEARCH_BEAM_H
#define DECODER_SEARCH_BEAM_H

#include "decoder/search/history.h"
#include "decoder/search/ranking.h"
#include "decoder/search/search.h"
#include "decoder/status.h"

/* In place of the node of a row that a step model keeps, but that can give no result. */
#define ROW_ENDED (HISTORY_ROOT - 1)

typedef enum search_method {
    METHOD_GREEDY,
    METHOD_BEAM,
    METHOD_SAMPLE,
    METHOD_FOLLOW /* the step model selects */
} search_method;

typedef struct beam_row {
    size_t node;
    int64_t token;
    double score;
    size_t place;  /* among the members' rows; its parent's, until they are reordered */
    size_t sample; /* which of an input's samples it is */
} beam_row;

/* What the settings come to for one prompt. */
typedef struct beam_limits {
    search_method method;
    size_t width;      /* the most rows */
    size_t most_steps; /* and so the most tokens */
    size_t least_steps;
} beam_limits;

struct input_beam {
    const search_task *task;
    const search_settings *settings;
    beam_limits limits;
    uint64_t seed;
    size_t step; /* how many tokens each row has */

    size_t count;   /* 0 once the search has ended */
    beam_row *rows; /* the best first, unless they are samples */
    size_t waiting; /* the first rows, which this step has yet to extend */
    size_t next_count;
    beam_row *next;

    search_history history;
    ranking finished;  /* nodes of the history, with their final scores */
    size_t told;       /* tokens that `on_token` has had */
    int64_t *sequence; /* the prompt, with room for one hypothesis after it */
    uint64_t told_digest;

    kept_failure failure; /* of this input alone, which ends its search */
};

/* For step models that return logits. */
size_t beams_in_force(const search_settings *settings);

weft_status beam_find_limits(const weft_decoder *decoder, const search_task *task,
                             beam_limits *limits);

/* Call beam_clear() whether or not it succeeds. */
weft_status beam_init(input_beam *beam, const weft_decoder *decoder, const search_task *task);
void beam_clear(input_beam *beam);

/* Goes back to before the first step. It keeps its seed, and tells no token twice. */
void beam_restart(input_beam *beam);

/* Makes room for `width` rows, which a step model that selects shows only by running. */
weft_status beam_widen(input_beam *beam, size_t width);

/* The prompt and a row's tokens, which are valid until the next call. */
id_list beam_sequence(input_beam *beam, const beam_row *row);

/* Whether this token ends the hypothesis of `parent`. */
weft_status beam_ends(input_beam *beam, const beam_row *parent, int64_t token, bool *ends);

/* Continues `parent` with a token, as a row of the next step or as a finished hypothesis. */
weft_status beam_extend(input_beam *beam, const beam_row *parent, int64_t token, double score,
                        bool ends);

/* Moves on to the next step's rows, or to none if they cannot win, and tells what is certain. */
weft_status beam_advance(input_beam *beam);

weft_status beam_outcome(const input_beam *beam, search_outcome *outcome);

#endif
