/*
 * Packing happens outside the lock, so that one session's load holds up neither another's nor a
 * fork. If two pack the same key at once, the later one drops its copy and takes the first.
 */
#include "core/plugin/pack_cache.h"

#include <stdlib.h>

#include "core/base/error.h"
#include "core/base/lock.h"
#include "core/plugin/loader.h"

#define BUCKET_COUNT 1024

struct packed_weights {
    digest key;
    size_t bytes;
    provider *device; /* whose memory holds the data, or NULL */
    void *data;
    size_t references;
    packed_weights *next;
};

/* Under LOCK_PACK_CACHE, as are `references` and `next`. */
static packed_weights *buckets[BUCKET_COUNT];

static bool same_content(const packed_weights *a, const packed_weights *b)
{
    return a->key.low == b->key.low && a->key.high == b->key.high && a->bytes == b->bytes &&
           (a->device == NULL) == (b->device == NULL);
}

/* The link that leads to the entry with this content, or the NULL at the end of its bucket. */
static packed_weights **link_to(const packed_weights *wanted)
{
    packed_weights **link = &buckets[wanted->key.low % BUCKET_COUNT];
    while (*link != NULL && !same_content(*link, wanted)) {
        link = &(*link)->next;
    }
    return link;
}

/* Retains the entry with the content of `wanted`. If there is none, `fallback` becomes it. */
static packed_weights *retain_entry(const packed_weights *wanted, packed_weights *fallback)
{
    lock_acquire(LOCK_PACK_CACHE);
    packed_weights **link = link_to(wanted);
    if (*link == NULL) {
        *link = fallback;
    }
    packed_weights *entry = *link;
    if (entry != NULL) {
        entry->references++;
    }
    lock_release(LOCK_PACK_CACHE);
    return entry;
}

static weft_status allocate_data(packed_weights *entry)
{
    const provider *device = entry->device;
    if (device != NULL) {
        void *data = NULL;
        size_t bytes = entry->bytes > 0 ? entry->bytes : 1;
        TRY(device->module->device.allocate(device->instance, bytes, &data));
        entry->data = data;
        return WEFT_OK;
    }
    entry->data = memory_on_huge_pages(entry->bytes);
    return entry->data != NULL ? WEFT_OK : OUT_OF_MEMORY;
}

static void destroy(packed_weights *entry)
{
    if (entry->device == NULL) {
        free(entry->data);
    } else if (entry->data != NULL) {
        entry->device->module->device.free(entry->device->instance, entry->data);
    }
    provider_release(entry->device);
    free(entry);
}

weft_status pack_cache_acquire(digest key, provider *device, size_t bytes, weft_pack_fn *pack,
                               void *user, packed_weights **entry)
{
    const packed_weights wanted = {.key = key, .bytes = bytes, .device = device};
    *entry = retain_entry(&wanted, NULL);
    if (*entry != NULL) {
        return WEFT_OK;
    }

    packed_weights *fresh = memory_new(1, sizeof *fresh);
    if (fresh == NULL) {
        return OUT_OF_MEMORY;
    }
    *fresh = wanted;
    if (device != NULL) {
        provider_retain(device);
    }
    plugin_expect_failure();
    weft_status status = allocate_data(fresh);
    if (status == WEFT_OK) {
        status = pack(user, fresh->data);
    }
    if (status == WEFT_OK) {
        *entry = retain_entry(fresh, fresh);
    }
    if (*entry != fresh) {
        destroy(fresh);
    }
    return status;
}

void *pack_cache_data(const packed_weights *entry)
{
    return entry->data;
}

void pack_cache_release(packed_weights *entry)
{
    if (entry == NULL) {
        return;
    }
    lock_acquire(LOCK_PACK_CACHE);
    bool unused = --entry->references == 0;
    if (unused) {
        *link_to(entry) = entry->next;
    }
    lock_release(LOCK_PACK_CACHE);
    if (unused) {
        destroy(entry);
    }
}
