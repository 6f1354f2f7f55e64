/* ReverseSequence, whose state is its batch axis. */
#ifndef PROVIDERS_COMMON_OPS_REVERSE_SEQUENCE_H
#define PROVIDERS_COMMON_OPS_REVERSE_SEQUENCE_H

#include "providers/common/shape.h"
#include "providers/common/types.h"

/* Takes the row, its length and the number of frames. */
#define BAD_SEQUENCE_LENGTH                                                                        \
    "sequence_lens[%" PRId64 "] is %" PRId64 ", but the input has %" PRId64 " frames"

const char *supports_reverse_sequence(const weft_setup *setup);
weft_status prepare_reverse_sequence(weft_setup *setup);
weft_status reshape_reverse_sequence(weft_call *call);

#define REVERSE_SEQUENCE_OPERATOR                                                                  \
    .op = "ReverseSequence", .required_inputs = 2, .max_inputs = 2, .max_outputs = 1,              \
    .supports = supports_reverse_sequence, .prepare = prepare_reverse_sequence,                    \
    .reshape = reshape_reverse_sequence

#endif
