#include "providers/cpu-blas/attention/bundles.h"

#include <string.h>

/* 2^64 over the golden ratio, whose multiples spread evenly spaced addresses well. */
#define SPREAD UINT64_C(0x9e3779b97f4a7c15)

/* By address, 1 + the number of the latest bundle with those keys and values, or 0. */
typedef struct bundle_table {
    size_t size;
    size_t *slots;
} bundle_table;

static size_t *find_slot(bundle_table table, const bundle_list *list, const bundle *wanted)
{
    uint64_t hash =
        ((uintptr_t)wanted->keys.data * SPREAD + (uintptr_t)wanted->values.data) * SPREAD;
    size_t index = (size_t)(hash >> 32) % table.size;
    while (table.slots[index] != 0) {
        const bundle *held = &list->items[table.slots[index] - 1];
        if (held->keys.data == wanted->keys.data && held->values.data == wanted->values.data) {
            break;
        }
        index = (index + 1) % table.size;
    }
    return &table.slots[index];
}

bundle_list form_bundles(const attention *job, size_t positions, size_t most, void *memory)
{
    bundle_list list = {.items = memory};
    list.next = (size_t *)(list.items + positions);
    const bundle_table table = {2 * positions, list.next + positions};
    memset(table.slots, 0, table.size * sizeof *table.slots);

    for (size_t position = 0; position < positions; position++) {
        const matrix keys = stack_matrix(&job->keys, &job->out.shape, position);
        const bundle alone = {
            .keys = job->transposed_keys ? keys : transposed(keys),
            .values = stack_matrix(&job->values, &job->out.shape, position),
        };
        size_t *slot = find_slot(table, &list, &alone);
        if (*slot == 0 || list.items[*slot - 1].count == most) {
            list.items[list.count++] = alone;
            *slot = list.count;
        }
        bundle *joined = &list.items[*slot - 1];
        list.next[position] = joined->first;
        joined->first = position;
        joined->count++;
    }
    return list;
}
