/* Cast and CastLike. */
#ifndef PROVIDERS_COMMON_OPS_CAST_H
#define PROVIDERS_COMMON_OPS_CAST_H

#include "providers/common/shape.h"
#include "providers/common/types.h"

typedef enum round_mode {
    ROUND_UP,
    ROUND_DOWN,
    ROUND_NEAREST,
    ROUND_MODES
} round_mode;

/* ROUND_MODES if the node names none of them. */
round_mode round_mode_of(const weft_node *node);

/* Also for weft.Dense, which is a cast of a view to its own type. */
const char *supports_cast(const weft_setup *setup);

#endif
