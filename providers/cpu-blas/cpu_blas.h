/* What every kernel of cpu-blas shares. */
#ifndef CPU_BLAS_H
#define CPU_BLAS_H

#include <stdbool.h>

#include <weft/provider.h>

#include "providers/cpu-blas/simd/simd.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Returns from the calling function if `call` fails. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        weft_status try_status = (call);                                                           \
        if (try_status != WEFT_OK) {                                                               \
            return try_status;                                                                     \
        }                                                                                          \
    } while (0)

extern const weft_host *host;

/* The provider as one session has configured it: `instance` in setups and calls. */
typedef struct cpu_instance {
    const simd_table *simd;
    bool prefers_openblas; /* for float32 products */
} cpu_instance;

/* Registers a table of kernels, whose rows need not set `size`. */
weft_status add_kernels(weft_registry *registry, const weft_kernel *kernels, size_t count);

/* Each registers the kernels of one folder. */
weft_status register_attention(weft_registry *registry);
weft_status register_ops(weft_registry *registry);
weft_status register_linear(weft_registry *registry);
weft_status register_recurrent(weft_registry *registry);

#endif
