#include "decoder/search/history.h"

#include <stdlib.h>
#include <string.h>

#include "decoder/status.h"

static weft_status grow(search_history *history)
{
    size_t capacity = history->capacity > 0 ? 2 * history->capacity : history->expected + 1;
    history_node *nodes = reallocarray(history->nodes, capacity, sizeof *nodes);
    if (nodes == NULL) {
        return out_of_memory();
    }
    history->nodes = nodes;
    if (history->attention_width > 0) {
        float *attention =
            reallocarray(history->attention, capacity, history->attention_width * sizeof(float));
        if (attention == NULL) {
            return out_of_memory();
        }
        history->attention = attention;
    }
    history->capacity = capacity;
    return WEFT_OK;
}

weft_status history_add(search_history *history, size_t parent, int64_t token, size_t *node)
{
    if (history->count == history->capacity) {
        TRY(grow(history));
    }
    size_t length = history_length(history, parent) + 1;
    size_t width = history->attention_width;
    *node = history->count++;
    history->nodes[*node] = (history_node){parent, length, token};
    if (width > 0) {
        memset(history->attention + *node * width, 0, width * sizeof(float));
    }
    return WEFT_OK;
}

size_t history_length(const search_history *history, size_t node)
{
    return node == HISTORY_ROOT ? 0 : history->nodes[node].length;
}

size_t history_fork(const search_history *history, size_t first, size_t second)
{
    while (first != second) {
        size_t *longer =
            history_length(history, first) > history_length(history, second) ? &first : &second;
        *longer = history->nodes[*longer].parent;
    }
    return first;
}

void history_trace(const search_history *history, size_t node, int64_t *tokens, float *attention)
{
    size_t width = history->attention_width;
    for (; node != HISTORY_ROOT; node = history->nodes[node].parent) {
        size_t position = history->nodes[node].length - 1;
        tokens[position] = history->nodes[node].token;
        if (attention != NULL) {
            memcpy(attention + position * width, history->attention + node * width,
                   width * sizeof(float));
        }
    }
}

void history_clear(search_history *history)
{
    free(history->nodes);
    free(history->attention);
    *history = (search_history){0};
}
