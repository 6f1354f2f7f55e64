/*
 * The `inner_values` key. Each value becomes an output of its graph, and of each graph around that,
 * before anything is folded or fused. The passes then keep it as they keep any output.
 */
#include "core/graph/compile.h"

#include <string.h>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/config/text.h"
#include "core/graph/build.h"
#include "core/graph/uses.h"
#include "core/runtime/builtin.h"

#define SUGGESTIONS 3

/* Constants are in no list, so they are met where they are read, also within subgraphs. */
static void visit_values(graph *scope, read_fn *visit, void *user)
{
    graph_visit_reads(scope, visit, user);
    for (size_t i = 0; i < scope->input_count; i++) {
        visit(user, &scope->inputs[i]);
    }
    for (weft_node *node = scope->first; node != NULL; node = node->next) {
        for (size_t i = 0; i < node->output_count; i++) {
            if (node->outputs[i] != NULL) {
                visit(user, &node->outputs[i]);
            }
        }
    }
}

/* ---- A name that no value has ---- */

typedef struct guesses {
    const char *word;
    const value *of_node; /* the first output of a node that has the name */
    spelling best[SUGGESTIONS];
} guesses;

static void consider(void *user, value **item)
{
    guesses *self = user;
    const weft_node *producer = (*item)->producer;
    if (self->of_node == NULL && producer != NULL && strcmp(producer->name, self->word) == 0) {
        self->of_node = *item;
    }
    spelling next = {.word = self->word};
    spelling_consider(&next, (*item)->name);
    for (size_t i = 0; i < SUGGESTIONS && next.nearest != NULL; i++) {
        spelling held = self->best[i];
        if (held.nearest != NULL && strcmp(held.nearest, next.nearest) == 0) {
            return;
        }
        if (held.nearest == NULL || next.distance < held.distance) {
            self->best[i] = next;
            next = held;
        }
    }
}

static weft_status refuse_name(graph *top, const char *name)
{
    guesses found = {.word = name};
    visit_values(top, consider, &found);
    if (found.of_node != NULL && name[0] != '\0') {
        return weft_fail(WEFT_ERROR_CONFIG, "\"%s\" is a node; did you mean its output \"%s\"?",
                         name, found.of_node->name);
    }
    message_text names = {0};
    for (size_t i = 0; i < SUGGESTIONS && found.best[i].nearest != NULL; i++) {
        text_append(&names, "%s\"%s\"", i > 0 ? ", " : "; the nearest are ", found.best[i].nearest);
    }
    return weft_fail(WEFT_ERROR_CONFIG, "no value is called \"%s\"%s", name, names.text);
}

/* ---- Handing a value out ---- */

/* A copy of an array of pointers with room for one more, or NULL. */
static void *lengthened(model *owner, const void *items, size_t count)
{
    void *longer = region_new(&owner->memory, count + 1, sizeof(void *));
    return longer != NULL && count > 0 ? memcpy(longer, items, count * sizeof(void *)) : longer;
}

/* The port's type is left for describe_outputs(). */
static weft_status add_graph_output(model *owner, graph *scope, value *result)
{
    const weft_port blank = {sizeof blank, result->name, .rank = -1};
    value **outputs = lengthened(owner, scope->outputs, scope->output_count);
    const weft_port **ports =
        lengthened(owner, scope->declared, scope->declared != NULL ? scope->output_count : 0);
    const weft_port *port = region_copy(&owner->memory, &blank, 1, sizeof blank);
    if (outputs == NULL || ports == NULL || port == NULL) {
        return OUT_OF_MEMORY;
    }
    if (scope->declared != NULL) {
        ports[scope->output_count] = port;
        scope->declared = ports;
    }
    outputs[scope->output_count++] = result;
    scope->outputs = outputs;
    result->uses++;
    return WEFT_OK;
}

static weft_status add_node_output(model *owner, weft_node *node, const value *like, value **made)
{
    value **outputs = lengthened(owner, node->outputs, node->output_count);
    *made = outputs != NULL ? value_new(owner, node->owner, like->name, like->type) : NULL;
    if (*made == NULL) {
        return OUT_OF_MEMORY;
    }
    (*made)->producer = node;
    (*made)->is_sequence = like->is_sequence;
    (*made)->is_optional = like->is_optional;
    outputs[node->output_count++] = *made;
    node->outputs = outputs;
    return WEFT_OK;
}

static weft_status need_tensor(const weft_node *holder, const value *inner)
{
    if (is_plain_tensor(inner) && inner->type != WEFT_UNDEFINED) {
        return WEFT_OK;
    }
    return weft_fail(WEFT_ERROR_CONFIG,
                     "\"%s\" lies within %s, and is not known to be a tensor; name a tensor that "
                     "goes into it, or an output of that node",
                     inner->name, node_label(holder).text);
}

/* What a branch gives in place of a value that only the other one has. */
static weft_status build_empty(model *owner, graph *branch, const value *like, value **made)
{
    TRY(need_tensor(branch->holder, like));
    constant *nothing = constant_new(owner);
    *made = nothing != NULL ? value_new(owner, branch, like->name, like->type) : NULL;
    if (*made == NULL) {
        return OUT_OF_MEMORY;
    }
    (*made)->weights = nothing;
    TRY(tensor_init(&nothing->tensor, like->type, 1, &(int64_t){0}));
    return constant_fill(nothing, "");
}

static weft_status bring_to(model *owner, graph *scope, const char *name, value **found);

/* Both branches of a merged decoder use the same names, so the one that is taken gives its own. */
static weft_status bring_out_of_if(model *owner, weft_node *node, const char *name, value **made)
{
    value *inner[2] = {NULL, NULL};
    TRY(bring_to(owner, if_branch(node, 0), name, &inner[0]));
    TRY(bring_to(owner, if_branch(node, 1), name, &inner[1]));
    if (inner[0] == NULL && inner[1] == NULL) {
        return WEFT_OK;
    }
    for (size_t i = 0; i < 2; i++) {
        graph *branch = if_branch(node, i);
        TRY(inner[i] == NULL ? build_empty(owner, branch, inner[1 - i], &inner[i]) : WEFT_OK);
        TRY(add_graph_output(owner, branch, inner[i]));
    }
    if (inner[0]->type != inner[1]->type) {
        return weft_fail(WEFT_ERROR_CONFIG,
                         "\"%s\" is %s in one branch of %s and %s in the other; name a value that "
                         "is computed from the one you mean",
                         name, weft_type_name(inner[0]->type), node_label(node).text,
                         weft_type_name(inner[1]->type));
    }
    return add_node_output(owner, node, inner[0], made);
}

/* It becomes a scan output, which stacks the trips. */
static weft_status bring_out_of_loop(model *owner, weft_node *node, const char *name, value **made)
{
    graph *body = builtin_body(builtin_find(node), node, 0);
    value *inner = NULL;
    TRY(bring_to(owner, body, name, &inner));
    if (inner == NULL) {
        return WEFT_OK;
    }
    TRY(need_tensor(node, inner));
    TRY(add_graph_output(owner, body, inner));
    return add_node_output(owner, node, inner, made);
}

typedef struct search {
    const graph *scope;
    const char *name;
    value *found;
} search;

static void match_name(void *user, value **item)
{
    search *self = user;
    if ((*item)->owner == self->scope && strcmp((*item)->name, self->name) == 0) {
        self->found = *item;
    }
}

/* Gives the value of `scope` that has the name or comes from one within that has; else NULL. */
static weft_status bring_to(model *owner, graph *scope, const char *name, value **found)
{
    search own = {scope, name, NULL};
    visit_values(scope, match_name, &own);
    *found = own.found;
    for (weft_node *node = scope->first; own.found == NULL && node != NULL; node = node->next) {
        const builtin *row = builtin_find(node);
        value *made = NULL;
        if (row != NULL && row->kind == BUILTIN_IF) {
            TRY(bring_out_of_if(owner, node, name, &made));
        } else if (row != NULL && row->kind == BUILTIN_LOOP) {
            TRY(bring_out_of_loop(owner, node, name, &made));
        }
        if (made != NULL && *found != NULL) {
            return weft_fail(
                WEFT_ERROR_CONFIG,
                "both %s and %s have a value \"%s\"; rename one, or name their outputs",
                node_label((*found)->producer).text, node_label(node).text, name);
        }
        *found = made != NULL ? made : *found;
    }
    return WEFT_OK;
}

static weft_status return_value(model *owner, const char *name)
{
    value *found = NULL;
    TRY(bring_to(owner, owner->top, name, &found));
    TRY(found != NULL ? add_graph_output(owner, owner->top, found) : refuse_name(owner->top, name));
    owner->signature.output_count = owner->top->output_count;
    owner->signature.outputs = owner->top->declared;
    return WEFT_OK;
}

weft_status return_inner_values(compiler *job)
{
    const char *name = NULL;
    for (size_t i = 0; (name = weft_options_text(job->options, "inner_values", i)) != NULL; i++) {
        /* This checks each If and Loop, makes each Scan a loop, and gives the values types. */
        TRY(i == 0 ? simplify(job, false) : WEFT_OK);
        TRY(error_context(return_value(job->source, name), "inner_values"));
    }
    return WEFT_OK;
}
