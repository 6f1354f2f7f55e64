#include "decoder/search/sampling.h"

#include <math.h>

#define FIRST_COUNT 64

/* One step of SplitMix64: each bit of the result depends on every bit of the argument. */
static uint64_t scramble(uint64_t bits)
{
    bits += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

double sample_chance(uint64_t seed, size_t sample, size_t step)
{
    return (double)(scramble(scramble(scramble(seed) + sample) + step) >> 11) * 0x1p-53;
}

size_t sample_first_count(const search_settings *settings)
{
    /* One more than top_k shows whether its last place is tied. */
    return settings->top_k > 0 ? settings->top_k + 1 : FIRST_COUNT;
}

/* The candidates that are still in the draw. Masses are in units of the best one's. */
typedef struct sample_pool {
    const float *scores;
    double temperature;
    size_t count;
    bool closed; /* no candidate beyond `count` is in it */
    double mass;
} sample_pool;

static double mass_of(const sample_pool *pool, size_t rank)
{
    return exp(((double)pool->scores[rank] - pool->scores[0]) / pool->temperature);
}

static void close_at(sample_pool *pool, size_t count)
{
    pool->count = count;
    pool->closed = true;
    pool->mass = 0;
    for (size_t rank = 0; rank < count; rank++) {
        pool->mass += mass_of(pool, rank);
    }
}

/* The number that top_k keeps: all that tie with its last. */
static size_t count_top_k(const sample_pool *pool, size_t top_k)
{
    size_t count = top_k < pool->count ? top_k : pool->count;
    while (count < pool->count && pool->scores[count] == pool->scores[count - 1]) {
        count++;
    }
    return count;
}

/* The fewest whose probabilities reach top_p, without those below min_p times the best one's. */
static size_t count_nucleus(const sample_pool *pool, const search_settings *settings)
{
    const double enough = settings->top_p < 1 ? settings->top_p * pool->mass : INFINITY;
    double mass = 1;
    size_t count = 1;
    while (count < pool->count && mass < enough && mass_of(pool, count) >= settings->min_p) {
        mass += mass_of(pool, count++);
    }
    return count;
}

size_t sample_draw(const search_settings *settings, candidate_list candidates, float total,
                   double chance)
{
    sample_pool pool = {
        .scores = candidates.scores,
        .temperature = (float)settings->temperature,
        .count = candidates.count,
        .closed = candidates.complete,
    };
    if (settings->top_k > 0) {
        size_t count = count_top_k(&pool, settings->top_k);
        if (count == pool.count && !pool.closed) {
            return SAMPLE_NEEDS_MORE;
        }
        close_at(&pool, count);
    } else {
        pool.mass = exp(total - pool.scores[0] / pool.temperature);
    }
    if (settings->top_p < 1 || settings->min_p > 0) {
        size_t count = count_nucleus(&pool, settings);
        if (count == pool.count && !pool.closed) {
            return SAMPLE_NEEDS_MORE;
        }
        close_at(&pool, count);
    }
    double left = chance * pool.mass;
    for (size_t rank = 0; rank < pool.count; rank++) {
        left -= mass_of(&pool, rank);
        if (left < 0) {
            return rank;
        }
    }
    /* What rounding leaves over goes to the best. */
    return pool.closed ? 0 : SAMPLE_NEEDS_MORE;
}
