/*
 * The likeliest labellings of a CTC model's frames. With one beam it follows the best class of each
 * frame. With more it is a prefix beam search, in which a labelling's score sums over all of its
 * alignments that the beam has kept.
 */
#ifndef DECODER_SPEECH_CTC_SEARCH_H
#define DECODER_SPEECH_CTC_SEARCH_H

#include <weft/weft.h>

typedef struct ctc_search ctc_search;

/* A token of a labelling. */
typedef struct ctc_label {
    int64_t id;
    double time; /* of the frame at which it begins */
} ctc_label;

/* Call ctc_search_free() whether or not this succeeds. */
weft_status ctc_search_open(size_t beams, size_t blank, ctc_search **search);
void ctc_search_free(ctc_search *search);

/* Takes the next frame's logits or log-probabilities. `classes` is above the blank's id. */
weft_status ctc_search_advance(ctc_search *search, const float *logits, size_t classes,
                               double time);

/* The labellings in the beam, from the likeliest. There is at least one. */
size_t ctc_search_count(const ctc_search *search);
double ctc_search_score(const ctc_search *search, size_t rank);
size_t ctc_search_length(const ctc_search *search, size_t rank);

/* Writes a labelling's labels from position `first` on. */
void ctc_search_trace(const ctc_search *search, size_t rank, size_t first, ctc_label *labels);

/* The length of the beginning that they all share, which no later frame can change. */
size_t ctc_search_settled(const ctc_search *search);

#endif
