/*
 * A window over one channel of a float32 image at a time. The channel is first copied to a stage:
 * padded, and split into a phase for each remainder of the strides. Each tap then reads one
 * contiguous run for all positions at once, so vectors are full however short the rows are.
 */
#ifndef CPU_BLAS_SPATIAL_PLANES_H
#define CPU_BLAS_SPATIAL_PLANES_H

#include "providers/common/convolution.h"
#include "providers/cpu-blas/cpu_blas.h"

typedef struct plane_job {
    bool takes_largest;        /* or else sums */
    size_t filters;            /* the output channels for each input channel */
    const float *weights;      /* [output channels, taps], or NULL for ones */
    const float *biases;       /* or NULL */
    const float *divisors;     /* one for each position, or NULL */
    simd_unary_fn *activation; /* or NULL */
} plane_job;

/* Adds to the call's `scratch_size`. */
weft_status reserve_planes(weft_call *call, const sliding_window *window);

/* From input 0, with any strides, to output 0. `scratch` is where the reserved bytes begin. */
weft_status slide_over_planes(const weft_call *call, const sliding_window *window,
                              const plane_job *job, void *scratch);

#endif
