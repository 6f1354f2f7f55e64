/* Windows that slide along a row: depthwise convolution, pooling and interpolation. */
#include "providers/cpu-blas/simd/tier.h"

enum {
    MOST_VECTORS = 8 /* of independent results, which hide the latency of each tap */
};

typedef enum slide_kind {
    WEIGHTED,
    PLAIN,
    LARGEST
} slide_kind;

INLINE vec take_tap(vec so_far, vec x, vec weight, slide_kind kind)
{
    if (kind == LARGEST) {
        /* NOLINTNEXTLINE(misc-redundant-expression): only NaN differs from itself */
        return vec_select((x > so_far) | (x != x), x, so_far);
    }
    return kind == WEIGHTED ? vec_fma(weight, x, so_far) : so_far + x;
}

/* Whole vectors from `first` on, or else one that has fewer `lanes`. */
INLINE void slide_vectors(const simd_slide *job, size_t first, size_t vectors, size_t lanes,
                          slide_kind kind)
{
    vec results[MOST_VECTORS];
    UNROLL
    for (size_t v = 0; v < vectors; v++) {
        results[v] = vec_all(job->start);
    }
    for (size_t tap = 0; tap < job->taps; tap++) {
        const float *in = job->in + job->offsets[tap] + first;
        const vec weight = vec_all(kind == WEIGHTED ? job->weights[tap] : 1.0F);
        UNROLL
        for (size_t v = 0; v < vectors; v++) {
            const vec x = lanes < LANES ? vec_load_first(in, lanes) : vec_load(in + v * LANES);
            results[v] = take_tap(results[v], x, weight, kind);
        }
    }
    float *out = job->out + first;
    UNROLL
    for (size_t v = 0; v < vectors; v++) {
        if (lanes < LANES) {
            vec_store_first(out, results[v], lanes);
        } else {
            vec_store(out + v * LANES, results[v]);
        }
    }
}

/* The last group of vectors overlaps the one before it. */
INLINE void slide_groups(const simd_slide *job, size_t vectors, slide_kind kind)
{
    const size_t last = job->count - vectors * LANES;
    for (size_t first = 0; first < job->count; first += vectors * LANES) {
        slide_vectors(job, smaller(first, last), vectors, LANES, kind);
    }
}

INLINE void slide(const simd_slide *job, slide_kind kind)
{
    const size_t vectors = job->count / LANES;
    if (vectors >= 2 * (size_t)MOST_VECTORS) {
        slide_groups(job, MOST_VECTORS, kind);
    } else if (vectors >= 4) {
        slide_groups(job, 4, kind);
    } else if (vectors >= 2) {
        slide_groups(job, 2, kind);
    } else if (vectors == 1) {
        slide_groups(job, 1, kind);
    } else {
        slide_vectors(job, 0, 1, job->count, kind);
    }
}

static void slide_sum(const simd_slide *job)
{
    if (job->weights != NULL) {
        slide(job, WEIGHTED);
    } else {
        slide(job, PLAIN);
    }
}

static void slide_max(const simd_slide *job)
{
    slide(job, LARGEST);
}

void TIER(simd_fill_slide)(simd_table *table)
{
    table->slide_sum = slide_sum;
    table->slide_max = slide_max;
}
