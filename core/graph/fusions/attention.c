/*
 * Attention: MatMul(Softmax(MatMul(queries, keys)), values), with the scales, masks and guards
 * that exporters put between them. The fused node broadcasts as those nodes do, so all that has to
 * be known at load is that no operand of a MatMul is a vector. It also takes over whatever would
 * copy a cache on its way to the products: a scale, a Reshape, a choice of rows.
 */
#include <float.h>
#include <math.h>

#include "core/graph/fusions.h"
#include "core/graph/fusions/facts.h"

enum {
    QUERIES = 1,
    KEYS,      /* as stored */
    KEY_ROWS,  /* the rows chosen from them */
    KEY_STACK, /* those, or their Reshape */
    KEY_DIMS,  /* its Shape */
    KEY_COUNT, /* and two slices of that */
    KEY_LENGTH,
    KEYS_TRANSPOSED,
    VALUES,
    VALUE_ROWS,
    KEY_SHAPE, /* these four are what Reshapes give */
    VALUE_SHAPE,
    UNFOLDED_SCORES,
    FOLDED_SCORES,
    QUERY_FACTOR,
    KEY_FACTOR,
    TURNED_KEY_FACTOR,
    SCORE_FACTOR,
    QUERY_DIVISOR,
    SCORE_DIVISOR,
    BIAS,
    FILL_WHERE,
    FILL_UNLESS,
    FILL,
    LATE_BIAS,
    WEIGHTS,
    GUARDED,
    MERGED,
    NAMES
};

_Static_assert(NAMES <= MATCH_NAMES, "a match must hold every name");

/* The inputs of the fused node. */
enum {
    IN_QUERIES,
    IN_KEYS,
    IN_VALUES,
    IN_BIAS,
    IN_MASK,
    IN_LATE_BIAS,
    IN_FACTOR,
    IN_OTHER_FACTOR,
    IN_DIVISOR,
    IN_KEY_SHAPE,
    IN_VALUE_SHAPE,
    IN_UNFOLDED_SHAPE,
    IN_FOLDED_SHAPE,
    IN_KEY_ROWS,
    IN_VALUE_ROWS
};

/* ---- Tests of single nodes and constants ---- */

static const attribute *order_of(const value *transposed)
{
    const weft_node *node = transposed->producer;
    return node != NULL ? node_attribute(node, "perm", ATTRIBUTE_INTS) : NULL;
}

static bool has_order(const value *candidate)
{
    const attribute *order = order_of(candidate);
    bool plain = order != NULL && order->count >= 2;
    for (size_t axis = 0; plain && axis < order->count; axis++) {
        plain = order->ints[axis] >= 0;
    }
    return plain;
}

static bool swaps_last_axes(const value *candidate)
{
    const attribute *order = order_of(candidate);
    bool swaps = has_order(candidate);
    for (size_t axis = 0; swaps && axis < order->count; axis++) {
        size_t wanted = axis + 2 < order->count ? axis : 2 * order->count - 3 - axis;
        swaps = order->ints[axis] == (int64_t)wanted;
    }
    return swaps;
}

static bool chooses_on_first_axis(const value *candidate)
{
    return candidate->producer != NULL && node_int(candidate->producer, "axis", 0) == 0;
}

static bool is_whole_shape(const value *candidate)
{
    const weft_node *node = candidate->producer;
    return node != NULL && node_int(node, "start", 0) == 0 &&
           node_int(node, "end", INT64_MAX) >= WEFT_MAX_RANK;
}

static bool is_minus_one(const value *candidate)
{
    int64_t index = 0;
    return single_integer(candidate, &index) && index == -1;
}

static bool is_minus_two(const value *candidate)
{
    int64_t index = 0;
    return single_integer(candidate, &index) && index == -2;
}

static bool is_first_axis(const value *candidate)
{
    int64_t index = 0;
    return single_integer(candidate, &index) && (index == 0 || index <= -WEFT_MAX_RANK);
}

static bool is_past_last_axis(const value *candidate)
{
    int64_t index = 0;
    return single_integer(candidate, &index) && index >= WEFT_MAX_RANK;
}

static bool is_single_constant(const value *candidate)
{
    float element = 0;
    return single_constant(candidate, &element);
}

static bool is_zero(const value *candidate)
{
    float element = 0;
    return single_constant(candidate, &element) && element == 0;
}

/* ---- Keys and values ---- */

#define SUCH(test) SUCH_THAT(0, test)
#define CONTEXT(label, operator, test, ...)                                                        \
    (&(const term){label, operator, {__VA_ARGS__}, .role = TERM_CONTEXT, .accepts = (test)})
#define PASSED(label, operator, test, ...)                                                         \
    (&(const term){label, operator, {__VA_ARGS__}, .role = TERM_SHARED, .accepts = (test)})

#define CHOSEN(stored, rows)                                                                       \
    EITHER(PASSED(0, "weft.SourceRows", chooses_on_first_axis, ANY(stored), ANY(rows)), ANY(stored))

/* The Reshape repeats grouped heads, or folds the heads into the batch. */
#define STACK(label, stored, rows, shape)                                                          \
    {                                                                                              \
        label, .forms = {                                                                          \
            PASSED(shape, "Reshape", NULL, CHOSEN(stored, rows), ANY(0)),                          \
            CHOSEN(stored, rows)                                                                   \
        }                                                                                          \
    }

static const term key_stack = STACK(KEY_STACK, KEYS, KEY_ROWS, KEY_SHAPE);
static const term value_stack = STACK(0, VALUES, VALUE_ROWS, VALUE_SHAPE);

#define KEY_SIZES(label, start, end)                                                               \
    CONTEXT(label, "Slice", NULL, CONTEXT(KEY_DIMS, "Shape", is_whole_shape, ANY(KEY_STACK)),      \
            SUCH(start), SUCH(end))

/* A transposition for any rank: to [-1, count, length], then to [..., length, count]. */
static const term keys_flattened = {
    .op = "Reshape",
    .role = TERM_SHARED,
    .inputs = {&key_stack, CONTEXT(0, "Concat", NULL, SUCH(is_minus_one),
                                   KEY_SIZES(KEY_COUNT, is_minus_two, is_minus_one),
                                   KEY_SIZES(KEY_LENGTH, is_minus_one, is_past_last_axis))},
};

static const term keys_turned_flat = {
    .op = "Reshape",
    .role = TERM_SHARED,
    .inputs = {PASSED(0, "Transpose", swaps_last_axes, &keys_flattened),
               CONTEXT(0, "Concat", NULL, KEY_SIZES(0, is_first_axis, is_minus_two),
                       ANY(KEY_LENGTH), ANY(KEY_COUNT))},
};

#define KEYS_TIMES(keys) SHARED_OP("Mul", keys, SUCH_THAT(KEY_FACTOR, is_single))

/* Keys that are transposed by any other route are read through the strides that it leaves. */
static const term turned_keys = {
    .forms = {PASSED(0, "Transpose", swaps_last_axes, EITHER(KEYS_TIMES(&key_stack), &key_stack)),
              &keys_turned_flat, &(const term){KEYS_TRANSPOSED, .forms = {&key_stack}}},
};

/* ---- From the scores to the result ---- */

static const term raw_scores = {
    .op = "MatMul",
    .inputs = {EITHER(SHARED_OP("Mul", ANY(QUERIES), SUCH_THAT(QUERY_FACTOR, is_single)),
                      SHARED_OP("Div", ANY(QUERIES), SUCH_THAT(QUERY_DIVISOR, is_single)),
                      ANY(QUERIES)),
               EITHER(SHARED_OP("Mul", SUCH_THAT(TURNED_KEY_FACTOR, is_single), &turned_keys),
                      &turned_keys)},
};

static const term scaled_scores = {
    .forms = {OP("Mul", &raw_scores, SUCH_THAT(SCORE_FACTOR, is_single)),
              OP("Div", &raw_scores, SUCH_THAT(SCORE_DIVISOR, is_single)), &raw_scores},
};

static const term unfolded_scores = {UNFOLDED_SCORES, "Reshape",
                                     .inputs = {&scaled_scores, ANY(0)}};

/* Heads that are folded into the batch come apart again to meet a mask. */
static const term biased_scores = {
    .forms = {OP("Add", &scaled_scores, ANY(BIAS)),
              &(const term){FOLDED_SCORES, "Reshape",
                            .inputs = {OP("Add", &unfolded_scores, ANY(BIAS)), ANY(0)}},
              &scaled_scores},
};

static const term masked_scores = {
    .forms = {OP("Where", ANY(FILL_WHERE), SUCH_THAT(FILL, is_single_constant), &biased_scores),
              OP("Where", ANY(FILL_UNLESS), &biased_scores, SUCH_THAT(FILL, is_single_constant)),
              &biased_scores},
};

static const term weights = {
    WEIGHTS,
    "Softmax",
    .inputs = {EITHER(&masked_scores, OP("Add", &masked_scores, ANY(LATE_BIAS)))},
};

static const term guarded_weights = {
    GUARDED,
    "Where",
    .inputs = {OP("IsNaN", &weights), SUCH(is_zero), ANY(WEIGHTS)},
};

static const term attended = {
    .op = "MatMul",
    .inputs = {EITHER(&guarded_weights, &weights), &value_stack},
};

/* ---- The fused node ---- */

/* A constant scale goes into `*product`, and another into a free input. False if none is free. */
static bool add_scale(recipe *fused, double *product, value *scale, bool divides)
{
    float number = 0;
    if (scale == NULL) {
        return true;
    }
    if (single_constant(scale, &number)) {
        *product = divides ? *product / number : *product * number;
        return true;
    }
    value **input = &fused->inputs[divides ? IN_DIVISOR : IN_FACTOR];
    if (*input != NULL && !divides) {
        input = &fused->inputs[IN_OTHER_FACTOR];
    }
    if (*input != NULL) {
        return false;
    }
    *input = scale;
    return true;
}

static bool add_scales(value *const *named, recipe *fused)
{
    double product = 1;
    for (int label = QUERY_FACTOR; label <= SCORE_DIVISOR; label++) {
        if (!add_scale(fused, &product, named[label], label >= QUERY_DIVISOR)) {
            return false;
        }
    }
    bool fits = fabs(product) >= FLT_MIN && fabs(product) <= FLT_MAX;
    recipe_add_float(fused, "scale", fits ? (float)product : 0);
    return fits;
}

static void add_mask(value *const *named, recipe *fused)
{
    float fill = 0;
    if (named[FILL] != NULL && single_constant(named[FILL], &fill)) {
        fused->inputs[IN_MASK] = named[named[FILL_WHERE] != NULL ? FILL_WHERE : FILL_UNLESS];
        recipe_add_int(fused, "fill_where", named[FILL_WHERE] != NULL);
        recipe_add_float(fused, "fill", fill);
    }
}

static void add_shapes(value *const *named, recipe *fused)
{
    int64_t allows_zero = 0;
    for (int i = 0; i <= FOLDED_SCORES - KEY_SHAPE; i++) {
        if (named[KEY_SHAPE + i] != NULL) {
            const weft_node *reshape = named[KEY_SHAPE + i]->producer;
            fused->inputs[IN_KEY_SHAPE + i] = reshape->inputs[1];
            allows_zero |= (int64_t)(node_int(reshape, "allowzero", 0) != 0) << i;
        }
    }
    recipe_add_int(fused, "allowzero", allows_zero);
}

/* An axis that is counted from the front is the last if the scores, or the result, end with it. */
static bool weighs_last_axis(value *const *named)
{
    const weft_node *softmax = named[WEIGHTS]->producer;
    int64_t axis = node_int(softmax, "axis", softmax->opset < 13 ? 1 : -1);
    if (axis < 0 || axis >= WEFT_MAX_RANK) {
        return axis == -1;
    }
    return has_at_most_axes(softmax->inputs[0], (int32_t)axis + 1) ||
           (named[MERGED] != NULL && has_at_most_axes(named[MERGED], (int32_t)axis + 1));
}

/* Constants are left to MatMul, which packs them. Rows must be whole matrices. */
static bool is_stack(const value *stored, const value *rows)
{
    return stored->weights == NULL && (rows == NULL || has_axes(stored, 3));
}

static bool multiplies_matrices(value *const *named)
{
    return has_axes(named[QUERIES], 2) &&
           (named[FOLDED_SCORES] == NULL || has_axes(named[FOLDED_SCORES], 2)) &&
           (named[KEYS_TRANSPOSED] == NULL || has_axes(named[KEYS_TRANSPOSED], 2)) &&
           has_axes(named[named[VALUE_SHAPE] != NULL ? VALUE_SHAPE : VALUES], 2);
}

static bool describe_attention(const match *found, recipe *fused)
{
    value *const *named = found->named;
    *fused = (recipe){
        WEFT_DOMAIN,
        "Attention",
        WEFT_OPSET,
        .inputs =
            {
                [IN_QUERIES] = named[QUERIES],
                [IN_KEYS] = named[KEYS],
                [IN_VALUES] = named[VALUES],
                [IN_BIAS] = named[BIAS],
                [IN_LATE_BIAS] = named[LATE_BIAS],
                [IN_KEY_ROWS] = named[KEY_ROWS],
                [IN_VALUE_ROWS] = named[VALUE_ROWS],
            },
    };
    add_mask(named, fused);
    add_shapes(named, fused);
    recipe_add_int(fused, "transposed_keys", named[KEYS_TRANSPOSED] != NULL);
    recipe_add_int(fused, "zero_nan", named[GUARDED] != NULL);
    if (named[MERGED] != NULL) {
        fused->attributes[fused->attribute_count++] = *order_of(named[MERGED]);
    }
    return add_scales(named, fused) && weighs_last_axis(named) && multiplies_matrices(named) &&
           is_stack(named[KEYS], named[KEY_ROWS]) && is_stack(named[VALUES], named[VALUE_ROWS]);
}

/* ---- A mask that is first expanded to the shape of the scores, which Where does anyway ---- */

static bool describe_where(const match *found, recipe *fused)
{
    value *const *named = found->named;
    *fused = (recipe){"", "Where", 16, .inputs = {named[FILL_WHERE], named[FILL], named[WEIGHTS]}};
    return true;
}

const fusion mask_fusions[] = {
    {OP("Where",
        SHARED_OP("Expand", ANY(FILL_WHERE), CONTEXT(0, "Shape", is_whole_shape, ANY(WEIGHTS))),
        ANY(FILL), ANY(WEIGHTS)),
     describe_where},
    {NULL, NULL},
};

/* ---- The tables ---- */

const fusion merged_attention_fusions[] = {
    {&(const term){MERGED, "Transpose", {&attended}, .accepts = has_order}, describe_attention},
    {NULL, NULL},
};

const fusion attention_fusions[] = {
    {&attended, describe_attention},
    {NULL, NULL},
};
