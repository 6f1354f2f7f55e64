/* What ONNX Runtime's optimiser fuses, taken apart again for Weft's own fusions. */
#include "core/graph/lower/rules.h"

#define EPSILON 1e-12

/* ---- Activations ---- */

static void add_bias(lowering *to)
{
    if (has(to, "bias")) {
        emit(to, "x = Add(x, bias)");
    }
}

static void lower_gelu(lowering *to)
{
    add_bias(to);
    emit(to, "y = Gelu(x)");
}

static void lower_fast_gelu(lowering *to)
{
    add_bias(to);
    emit(to, "y = Gelu(x, approximate='tanh')");
}

static void lower_quick_gelu(lowering *to)
{
    emit(to, "y = Swish(x, alpha=%f)", real(to, "alpha", 1.702));
}

/* ---- Norms ---- */

static void lower_simplified_norm(lowering *to)
{
    emit(to, "y = RMSNormalization(x, scale, axis=@axis, epsilon=@epsilon)");
}

static void lower_skip_norm(lowering *to)
{
    add_bias(to);
    emit(to, "sum = Add(x, skip)");
    emit(to,
         gives(to, 1) || gives(to, 2)
             ? "y, mean, inverse = LayerNormalization(sum, scale, shift, epsilon=%f)"
             : "y = LayerNormalization(sum, scale, shift, epsilon=%f)",
         real(to, "epsilon", EPSILON));
}

static void lower_skip_simplified_norm(lowering *to)
{
    add_bias(to);
    emit(to, "sum = Add(x, skip); y = RMSNormalization(sum, scale, epsilon=%f)",
         real(to, "epsilon", EPSILON));
}

static void lower_embedding_norm(lowering *to)
{
    if (!has(to, "places")) {
        emit(to, "places = Range(0, Dim(ids, 1), 1)");
    }
    emit(to, "sum = Add(Gather(words, ids), Gather(positions, places))");
    if (has(to, "kinds")) {
        emit(to, "sum = Add(sum, Gather(segments, kinds))");
    }
    emit(to, "y = LayerNormalization(sum, scale, shift, epsilon=%f)", real(to, "epsilon", EPSILON));
    if (gives(to, 1)) {
        emit(to, has(to, "mask") ? "lengths = ReduceSum(mask, [1], keepdims=0)"
                                 : "lengths = Expand(Cast(0, to=6), [Dim(ids, 0)])");
    }
}

/* ---- Products ---- */

/* The core's Transpose also takes its order as an input, which need not be known at load. */
static void turn(lowering *to, const char *name, const char *swaps, const char *moves_batch)
{
    emit(to, "rank = Rank(%s); last = Sub(rank, 1); rows = Sub(rank, 2)", name);
    if (integer(to, moves_batch, 0) != 0) {
        emit(to, "%s = Transpose(%s, Concat(Range(1, last, 1), [0, last], axis=0))", name, name);
    }
    if (integer(to, swaps, 0) != 0) {
        emit(to,
             "%s = If(HasRank(%s, 1), %s,"
             "        Transpose(%s, Concat(Range(0, rows, 1), [last, rows], axis=0)))",
             name, name, name, name);
    }
}

static void lower_fused_matmul(lowering *to)
{
    turn(to, "a", "transA", "transBatchA");
    turn(to, "b", "transB", "transBatchB");
    emit(to, "y = MatMul(a, b)");
    if (real(to, "alpha", 1) != 1) {
        emit(to, "y = Mul(y, %f)", real(to, "alpha", 1));
    }
}

static void activate(lowering *to)
{
    static const char *const names[] = {"Identity",  "Relu",        "Sigmoid",  "Tanh",
                                        "LeakyRelu", "Elu",         "Softplus", "Softsign",
                                        "Clip",      "HardSigmoid", NULL};
    const char *name = names[choice(to, "activation", names)];
    const attribute *given = node_attribute(to->node, "activation_params", ATTRIBUTE_FLOATS);
    if (given == NULL || given->count == 0) {
        emit(to, "y = %s(y, alpha=@activation_alpha, beta=@activation_beta)", name);
        return;
    }
    emit(to, name[0] == 'C' ? "y = %s(y, %f, %f)" : "y = %s(y, alpha=%f, beta=%f)", name,
         given->floats[0], given->floats[given->count - 1]);
}

static void lower_fused_gemm(lowering *to)
{
    emit(to, "y = Gemm(a, b, c, alpha=@alpha, beta=@beta, transA=@transA, transB=@transB)");
    activate(to);
}

static void lower_fused_conv(lowering *to)
{
    emit(to, "y = Conv(x, filters, bias, auto_pad=@auto_pad, dilations=@dilations, group=@group,"
             "         kernel_shape=@kernel_shape, pads=@pads, strides=@strides)");
    if (has(to, "skip")) {
        emit(to, "y = Add(y, skip)");
    }
    activate(to);
}

const lowering_rule fused_rules[] = {
    {MICROSOFT_DOMAIN ".Gelu", "x", "y", .lower = lower_gelu},
    {MICROSOFT_DOMAIN ".BiasGelu", "x bias", "y", .lower = lower_gelu},
    {MICROSOFT_DOMAIN ".FastGelu", "x bias?", "y", .lower = lower_fast_gelu},
    {MICROSOFT_DOMAIN ".QuickGelu", "x", "y", .lower = lower_quick_gelu},
    {"SimplifiedLayerNormalization", "x scale", "y", .lower = lower_simplified_norm},
    {MICROSOFT_DOMAIN ".SkipLayerNormalization", "x skip scale shift? bias?", "y mean inverse sum",
     .lower = lower_skip_norm},
    {MICROSOFT_DOMAIN ".SkipSimplifiedLayerNormalization", "x skip scale bias?",
     "y mean inverse sum", .lower = lower_skip_simplified_norm},
    {MICROSOFT_DOMAIN ".EmbedLayerNormalization",
     "ids kinds? words positions segments? scale shift mask? places?", "y lengths sum",
     .lower = lower_embedding_norm},
    {MICROSOFT_DOMAIN ".FusedMatMul", "a b", "y", .lower = lower_fused_matmul},
    {MICROSOFT_DOMAIN ".FusedGemm", "a b c?", "y", .lower = lower_fused_gemm},
    {MICROSOFT_DOMAIN ".FusedConv", "x filters bias? skip?", "y", .lower = lower_fused_conv},
    {0},
};
