/* Packed weights, shared by content between all the sessions of a process. */
#ifndef CORE_PLUGIN_PACK_CACHE_H
#define CORE_PLUGIN_PACK_CACHE_H

#include "core/plugin/plugin.h"

typedef struct packed_weights packed_weights;

/*
 * Finds the entry for `key`, or makes it with `pack`: in the memory of `device`, or in the host's
 * if that is NULL. Any thread may call it, and the caller releases the entry.
 */
weft_status pack_cache_acquire(digest key, provider *device, size_t bytes, weft_pack_fn *pack,
                               void *user, packed_weights **entry);
void *pack_cache_data(const packed_weights *entry);
void pack_cache_release(packed_weights *entry);

#endif
