#include "core/base/table.h"

#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "core/base/error.h"
#include "core/base/memory.h"

#define LANES 4

struct table_entry {
    const void *key; /* NULL in an empty entry */
    size_t size;
    uint64_t hash;
    void *item;
};

/* The digits of pi stay if the kernel has no randomness to give. */
static uint64_t secret[LANES] = {0x243f6a8885a308d3, 0x13198a2e03707344, 0xa4093822299f31d0,
                                 0x082efa98ec4e6c89};

__attribute__((constructor)) static void choose_secret(void)
{
    ssize_t filled = getrandom(secret, sizeof secret, GRND_NONBLOCK);
    (void)filled;
}

/* Both halves of a 128-bit product, so that each input bit reaches every output bit. */
static uint64_t fold(uint64_t a, uint64_t b)
{
    __uint128_t product = (__uint128_t)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Each word enters two lanes, so a collision needs two 64-bit accidents at once. */
static inline void absorb(uint64_t lanes[LANES], const uint64_t words[LANES])
{
#pragma GCC unroll 4
    for (int i = 0; i < LANES; i++) {
        lanes[i] = fold(lanes[i] ^ words[i], secret[i] ^ words[(i + 1) % LANES]);
    }
}

void digest_add(digest *state, const void *bytes, size_t size)
{
    uint64_t lanes[LANES] = {state->low ^ secret[1], state->high ^ secret[2],
                             state->high ^ secret[3], state->low ^ secret[0]};
    uint64_t words[LANES];
    const char *next = bytes;
    size_t left = size;
    for (; left >= sizeof words; left -= sizeof words, next += sizeof words) {
        memcpy(words, next, sizeof words);
        absorb(lanes, words);
    }
    memset(words, 0, sizeof words);
    if (left > 0) {
        memcpy(words, next, left);
    }
    absorb(lanes, words);
    state->low = fold(lanes[0] ^ size, lanes[2] ^ secret[0]);
    state->high = fold(lanes[1] ^ size, lanes[3] ^ secret[1]);
}

static uint64_t hash_key(const void *key, size_t size)
{
    digest state = {0};
    digest_add(&state, key, size);
    return state.low ^ state.high;
}

/* The key's entry, or the empty one where it belongs. The capacity is a power of two. */
static struct table_entry *find(const table *map, const void *key, size_t size, uint64_t hash)
{
    size_t mask = map->capacity - 1;
    for (size_t i = hash & mask;; i = (i + 1) & mask) {
        struct table_entry *entry = &map->entries[i];
        if (entry->key == NULL ||
            (entry->hash == hash && entry->size == size && memcmp(entry->key, key, size) == 0)) {
            return entry;
        }
    }
}

static weft_status grow(table *map)
{
    table larger = {.capacity = map->capacity > 0 ? map->capacity * 2 : 16, .count = map->count};
    larger.entries = memory_new(larger.capacity, sizeof *larger.entries);
    if (larger.entries == NULL) {
        return OUT_OF_MEMORY;
    }
    for (size_t i = 0; i < map->capacity; i++) {
        const struct table_entry *entry = &map->entries[i];
        if (entry->key != NULL) {
            *find(&larger, entry->key, entry->size, entry->hash) = *entry;
        }
    }
    free(map->entries);
    *map = larger;
    return WEFT_OK;
}

void *table_get(const table *map, const void *key, size_t size)
{
    return map->count > 0 ? find(map, key, size, hash_key(key, size))->item : NULL;
}

weft_status table_put(table *map, const void *key, size_t size, void *item)
{
    if (map->count >= map->capacity / 2) {
        TRY(grow(map));
    }
    uint64_t hash = hash_key(key, size);
    struct table_entry *entry = find(map, key, size, hash);
    map->count += entry->key == NULL;
    *entry = (struct table_entry){key, size, hash, item};
    return WEFT_OK;
}

void table_free(table *map)
{
    free(map->entries);
    *map = (table){0};
}
