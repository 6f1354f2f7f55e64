/* Copies: of a view into dense memory, and between the host and a device. */
#ifndef CORE_RUNTIME_TRANSFER_H
#define CORE_RUNTIME_TRANSFER_H

#include "core/runtime/plan.h"

weft_status transfer_within(const arena *space, void *to, const void *from, size_t bytes);

/* Waits for the work on a device's stream. Does nothing for the host. */
weft_status transfer_wait(const arena *space);

/* Copies from the host outside any run, and waits for it. */
weft_status transfer_upload(provider *device, void *to, const void *from, size_t bytes);

weft_status run_dense(weft_context *context, const step *self);
weft_status run_copy(weft_context *context, const step *self);

#endif
