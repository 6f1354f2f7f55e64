/* What the host side of every CUDA kernel shares. */
#ifndef CUDA_PROVIDER_H
#define CUDA_PROVIDER_H

#include "providers/common/host.h"
#include "providers/cuda/stream.h"

/* The provider as one session has configured it: `instance` in setups and calls. */
typedef struct cuda_instance {
    struct cuda_device *device;
    bool tf32;           /* float32 products may round their inputs to TF32 */
    size_t memory_limit; /* in bytes */
    size_t memory_used;  /* under the pool's lock */
} cuda_instance;

/*
 * As add_kernels(), for a static table. The session's device is current during a kernel's `prepare`
 * and `run`, and its faults name its node. Such a kernel has no `destroy`: it keeps its state in
 * host->node_memory() and its weights in host->shared_pack().
 */
weft_status add_cuda_kernels(weft_registry *registry, const weft_kernel *kernels, size_t count);

/* For a weft_pack_fn, whose memory is on the device: copies there, and waits. */
weft_status upload_now(cuda_instance *instance, void *to, const void *from, size_t bytes);

/* Each registers the kernels of one folder. */
weft_status register_attention(weft_registry *registry);
weft_status register_linear(weft_registry *registry);
weft_status register_ops(weft_registry *registry);
weft_status register_recurrent(weft_registry *registry);

#endif
