/* Hashing, and a hash table from byte strings to pointers. */
#ifndef CORE_BASE_TABLE_H
#define CORE_BASE_TABLE_H

#include <weft/weft.h>

/* Wide enough to stand for the content. Keyed at random in each process: never store one. */
typedef struct digest {
    uint64_t low;
    uint64_t high;
} digest;

/* Mixes `size` bytes, and their number, into `state`. Start from a zeroed digest. */
void digest_add(digest *state, const void *bytes, size_t size);

/* A zeroed table is empty. It does not copy keys. */
typedef struct table {
    struct table_entry *entries;
    size_t capacity;
    size_t count;
} table;

void *table_get(const table *map, const void *key, size_t size);

/* Adds the key, or replaces its item. An item of NULL reads as absent. */
weft_status table_put(table *map, const void *key, size_t size, void *item);
void table_free(table *map);

#endif
