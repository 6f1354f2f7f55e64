/* Runs float32 nodes on the next provider's kernels, as bfloat16 hardware would. */
#ifndef BF16_EMULATION_H
#define BF16_EMULATION_H

#include "providers/common/host.h"

/* The provider as one session has configured it. */
typedef struct emulation {
    weft_rounding rounding;
    const char *keep_ops; /* lists with commas */
    const char *keep_nodes;
} emulation;

/* The values of the `rounding` option and of the `state_rounding` attribute. */
extern const char *const rounding_names[2];

extern const weft_kernel emulating_kernel;

/* Whether the options keep the node in float32. */
bool is_kept(const emulation *options, const weft_node *node);

#endif
