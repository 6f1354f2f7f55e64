#include "decoder/text/trie.h"

#include <stdlib.h>

#include "decoder/status.h"

/* So that a node and a byte fit in one key. */
#define MOST_NODES (1U << 24)

typedef struct trie_edge {
    uint32_t key;
    uint32_t child; /* TRIE_ROOT in an empty slot */
    int32_t value;
} trie_edge;

static uint32_t key_of(uint32_t node, char byte)
{
    return node << 8 | (uint8_t)byte;
}

static trie_edge *find_edge(const token_trie *trie, uint32_t key)
{
    for (size_t i = (size_t)((key * UINT64_C(0x9E3779B97F4A7C15)) >> 32);; i++) {
        trie_edge *edge = &trie->edges[i & (trie->capacity - 1)];
        if (edge->child == TRIE_ROOT || edge->key == key) {
            return edge;
        }
    }
}

static weft_status reserve_edges(token_trie *trie, size_t count)
{
    if (count >= MOST_NODES) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED, "the tokens have over %u bytes", MOST_NODES);
    }
    if (count < trie->capacity / 2) {
        return WEFT_OK;
    }
    token_trie larger = {.capacity = 64, .count = trie->count};
    while (count >= larger.capacity / 2) {
        larger.capacity *= 2;
    }
    larger.edges = calloc(larger.capacity, sizeof *larger.edges);
    if (larger.edges == NULL) {
        return out_of_memory();
    }
    for (size_t i = 0; i < trie->capacity; i++) {
        if (trie->edges[i].child != TRIE_ROOT) {
            *find_edge(&larger, trie->edges[i].key) = trie->edges[i];
        }
    }
    free(trie->edges);
    *trie = larger;
    return WEFT_OK;
}

weft_status trie_add(token_trie *trie, weft_string key, int64_t value)
{
    TRY(reserve_edges(trie, trie->count + key.length));
    uint32_t node = TRIE_ROOT;
    for (size_t i = 0; i < key.length; i++) {
        trie_edge *edge = find_edge(trie, key_of(node, key.bytes[i]));
        if (edge->child == TRIE_ROOT) {
            *edge = (trie_edge){key_of(node, key.bytes[i]), ++trie->count, -1};
        }
        if (i + 1 == key.length) {
            edge->value = (int32_t)value;
        }
        node = edge->child;
    }
    return WEFT_OK;
}

weft_status trie_add_vocabulary(token_trie *trie, const token_vocabulary *vocabulary)
{
    /* Real vocabularies have two or three nodes for each token. */
    TRY(reserve_edges(trie, 2 * vocabulary->slots_used));
    for (int64_t id = 0; (size_t)id < vocabulary->size; id++) {
        TRY(trie_add(trie, vocabulary_token(vocabulary, id), id));
    }
    return WEFT_OK;
}

void trie_clear(token_trie *trie)
{
    free(trie->edges);
    *trie = (token_trie){0};
}

bool trie_step(const token_trie *trie, uint32_t *node, char byte, int64_t *value)
{
    const trie_edge *edge = trie->count > 0 ? find_edge(trie, key_of(*node, byte)) : NULL;
    if (edge == NULL || edge->child == TRIE_ROOT) {
        return false;
    }
    *node = edge->child;
    *value = edge->value;
    return true;
}

size_t trie_longest(const token_trie *trie, uint32_t node, weft_string text, int64_t *value)
{
    size_t longest = 0;
    int64_t found = -1;
    for (size_t i = 0; i < text.length && trie_step(trie, &node, text.bytes[i], &found); i++) {
        if (found >= 0) {
            longest = i + 1;
            *value = found;
        }
    }
    return longest;
}
