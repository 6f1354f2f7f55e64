/* The discrete Fourier transform of any length, in float64 and in time n log n. */
#ifndef CPU_BLAS_SIGNAL_FFT_H
#define CPU_BLAS_SIGNAL_FFT_H

#include <stddef.h>

typedef struct phasor {
    double real;
    double imaginary;
} phasor;

typedef struct fft_plan {
    size_t length;
    size_t size;   /* of the transforms that are made: `length`, or a power of 2 above twice that */
    phasor *roots; /* of unity, for that size */
    phasor *chirp; /* these two only if the sizes differ */
    phasor *filter;
} fft_plan;

/* `length` is from 1 to 2^40. */
fft_plan fft_sizes(size_t length);

/* `tables` has room for three times `size`, and `work` for `size`. */
void fft_prepare(fft_plan *plan, phasor *tables, phasor *work);

/* `data` begins with the signal, and has room for twice `size`. Returns where its spectrum is. */
phasor *fft_forward(const fft_plan *plan, phasor *data);

#endif
