/* A model's graph in Graphviz's language. */
#ifndef TOOLS_CLI_DOT_H
#define TOOLS_CLI_DOT_H

#include "tools/cli/cli.h"

/* Prints nodes, inputs and outputs, with each subgraph in a frame. Weights are left out. */
weft_status dot_print(const weft_report *report);

#endif
