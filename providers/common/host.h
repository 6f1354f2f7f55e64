/* What every source file of a provider needs. Each provider links its own copy of this folder. */
#ifndef PROVIDERS_COMMON_HOST_H
#define PROVIDERS_COMMON_HOST_H

#include <stdbool.h>

#include <weft/provider.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Returns from the calling function if `call` fails. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        weft_status try_status = (call);                                                           \
        if (try_status != WEFT_OK) {                                                               \
            return try_status;                                                                     \
        }                                                                                          \
    } while (0)

/* The provider's `load` sets it. */
extern const weft_host *host;

/* For a weft_kernel: the fewest and the most inputs, and the most outputs. */
#define ARITY(required, most, outputs)                                                             \
    .required_inputs = (required), .max_inputs = (most), .max_outputs = (outputs)

/* Registers a table of kernels, whose rows need not set `size`. */
weft_status add_kernels(weft_registry *registry, const weft_kernel *kernels, size_t count);

#endif
