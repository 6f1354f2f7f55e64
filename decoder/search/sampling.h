/*
 * Drawing a token from the likeliest candidates.
 *
 * A draw walks down the candidates until their probabilities pass a random number, so it seldom
 * needs more than the first few. Its result is the same however many it is shown.
 */
#ifndef DECODER_SEARCH_SAMPLING_H
#define DECODER_SEARCH_SAMPLING_H

#include "decoder/search/selector.h"

#define SAMPLE_NEEDS_MORE SIZE_MAX

/* A number from 0 up to 1 that depends on nothing else. */
double sample_chance(uint64_t seed, size_t sample, size_t step);

/* How many candidates to ask for at first. */
size_t sample_first_count(const search_settings *settings);

/* The rank of the one that is drawn, or SAMPLE_NEEDS_MORE. There is at least one candidate. */
size_t sample_draw(const search_settings *settings, candidate_list candidates, float total,
                   double chance);

#endif
