/* Beam search. beam.c runs the steps and keeps hypotheses; a rule picks them from the outputs. */
#ifndef DECODER_SEARCH_BEAM_H
#define DECODER_SEARCH_BEAM_H

#include "decoder/search/history.h"
#include "decoder/search/member.h"
#include "decoder/search/ranking.h"

#define DEFAULT_BEAMS 5
#define MOST_BEAMS 4096

typedef struct search_settings {
    int64_t start_id;
    int64_t end_id;
    size_t beams; /* 0 if not given */
    size_t n_best;
    size_t max_new_tokens;
    double length_penalty;
    bool want_attention;
    search_poll poll;
} search_settings;

typedef struct beam_search {
    search_settings settings;
    size_t member_count;
    member_run *runs;
    beam_front front;
    size_t *nodes;      /* the node of each row of the front */
    size_t *next_nodes; /* the same while the next front is built */
    ranking candidates; /* this and `logits` are scratch for beam_advance_by_logits() */
    weighted_logits *logits;
    search_history history;
    ranking finished; /* nodes of the history, with their final scores */
} beam_search;

/*
 * Runs a whole search, whose outcome is in `history` and `finished`. Call beam_clear() whether or
 * not it succeeds.
 */
weft_status beam_run(beam_search *search, ensemble_member *members, size_t member_count,
                     const search_settings *settings, const int64_t *source, size_t source_length);
void beam_clear(beam_search *search);

/* ---- The rules. Each reads a step's outputs and fills the next front, or leaves it no rows. ----
 */

/* Averages the members' log-probabilities and takes the best continuations. */
weft_status beam_advance_by_logits(beam_search *search);

/* Follows a step model that has made the selection itself. */
weft_status beam_advance_by_selection(beam_search *search);

/* ---- For the rules ---- */

/* Makes the front's arrays hold settings.beams rows. They hold one before. */
weft_status beam_widen(beam_search *search);

/* Checks the step's attention, if it is wanted, and notes its width. */
weft_status beam_check_attention(beam_search *search, size_t rows);

/* Records `token` after the front's row `parent`, with the members' attention from a given row. */
weft_status beam_record(beam_search *search, size_t parent, int64_t token, size_t attention_row,
                        size_t *node);

/* Whether this token, at this step, ends a hypothesis. */
bool beam_ends(const beam_search *search, int64_t token);

/* A score as it counts for a hypothesis that ends at this step. */
double beam_final_score(const beam_search *search, double score);

#endif
