/* Sums over a row, and what is built on them: softmax and layer normalisation. */
#include "providers/cpu-blas/simd/functions.h"

enum {
    CHAINS = 4,        /* independent sums, to hide the latency of an addition */
    LONGEST_RUN = 4096 /* elements summed in float32, before their sum moves to a double */
};

INLINE vec identity(vec x)
{
    return x;
}

INLINE vec square(vec x)
{
    return x * x;
}

/* The sum of function(in[i] - centre). The terms go to `terms`, unless that is NULL. */
INLINE float sum_run(float *terms, const float *in, size_t count, float centre,
                     vec (*function)(vec))
{
    vec sums[CHAINS] = {{0}};
    size_t i = 0;
    while (i + CHAINS * LANES <= count) {
        UNROLL
        for (size_t chain = 0; chain < CHAINS; chain++, i += LANES) {
            vec term = function(vec_load(in + i) - centre);
            sums[chain] += term;
            if (terms != NULL) {
                vec_store(terms + i, term);
            }
        }
    }
    for (; i < count; i += LANES) {
        size_t part = count - i < LANES ? count - i : LANES;
        vec term = vec_first(function(vec_load_first(in + i, part) - centre), part, 0.0F);
        sums[0] += term;
        if (terms != NULL) {
            vec_store_first(terms + i, term, part);
        }
    }
    return vec_sum((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

/* The same with an error that does not grow with `count`. */
INLINE float sum_of(float *terms, const float *in, size_t count, float centre, vec (*function)(vec))
{
    double total = 0.0;
    for (size_t i = 0; i < count; i += LONGEST_RUN) {
        size_t run = count - i < LONGEST_RUN ? count - i : LONGEST_RUN;
        total += sum_run(terms == NULL ? NULL : terms + i, in + i, run, centre, function);
    }
    return (float)total;
}

static float sum(const float *in, size_t count)
{
    return sum_of(NULL, in, count, 0.0F, identity);
}

/* Passes over NaN, which reaches the result through the sum. */
static float largest(const float *in, size_t count)
{
    vec even = vec_all(-INFINITY);
    vec odd = even;
    size_t i = 0;
    for (; i + 2 * LANES <= count; i += 2 * LANES) {
        even = vec_at_least(even, vec_load(in + i));
        odd = vec_at_least(odd, vec_load(in + i + LANES));
    }
    even = vec_at_least(even, odd);
    float most = even[0];
    UNROLL
    for (size_t lane = 1; lane < LANES; lane++) {
        most = even[lane] > most ? even[lane] : most;
    }
    for (; i < count; i++) {
        most = in[i] > most ? in[i] : most;
    }
    return most;
}

/* out = (in - centre) * factor + offset */
INLINE void rescale(float *out, const float *in, size_t count, float centre, float factor,
                    float offset)
{
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        vec_store(out + i, vec_fma(vec_load(in + i) - centre, vec_all(factor), vec_all(offset)));
    }
    if (i < count) {
        vec centred = vec_load_first(in + i, count - i) - centre;
        vec_store_first(out + i, vec_fma(centred, vec_all(factor), vec_all(offset)), count - i);
    }
}

/*
 * Elements at either end whose weight is zero are left out of the sum. Masked padding thus does not
 * move the others to different lanes, and changes none of their bits.
 */
static void softmax(float *out, const float *in, size_t count)
{
    const float most = largest(in, count);
    size_t first = 0;
    size_t end = count;
    while (first < end && in[first] - most < EXP_UNDERFLOW) {
        first++;
    }
    while (first < end && in[end - 1] - most < EXP_UNDERFLOW) {
        end--;
    }
    float total = sum_of(out + first, in + first, end - first, most, vec_exp_negative);
    for (size_t i = 0; i < first; i++) {
        out[i] = 0.0F;
    }
    for (size_t i = end; i < count; i++) {
        out[i] = 0.0F;
    }
    rescale(out, out, count, 0.0F, 1.0F / total, 0.0F);
}

static float exp_sum(const float *in, size_t count, float most)
{
    return sum_of(NULL, in, count, most, vec_exp_negative);
}

static void log_softmax(float *out, const float *in, size_t count)
{
    float most = largest(in, count);
    rescale(out, in, count, most, 1.0F, -logf(exp_sum(in, count, most)));
}

static simd_moments moments(const float *in, size_t count, float epsilon)
{
    /* The variance has a pass of its own: from the mean square it would cancel. */
    float mean = sum(in, count) / (float)count;
    float variance = sum_of(NULL, in, count, mean, square) / (float)count;
    return (simd_moments){mean, 1.0F / sqrtf(variance + epsilon)};
}

static simd_moments normalize(float *out, const float *in, const float *scale, const float *bias,
                              size_t count, simd_moments found)
{
    const float mean = found.mean;
    const float inverse = found.inverse_deviation;

    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        vec normal = (vec_load(in + i) - mean) * inverse;
        vec offset = bias == NULL ? vec_all(0.0F) : vec_load(bias + i);
        vec_store(out + i, vec_fma(normal, vec_load(scale + i), offset));
    }
    if (i < count) {
        size_t part = count - i;
        vec normal = (vec_load_first(in + i, part) - mean) * inverse;
        vec offset = bias == NULL ? vec_all(0.0F) : vec_load_first(bias + i, part);
        vec_store_first(out + i, vec_fma(normal, vec_load_first(scale + i, part), offset), part);
    }
    return found;
}

static simd_moments layer_norm(float *out, const float *in, const float *scale, const float *bias,
                               size_t count, float epsilon)
{
    return normalize(out, in, scale, bias, count, moments(in, count, epsilon));
}

static simd_moments rms_norm(float *out, const float *in, const float *scale, const float *bias,
                             size_t count, float epsilon)
{
    float mean_square = sum_of(NULL, in, count, 0.0F, square) / (float)count;
    const simd_moments found = {0.0F, 1.0F / sqrtf(mean_square + epsilon)};
    return normalize(out, in, scale, bias, count, found);
}

void TIER(simd_fill_normalize)(simd_table *table)
{
    table->sum = sum;
    table->largest = largest;
    table->exp_sum = exp_sum;
    table->softmax = softmax;
    table->log_softmax = log_softmax;
    table->moments = moments;
    table->affine = rescale;
    table->layer_norm = layer_norm;
    table->rms_norm = rms_norm;
}
