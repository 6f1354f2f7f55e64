/* The one error that lists every operator that nobody runs. */
#include "core/graph/place.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/error.h"
#include "core/graph/uses.h"

typedef struct refusal {
    const weft_node *first;
    size_t count;
} refusal;

typedef struct refusal_list {
    refusal *items;
    size_t count;
    size_t capacity;
} refusal_list;

/* No message has room for more. */
#define MOST_LISTED 200

/* A node after an unknown one has inputs of no known type, and may be fine once that is mended. */
static bool is_knock_on(const weft_node *node)
{
    const char *declined = node->placement->declined;
    for (size_t i = 0; i < node->input_count; i++) {
        if (node->inputs[i] != NULL && node->inputs[i]->type == WEFT_UNDEFINED) {
            return declined != NULL && strstr(declined, weft_type_name(WEFT_UNDEFINED)) != NULL;
        }
    }
    return false;
}

static bool same_refusal(const weft_node *a, const weft_node *b)
{
    return strcmp(a->op, b->op) == 0 && strcmp(a->domain, b->domain) == 0 &&
           strcmp(a->placement->declined, b->placement->declined) == 0;
}

static weft_status add_refusal(refusal_list *list, const weft_node *node)
{
    for (size_t i = 0; i < list->count; i++) {
        if (same_refusal(list->items[i].first, node)) {
            list->items[i].count++;
            return WEFT_OK;
        }
    }
    if (list->count < MOST_LISTED) {
        TRY(memory_reserve(&list->items, &list->capacity, list->count + 1, sizeof(refusal)));
        list->items[list->count++] = (refusal){node, 1};
    }
    return WEFT_OK;
}

static weft_status collect(const graph *scope, refusal_list *list)
{
    for (const weft_node *node = scope->first; node != NULL; node = node->next) {
        if (!is_placed(node->placement) && (list->count == 0 || !is_knock_on(node))) {
            TRY(add_refusal(list, node));
        }
        for (size_t i = 0; i < node->attribute_count; i++) {
            if (node_subgraph(node, i) != NULL) {
                TRY(collect(node_subgraph(node, i), list));
            }
        }
    }
    return WEFT_OK;
}

static void append_operator(message_text *message, const weft_node *node)
{
    text_append(message, "%s%s%s", node->domain, node->domain[0] != '\0' ? "::" : "", node->op);
}

/* The names come first, so that they all show even if the details are cut. */
static weft_status report(const refusal_list *list)
{
    message_text message = {0};
    text_append(&message, "unsupported operator%s", list->count > 1 ? "s" : "");
    for (size_t i = 0; i < list->count; i++) {
        text_append(&message, i > 0 ? ", " : " ");
        append_operator(&message, list->items[i].first);
    }
    for (size_t i = 0; i < list->count; i++) {
        const refusal *item = &list->items[i];
        text_append(&message, "\n  %s, opset %d", node_label(item->first).text, item->first->opset);
        if (item->count > 1) {
            text_append(&message, ", and %zu more", item->count - 1);
        }
        const char *separator = ": ";
        for (const char *line = item->first->placement->declined; *line != '\0';) {
            size_t length = strcspn(line, "\n");
            text_append(&message, "%s%.*s", separator, (int)length, line);
            line += length + (line[length] == '\n');
            separator = "; ";
        }
    }
    return weft_fail(WEFT_ERROR_UNSUPPORTED, "%s", message.text);
}

weft_status check_all_placed(graph *top)
{
    refusal_list list = {0};
    weft_status status = collect(top, &list);
    if (status == WEFT_OK && list.count > 0) {
        status = report(&list);
    }
    free(list.items);
    return status;
}
