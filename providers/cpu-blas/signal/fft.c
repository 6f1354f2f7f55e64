/*
 * Stockham's passes, one for each factor of the size. A length with a large prime factor becomes a
 * convolution with a chirp, after Bluestein.
 */
#include "providers/cpu-blas/signal/fft.h"

#include <math.h>
#include <string.h>

enum {
    LARGEST_RADIX = 31
};

static phasor times(phasor a, phasor b)
{
    return (phasor){a.real * b.real - a.imaginary * b.imaginary,
                    a.real * b.imaginary + a.imaginary * b.real};
}

static phasor plus(phasor a, phasor b)
{
    return (phasor){a.real + b.real, a.imaginary + b.imaginary};
}

static phasor minus(phasor a, phasor b)
{
    return (phasor){a.real - b.real, a.imaginary - b.imaginary};
}

static phasor conjugate(phasor a)
{
    return (phasor){a.real, -a.imaginary};
}

/* So many parts of a turn, clockwise. */
static phasor turn(size_t parts, size_t whole)
{
    const double angle = -2 * M_PI * (double)parts / (double)whole;
    return (phasor){cos(angle), sin(angle)};
}

/* 0 if there is none up to the largest. */
static size_t first_radix(size_t size)
{
    size_t radix = size % 4 == 0 ? 4 : 2;
    while (radix <= LARGEST_RADIX && size % radix != 0) {
        radix++;
    }
    return radix <= LARGEST_RADIX ? radix : 0;
}

/* A transform of `radix` elements that lie `step` apart. */
static void butterfly(const fft_plan *plan, size_t radix, const phasor *in, size_t step,
                      phasor *out)
{
    if (radix == 4) {
        const phasor sums[] = {plus(in[0], in[2 * step]), plus(in[step], in[3 * step])};
        const phasor even = minus(in[0], in[2 * step]);
        const phasor odd = minus(in[step], in[3 * step]);
        out[0] = plus(sums[0], sums[1]);
        out[1] = plus(even, (phasor){odd.imaginary, -odd.real});
        out[2] = minus(sums[0], sums[1]);
        out[3] = minus(even, (phasor){odd.imaginary, -odd.real});
        return;
    }
    for (size_t k = 0; k < radix; k++) {
        out[k] = in[0];
        for (size_t j = 1, power = k; j < radix; j++) {
            out[k] = plus(out[k], times(in[j * step], plan->roots[power * step]));
            power += power + k < radix ? k : k - radix;
        }
    }
}

/* The passes go back and forth between the two. Returns the one that the last has filled. */
static phasor *transform(const fft_plan *plan, phasor *from, phasor *to)
{
    for (size_t done = 1, radix = 0; done < plan->size; done *= radix) {
        radix = first_radix(plan->size / done);
        const size_t step = plan->size / radix; /* NOLINT(clang-analyzer-core.DivideZero) */
        for (size_t group = 0; group < step; group += done) {
            for (size_t i = 0; i < done; i++) {
                phasor results[LARGEST_RADIX];
                butterfly(plan, radix, from + group + i, step, results);
                for (size_t k = 0; k < radix; k++) {
                    to[group * radix + k * done + i] = times(results[k], plan->roots[group * k]);
                }
            }
        }
        phasor *const filled = to;
        to = from;
        from = filled;
    }
    return from;
}

fft_plan fft_sizes(size_t length)
{
    size_t rest = length;
    for (size_t radix = first_radix(rest); radix > 0; radix = first_radix(rest)) {
        rest /= radix;
    }
    size_t size = rest == 1 ? length : 1;
    while (rest > 1 && size < 2 * length) {
        size *= 2;
    }
    return (fft_plan){.length = length, .size = size};
}

void fft_prepare(fft_plan *plan, phasor *tables, phasor *work)
{
    const size_t size = plan->size;
    plan->roots = tables;
    for (size_t i = 0; i < size; i++) {
        plan->roots[i] = turn(i, size);
    }
    if (size == plan->length) {
        return;
    }
    plan->chirp = tables + size;
    plan->filter = tables + 2 * size;
    memset(work, 0, size * sizeof *work);
    for (size_t i = 0, square = 0; i < plan->length; i++) {
        plan->chirp[i] = turn(square, 2 * plan->length);
        work[i] = times(conjugate(plan->chirp[i]), (phasor){1 / (double)size, 0});
        work[i > 0 ? size - i : 0] = work[i];
        square = (square + 2 * i + 1) % (2 * plan->length);
    }
    memmove(plan->filter, transform(plan, work, plan->filter), size * sizeof *work);
}

phasor *fft_forward(const fft_plan *plan, phasor *data)
{
    phasor *const spare = data + plan->size;
    if (plan->size == plan->length) {
        return transform(plan, data, spare);
    }
    for (size_t i = 0; i < plan->size; i++) {
        data[i] = i < plan->length ? times(data[i], plan->chirp[i]) : (phasor){0, 0};
    }
    const phasor *spectrum = transform(plan, data, spare);
    for (size_t i = 0; i < plan->size; i++) {
        data[i] = conjugate(times(spectrum[i], plan->filter[i]));
    }
    const phasor *convolved = transform(plan, data, spare);
    for (size_t i = 0; i < plan->length; i++) {
        data[i] = times(conjugate(convolved[i]), plan->chirp[i]);
    }
    return data;
}
