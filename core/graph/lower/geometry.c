/* Operators that move elements, or make them from positions. */
#include "core/graph/lower/rules.h"

static void lower_depth_to_space(lowering *to)
{
    const long long side = positive(to, "blocksize");
    emit(to, "side = %lld; height = Dim(x, 2); width = Dim(x, 3); depth = Div(Dim(x, 1), %lld)",
         side, side * side);
    if (CHOICE(to, "mode", "DCR", "CRD") == 0) {
        emit(to, "x = Transpose(Reshape(x, [0, side, side, depth, height, width]),"
                 "              perm=[0, 3, 4, 1, 5, 2])");
    } else {
        emit(to, "x = Transpose(Reshape(x, [0, depth, side, side, height, width]),"
                 "              perm=[0, 1, 4, 2, 5, 3])");
    }
    emit(to, "y = Reshape(x, [0, depth, Mul(height, side), Mul(width, side)])");
}

static void lower_space_to_depth(lowering *to)
{
    const long long side = positive(to, "blocksize");
    emit(to,
         "side = %lld; height = Div(Dim(x, 2), side); width = Div(Dim(x, 3), side);"
         "blocks = Transpose(Reshape(x, [0, 0, height, side, width, side]), perm=[0, 3, 5, 1, 2, "
         "4]);"
         "y = Reshape(blocks, [Dim(x, 0), Mul(Dim(x, 1), %lld), height, width], allowzero=1)",
         side, side * side);
}

/* Negative pads crop, and a quotient is cut toward zero, so the odd element is at the end. */
static void lower_center_crop_pad(lowering *to)
{
    emit(to, has_attribute(to, "axes") ? "axes = @axes" : "axes = Range(0, Rank(x), 1)");
    emit(to,
         "growth = Sub(Cast(shape, to=%lld), Gather(Shape(x), axes)); front = Div(growth, 2);"
         "y = Pad(x, Concat(front, Sub(growth, front), axis=0), zero, axes)",
         (long long)WEFT_INT64);
}

static void lower_eye_like(lowering *to)
{
    emit(to,
         "diagonal = Add(Unsqueeze(Range(0, Dim(x, 0), 1), [1]), %lld);"
         "y = Cast(Equal(diagonal, Range(0, Dim(x, 1), 1)), to=%lld)",
         integer(to, "k", 0), integer(to, "dtype", to->real));
}

/* The indices count through the shape that the window implies, as the standard's cases have it. */
static void lower_max_unpool(lowering *to)
{
    emit(to, "sizes = Sub(Shape(x, start=2), 1)");
    if (has_attribute(to, "strides")) {
        emit(to, "sizes = Mul(sizes, @strides)");
    }
    if (has_attribute(to, "pads")) {
        emit(to, "sizes = Sub(sizes, ReduceSum(Reshape(@pads, [2, -1]), [0], keepdims=0))");
    }
    emit(to, "shape = Concat(Shape(x, end=2), Add(sizes, @kernel_shape), axis=0);"
             "zeros = Expand(0., ReduceProd(shape));"
             "y = ScatterElements(zeros, Reshape(indices, [-1]), Reshape(x, [-1]));"
             "y = Reshape(y, shape, allowzero=1)");
    if (has(to, "wanted")) {
        emit(to, "y = Pad(y, Concat(Mul(shape, 0), Sub(wanted, shape), axis=0))");
    }
}

/* The centres of an axis's elements, from -1 to 1. */
static void space_evenly(lowering *to, const char *name, long long axis)
{
    emit(to, "count = Gather(size, %lld); span = count", axis);
    if (integer(to, "align_corners", 0) != 0) {
        emit(to, "span = Max(Sub(count, 1), 1)");
    }
    emit(to, "%s = Div(Cast(Range(Sub(1, count), count, 2), to=%lld), Cast(span, to=%lld))", name,
         (long long)to->real, (long long)to->real);
}

static void lower_affine_grid(lowering *to)
{
    space_evenly(to, "x", -1);
    space_evenly(to, "y", -2);
    space_evenly(to, "z", -3);
    emit(to, "sizes = Slice(size, [2], [5]); shape = Concat(sizes, [1], axis=0);"
             "x = Expand(Unsqueeze(x, [1]), shape); y = Expand(Unsqueeze(y, [1, 2]), shape);"
             "one = Expand(1., shape);"
             "points = If(Equal(Size(size), 4), Concat(x, y, one, axis=-1),"
             "            Concat(x, y, Expand(Unsqueeze(z, [1, 2, 3]), shape), one, axis=-1));"
             "grid = MatMul(Flatten(points, axis=-1), Transpose(theta, perm=[0, 2, 1]));"
             "grid = Reshape(grid, Concat([0], sizes, [Size(sizes)], axis=0))");
}

static void lower_feature_extractor(lowering *to)
{
    emit(to,
         "y = Gather(If(HasRank(x, 1), Unsqueeze(x, [0]), x), Reshape(indices, [-1]), axis=-1)");
}

const lowering_rule geometry_rules[] = {
    {"AffineGrid", "theta size", "grid", .lower = lower_affine_grid},
    {"CenterCropPad", "x shape", "y", .lower = lower_center_crop_pad},
    {"DepthToSpace", "x", "y", .lower = lower_depth_to_space},
    {"EyeLike", "x", "y", .lower = lower_eye_like},
    {"MaxUnpool", "x indices wanted?", "y", .lower = lower_max_unpool},
    {"SpaceToDepth", "x", "y", .lower = lower_space_to_depth},
    {ML_DOMAIN ".ArrayFeatureExtractor", "x indices", "y", .lower = lower_feature_extractor},
    {0},
};
