#include <stdlib.h>

#include "providers/cpu-blas/text/text.h"

typedef struct dictionary_entry {
    weft_string key;
    size_t position;
} dictionary_entry;

weft_status keep_string(weft_node *node, weft_string *text)
{
    char *copy = host->node_memory(node, text->length + 1, 1);
    if (copy == NULL) {
        return WEFT_ERROR_MEMORY;
    }
    text->bytes = memcpy(copy, text->bytes, text->length);
    return WEFT_OK;
}

weft_status dictionary_start(dictionary *keys, weft_node *node, size_t room)
{
    *keys = (dictionary){0, host->node_memory(node, room, sizeof(dictionary_entry))};
    return keys->entries != NULL ? WEFT_OK : WEFT_ERROR_MEMORY;
}

weft_status dictionary_add(dictionary *keys, weft_node *node, weft_string key)
{
    TRY(keep_string(node, &key));
    keys->entries[keys->count] = (dictionary_entry){key, keys->count};
    keys->count++;
    return WEFT_OK;
}

static int compare_keys(weft_string a, weft_string b)
{
    if (a.length != b.length) {
        return a.length < b.length ? -1 : 1;
    }
    return memcmp(a.bytes, b.bytes, a.length);
}

static int compare_entries(const void *left, const void *right)
{
    const dictionary_entry *a = left;
    const dictionary_entry *b = right;
    const int order = compare_keys(a->key, b->key);
    return order != 0 ? order : (a->position > b->position) - (a->position < b->position);
}

void dictionary_sort(dictionary *keys)
{
    qsort(keys->entries, keys->count, sizeof *keys->entries, compare_entries);
}

size_t dictionary_find(const dictionary *keys, weft_string key)
{
    size_t low = 0;
    size_t high = keys->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (compare_keys(keys->entries[middle].key, key) <= 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    const bool is_found = low > 0 && compare_keys(keys->entries[low - 1].key, key) == 0;
    return is_found ? keys->entries[low - 1].position : NOT_LISTED;
}
