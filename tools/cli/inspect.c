/* weft inspect */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cli/dot.h"
#include "tools/cli/inspection.h"
#include "tools/cli/likely_states.h"

static int compare_operators(const void *first, const void *second)
{
    const weft_node_info *left = ((const operator_count *)first)->node;
    const weft_node_info *right = ((const operator_count *)second)->node;
    int order = strcmp(left->domain, right->domain);
    return order != 0 ? order : strcmp(left->op, right->op);
}

static weft_status count_operators(inspection *view)
{
    size_t nodes = view->report->node_count;
    operator_count *rows = calloc(nodes + 1, sizeof *rows);
    if (rows == NULL) {
        return out_of_memory();
    }
    for (size_t i = 0; i < nodes; i++) {
        rows[i] = (operator_count){view->report->nodes[i], 1};
    }
    qsort(rows, nodes, sizeof *rows, compare_operators);
    for (size_t i = 0; i < nodes; i++) {
        if (i > 0 && compare_operators(&rows[view->distinct - 1], &rows[i]) == 0) {
            rows[view->distinct - 1].count++;
        } else {
            rows[view->distinct++] = rows[i];
        }
    }
    view->operators = rows;
    return WEFT_OK;
}

/* ---- As text ---- */

static void print_ports(const char *title, const weft_port *const *ports, size_t count)
{
    printf("\n%s\n", title);
    for (size_t i = 0; i < count; i++) {
        printf("  ");
        print_text(stdout, ports[i]->name);
        printf("  ");
        cli_print_port(stdout, ports[i]);
        printf("%s\n", ports[i]->has_default ? "  (has a default)" : "");
    }
}

static void print_likely_states(const inspection *view)
{
    const weft_signature *signature = view->report->signature;
    bool has_begun = false;
    for (size_t i = 0; i < signature->input_count; i++) {
        if (view->feeders[i] != NULL) {
            printf("%s", has_begun ? ", " : "\nLikely states, for a [session] section\n  state = ");
            print_text(stdout, view->feeders[i]->name);
            printf(" -> ");
            print_text(stdout, signature->inputs[i]->name);
            has_begun = true;
        }
    }
    printf("%s", has_begun ? "\n" : "");
}

static void print_operator(const weft_node_info *node)
{
    print_text(stdout, node->domain);
    printf("%s", *node->domain != '\0' ? "::" : "");
    print_text(stdout, node->op);
}

static int indentation(const weft_report *report, const weft_node_info *node)
{
    int columns = 2;
    for (; node->parent >= 0; node = report->nodes[node->parent]) {
        columns += 2;
    }
    return columns;
}

/* A node that the core has added goes by its output, whose name says where a Copy takes it. */
static const char *shown_name(const weft_node_info *node)
{
    bool is_added = node->name[0] == '\0' && strcmp(node->domain, "weft") == 0;
    return is_added && node->output_count > 0 ? node->outputs[0] : node->name;
}

static void print_placement(const weft_report *report, const weft_node_info *node)
{
    int columns = indentation(report, node);
    printf("%*s", columns, "");
    if (node->branch != NULL) {
        print_text(stdout, node->branch);
        printf(": ");
    }
    print_operator(node);
    printf(" \"");
    print_text(stdout, shown_name(node));
    printf("\" on ");
    print_text(stdout, node->provider != NULL ? node->provider : "NO PROVIDER");
    if (node->fused != NULL) {
        printf(", fused from ");
        print_text(stdout, node->fused);
    }
    if (node->declined != NULL && *node->declined != '\0') {
        char line_start[128];
        (void)snprintf(line_start, sizeof line_start, "\n%*sdeclined by ",
                       columns < 100 ? columns + 4 : 100, "");
        printf("%s", line_start);
        print_lines(stdout, node->declined, line_start);
    }
    putchar('\n');
}

static void print_inspection(const inspection *view)
{
    const weft_report *report = view->report;
    const weft_signature *signature = report->signature;
    printf("IR version %" PRId64 ", opset %" PRId64, signature->ir_version, signature->opset);
    if (signature->producer != NULL && *signature->producer != '\0') {
        printf(", made by ");
        print_text(stdout, signature->producer);
    }
    printf("\n%zu node%s%s, %" PRIu64 " bytes of weights\n", report->node_count,
           report->node_count == 1 ? "" : "s", view->placed ? " as placed" : "",
           report->weight_bytes);
    print_ports("Inputs", signature->inputs, signature->input_count);
    print_ports("Outputs", signature->outputs, signature->output_count);
    print_likely_states(view);
    printf("\nOperators\n");
    for (size_t i = 0; i < view->distinct; i++) {
        printf("%7zu  ", view->operators[i].count);
        print_operator(view->operators[i].node);
        putchar('\n');
    }
    printf("%s", view->placed ? "\nPlacement\n" : "");
    for (size_t i = 0; view->placed && i < report->node_count; i++) {
        print_placement(report, report->nodes[i]);
    }
}

/* ---- The command ---- */

static weft_status show(const cli_arguments *arguments, inspection *view)
{
    if (cli_value(arguments, "dot") != NULL) {
        return dot_print(view->report);
    }
    TRY(count_operators(view));
    TRY(find_likely_states(view->report, &view->feeders));
    if (view->links != NULL) {
        return cli_print_json(inspection_json(view));
    }
    print_inspection(view);
    return WEFT_OK;
}

/* `path` is NULL when a section names the model. */
static weft_status map_values(const char *path, const weft_options *options, weft_graph_map **links)
{
    weft_model *model = NULL;
    TRY(weft_model_open(path != NULL ? path : weft_options_text(options, "model", 0), &model));
    weft_status status = weft_model_map_graph(model, links);
    weft_model_free(model);
    return status;
}

static weft_status inspect(cli_arguments *arguments)
{
    if (cli_value(arguments, "dot") != NULL && cli_value(arguments, "json") != NULL) {
        return cli_misuse(arguments, "give --dot or --json, not both");
    }
    weft_options *options = NULL;
    TRY(cli_open_options(arguments, &options));
    bool placed = cli_value(arguments, "placement") != NULL;
    weft_report *report = NULL;
    weft_status status = weft_inspect(cli_model(arguments), options,
                                      placed ? WEFT_STAGE_PLACED : WEFT_STAGE_STORED, &report);
    inspection view = {.report = report, .placed = placed};
    if (status == WEFT_OK && cli_value(arguments, "json") != NULL) {
        status = map_values(cli_model(arguments), options, &view.links);
    }
    weft_options_free(options);
    if (status == WEFT_OK) {
        status = show(arguments, &view);
    }
    weft_graph_map_free(view.links);
    free(view.operators);
    free((void *)view.feeders);
    weft_report_free(report);
    return status;
}

static const cli_flag flags[] = {
    {"placement", NULL,
     "show the graph as it runs: who has each node, what was fused, and why other providers "
     "declined",
     NULL},
    {"dot", NULL, "print the graph for Graphviz", NULL},
    {"json", NULL, "print JSON, with every node and who writes and reads each value", NULL},
    {0},
};

const cli_command cli_inspect_command = {
    .name = "inspect",
    .usage = "MODEL [--placement] [--dot | --json] [OPTIONS]",
    .summary = "show a model's inputs, outputs and operators, and who runs them",
    .description = "Describes a model, also one with operators that no provider has, and\n"
                   "suggests which outputs feed which inputs in a stream.\n\n"
                   "  weft inspect model.onnx --placement --dot | dot -Tsvg > model.svg\n",
    .scope = CLI_SESSION,
    .flags = flags,
    .run = inspect,
};
