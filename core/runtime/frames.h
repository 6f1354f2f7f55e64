/* The nodes of the weft domain by which a loop goes along an axis. */
#ifndef CORE_RUNTIME_FRAMES_H
#define CORE_RUNTIME_FRAMES_H

#include "core/runtime/plan.h"

/* The attributes of the first three. */
#define FRAME_NUMBERS                                                                              \
    {                                                                                              \
        {"axis", 0},                                                                               \
        {                                                                                          \
            "reverse", 0                                                                           \
        }                                                                                          \
    }

/* Input 0 at one position of the axis, without that axis. Input 1 counts from the end if reverse.
 */
weft_status run_frame(weft_context *context, const step *self);

/* The size of the axis, which must be input 1 if that is given. */
weft_status run_scan_length(weft_context *context, const step *self);

/* Moves axis 0, reversed if need be, to the axis. */
weft_status run_scan_output(weft_context *context, const step *self);

/* For a Scan of opset 8: cuts axis 0 to the length that input 1 gives, or pads it with zeros. */
weft_status run_first_frames(weft_context *context, const step *self);
weft_status run_pad_frames(weft_context *context, const step *self);

#endif
