/* The activations that the core fuses into a product. */
#ifndef CUDA_LINEAR_ACTIVATION_CUH
#define CUDA_LINEAR_ACTIVATION_CUH

#include "providers/cuda/floats.cuh"

extern "C" {
#include "providers/common/products.h"
}

template <typename Real> __device__ Real activate(fused_function function, Real x)
{
    const Real one = 1;
    const Real root_of_half = (Real)0.70710678118654752440;
    const Real root_of_two_over_pi = (Real)0.79788456080286535588;
    switch (function) {
    case FUSED_RELU:
        return x < 0 ? 0 : x;
    case FUSED_SIGMOID:
        return one / (one + exp(-x));
    case FUSED_TANH:
        return tanh(x);
    case FUSED_GELU:
        return x / 2 * (one + erf(x * root_of_half));
    case FUSED_GELU_TANH:
        return x / 2 * (one + tanh(root_of_two_over_pi * (x + (Real)0.044715 * x * x * x)));
    case FUSED_SWISH:
        return x / (one + exp(-x));
    default:
        return x;
    }
}

#endif
