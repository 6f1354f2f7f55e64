#include "core/model/scope.h"

#include <string.h>

#include "core/base/error.h"

typedef struct binding {
    value *named;
    name_scope *scope;
    pending_node *producer;
    struct binding *hidden; /* what the name means outside the scope */
    struct binding *next;   /* in the same scope */
} binding;

typedef struct dependency {
    pending_node *producer;
    struct dependency *next;
} dependency;

static binding *innermost(const name_scope *scope, const char *name)
{
    return table_get(&scope->reader->names, name, strlen(name));
}

weft_status scope_define(name_scope *scope, const char *name, pending_node *producer,
                         value **defined)
{
    if (name[0] == '\0') {
        return weft_fail(WEFT_ERROR_MODEL, "it has no name");
    }
    binding *hidden = innermost(scope, name);
    if (hidden != NULL && hidden->scope == scope) {
        return weft_fail(WEFT_ERROR_MODEL, "\"%s\" is defined twice in one graph", name);
    }
    model_reader *reader = scope->reader;
    TRY(count_copied(reader, sizeof(value) + reader->prefix_bytes));
    binding *fresh = region_new(&reader->stored->memory, 1, sizeof *fresh);
    name = region_text(&reader->target->memory, name);
    *defined = value_new(reader->target, scope->body, name, WEFT_UNDEFINED);
    if (fresh == NULL || name == NULL || *defined == NULL) {
        return OUT_OF_MEMORY;
    }
    *fresh = (binding){*defined, scope, producer, hidden, scope->bindings};
    scope->bindings = fresh;
    return table_put(&reader->names, name, strlen(name), fresh);
}

value *scope_own(const name_scope *scope, const char *name)
{
    const binding *found = innermost(scope, name);
    return found != NULL && found->scope == scope ? found->named : NULL;
}

weft_status scope_read(name_scope *scope, const char *name, value **found)
{
    const binding *meaning = innermost(scope, name);
    if (meaning == NULL) {
        return weft_fail(WEFT_ERROR_MODEL, "no input, initializer or node defines \"%s\"", name);
    }
    *found = meaning->named;

    pending_node *consumer = meaning->scope->current;
    if (consumer != NULL && meaning->producer != NULL) {
        dependency *need = region_new(&scope->reader->stored->memory, 1, sizeof *need);
        if (need == NULL) {
            return OUT_OF_MEMORY;
        }
        *need = (dependency){meaning->producer, consumer->needs};
        consumer->needs = need;
    }
    return WEFT_OK;
}

/* Appends a node after all that it needs. A depth-first walk, with `needed_by` as its stack. */
static weft_status append_in_order(graph *body, pending_node *top)
{
    while (top != NULL) {
        if (top->needs == NULL) {
            top->progress = NODE_ORDERED;
            graph_insert(body, NULL, top->node);
            top = top->needed_by;
            continue;
        }
        top->progress = NODE_WAITING;
        pending_node *producer = top->needs->producer;
        top->needs = top->needs->next;
        if (producer->progress == NODE_WAITING) {
            return weft_fail(WEFT_ERROR_MODEL, "the graph has a cycle: %s needs its own output",
                             node_label(producer->node).text);
        }
        if (producer->progress == NODE_UNSEEN) {
            producer->needed_by = top;
            top = producer;
        }
    }
    return WEFT_OK;
}

weft_status scope_close(name_scope *scope)
{
    for (const binding *own = scope->bindings; own != NULL; own = own->next) {
        const char *name = own->named->name;
        TRY(table_put(&scope->reader->names, name, strlen(name), own->hidden));
    }
    for (size_t i = 0; i < scope->node_count; i++) {
        if (scope->nodes[i].progress == NODE_UNSEEN) {
            TRY(append_in_order(scope->body, &scope->nodes[i]));
        }
    }
    return WEFT_OK;
}
