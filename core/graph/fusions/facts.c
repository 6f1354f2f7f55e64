/* Each fact follows from the nodes that make a value, in any run in which those succeed. */
#include "core/graph/fusions/facts.h"

#include <string.h>

#include "core/graph/fusions/quantized.h"
#include "core/graph/match.h"
#include "core/runtime/builtin.h"

/* How many nodes one question may look at. */
#define MOST_VISITS 64

static bool is_constant(const value *candidate, int32_t rank)
{
    return candidate != NULL && candidate->weights != NULL &&
           candidate->weights->tensor.rank == rank;
}

bool is_vector(const value *candidate)
{
    return is_constant(candidate, 1);
}

bool is_matrix(const value *candidate)
{
    return is_constant(candidate, 2);
}

int64_t last_size(const value *constant_value)
{
    const weft_tensor *tensor = &constant_value->weights->tensor;
    return tensor->dims[tensor->rank - 1];
}

static bool is_one_of(const weft_node *node, const char *const *ops)
{
    if (node->domain[0] != '\0' && strcmp(node->domain, WEFT_DOMAIN) != 0) {
        return false;
    }
    while (*ops != NULL && strcmp(node->op, *ops) != 0) {
        ops++;
    }
    return *ops != NULL;
}

#define IS_ONE_OF(node, ...) is_one_of(node, (const char *const[]){__VA_ARGS__, NULL})

/* Whether the result's shape is that of its inputs, broadcast. */
static bool is_elementwise(const weft_node *node)
{
    return IS_ONE_OF(node, "Add", "Cast", "Div", "Gelu", "Mul", "Neg", "Pow", "Reciprocal", "Relu",
                     "Rotary", "Sigmoid", "Sqrt", "Sub", "Swish", "Tanh", "Where");
}

/* The other outputs of DynamicQuantizeLinear are a scale and a zero point. */
static bool is_dynamic_parameter(const value *made)
{
    const weft_node *node = made->producer;
    return node != NULL && node_is(node, "DynamicQuantizeLinear") && node->outputs[0] != made;
}

/* Whether it has the rank of the first input of the quantised operator that makes it. */
static bool keeps_rank(const value *made)
{
    const weft_node *node = made->producer;
    return is_quantized_product(node) ||
           (IS_ONE_OF(node, "DequantizeLinear", "DynamicQuantizeLinear", "QuantizeLinear") &&
            !is_dynamic_parameter(made));
}

/* ---- Ranks ---- */

void note_checked_ranks(const compiler *job)
{
    const weft_signature *signature = &job->source->signature;
    const graph *top = job->source->top;
    if (weft_options_number(job->options, "check_shapes", 0) == 0) {
        return;
    }
    for (size_t i = 0; i < signature->input_count; i++) {
        top->inputs[i]->checked_rank = signature->inputs[i]->rank;
    }
}

/* The entries of a list of sizes that can be counted. Clears `*exact` if there may be others. */
static size_t count_entries(const value *list, bool looks_inside, bool *exact)
{
    if (list != NULL && list->weights != NULL) {
        return list->weights->tensor.count;
    }
    const weft_node *node = list != NULL ? list->producer : NULL;
    if (node != NULL && node_is(node, "Unsqueeze")) {
        return 1; /* of a scalar, or it would be no list */
    }
    if (node == NULL || !looks_inside || !node_is(node, "Concat")) {
        *exact = false;
        return 0;
    }
    size_t length = 0;
    for (size_t i = 0; i < node->input_count; i++) {
        length += count_entries(node->inputs[i], false, exact);
    }
    return length;
}

static size_t least_length(const value *list)
{
    bool exact = true;
    return count_entries(list, true, &exact);
}

static bool proves_axes(int *visits, const value *candidate, int32_t count);

static bool node_proves_axes(int *visits, const weft_node *node, int32_t count)
{
    const value *first = node_input(node, 0);
    const attribute *order = node_attribute(node, "perm", ATTRIBUTE_INTS);
    if (IS_ONE_OF(node, "Transpose", "Attention") && order != NULL) {
        return order->count >= (size_t)count;
    }
    if (IS_ONE_OF(node, "Reshape", "Expand") &&
        least_length(node_input(node, 1)) >= (size_t)count) {
        return true;
    }
    if (IS_ONE_OF(node, "Attention", "Expand", "LayerNormalization", "RMSNormalization", "Slice",
                  "Softmax", "SourceRows", "Split", "Transpose")) {
        return proves_axes(visits, first, count);
    }
    if (IS_ONE_OF(node, "Unsqueeze")) {
        return proves_axes(visits, first, count - (least_length(node_input(node, 1)) > 0));
    }
    if (IS_ONE_OF(node, "MatMul")) {
        return proves_axes(visits, node_input(node, 1), 2) && proves_axes(visits, first, count);
    }
    const bool gathers = IS_ONE_OF(node, "Gather", "QuantizedGather") ||
                         node_has_operator(node, MICROSOFT_DOMAIN ".GatherBlockQuantized");
    if (gathers && is_matrix(first)) {
        return proves_axes(visits, node_input(node, 1), count - 1);
    }
    if (IS_ONE_OF(node, "Conv", "Flatten", "Gemm")) {
        return count <= 2;
    }
    bool proven = false;
    if (is_elementwise(node) || IS_ONE_OF(node, "Append", "Concat")) {
        for (size_t i = node->input_count; !proven && i-- > 0;) {
            proven = proves_axes(visits, node->inputs[i], count);
        }
    }
    return proven;
}

static bool proves_axes(int *visits, const value *candidate, int32_t count)
{
    if (count <= 0 || candidate == NULL || --*visits < 0) {
        return count <= 0;
    }
    if (candidate->weights != NULL) {
        return candidate->weights->tensor.rank >= count;
    }
    if (candidate->producer == NULL) {
        return candidate->checked_rank >= count;
    }
    if (keeps_rank(candidate)) {
        return proves_axes(visits, node_input(candidate->producer, 0), count);
    }
    return node_proves_axes(visits, candidate->producer, count);
}

bool has_axes(const value *candidate, int32_t count)
{
    int visits = MOST_VISITS;
    return proves_axes(&visits, candidate, count);
}

static bool proves_few_axes(int *visits, const value *candidate, int32_t count)
{
    if (candidate == NULL || --*visits < 0) {
        return false;
    }
    if (candidate->weights != NULL) {
        return candidate->weights->tensor.rank <= count;
    }
    const weft_node *node = candidate->producer;
    if (node == NULL) {
        return candidate->checked_rank > 0 && candidate->checked_rank <= count;
    }
    if (keeps_rank(candidate)) {
        return proves_few_axes(visits, node_input(node, 0), count);
    }
    const attribute *order = node_attribute(node, "perm", ATTRIBUTE_INTS);
    if (node_is(node, "Transpose") && order != NULL) {
        return order->count <= (size_t)count;
    }
    if (node_is(node, "Reshape")) {
        bool exact = true;
        return count_entries(node_input(node, 1), true, &exact) <= (size_t)count && exact;
    }
    bool proven = is_elementwise(node) || node_is(node, "MatMul");
    for (size_t i = 0; proven && i < node->input_count; i++) {
        proven = proves_few_axes(visits, node->inputs[i], count);
    }
    return proven;
}

bool has_at_most_axes(const value *candidate, int32_t count)
{
    int visits = MOST_VISITS;
    return proves_few_axes(&visits, candidate, count);
}

/* ---- Single elements ---- */

static bool is_shape_with_axes(const value *list)
{
    const weft_node *node = list != NULL ? list->producer : NULL;
    return node != NULL && node_is(node, "Shape") && has_axes(node_input(node, 0), 1);
}

static bool is_last_size_or_all(const weft_node *shape)
{
    int64_t start = node_int(shape, "start", 0);
    return (start == 0 || start == -1) && node_int(shape, "end", INT64_MAX) >= WEFT_MAX_RANK;
}

/* Shape(x)[-1:] */
static bool is_last_size(const weft_node *slice)
{
    const value *list = node_input(slice, 0);
    int64_t start = 0;
    int64_t end = 0;
    return slice->input_count <= 4 && is_shape_with_axes(list) &&
           is_last_size_or_all(list->producer) && single_integer(node_input(slice, 1), &start) &&
           single_integer(node_input(slice, 2), &end) && start == -1 && end >= WEFT_MAX_RANK;
}

static bool proves_single(int *visits, const value *candidate)
{
    if (candidate == NULL || --*visits < 0) {
        return false;
    }
    if (candidate->weights != NULL) {
        return candidate->weights->tensor.rank <= 1 && candidate->weights->tensor.count == 1;
    }
    const weft_node *node = candidate->producer;
    if (node == NULL || node->input_count == 0) {
        return false;
    }
    if (is_dynamic_parameter(candidate)) {
        return true;
    }
    if (node_is(node, "Slice")) {
        return is_last_size(node);
    }
    if (node_is(node, "Shape")) {
        return is_shape_with_axes(candidate) && is_last_size_or_all(node) &&
               node_int(node, "start", 0) == -1;
    }
    if (node_is(node, "Gather")) {
        const weft_node *list = node->inputs[0] != NULL ? node->inputs[0]->producer : NULL;
        return list != NULL && node_is(list, "Shape") && proves_single(visits, node_input(node, 1));
    }
    if (node_is(node, "Squeeze")) {
        return proves_single(visits, node->inputs[0]);
    }
    bool single = is_elementwise(node) && !IS_ONE_OF(node, "Rotary");
    for (size_t i = 0; single && i < node->input_count; i++) {
        single = proves_single(visits, node->inputs[i]);
    }
    return single;
}

bool is_single(const value *candidate)
{
    int visits = MOST_VISITS;
    return proves_single(&visits, candidate);
}

bool single_constant(const value *candidate, float *element)
{
    return only_float(candidate, element) && is_single(candidate);
}
