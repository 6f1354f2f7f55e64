#include "core/graph/match.h"

#include <math.h>
#include <string.h>

#include "core/base/half.h"
#include "core/runtime/builtin.h"

/* Exporters round constants such as the root of 2 in their own ways. */
#define NUMBER_TOLERANCE 2e-7F

bool only_float(const value *candidate, float *element)
{
    const constant *weights = candidate->weights;
    return weights != NULL && weights->tensor.count == 1 && is_float32_or_half(candidate->type) &&
           weft_convert(element, WEFT_FLOAT32, constant_elements(weights), candidate->type, 1,
                        WEFT_ROUND_NEAREST_EVEN) == WEFT_OK;
}

bool scalar_constant(const value *candidate, float *element)
{
    return only_float(candidate, element) && candidate->weights->tensor.rank == 0;
}

/* A half-precision model has the number as near as its type allows. */
static bool is_number(const value *candidate, float number)
{
    float element = 0;
    float stored = 0;
    float nearest = 0;
    if (!scalar_constant(candidate, &element)) {
        return false;
    }
    weft_convert(&stored, candidate->type, &number, WEFT_FLOAT32, 1, WEFT_ROUND_NEAREST_EVEN);
    weft_convert(&nearest, WEFT_FLOAT32, &stored, candidate->type, 1, WEFT_ROUND_NEAREST_EVEN);
    return fabsf(element - nearest) <= NUMBER_TOLERANCE * fabsf(nearest);
}

bool single_integer(const value *candidate, int64_t *element)
{
    const constant *weights = candidate != NULL ? candidate->weights : NULL;
    if (weights == NULL || weights->tensor.type != WEFT_INT64 || weights->tensor.rank != 1 ||
        weights->tensor.count != 1) {
        return false;
    }
    memcpy(element, constant_elements(weights), sizeof *element);
    return true;
}

static bool match_term(const term *pattern, value *candidate, const graph *scope, match *found);

static bool match_inputs(const term *pattern, const weft_node *node, bool swapped, match *found)
{
    size_t count = 0;
    while (count < TERM_INPUTS && pattern->inputs[count] != NULL) {
        count++;
    }
    if (pattern->more_inputs ? count > node->input_count : count != node->input_count) {
        return false;
    }
    match attempt = *found;
    for (size_t i = 0; i < count; i++) {
        value *input = node->inputs[swapped ? count - 1 - i : i];
        if (!match_term(pattern->inputs[i], input, node->owner, &attempt)) {
            return false;
        }
    }
    *found = attempt;
    return true;
}

bool node_has_operator(const weft_node *node, const char *op)
{
    if (strcmp(op, ANY_OP) == 0) {
        return node->domain[0] == '\0' || node->fused != NULL ||
               strcmp(node->domain, MICROSOFT_DOMAIN) == 0;
    }
    const size_t length = strlen(node->domain);
    if (length == 0) {
        return strcmp(op, node->op) == 0;
    }
    return strncmp(op, node->domain, length) == 0 && op[length] == '.' &&
           strcmp(op + length + 1, node->op) == 0;
}

static bool match_node(const term *pattern, weft_node *node, match *found)
{
    if (!node_has_operator(node, pattern->op) || node->output_count != 1) {
        return false;
    }
    bool commutes = node_is(node, "Add") || node_is(node, "Mul");
    if (!match_inputs(pattern, node, false, found) &&
        !(commutes && match_inputs(pattern, node, true, found))) {
        return false;
    }
    if (pattern->role == TERM_CONTEXT) {
        return true;
    }
    for (size_t i = 0; i < found->node_count; i++) {
        if (found->nodes[i] == node) {
            return true;
        }
    }
    if (found->node_count == MATCH_NODES) {
        return false;
    }
    found->shared |= (uint32_t)(pattern->role == TERM_SHARED) << found->node_count;
    found->nodes[found->node_count++] = node;
    return true;
}

static bool match_forms(const term *pattern, value *candidate, const graph *scope, match *found)
{
    for (size_t i = 0; i < TERM_FORMS && pattern->forms[i] != NULL; i++) {
        match attempt = *found;
        if (match_term(pattern->forms[i], candidate, scope, &attempt)) {
            *found = attempt;
            return true;
        }
    }
    return false;
}

static bool match_term(const term *pattern, value *candidate, const graph *scope, match *found)
{
    if (candidate == NULL || (pattern->accepts != NULL && !pattern->accepts(candidate))) {
        return false;
    }
    if (pattern->name != 0) {
        if (found->named[pattern->name] != NULL) {
            return found->named[pattern->name] == candidate;
        }
        found->named[pattern->name] = candidate;
    }
    if (pattern->is_number) {
        return is_number(candidate, pattern->number);
    }
    if (pattern->forms[0] != NULL) {
        return match_forms(pattern, candidate, scope, found);
    }
    weft_node *producer = candidate->producer;
    bool in_reach = producer != NULL && (producer->owner == scope || pattern->role == TERM_CONTEXT);
    return pattern->op == NULL || (in_reach && match_node(pattern, producer, found));
}

static bool is_private(const match *found, const value *inner)
{
    size_t uses = 0;
    for (size_t i = 0; i < found->node_count; i++) {
        for (size_t j = 0; j < found->nodes[i]->input_count; j++) {
            uses += found->nodes[i]->inputs[j] == inner;
        }
    }
    return uses == inner->uses;
}

bool match_pattern(const term *pattern, weft_node *root, match *found)
{
    *found = (match){0};
    if (root->output_count != 1 || !match_term(pattern, root->outputs[0], root->owner, found)) {
        return false;
    }
    for (size_t i = 0; i + 1 < found->node_count; i++) {
        if ((found->shared >> i & 1) == 0 && !is_private(found, found->nodes[i]->outputs[0])) {
            return false;
        }
    }
    return true;
}
