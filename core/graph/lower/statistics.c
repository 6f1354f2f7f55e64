/* Norms, global pools, thresholds and losses. */
#include "core/graph/lower/rules.h"

#define SPATIAL_AXES "Range(2, Rank(x), 1)"

/* ---- Global pools ---- */

static void lower_global_average(lowering *to)
{
    emit(to, "y = ReduceMean(x, " SPATIAL_AXES ", noop_with_empty_axes=1)");
}

static void lower_global_max(lowering *to)
{
    emit(to, "y = ReduceMax(x, " SPATIAL_AXES ", noop_with_empty_axes=1)");
}

static void lower_global_lp(lowering *to)
{
    const double power = to->node->opset < 2 ? real(to, "p", 2) : (double)integer(to, "p", 2);
    emit(to, "y = Pow(ReduceSum(Pow(Abs(x), %f), " SPATIAL_AXES ", noop_with_empty_axes=1), %f)",
         power, 1 / power);
}

/* ---- Norms ---- */

static void lower_lp_normalization(lowering *to)
{
    const long long power = integer(to, "p", 2);
    if (power != 1 && power != 2) {
        refuse(to, "p is %lld, but must be 1 or 2", power);
    }
    emit(to, "norm = %s(x, [%lld]); y = Div(x, Where(Equal(norm, 0.), 1., norm))",
         power == 1 ? "ReduceL1" : "ReduceL2", integer(to, "axis", -1));
}

static void find_moments(lowering *to)
{
    emit(to, "mean = ReduceMean(x, axes); centred = Sub(x, mean);"
             "variance = ReduceMean(Mul(centred, centred), axes)");
}

static void lower_mean_variance(lowering *to)
{
    emit(to, has_attribute(to, "axes") ? "axes = @axes" : "axes = [0, 2, 3]");
    find_moments(to);
    emit(to, "y = Div(centred, Add(Sqrt(variance), %f))", 1e-9);
}

static void lower_lrn(lowering *to)
{
    const long long size = positive(to, "size");
    emit(to,
         "rest = ReduceProd(Shape(x, start=2), keepdims=0);"
         "squares = Reshape(Mul(x, x), [0, 1, Dim(x, 1), rest]);"
         "mean = AveragePool(squares, kernel_shape=[%lld, 1], pads=[%lld, 0, %lld, 0],"
         "                   count_include_pad=1);"
         "y = Div(x, Pow(Add(Mul(Reshape(mean, Shape(x)), %f), %f), %f))",
         size, (size - 1) / 2, size / 2, real(to, "alpha", 1e-4), real(to, "bias", 1),
         real(to, "beta", 0.75));
}

/* The providers have the form with one type. */
static void lower_rms_norm(lowering *to)
{
    if (type_of(to, "scale") != type_of(to, "x")) {
        emit(to, "y = RMSNormalization(x, CastLike(scale, x), axis=@axis, epsilon=@epsilon)");
    }
}

static void update_average(lowering *to, const char *average, const char *found)
{
    const double momentum = real(to, "momentum", 0.9);
    emit(to, "%s = CastLike(Add(Mul(CastLike(%s, x), %f), Mul(Reshape(%s, [-1]), %f)), %s)",
         average, average, momentum, found, 1 - momentum, average);
}

/* The providers have the form that infers, from opset 9 on. */
static void lower_batch_norm(lowering *to)
{
    if (integer(to, "training_mode", 0) == 0 && to->node->output_count <= 1) {
        if (to->node->opset < 9 && integer(to, "spatial", 1) != 0) {
            emit(to, "y = BatchNormalization(x, scale, shift, means, variances, epsilon=@epsilon)");
        }
        return;
    }
    emit(to, "axes = Concat([0], " SPATIAL_AXES ", axis=0)");
    find_moments(to);
    emit(to,
         "scale = Reshape(CastLike(scale, x), Shape(mean));"
         "shift = Reshape(CastLike(shift, x), Shape(mean));"
         "y = Add(Mul(Div(centred, Sqrt(Add(variance, %f))), scale), shift)",
         real(to, "epsilon", 1e-5));
    update_average(to, "means", "mean");
    update_average(to, "variances", "variance");
}

/* ---- Thresholds ---- */

static void lower_shrink(lowering *to)
{
    const long long type = to->real;
    to->real = type == WEFT_FLOAT32 ? WEFT_FLOAT32 : WEFT_FLOAT64;
    emit(to,
         "limit = %f; bias = %f; x = CastLike(x, bias);"
         "y = Where(Less(x, Neg(limit)), Add(x, bias), Where(Greater(x, limit), Sub(x, bias), 0.));"
         "y = Cast(y, to=%lld)",
         real(to, "lambd", 0.5), real(to, "bias", 0), type);
}

static void lower_binarizer(lowering *to)
{
    const long long type = to->real;
    to->real = WEFT_FLOAT64;
    emit(to, "y = Cast(Greater(CastLike(x, 0.), %f), to=%lld)", real(to, "threshold", 0), type);
}

/* Before opset 13, all axes from `axis` on count as one. */
static void lower_hardmax(lowering *to)
{
    long long axis = integer(to, "axis", -1);
    emit(to, "shape = Shape(x)");
    if (to->node->opset < 13) {
        emit(to, "x = Flatten(x, axis=%lld)", integer(to, "axis", 1));
        axis = 1;
    }
    emit(to,
         "best = ArgMax(x, axis=%lld);"
         "y = ScatterElements(Expand(0., Shape(x)), best, Expand(1., Shape(best)), axis=%lld);"
         "y = Reshape(y, shape, allowzero=1)",
         axis, axis);
}

/* ---- Losses ---- */

static void lower_likelihood_loss(lowering *to)
{
    const bool ignores = has_attribute(to, "ignore_index");
    emit(to, "target = CastLike(target, 0)");
    if (ignores) {
        emit(to, "ignored = Equal(target, %lld); target = Where(ignored, 0, target)",
             integer(to, "ignore_index", 0));
    }
    emit(to, has(to, "weights") ? "weights = Gather(weights, target)"
                                : "weights = Expand(1., Shape(target))");
    emit(to, "picked = Squeeze(GatherElements(x, Unsqueeze(target, [1]), axis=1), [1]);"
             "loss = Neg(Mul(picked, weights))");
    if (ignores) {
        emit(to, "loss = Where(ignored, 0., loss); weights = Where(ignored, 0., weights)");
    }
    const size_t reduction = CHOICE(to, "reduction", "mean", "sum", "none");
    if (reduction < 2) {
        emit(to, "loss = ReduceSum(loss, keepdims=0)");
    }
    if (reduction == 0) {
        emit(to, "loss = Div(loss, ReduceSum(weights, keepdims=0))");
    }
}

static void lower_cross_entropy(lowering *to)
{
    emit(to, "x = LogSoftmax(x, axis=1)");
    lower_likelihood_loss(to);
}

const lowering_rule statistics_rules[] = {
    {"BatchNormalization", "x scale shift means variances", "y means variances",
     .lower = lower_batch_norm},
    {"GlobalAveragePool", "x", "y", .lower = lower_global_average},
    {"GlobalLpPool", "x", "y", .lower = lower_global_lp},
    {"GlobalMaxPool", "x", "y", .lower = lower_global_max},
    {"Hardmax", "x", "y", .lower = lower_hardmax},
    {"LpNormalization", "x", "y", .lower = lower_lp_normalization},
    {"LRN", "x", "y", .lower = lower_lrn},
    {"MeanVarianceNormalization", "x", "y", .lower = lower_mean_variance},
    {"NegativeLogLikelihoodLoss", "x target weights?", "loss", .lower = lower_likelihood_loss},
    {"RMSNormalization", "x scale", "y", .lower = lower_rms_norm},
    {"Shrink", "x", "y", .lower = lower_shrink},
    {"SoftmaxCrossEntropyLoss", "x target weights?", "loss x", .lower = lower_cross_entropy},
    {ML_DOMAIN ".Binarizer", "x", "y", .lower = lower_binarizer},
    {0},
};
