/* What every kernel of cpu-blas shares. */
#ifndef CPU_BLAS_H
#define CPU_BLAS_H

#include "providers/common/host.h"
#include "providers/cpu-blas/simd/simd.h"

/* The provider as one session has configured it: `instance` in setups and calls. */
typedef struct cpu_instance {
    const simd_table *simd;
    bool prefers_openblas; /* for float32 products */
} cpu_instance;

/* Each registers the kernels of one folder. */
weft_status register_attention(weft_registry *registry);
weft_status register_ops(weft_registry *registry);
weft_status register_linear(weft_registry *registry);
weft_status register_quantized(weft_registry *registry);
weft_status register_recurrent(weft_registry *registry);
weft_status register_signal(weft_registry *registry);
weft_status register_spatial(weft_registry *registry);
weft_status register_text(weft_registry *registry);

#endif
