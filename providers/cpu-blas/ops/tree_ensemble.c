/* TreeEnsemble of ai.onnx.ml: each tree leads a row of features to a weight for one target. */
#include <math.h>

#include "providers/common/shape.h"
#include "providers/cpu-blas/ops/convert.h"
#include "providers/cpu-blas/ops/ops.h"

/* These three are numbered as in the attributes. */
typedef enum tree_test {
    AT_MOST,
    BELOW,
    AT_LEAST,
    ABOVE,
    EQUAL,
    UNEQUAL,
    MEMBER
} tree_test;

typedef enum tree_aggregate {
    AVERAGE,
    SUM,
    LEAST,
    LARGEST
} tree_aggregate;

typedef enum tree_transform {
    UNCHANGED,
    SOFTMAX,
    LOGISTIC,
    SOFTMAX_OF_NONZERO,
    PROBIT
} tree_transform;

/* The lists of integers. Those before ROOTS have a value for each node. */
enum {
    FEATURES,
    FALSE_IS_LEAF,
    TRUE_IS_LEAF,
    IF_FALSE,
    IF_TRUE,
    MISSING_IS_TRUE,
    ROOTS,
    TARGETS,
    LISTS
};

typedef struct number_list {
    size_t count;
    const double *items;
} number_list;

typedef struct forest {
    size_t counts[LISTS];
    const int64_t *lists[LISTS];
    number_list tests;
    number_list splits;
    number_list weights;
    number_list members; /* the sets, each ended by NaN or by the list's end */
    size_t *first_member;
    int64_t targets;
    int64_t last_feature;
    int64_t aggregate;
    int64_t transform;
} forest;

/* ---- Reading ---- */

static weft_status read_numbers(weft_node *node, const char *name, number_list *list)
{
    const weft_tensor *given = host->attribute_tensor(node, name);
    if (given == NULL || check_type('n', given->type) != NULL) {
        return WEFT_OK;
    }
    double *items = host->node_memory(node, given->count, sizeof *items);
    if (items == NULL) {
        return WEFT_ERROR_MEMORY;
    }
    convert_elements((strip){items, WEFT_FLOAT64, 1}, strip_of(given), given->count);
    *list = (number_list){given->count, items};
    return WEFT_OK;
}

static weft_status read_lists(weft_node *node, forest *trees)
{
    static const char *const names[LISTS] = {
        "nodes_featureids",   "nodes_falseleafs",  "nodes_trueleafs",
        "nodes_falsenodeids", "nodes_truenodeids", "nodes_missing_value_tracks_true",
        "tree_roots",         "leaf_targetids",
    };
    TRY(read_numbers(node, "nodes_modes", &trees->tests));
    TRY(read_numbers(node, "nodes_splits", &trees->splits));
    TRY(read_numbers(node, "leaf_weights", &trees->weights));
    TRY(read_numbers(node, "membership_values", &trees->members));
    for (size_t i = 0; i < LISTS; i++) {
        TRY(keep_integers(node, names[i], &trees->lists[i], &trees->counts[i]));
        const size_t wanted = i == TARGETS ? trees->weights.count : trees->tests.count;
        const bool is_free = i == ROOTS || (i == MISSING_IS_TRUE && trees->counts[i] == 0);
        if (trees->counts[i] != wanted && !is_free) {
            return host->fail(WEFT_ERROR_MODEL, "%s has %zu values, but needs %zu", names[i],
                              trees->counts[i], wanted);
        }
    }
    return WEFT_OK;
}

static bool is_below(int64_t index, size_t count)
{
    return (uint64_t)index < count;
}

/* Also finds each node's set, and the last feature that any reads. */
static bool link_nodes(forest *trees)
{
    const int64_t *const *lists = trees->lists;
    bool is_valid = trees->splits.count == trees->tests.count;
    size_t member = 0;
    for (size_t i = 0; i < trees->tests.count; i++) {
        for (size_t side = 0; side < 2; side++) {
            const bool is_leaf = lists[FALSE_IS_LEAF + side][i] != 0;
            is_valid &= is_below(lists[IF_FALSE + side][i],
                                 is_leaf ? trees->weights.count : trees->tests.count);
        }
        is_valid &= lists[FEATURES][i] >= 0 && trees->tests.items[i] >= AT_MOST &&
                    trees->tests.items[i] <= MEMBER;
        trees->last_feature =
            lists[FEATURES][i] > trees->last_feature ? lists[FEATURES][i] : trees->last_feature;
        trees->first_member[i] = member;
        for (bool goes_on = trees->tests.items[i] == MEMBER;
             goes_on && member < trees->members.count; member++) {
            goes_on = !isnan(trees->members.items[member]);
        }
    }
    for (size_t i = 0; i < trees->counts[ROOTS]; i++) {
        is_valid &= is_below(lists[ROOTS][i], trees->tests.count);
    }
    for (size_t i = 0; i < trees->counts[TARGETS]; i++) {
        is_valid &= is_below(lists[TARGETS][i], (size_t)trees->targets);
    }
    return is_valid;
}

static weft_status prepare_trees(weft_setup *setup)
{
    weft_node *node = setup->node;
    forest trees = {
        .last_feature = -1,
        .aggregate = host->attribute_int(node, "aggregate_function", SUM),
        .transform = host->attribute_int(node, "post_transform", UNCHANGED),
    };
    TRY(read_count(node, "n_targets", 0, &trees.targets));
    TRY(read_lists(node, &trees));
    trees.first_member = host->node_memory(node, trees.tests.count, sizeof(size_t));
    if (trees.first_member == NULL) {
        return WEFT_ERROR_MEMORY;
    }
    if (!is_below(trees.aggregate, LARGEST + 1) || !is_below(trees.transform, PROBIT + 1)) {
        return host->fail(WEFT_ERROR_MODEL, "aggregate_function or post_transform is unknown");
    }
    if (!link_nodes(&trees)) {
        return host->fail(WEFT_ERROR_MODEL,
                          "a tree names a node, leaf, split, mode or target that does not exist");
    }
    return keep_state(setup, &trees, sizeof trees);
}

static weft_status reshape_trees(weft_call *call)
{
    const forest *trees = call->state;
    const weft_tensor *in = call->inputs[0];
    if (in->rank != 2 || in->dims[1] <= trees->last_feature) {
        return host->fail(WEFT_ERROR_ARGUMENT,
                          "the input is %s, but must be a matrix with a column %" PRId64,
                          shown(in).text, trees->last_feature);
    }
    copy_shape(call->outputs[0], in);
    call->outputs[0]->dims[1] = trees->targets;
    return request_scratch(call, (size_t)trees->targets, sizeof(double));
}

/* ---- Running ---- */

static bool passes(const forest *trees, size_t node, double x)
{
    if (isnan(x) && trees->counts[MISSING_IS_TRUE] > 0 &&
        trees->lists[MISSING_IS_TRUE][node] != 0) {
        return true;
    }
    const double split = trees->splits.items[node];
    const tree_test test = (tree_test)trees->tests.items[node];
    if (test != MEMBER) {
        const bool results[] = {x <= split,  (x < split), x >= split,
                                (x > split), x == split,  x != split};
        return results[test];
    }
    const number_list *members = &trees->members;
    size_t i = trees->first_member[node];
    while (i < members->count && !isnan(members->items[i]) && members->items[i] != x) {
        i++;
    }
    return i < members->count && members->items[i] == x;
}

static weft_status find_leaf(const forest *trees, const weft_tensor *in, size_t row, size_t *at)
{
    for (size_t steps = 0; steps < trees->tests.count; steps++) {
        const size_t feature = row * (size_t)in->dims[1] + (size_t)trees->lists[FEATURES][*at];
        const size_t side = passes(trees, *at, real_at(in, feature));
        const bool is_leaf = trees->lists[FALSE_IS_LEAF + side][*at] != 0;
        *at = (size_t)trees->lists[IF_FALSE + side][*at];
        if (is_leaf) {
            return WEFT_OK;
        }
    }
    return host->fail(WEFT_ERROR_MODEL, "a tree has a cycle");
}

static weft_status score_row(const forest *trees, const weft_tensor *in, size_t row, double *scores)
{
    const bool adds = trees->aggregate <= SUM;
    const double share = trees->aggregate == AVERAGE ? 1 / (double)trees->counts[ROOTS] : 1;
    for (int64_t i = 0; i < trees->targets; i++) {
        scores[i] = adds ? 0 : NAN;
    }
    for (size_t tree = 0; tree < trees->counts[ROOTS]; tree++) {
        size_t at = (size_t)trees->lists[ROOTS][tree];
        TRY(find_leaf(trees, in, row, &at));
        double *score = &scores[trees->lists[TARGETS][at]];
        const double weight = trees->weights.items[at];
        *score = adds ? *score + share * weight
                      : (trees->aggregate == LEAST ? fmin : fmax)(*score, weight);
    }
    for (int64_t i = 0; !adds && i < trees->targets; i++) {
        scores[i] = isnan(scores[i]) ? 0 : scores[i];
    }
    return WEFT_OK;
}

/* The inverse of the normal distribution, by bisection. */
static double probit(double probability)
{
    double x = 0;
    for (int halvings = 0; halvings < 48; halvings++) {
        x += ldexp(erfc(-x * M_SQRT1_2) / 2 < probability ? 8 : -8, -halvings);
    }
    return probability >= 0 && probability <= 1 ? x : NAN;
}

static void transform_scores(int64_t transform, double *scores, size_t count)
{
    const bool is_softmax = transform == SOFTMAX || transform == SOFTMAX_OF_NONZERO;
    double largest = -INFINITY;
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        largest = fmax(largest, scores[i]);
    }
    for (size_t i = 0; i < count; i++) {
        if (is_softmax && (transform == SOFTMAX || scores[i] != 0)) {
            scores[i] = exp(scores[i] - largest);
            total += scores[i];
        } else if (transform == LOGISTIC || transform == PROBIT) {
            scores[i] = transform == PROBIT ? probit(scores[i]) : 1 / (1 + exp(-scores[i]));
        }
    }
    for (size_t i = 0; total > 0 && i < count; i++) {
        scores[i] /= total;
    }
}

static weft_status run_trees(weft_call *call)
{
    const forest *trees = call->state;
    const size_t targets = (size_t)trees->targets;
    for (size_t row = 0; row < (size_t)call->inputs[0]->dims[0]; row++) {
        TRY(score_row(trees, call->inputs[0], row, call->scratch));
        transform_scores(trees->transform, call->scratch, targets);
        convert_elements(strip_from(strip_of(call->outputs[0]), row * targets),
                         (strip){call->scratch, WEFT_FLOAT64, 1}, targets);
    }
    return WEFT_OK;
}

weft_status register_tree_ensemble(weft_registry *registry)
{
    static const weft_kernel kernel = {
        .domain = "ai.onnx.ml",
        .op = "TreeEnsemble",
        ARITY(1, 1, 1),
        WIDE_SIGNATURE("F>F"),
        .prepare = prepare_trees,
        .reshape = reshape_trees,
        .run = run_trees,
    };
    return add_kernels(registry, &kernel, 1);
}
