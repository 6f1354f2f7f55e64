#include "tools/cli/dot.h"

#include <stdlib.h>
#include <string.h>

/* Graphviz refuses very long strings. */
#define MOST_LABEL_BYTES 200

typedef struct drawing {
    const weft_report *report;
    json_t *sources; /* from scoped_name() to the id of the vertex that gives the value */
} drawing;

/* Writes the inside of a quoted string, in which Graphviz gives \ and & a meaning too. */
static void print_escaped(const char *text)
{
    const char *at = text;
    while (*at != '\0' && at - text < MOST_LABEL_BYTES) {
        size_t size = character_size(at);
        if (size == 0 || (unsigned char)*at < ' ' || *at == 0x7F) {
            printf(REPLACEMENT_CHARACTER);
        } else if (*at == '&') {
            printf("&amp;");
        } else {
            printf("%s%.*s", *at == '"' || *at == '\\' ? "\\" : "", (int)size, at);
        }
        at += size > 0 ? size : 1;
    }
    printf("%s", *at != '\0' ? "..." : "");
}

static void print_label_line(const char *text)
{
    if (text != NULL && *text != '\0') {
        printf("\\n");
        print_escaped(text);
    }
}

/* ---- Vertices ---- */

static void print_ports(char prefix, const weft_port *const *ports, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        printf("  %c%zu [shape=ellipse, label=\"", prefix, i);
        print_escaped(ports[i]->name);
        print_label_line(weft_type_name(ports[i]->type));
        printf("\"];\n");
    }
}

static void print_node(const weft_node_info *node, size_t index)
{
    printf("  n%zu [label=\"", index);
    print_escaped(node->domain);
    printf("%s", *node->domain != '\0' ? "::" : "");
    print_escaped(node->op);
    print_label_line(node->name);
    print_label_line(node->fused);
    print_label_line(node->provider);
    printf("\"%s];\n", node->provider == NULL && node->declined != NULL ? ", color=red" : "");
}

static bool same_graph(const weft_node_info *first, const weft_node_info *second)
{
    return first->parent == second->parent &&
           (first->parent < 0 || strcmp(first->branch, second->branch) == 0);
}

/* Prints the graph whose first node is at `first`, and returns the position after its last. */
static size_t print_graph(const weft_report *report, size_t first)
{
    size_t at = first;
    while (at < report->node_count && same_graph(report->nodes[first], report->nodes[at])) {
        size_t holder = at++;
        print_node(report->nodes[holder], holder);
        while (at < report->node_count && report->nodes[at]->parent == (ptrdiff_t)holder) {
            size_t inner = at;
            printf("  subgraph cluster_%zu {\n  label=\"", inner);
            print_escaped(report->nodes[inner]->branch);
            printf("\";\n");
            at = print_graph(report, inner);
            printf("  }\n  n%zu -> n%zu [style=dashed, lhead=cluster_%zu];\n", holder, inner,
                   inner);
        }
    }
    return at;
}

/* ---- Edges ---- */

/* Sibling subgraphs may reuse a name. `scope` is any node of the graph, or NULL for the top. */
static char *scoped_name(const weft_node_info *scope, const char *name)
{
    bool is_top = scope == NULL || scope->parent < 0;
    char *key = NULL;
    return asprintf(&key, "%td %s %s", is_top ? -1 : scope->parent, is_top ? "" : scope->branch,
                    name) < 0
               ? NULL
               : key;
}

static weft_status add_source(drawing *picture, const weft_node_info *scope, const char *name,
                              char prefix, size_t index)
{
    char *key = scoped_name(scope, name);
    bool added =
        key != NULL && json_object_set_new_nocheck(picture->sources, key,
                                                   json_sprintf("%c%zu", prefix, index)) == 0;
    free(key);
    return added ? WEFT_OK : out_of_memory();
}

/* Looks for the value from the innermost graph outwards. */
static weft_status print_edge(const drawing *picture, const weft_node_info *scope, const char *name,
                              char prefix, size_t index)
{
    while (*name != '\0') {
        char *key = scoped_name(scope, name);
        if (key == NULL) {
            return out_of_memory();
        }
        const char *source = json_string_value(json_object_get(picture->sources, key));
        free(key);
        if (source != NULL) {
            printf("  %s -> %c%zu [tooltip=\"", source, prefix, index);
            print_escaped(name);
            printf("\"];\n");
        }
        if (source != NULL || scope == NULL || scope->parent < 0) {
            break;
        }
        scope = picture->report->nodes[scope->parent];
    }
    return WEFT_OK;
}

static weft_status print_edges(drawing *picture)
{
    const weft_signature *signature = picture->report->signature;
    for (size_t i = 0; i < signature->input_count; i++) {
        TRY(add_source(picture, NULL, signature->inputs[i]->name, 'i', i));
    }
    for (size_t i = 0; i < picture->report->node_count; i++) {
        const weft_node_info *node = picture->report->nodes[i];
        for (size_t j = 0; j < node->input_count; j++) {
            TRY(print_edge(picture, node, node->inputs[j], 'n', i));
        }
        for (size_t j = 0; j < node->output_count; j++) {
            TRY(add_source(picture, node, node->outputs[j], 'n', i));
        }
    }
    for (size_t i = 0; i < signature->output_count; i++) {
        TRY(print_edge(picture, NULL, signature->outputs[i]->name, 'o', i));
    }
    return WEFT_OK;
}

weft_status dot_print(const weft_report *report)
{
    printf("digraph model {\n  compound=true;\n  node [shape=box];\n");
    print_ports('i', report->signature->inputs, report->signature->input_count);
    print_ports('o', report->signature->outputs, report->signature->output_count);
    print_graph(report, 0);
    drawing picture = {report, json_object()};
    weft_status status = picture.sources != NULL ? print_edges(&picture) : out_of_memory();
    json_decref(picture.sources);
    printf("}\n");
    return status;
}
