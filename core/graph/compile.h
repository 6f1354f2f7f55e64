/* Takes a model from its file to a placed graph. */
#ifndef CORE_GRAPH_COMPILE_H
#define CORE_GRAPH_COMPILE_H

#include "core/model/model.h"
#include "core/plugin/plugin.h"
#include "core/state/layout.h"

/* Bytes in memory if there are any, else a path, else the `model` key. */
typedef struct model_origin {
    const char *path;
    const void *bytes;
    size_t size;
} model_origin;

typedef struct compiler {
    const weft_options *options;
    weft_options *own_options; /* if the caller had none */
    model *source;
    provider_list providers;
    state_layout states;
    size_t folding_room; /* the bytes that folding may still add to the constants */
} compiler;

/* Loads the model, and the providers if they are wanted. Close it even if this fails. */
weft_status compiler_open(compiler *job, const model_origin *origin, const weft_options *options,
                          bool with_providers);
void compiler_close(compiler *job);

/* Runs the passes and places the nodes. A node that nobody takes is not yet an error. */
weft_status compile_model(compiler *job);

/* ---- The passes, in the order in which they run ---- */

weft_status return_inner_values(compiler *job);

/* Sets `folding_room` by the size of the stored constants. */
void allow_folding(compiler *job);

/* One walk that infers types and, if `optimize` is set, merges and folds what it can. */
weft_status simplify(compiler *job, bool optimize);
void remove_dead_code(graph *scope);

/* simplify() leaves quantised matrices unfolded for the first of these, and the second folds the
 * rest. */
weft_status fuse_quantized(compiler *job, graph *scope);
weft_status fold_remaining(compiler *job, graph *scope);

weft_status restrict_outputs(compiler *job);
weft_status add_state_nodes(compiler *job);
weft_status fuse(compiler *job, graph *scope);

/* Gives each node and value of a graph inside `depth` loops its level. */
void mark_levels(graph *scope, size_t depth);

/* Fuses what is left of the elementwise nodes, and places the chains. It needs the levels. */
weft_status form_chains(compiler *job, graph *scope);
weft_status place_graph(compiler *job, graph *scope);

/* Passes the outputs that no kernel computes, such as views of inputs, through a wrapper. */
weft_status wrap_outputs(compiler *job);

/* Takes from a device the nodes that only decide shapes and conditions. */
weft_status keep_steering_on_host(compiler *job, graph *top);

/* Gathers the nodes that a provider's compiler has claimed into partitions. */
weft_status form_partitions(compiler *job, graph *scope);

/* Decides where the model's inputs lie. */
void choose_input_memory(graph *top);

/* Decides where each other value lies, and adds the nodes that copy it or make it dense. */
weft_status insert_transfers(compiler *job, graph *top);

/* Marks the nodes in loops that need run only once, and the values that must then be kept. */
void keep_invariants(graph *top);

#endif
