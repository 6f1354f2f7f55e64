#ifndef CUDA_ATTENTION_ROTARY_KERNELS_H
#define CUDA_ATTENTION_ROTARY_KERNELS_H

#include "providers/common/rotary.h"
#include "providers/cuda/stream.h"

/* The `run` of the core's Rotary node. */
weft_status run_rotary(weft_call *call);

#endif
