/* Every token that a search has kept, as a tree. A hypothesis is the path to one of its nodes. */
#ifndef DECODER_SEARCH_HISTORY_H
#define DECODER_SEARCH_HISTORY_H

#include <weft/weft.h>

/* The parent of first tokens. */
#define HISTORY_ROOT SIZE_MAX

typedef struct history_node {
    size_t parent;
    size_t length;
    int64_t token;
} history_node;

/* Starts zeroed. */
typedef struct search_history {
    size_t count;
    size_t capacity;
    size_t expected; /* nodes to make room for at first */
    history_node *nodes;
    size_t attention_width; /* 0 if attention is not kept; set before the first node */
    float *attention;       /* a row for each node */
} search_history;

/* Adds a node, whose attention is zero. */
weft_status history_add(search_history *history, size_t parent, int64_t token, size_t *node);

/* The number of tokens on the path to `node`. */
size_t history_length(const search_history *history, size_t node);

/* The last node that two paths share. */
size_t history_fork(const search_history *history, size_t first, size_t second);

/* Writes out the path to `node`. `attention` may be NULL, and must be if none is kept. */
void history_trace(const search_history *history, size_t node, int64_t *tokens, float *attention);

void history_clear(search_history *history);

#endif
