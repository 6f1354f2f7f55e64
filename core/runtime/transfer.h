/* Copies: of a view into dense memory, and between the host and a device. */
#ifndef CORE_RUNTIME_TRANSFER_H
#define CORE_RUNTIME_TRANSFER_H

#include "core/runtime/arena.h"

struct step;

weft_status transfer_within(const arena *space, void *to, const void *from, size_t bytes);

/* Waits for the work on a device's stream. Does nothing for the host. */
weft_status transfer_wait(const arena *space);

/* Into and out of a run's space, in the order of its stream. A device of NULL is the host. */
weft_status transfer_in(const arena *space, void *to, provider *source, const void *from,
                        size_t bytes);
weft_status transfer_out(const arena *space, provider *destination, void *to, const void *from,
                         size_t bytes);

/* As transfer_in(), between views of one shape, by the device's own copy of views
 * or else by one copy for each unbroken stretch. */
weft_status transfer_view(const arena *space, const weft_tensor *to, provider *source,
                          const weft_tensor *from);

/* The same within a space, into dense memory. */
weft_status transfer_dense(const arena *space, void *to, const weft_tensor *from);

/* Between any two memories outside a run. It waits for the copy. */
weft_status transfer_now(provider *destination, void *to, provider *source, const void *from,
                         size_t bytes);

weft_status run_dense(weft_context *context, const struct step *self);
weft_status run_copy(weft_context *context, const struct step *self);

#endif
