/*
 * Layer and RMS normalisation over the last axis. The fused nodes are the core's and not the
 * standard's, because here a scale may also stretch a last axis of size 1.
 */
#include "core/graph/fusions.h"
#include "core/graph/fusions/facts.h"

enum {
    INPUT = 1, /* of which the mean square is taken */
    UNCENTRED,
    SCALE,
    BIAS,
    EPSILON
};

static bool is_last_axis_mean(const value *candidate)
{
    const weft_node *node = candidate->producer;
    if (node == NULL) {
        return false;
    }
    const attribute *listed = node_attribute(node, "axes", ATTRIBUTE_INTS);
    int64_t axis = 0;
    if (listed != NULL && listed->count == 1) {
        axis = listed->ints[0];
    } else {
        single_integer(node_input(node, 1), &axis);
    }
    return axis == -1 && node_int(node, "keepdims", 1) == 1;
}

static bool is_scalar(const value *candidate)
{
    float element = 0;
    return scalar_constant(candidate, &element);
}

#define MEAN(of)                                                                                   \
    (&(const term){                                                                                \
        .op = "ReduceMean", .inputs = {of}, .more_inputs = true, .accepts = is_last_axis_mean})

static const term square = {
    .forms = {OP("Pow", ANY(INPUT), NUMBER(2)), OP("Mul", ANY(INPUT), ANY(INPUT))},
};

static const term root = {
    .op = "Sqrt",
    .inputs = {OP("Add", MEAN(&square), SUCH_THAT(EPSILON, is_scalar))},
};

static const term inverse_root = {.forms = {OP("Reciprocal", &root), OP("Div", NUMBER(1), &root)}};

static const term difference = {INPUT, "Sub", .inputs = {ANY(UNCENTRED), MEAN(ANY(UNCENTRED))}};

static const term standardized = {
    .forms = {OP("Div", &difference, &root), OP("Mul", &difference, &inverse_root)},
};

static const term normalized = {
    .forms = {OP("Div", ANY(INPUT), &root), OP("Mul", ANY(INPUT), &inverse_root)},
};

static void describe_norm(const match *found, const char *op, int input, recipe *fused)
{
    float epsilon = 0;
    scalar_constant(found->named[EPSILON], &epsilon);
    *fused = (recipe){WEFT_DOMAIN, op, WEFT_OPSET,
                      .inputs = {found->named[input], found->named[SCALE], found->named[BIAS]}};
    recipe_add_float(fused, "epsilon", epsilon);
}

static bool describe_layer_norm(const match *found, recipe *fused)
{
    describe_norm(found, "LayerNormalization", UNCENTRED, fused);
    return last_size(found->named[SCALE]) == last_size(found->named[BIAS]);
}

static bool describe_rms_norm(const match *found, recipe *fused)
{
    describe_norm(found, "RMSNormalization", INPUT, fused);
    return true;
}

const fusion layer_norm_fusions[] = {
    {OP("Add", OP("Mul", &standardized, SUCH_THAT(SCALE, is_vector)), SUCH_THAT(BIAS, is_vector)),
     describe_layer_norm},
    {NULL, NULL},
};

const fusion rms_norm_fusions[] = {
    {OP("Mul", &normalized, SUCH_THAT(SCALE, is_vector)), describe_rms_norm},
    {NULL, NULL},
};
