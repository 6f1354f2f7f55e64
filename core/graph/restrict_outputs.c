/*
 * The `last_position` and `columns` keys. Each is a cut at the end of the graph, moved up to before
 * the last product where only operators that work element by element lie between.
 */
#include "core/graph/compile.h"

#include "core/base/error.h"
#include "core/graph/build.h"
#include "core/graph/fusions/quantized.h"
#include "core/graph/place.h"
#include "core/graph/uses.h"
#include "core/runtime/arguments.h"

/* Changes what a graph returns in one of its outputs. */
typedef weft_status cut_fn(compiler *job, graph *scope, value **output, value *columns);

/* ---- The head: a product with constant weights, and what follows it ---- */

static bool is_constant(const value *input)
{
    return input != NULL && input->weights != NULL;
}

/* Whether a constant is the same for all rows. */
static bool is_one_row(const value *input)
{
    const weft_tensor *tensor = &input->weights->tensor;
    return tensor->rank == 0 || (int64_t)tensor->count == tensor->dims[tensor->rank - 1];
}

/* The input that a node maps element by element, the same way in every row; or NULL. */
static value **mapped_input(const weft_node *node)
{
    if (node_is(node, "Tanh") || node_is(node, "Cast") || node_is(node, "Identity")) {
        return node->input_count == 1 ? &node->inputs[0] : NULL;
    }
    bool arithmetic = node_is(node, "Add") || node_is(node, "Sub") || node_is(node, "Mul") ||
                      node_is(node, "Div");
    for (size_t i = 0; arithmetic && node->input_count == 2 && i < 2; i++) {
        if (node->inputs[i] != NULL && is_constant(node->inputs[1 - i]) &&
            is_one_row(node->inputs[1 - i])) {
            return &node->inputs[i];
        }
    }
    return NULL;
}

static bool is_product(const weft_node *node)
{
    const value *weights = node_input(node, 1);
    const value *bias = node_input(node, 2);
    return (node_is(node, "MatMul") || node_is(node, "Gemm")) && node->input_count <= 3 &&
           is_constant(weights) && weights->weights->tensor.rank == 2 && node->inputs[0] != NULL &&
           (bias == NULL || (is_constant(bias) && is_one_row(bias)));
}

/* The node that makes a value for one reader alone, or NULL. */
static weft_node *sole_producer(const graph *scope, const value *made)
{
    return made->uses == 1 && made->owner == scope ? made->producer : NULL;
}

/* The node before those that only map a value, or NULL. */
static weft_node *head_start(const graph *scope, const value *made)
{
    weft_node *node = sole_producer(scope, made);
    while (node != NULL && node->output_count == 1 && mapped_input(node) != NULL) {
        node = sole_producer(scope, *mapped_input(node));
    }
    return node != NULL && node->output_count == 1 ? node : NULL;
}

/* The product with which a value's head begins, or NULL. */
static weft_node *head_product(const graph *scope, const value *made)
{
    weft_node *node = head_start(scope, made);
    return node != NULL && is_product(node) ? node : NULL;
}

/* ---- The last position ---- */

/*
 * The product of a head that keeps rows apart, or NULL. A DynamicQuantizeLinear before it still
 * sees every position, as it must to find the same scale.
 */
static weft_node *rowwise_product(const graph *scope, const value *made)
{
    weft_node *node = head_start(scope, made);
    while (node != NULL && is_per_tensor(node) && node->inputs[0] != NULL) {
        node = head_start(scope, node->inputs[0]);
    }
    if (node == NULL) {
        return NULL;
    }
    return (node_is(node, "MatMul") && is_product(node)) || is_quantized_product(node) ? node
                                                                                       : NULL;
}

static weft_status cut_to_last_position(compiler *job, graph *scope, value **output, value *columns)
{
    (void)columns;
    builder at = {job->source, scope, rowwise_product(scope, *output)};
    value **read = at.node != NULL ? &at.node->inputs[0] : output;
    node_recipe slice = {"Slice", .inputs = {*read}};
    TRY(build_integers(at, &(int64_t){-1}, 1, &slice.inputs[1]));
    TRY(build_integers(at, &(int64_t){INT64_MAX}, 1, &slice.inputs[2]));
    TRY(build_integers(at, &(int64_t){-2}, 1, &slice.inputs[3]));
    value *last = NULL;
    TRY(add_node(at, &slice, &last));
    redirect_read(read, last);
    return WEFT_OK;
}

/* ---- Columns ---- */

/* An If with the head as it was in one branch, and a copy on the given columns in the other. */
typedef struct fork_in_head {
    compiler *job;
    value *columns;
    graph *some;
    graph *all;
} fork_in_head;

static weft_status gather(const fork_in_head *fork, value **read, int64_t axis)
{
    node_recipe recipe = {"Gather", {*read, fork->columns}, .number_name = "axis", .number = axis};
    return add_node((builder){fork->job->source, fork->some, NULL}, &recipe, read);
}

/* A provider's own Gather can read the weights where it has packed them for the product. */
static weft_status gather_weights(const fork_in_head *fork, const weft_node *product, value **read)
{
    bool transposed = node_is(product, "Gemm") && node_int(product, "transB", 0) != 0;
    TRY(gather(fork, read, transposed ? 0 : 1));
    weft_node *node = (*read)->producer;
    weft_node own = *node;
    own.domain = WEFT_DOMAIN;
    own.opset = WEFT_OPSET;
    provider *runner = choose_runner(&fork->job->providers, node, NULL).owner;
    if (runner != NULL && offer_node(runner, &own, &(placement){0}) == NULL) {
        *node = own;
    }
    node->is_remembered = true;
    return WEFT_OK;
}

static weft_status narrow_inputs(const fork_in_head *fork, weft_node *node, value **inputs,
                                 value *narrowed)
{
    value **mapped = mapped_input(node);
    for (size_t i = 0; i < node->input_count; i++) {
        inputs[i] = node->inputs[i];
        if (mapped == &node->inputs[i]) {
            inputs[i] = narrowed;
        } else if (mapped == NULL && i == 1) {
            TRY(gather_weights(fork, node, &inputs[i]));
        } else if ((mapped != NULL || i > 1) && inputs[i]->weights->tensor.count > 1) {
            TRY(gather(fork, &inputs[i], -1));
        }
    }
    return WEFT_OK;
}

/* Moves the head's nodes from `node` on, and gives what their copies make. */
static weft_status split_head(const fork_in_head *fork, weft_node *node, const value *end,
                              value **narrowed)
{
    model *owner = fork->job->source;
    while (node != NULL) {
        value *made = node->outputs[0];
        weft_node *copy =
            node_new(owner, node->domain, node->op, node->opset, node->input_count, 1);
        value *output = copy != NULL ? value_new(owner, fork->some, made->name, made->type) : NULL;
        if (output == NULL) {
            return OUT_OF_MEMORY;
        }
        TRY(narrow_inputs(fork, node, copy->inputs, *narrowed));
        copy->name = node->name;
        copy->attribute_count = node->attribute_count;
        copy->attributes = node->attributes;
        copy->outputs[0] = *narrowed = output;
        graph_insert(fork->some, NULL, copy);
        node_add_uses(copy);

        weft_node *next = made != end ? node->next : NULL;
        while (next != NULL && (mapped_input(next) == NULL || *mapped_input(next) != made)) {
            next = next->next;
        }
        graph_remove(node);
        graph_insert(fork->all, NULL, node);
        made->owner = fork->all;
        node = next;
    }
    return WEFT_OK;
}

static weft_status cut_to_columns(compiler *job, graph *scope, value **output, value *columns)
{
    builder at = {job->source, scope, NULL};
    value *whole = *output;
    weft_node *product = head_product(scope, whole);
    value *count = NULL;
    value *any = NULL;
    TRY(add_node(at, &(node_recipe){"Size", .inputs = {columns}}, &count));
    TRY(add_node(at,
                 &(node_recipe){
                     "Cast", {count}, .type = WEFT_BOOL, .number_name = "to", .number = WEFT_BOOL},
                 &any));
    TRY(build_if(at, any, whole, output));
    fork_in_head fork = {job, columns, if_branch((*output)->producer, 0),
                         if_branch((*output)->producer, 1)};
    value *narrowed = whole;
    TRY(product != NULL ? split_head(&fork, product, whole, &narrowed)
                        : gather(&fork, &narrowed, -1));
    (*output)->uses++;
    narrowed->uses++;
    fork.some->outputs[0] = narrowed;
    fork.all->outputs[0] = whole;
    return WEFT_OK;
}

/* ---- The keys ---- */

static weft_status cut_in_branches(compiler *job, graph *scope, size_t index, cut_fn *cut,
                                   value *columns)
{
    value **output = &scope->outputs[index];
    ptrdiff_t position = sole_producer(scope, *output) != NULL ? if_output_index(*output) : -1;
    if (position < 0) {
        return cut(job, scope, output, columns);
    }
    TRY(cut_in_branches(job, if_branch((*output)->producer, 0), (size_t)position, cut, columns));
    return cut_in_branches(job, if_branch((*output)->producer, 1), (size_t)position, cut, columns);
}

static weft_status add_columns_input(model *owner, const char *output, value **columns)
{
    static const int64_t free_size[] = {-1};
    static const char *const no_name[] = {NULL};
    weft_signature *signature = &owner->signature;
    const weft_port **ports =
        region_new(&owner->memory, signature->input_count + 1, sizeof(weft_port *));
    weft_port port = {
        .size = sizeof port,
        .name = region_format(&owner->memory, "%s.columns", output),
        .type = WEFT_INT64,
        .has_default = 1,
        .rank = 1,
        .dims = free_size,
        .dim_names = no_name,
    };
    if (ports == NULL || port.name == NULL) {
        return OUT_OF_MEMORY;
    }
    size_t index = 0;
    if (find_port(signature->inputs, signature->input_count, "input", port.name, &index) ==
        WEFT_OK) {
        return weft_fail(WEFT_ERROR_CONFIG, "there is an input \"%s\" already", port.name);
    }
    for (size_t i = 0; i < signature->input_count; i++) {
        ports[i] = signature->inputs[i];
    }
    ports[signature->input_count] = region_copy(&owner->memory, &port, 1, sizeof port);
    if (ports[signature->input_count] == NULL) {
        return OUT_OF_MEMORY;
    }
    signature->inputs = ports;
    signature->input_count++;
    return build_list_input(owner, port.name, columns);
}

/* The cut is along the `depth`-th axis from the end. */
static weft_status restrict_output(compiler *job, const char *name, cut_fn *cut, int32_t depth)
{
    model *owner = job->source;
    size_t index = 0;
    if (find_port(owner->signature.outputs, owner->signature.output_count, "output", name,
                  &index) != WEFT_OK) {
        return WEFT_ERROR_CONFIG;
    }
    const weft_port *port = owner->signature.outputs[index];
    if (port->is_sequence || port->is_optional || (port->rank >= 0 && port->rank < depth)) {
        return weft_fail(WEFT_ERROR_CONFIG, "\"%s\" is not a tensor of rank %d or more", name,
                         depth);
    }
    if (port->rank >= 0) {
        ((int64_t *)port->dims)[port->rank - depth] = -1;
        ((const char **)port->dim_names)[port->rank - depth] = NULL;
    }
    value *columns = NULL;
    TRY(cut == cut_to_columns ? add_columns_input(owner, port->name, &columns) : WEFT_OK);
    return cut_in_branches(job, owner->top, index, cut, columns);
}

static weft_status apply_key(compiler *job, const char *key, cut_fn *cut, int32_t depth)
{
    for (size_t i = 0; weft_options_text(job->options, key, i) != NULL; i++) {
        const char *name = weft_options_text(job->options, key, i);
        TRY(error_context(restrict_output(job, name, cut, depth), "%s", key));
    }
    return WEFT_OK;
}

weft_status restrict_outputs(compiler *job)
{
    TRY(apply_key(job, "last_position", cut_to_last_position, 2));
    return apply_key(job, "columns", cut_to_columns, 1);
}
