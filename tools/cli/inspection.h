/* What `weft inspect` has found out about a model. */
#ifndef TOOLS_CLI_INSPECTION_H
#define TOOLS_CLI_INSPECTION_H

#include <weft/edit.h>

#include "tools/cli/cli.h"

typedef struct operator_count {
    const weft_node_info *node; /* one of them */
    size_t count;
} operator_count;

typedef struct inspection {
    const weft_report *report;
    bool placed;
    weft_graph_map *links;     /* only for JSON */
    operator_count *operators; /* by domain and name */
    size_t distinct;
    const weft_port **feeders; /* of each input that is likely a state */
} inspection;

/* NULL if memory ran out. */
json_t *inspection_json(const inspection *view);

#endif
