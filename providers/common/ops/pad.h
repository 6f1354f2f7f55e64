/* Pad. Negative pads crop before the padding is made. */
#ifndef PROVIDERS_COMMON_OPS_PAD_H
#define PROVIDERS_COMMON_OPS_PAD_H

#include "providers/common/shape.h"
#include "providers/common/types.h"

typedef enum pad_mode {
    PAD_CONSTANT,
    PAD_EDGE,
    PAD_REFLECT,
    PAD_WRAP,
    PAD_MODES
} pad_mode;

enum {
    PAD_WIDTHS = 1,
    PAD_VALUE = 2,
    PAD_AXES = 3
};

typedef struct pad_state {
    pad_mode mode;
    float value;      /* the attribute, or 0 */
    weft_tensor pads; /* the attribute */
} pad_state;

/* How one axis is padded. */
typedef struct axis_margin {
    int64_t cropped; /* input positions that are dropped at the front */
    int64_t before;  /* output positions in front of those that are kept */
    int64_t kept;
    int64_t size;
} axis_margin;

/* Fills one margin for each axis of the input. */
weft_status read_margins(const weft_call *call, axis_margin *margins);

const char *supports_pad(const weft_setup *setup);
weft_status prepare_pad(weft_setup *setup);
weft_status reshape_pad(weft_call *call);

#define PAD_OPERATOR                                                                               \
    .op = "Pad", .first_opset = 2, .required_inputs = 1, .max_inputs = 4, .max_outputs = 1,        \
    .shape_inputs = WEFT_INPUT(PAD_WIDTHS) | WEFT_INPUT(PAD_AXES), .supports = supports_pad,       \
    .prepare = prepare_pad

#endif
