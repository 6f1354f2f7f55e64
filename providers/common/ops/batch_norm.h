/* BatchNormalization with the stored statistics. */
#ifndef PROVIDERS_COMMON_OPS_BATCH_NORM_H
#define PROVIDERS_COMMON_OPS_BATCH_NORM_H

#include "providers/common/shape.h"
#include "providers/common/types.h"

/* The inputs that follow X. */
enum {
    NORM_SCALE,
    NORM_BIAS,
    NORM_MEAN,
    NORM_VARIANCE,
    NORM_PARAMETERS
};

typedef struct batch_norm {
    double epsilon;
    bool spatial; /* false only in opsets 7 and 8: every position of a sample is its own channel */
} batch_norm;

/* A dense tensor of one value a channel, shaped to broadcast against the input. */
weft_tensor channel_tensor(const weft_call *call);

const char *supports_batch_norm(const weft_setup *setup);
weft_status prepare_batch_norm(weft_setup *setup);
weft_status reshape_batch_norm(weft_call *call);

/* Its scratch holds two channel tensors: the factors and the offsets. Output 0 may be NULL. */
#define BATCH_NORM_OPERATOR                                                                        \
    .op = "BatchNormalization", .first_opset = 7, .required_inputs = 5, .max_inputs = 5,           \
    .max_outputs = 5, .supports = supports_batch_norm, .prepare = prepare_batch_norm,              \
    .reshape = reshape_batch_norm

#endif
