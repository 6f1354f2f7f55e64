/*
 * Follows the outputs' error back through the graph. Each value keeps the part that its own node
 * added and hands the rest to its sources, by the size of their errors. So a rounding that a later
 * node magnifies gets the blame, and one that nothing depends on gets none. Errors are taken to be
 * independent, so their squares add.
 */
#include <math.h>
#include <stdlib.h>

#include "tools/cli/compare/comparison.h"

/* Stands for an infinite error, and outweighs any other. */
#define UNBOUNDED 1e100

static double squared(const difference *sum)
{
    return fmin(pow(relative_error(sum), 2), UNBOUNDED);
}

/* A value that was not compared, such as a sequence, has the error of its worst source. */
static void inherit_error(traced *value)
{
    const difference *worst = &value->total;
    for (size_t i = 0; value->total.pairs == 0 && i < value->source_count; i++) {
        const traced *source = value->sources[i];
        if (source != NULL && squared(&source->total) > squared(worst)) {
            worst = &source->total;
        }
    }
    size_t pairs = value->total.pairs;
    value->total = *worst;
    value->total.pairs = pairs;
}

/* Where values are summed their absolute errors count, and elsewhere their relative ones. */
static double weight_of(const traced *reader, size_t input)
{
    const traced *source = reader->sources[input];
    if (source == NULL) {
        return 0;
    }
    const difference *sum = &source->total;
    bool is_summed = is_among(reader->op, " Add Sub Sum Mean Concat ") && sum->is_float;
    return is_summed && !sum->is_unbounded && sum->count > 0
               ? fmin(sum->error_squares / (double)sum->count, UNBOUNDED)
               : squared(sum);
}

/* Returns what a node in a loop has from earlier trips, since no source explains it. */
static double hand_back(traced *value)
{
    double weights = 0;
    for (size_t i = 0; i < value->source_count; i++) {
        weights += weight_of(value, i);
    }
    double total = squared(&value->total);
    if (total == 0 || (weights == 0 && value->runs == 1)) {
        return 0;
    }
    double inherited = value->share * (1 - fmin(1, squared(&value->added) / total));
    value->share -= inherited;
    for (size_t i = 0; weights > 0 && i < value->source_count; i++) {
        if (value->sources[i] != NULL) {
            value->sources[i]->share += inherited * weight_of(value, i) / weights;
        }
    }
    return weights > 0 ? 0 : inherited;
}

/* Earlier trips are taken to have made their errors at the same nodes. */
static void spread_over_loops(const trace *steps, double carried)
{
    double within = 0;
    for (size_t i = 0; i < steps->count; i++) {
        within += steps->values[i]->runs > 1 ? steps->values[i]->share : 0;
    }
    for (size_t i = 0; within > 0 && i < steps->count; i++) {
        steps->values[i]->share *= steps->values[i]->runs > 1 ? 1 + carried / within : 1;
    }
}

static void start_at_outputs(const trace *steps)
{
    double sum = 0;
    for (size_t i = 0; i < steps->count; i++) {
        traced *value = steps->values[i];
        value->share = value->is_output ? squared(&value->total) : 0;
        sum += value->share;
    }
    for (size_t i = 0; sum > 0 && i < steps->count; i++) {
        steps->values[i]->share /= sum;
    }
}

static int earliest_first(const void *first, const void *second)
{
    size_t left = (*(traced *const *)first)->moment;
    size_t right = (*(traced *const *)second)->moment;
    return (left > right) - (left < right);
}

static int worst_first(const void *first, const void *second)
{
    double left = (*(traced *const *)first)->share;
    double right = (*(traced *const *)second)->share;
    return left != right ? (left < right) - (left > right) : earliest_first(first, second);
}

weft_status share_out_error(comparison *self)
{
    const trace *steps = &self->tested.steps;
    traced **order = calloc(steps->count + 1, sizeof(traced *));
    if (order == NULL) {
        return out_of_memory();
    }
    self->worst = order;
    for (size_t i = 0; i < steps->count; i++) {
        order[i] = steps->values[i];
    }
    qsort((void *)order, steps->count, sizeof(traced *), earliest_first);
    for (size_t i = 0; i < steps->count; i++) {
        inherit_error(order[i]);
    }
    start_at_outputs(steps);
    double carried = 0;
    for (size_t i = steps->count; i-- > 0;) {
        carried += hand_back(order[i]);
    }
    spread_over_loops(steps, carried);
    qsort((void *)order, steps->count, sizeof(traced *), worst_first);
    for (size_t i = 0; i < steps->count && self->worst_count < self->most_worst; i++) {
        if (order[i]->share > 0 && order[i]->total.pairs > 0) {
            order[self->worst_count++] = order[i];
        }
    }
    return WEFT_OK;
}
