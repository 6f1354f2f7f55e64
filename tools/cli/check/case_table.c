/*
 * Each case has one result by the standard: what it leaves open, such as NaN in an activation or
 * integer overflow, is not here. Sizes are odd, so that vector loops have a rest, and most
 * operators have one case that is large enough for blocks and threads.
 */
#include "tools/cli/check/cases.h"

#define FLOATS "float32 float64 float16 bfloat16"
#define SIGNED "int32 int64 int8 int16"
#define UNSIGNED "uint8 uint16 uint32 uint64"
#define NUMBERS FLOATS " " SIGNED " " UNSIGNED
#define WIDE_NUMBERS FLOATS " int32 int64"
#define EACH_WIDTH "float32 float16 int64 uint8 bool"
#define ANY_TYPE EACH_WIDTH " string"

#define UNARY(range)                                                                               \
    "OP(T[3,37]" range ")", "OP(T[]" range ")", "OP(T[2,0,3])", "OP(T[67,259]" range ")",          \
        "Expand(T[3,1]" range ", {2,3,5}); OP($0)"

/* The ranges are of the left and the right operand. */
#define BINARY(left, right, more)                                                                  \
    "OP(T[3,37]" left ", T[3,37]" right more ")", "OP(T[2,1,5]" left ", T[3,1]" right more ")",    \
        "OP(T[]" left ", T[]" right more ")", "OP(T[]" left ", T[4,9]" right more ")",             \
        "OP(T[5,19]" left ", const T[19]" right more ")",                                          \
        "OP(const T[5,1]" left ", T[2,5,3]" right more ")", "OP(T[0,3], T[1,3]" right more ")",    \
        "OP(T[67,259]" left ", T[259]" right more ")",                                             \
        "Expand(T[3,1]" left ", {3,5}); OP($0, T[5]" right more ")",                               \
        "!OP(T[2,3], T[4]" right more ")"

#define REDUCTION(range)                                                                           \
    "OP(T[3,5,7]" range ", {1})", "OP(T[2,3,4]" range ", {0,-1}, keepdims=0)",                     \
        "OP(T[2,3]" range ")", "OP(T[]" range ")", "OP(T[0,3]" range ", {1})",                     \
        "OP(T[3,4]" range ", int64[1]{-1})", "OP@12(T[3,4,5]" range ", axes=[0,1])",               \
        "OP(T[259,67]" range ", {-1})", "!OP(T[3,4], {2})"

#define SMALL "{-0.5..0.5}"
#define SCALE "{0.0625..0.25}"

/* `rows` is the hidden size, 5, times the number of gates. */
#define RECURRENT(rows, biases, outputs)                                                           \
    "OP(T[4,3,7], const T[1," rows ",7]" SMALL ", const T[1," rows ",5]" SMALL                     \
    ", const T[1," biases "]" SMALL ", hidden_size=5):" outputs,                                   \
        "OP(T[4,3,7], const T[2," rows ",7]" SMALL ", const T[2," rows ",5]" SMALL                 \
        ", _, int32[3]{2,4,1}, T[2,3,5], hidden_size=5, direction='bidirectional'):" outputs,      \
        "OP(T[1,1,7], T[1," rows ",7]" SMALL ", T[1," rows ",5]" SMALL ", T[1," biases "]" SMALL   \
        ", hidden_size=5)",                                                                        \
        "OP(T[3,4,7], const T[1," rows ",7]" SMALL ", const T[1," rows ",5]" SMALL                 \
        ", hidden_size=5, direction='reverse', layout=1):" outputs,                                \
        "!OP(T[4,3,7], const T[1," rows ",7], const T[1," rows ",5], _, int32[3]{2,9,1}, "         \
        "hidden_size=5)"

/* clang-format off */
const case_row case_table[] = {
    /* ---- Element by element ---- */
    {"Relu Abs Neg Sign", FLOATS " " SIGNED, {UNARY("")}},
    {"Ceil Floor Round Exp Erf Sin Cos Sinh Cosh Atan Asinh Softsign HardSwish HardSigmoid Elu "
     "Selu LeakyRelu ThresholdedRelu", FLOATS, {UNARY("")}},
    {"Sigmoid Tanh Softplus Mish Gelu@20 Swish@24", FLOATS,
     {UNARY("{-6..6}"), "OP(T[6]{-1024,-80,-20,20,80,1024})"}},
    {"Log Sqrt Reciprocal", FLOATS, {UNARY("{0.125..8}")}},
    {"Asin Acos Atanh Tan", FLOATS, {UNARY("{-0.9..0.9}")}},
    {"Acosh", FLOATS, {UNARY("{1..8}")}},
    {"Celu", "float32", {UNARY("")}},
    {"Celu Elu LeakyRelu ThresholdedRelu Swish@24", "float32", {"OP(T[3,37], alpha=0.5)"}},
    {"HardSigmoid", "float32", {"OP(T[3,37], alpha=0.5, beta=0.25)"}},
    {"Selu", "float32", {"OP(T[3,37], alpha=2.0, gamma=0.5)"}},
    {"Gelu@20", "float32", {"OP(T[3,37], approximate='tanh')"}},
    {"IsNaN IsInf@20", FLOATS, {"OP(T[3,7]{1,nan,inf,-inf,0})", "OP(T[]{nan})", "OP(T[0])"}},
    {"IsInf", "float32", {"OP(T[5]{1,nan,inf,-inf,0}, detect_negative=0)"}},
    {"Not", "bool", {UNARY("")}},
    {"BitwiseNot", SIGNED " " UNSIGNED, {UNARY("")}},
    {"Add Mul Min Max Equal Less LessOrEqual Greater GreaterOrEqual", NUMBERS, {BINARY("", "", "")}},
    {"Add Sub Mul Div Equal Less Greater", "float32",
     {"OP(T[5,1]{inf,-inf,nan,0,-1}, T[5]{inf,-inf,nan,0,2})"}},
    {"Sub", NUMBERS, {BINARY("{4..7}", "{-4..4}", "")}},
    {"Div", NUMBERS, {BINARY("{-50..50}", "{1..7}", "")}},
    {"Mod", SIGNED " " UNSIGNED, {BINARY("{-50..50}", "{1..7}", "")}},
    {"Mod", WIDE_NUMBERS, {BINARY("{-50..50}", "{1..7}", ", fmod=1")}},
    {"Pow", WIDE_NUMBERS, {BINARY("{0.5..3}", "{0..3}", ""), "OP(T[3,37], const int64[]{3})"}},
    {"Sum Mean", FLOATS, {BINARY("", "", "")}},
    {"Sum Mean Min Max", "float32", {"OP(T[3,4])", "OP(T[3,1], T[4], T[2,1,1], const T[])"}},
    {"And Or Xor", "bool", {BINARY("", "", "")}},
    {"BitwiseAnd BitwiseOr BitwiseXor", SIGNED " " UNSIGNED, {BINARY("", "", "")}},
    {"BitShift", UNSIGNED, {BINARY("", "{0..4}", ", direction='LEFT'"),
     "OP(T[9]{0..200}, T[9]{0..7}, direction='RIGHT')"}},
    {"PRelu", WIDE_NUMBERS, {"OP(T[2,3,7], const T[3,1])", "OP(T[3,37], T[37])", "OP(T[], T[])"}},
    {"Clip", NUMBERS, {"OP(T[3,37], const T[]{0}, const T[]{1})", "OP(T[5], _, T[]{1})", "OP(T[5])",
     "OP(T[5], T[]{-1})", "OP(T[0], T[]{0}, T[]{1})", "OP@6(T[9], min=-0.5, max=1.0)"}},
    {"Where", ANY_TYPE, {"OP(bool[3,37], T[3,37], T[3,37])", "OP(bool[2,1,5], T[3,1], const T[])",
     "OP(bool[], T[], T[])", "OP(bool[0,1], T[3], T[3])", "!OP(bool[2], T[3], T[3])"}},
    {"Cast", NUMBERS " bool", {"OP(float32[3,37]{0..100}, to=T)", "OP(T[3,37], to=float32)",
     "OP(T[3,37]{-100..100}, to=int64)", "OP(T[], to=float16)", "OP(T[0,2], to=int32)"}},
    {"CastLike", "float16 int32", {"OP(float32[3,7], T[1])"}},
    {"BitCast@26", "int32", {"OP(float32[3,7], to=T)"}},

    /* ---- Reductions and sorting ---- */
    {"ReduceSum ReduceMean ReduceMin ReduceMax ReduceL1 ReduceSumSquare", WIDE_NUMBERS,
     {REDUCTION("")}},
    {"ReduceL2 ReduceLogSum ReduceLogSumExp ReduceProd", FLOATS, {REDUCTION("{0.75..1.25}")}},
    {"ReduceSum ReduceProd ReduceL1", "float32", {"OP(T[3,0], {1})"}},
    {"ReduceSum", "float32", {"OP(T[3,4], {}, noop_with_empty_axes=1)"}},
    {"ArgMax ArgMin", WIDE_NUMBERS " uint8", {"OP(T[3,37], axis=-1)", "OP(T[5,3,4], keepdims=0)",
     "OP(T[4,9]{1,1,0,0}, axis=1, select_last_index=1)", "OP(T[0,3], axis=1)",
     "OP(T[3,1031], axis=1)", "!OP(T[3], axis=1)"}},
    {"CumSum CumProd@26", WIDE_NUMBERS, {"OP(T[3,7]{1..2}, const int64[]{1})",
     "OP(T[4,3]{1..2}, int32[]{0}, exclusive=1, reverse=1)", "OP(T[2,0], const int64[]{-1})"}},
    {"Softmax LogSoftmax", FLOATS, {"OP(T[3,37])", "OP(T[3,5,7], axis=1)", "OP(T[0,3])", "OP(T[1])",
     "OP(T[2,4]{1024,1000,-inf,1016})", "OP@11(T[2,3,4])", "OP(T[17,1031])", "!OP(T[3], axis=2)"}},
    {"TopK", WIDE_NUMBERS, {"OP(T[3,37], {5}):2", "OP(T[9,4], int64[1]{9}, axis=0, largest=0):2",
     "OP(T[3,4], {0}):2", "OP(T[2,1031], {7}):2", "!OP(T[3], int64[1]{4}):2"}},
    {"Unique", "int64 float32 uint8", {"OP(T[37]{0..9}):4", "OP(T[3,5]{2,1,2,0}, sorted=0):4",
     "OP(T[6,2]{0..1}, axis=0):4", "OP(T[0])"}},
    {"NonZero", EACH_WIDTH, {"OP(T[3,7]{0,1,1,0})", "OP(T[5]{0})", "OP(T[0,2])"}},

    /* ---- Moving elements ---- */
    {"Concat", ANY_TYPE, {"OP(T[2,3], T[2,5], const T[2,1], axis=1)", "OP(T[2,3], T[4,3], axis=0)",
     "OP(T[2,0], T[2,3], axis=-1)", "OP(T[3], axis=0)", "!OP(T[2,3], T[3,3], axis=1)"}},
    {"Gather", ANY_TYPE, {"OP(T[9,5], int64[2,3]{-9..8})", "OP(T[3,7,2], int32[]{4}, axis=1)",
     "OP(const T[37,19], int64[5]{0..36})", "OP(T[4,3], {})", "OP(T[5], {4,0})",
     "!OP(T[4,3], int64[2]{1,4})"}},
    {"GatherElements", EACH_WIDTH, {"OP(T[4,5], int64[4,3]{-5..4}, axis=1)",
     "OP(T[4,5], int32[6,2]{0..3})", "!OP(T[4], int64[1]{-5})"}},
    {"GatherND", EACH_WIDTH, {"OP(T[4,4,3], int64[5,2]{-4..3})",
     "OP(T[2,4,3], int64[2,3,1]{0..3}, batch_dims=1)", "!OP(T[4], int64[1,1]{4})"}},
    {"ScatterElements Scatter@10", EACH_WIDTH, {"OP(T[2,5], int64[2,2]{4,0,1,3}, T[2,2], axis=1)",
     "OP(T[4], const int32[2]{3,1}, T[2])", "!OP(T[4], int64[1]{4}, T[1])"}},
    {"ScatterElements", "float32 int64", {"OP(T[3], int64[7]{0..2}, T[7], reduction='add')",
     "OP(T[3], int64[7]{0..2}, T[7], reduction='max')"}},
    {"ScatterND", "float32 int64", {"OP(T[4,3], int64[2,1]{3,0}, T[2,3])",
     "OP(T[3,3], int64[7,2]{0..2}, T[7], reduction='add')", "!OP(T[4], int64[1,1]{9}, T[1])"}},
    {"TensorScatter@24", "float32 float16", {"OP(T[2,3,7,4], T[2,3,2,4], int64[2]{5,1})"}},
    {"Compress", EACH_WIDTH, {"OP(T[5,3], bool[5], axis=0)", "OP(T[2,3], bool[4]{0})"}},
    {"Pad", "float32 float16 int64 uint8", {"OP(T[3,5], {1,0,2,3})", "OP(T[3,5], {1,2}, T[]{3}, {1})",
     "OP(T[3,5], int64[4]{2,1,1,3}, mode='reflect')", "OP(T[3,5], {2,1,1,3}, mode='edge')",
     "OP@19(T[3,5], {2,1,1,3}, mode='wrap')", "OP(T[3,5], {0,-1,1,-2})", "OP(T[0,2], {1,0,1,0})",
     "OP@10(T[3], pads=[1,2], value=1.5)"}},
    {"Tile", EACH_WIDTH, {"OP(T[2,3], {2,3})", "OP(T[3], int64[1]{0})"}},
    {"Trilu", EACH_WIDTH, {"OP(T[2,4,5])", "OP(T[5,4], int64[]{-1}, upper=0)", "OP(T[0,3])"}},
    {"ReverseSequence", "float32 int64", {"OP(T[5,3,2], int64[3]{5,1,3})",
     "OP(T[3,5], int64[3]{2,5,4}, batch_axis=0, time_axis=1)"}},
    {"OneHot", "float32 int64", {"OP(int64[2,3]{-4..5}, const int64[]{4}, const T[2]{2,5})",
     "OP(int32[3]{0..3}, int64[]{4}, T[2]{0,1}, axis=0)"}},
    {"Range", "int64 int32 float32", {"OP(T[]{2}, T[]{11}, T[]{2})", "OP(T[]{5}, T[]{-3}, T[]{-3})",
     "OP(T[]{3}, T[]{3}, T[]{1})"}},
    {"ConstantOfShape", EACH_WIDTH, {"OP(int64[2]{3,5}, value=T[1]{1})", "OP(int64[0], value=T[1]{1})",
     "OP(int64[2]{3,0})", "OP(int64[1]{4})", "!OP(int64[1]{-1})"}},
    {"RandomNormalLike RandomUniformLike", "float32 float16", {"OP(T[3,7])"}},

    /* ---- What the core runs or rewrites, unless a provider has a kernel ---- */
    {"Identity Shape Size Flatten Transpose Dropout", "float32", {"OP(T[2,3,5])", "OP(T[2,0,3])"}},
    {"Transpose", EACH_WIDTH, {"OP(T[2,3,5], perm=[1,2,0])", "OP(T[37,19])"}},
    {"Reshape", EACH_WIDTH, {"OP(T[2,3,4], {0,-1})", "OP(T[1], {})", "!OP(T[2,3], int64[1]{5})"}},
    {"Squeeze Unsqueeze", "float32 int64", {"OP(T[3,1,2], {1})"}},
    {"Expand", EACH_WIDTH, {"OP(T[3,1], {2,1,4})", "OP(T[], int64[1]{5})"}},
    {"Slice", EACH_WIDTH, {"OP(T[5,7], {1,-5}, {4,100})", "OP(T[5,7], {6}, {0}, {1}, {-2})",
     "OP(T[5], int64[1]{3}, int64[1]{2})"}},
    {"Split", EACH_WIDTH, {"OP(T[2,7], {3,4}, axis=1):2", "OP(T[7,2], num_outputs=3):3"}},
    {"GlobalAveragePool GlobalMaxPool GlobalLpPool Hardmax LpNormalization Shrink "
     "MeanVarianceNormalization", "float32", {"OP(T[2,3,5,7])"}},
    {"DepthToSpace SpaceToDepth", "float32", {"OP(T[1,8,4,6], blocksize=2)"}},
    {"LRN", "float32", {"OP(T[2,5,3,3], size=3)"}},
    {"Attention@23", "float32", {"OP(T[2,4,5,8], T[2,2,5,8], T[2,2,5,8], is_causal=1)"}},

    /* ---- Products ---- */
    {"MatMul", WIDE_NUMBERS, {"OP(T[5,19], T[19,37])", "OP(T[2,5,19], const T[19,37])",
     "OP(T[2,1,3,7], T[4,7,5])", "OP(T[7], T[7])", "OP(T[3,7], T[7])", "OP(T[7], const T[7,3])",
     "OP(T[4,0], T[0,3])", "OP(T[0,4], const T[4,3])", "OP(const T[3,7], T[7,5])",
     "OP(T[35,131], const T[131,67])", "OP(T[35,131], T[131,67])", "!OP(T[2,3], T[4,2])"}},
    {"Gemm", FLOATS, {"OP(T[5,19], const T[37,19], const T[37], transB=1)",
     "OP(T[19,5], T[19,7], T[5,1], transA=1, alpha=0.5, beta=2.0)", "OP(T[1,19], const T[19,37])",
     "OP(T[3,4], T[4,5], T[])", "OP(T[3,0], T[0,5], T[3,5])", "!OP(T[2,3], T[4,2])"}},
    {"Einsum", "float32 float64 int64", {"OP(T[2,3,7], T[2,7,5], equation='bij,bjk->bik')",
     "OP(T[4,4], equation='ii->i')", "OP(T[2,3,4], T[4], equation='...j,j')"}},
    {"Det", "float32 float64", {"OP(T[2,3,3])"}},
    {"Conv", FLOATS, {"OP(T[2,3,9,11], const T[5,3,3,3], const T[5], pads=[1,1,1,1])",
     "OP(T[1,4,19], T[6,2,3], group=2, strides=[2], dilations=[2])",
     "OP(T[1,5,17], const T[5,1,5], group=5, pads=[4,0])", "OP(T[1,7,5,5], const T[9,7,1,1])",
     "OP(T[1,2,7,8], const T[3,2,2,3], auto_pad='SAME_LOWER', strides=[2,2])",
     "OP(T[1,2,4,5,3], const T[3,2,2,2,2])", "OP(T[0,2,5], const T[3,2,3])",
     "OP(T[1,17,15,15]" SMALL ", const T[19,17,3,3]" SMALL ")", "!OP(T[1,3,5], const T[2,4,3])"}},
    {"ConvTranspose", "float32 float16", {"OP(T[2,3,4,5], const T[3,2,3,3], const T[2], strides=[2,2])",
     "OP(T[1,4,7], T[4,3,3], group=2, pads=[1,0], strides=[3], output_padding=[1])"}},
    {"DeformConv@19", "float32", {"OP(T[1,2,4,4], T[3,2,2,2], T[1,8,3,3])"}},
    {"Col2Im", "float32", {"OP(T[1,8,9], {4,4}, {2,2})"}},
    {"DFT", "float32", {"OP(T[2,12,1])", "OP(T[2,7,2], inverse=1)"}},

    /* ---- Normalising, pooling and resampling ---- */
    {"LayerNormalization", FLOATS, {"OP(T[3,37], const T[37], const T[37])",
     "OP(T[2,3,5], T[3,5], axis=1, epsilon=0.125):3", "OP(T[0,4], const T[4])",
     "OP(T[17,515], const T[515], const T[515])", "!OP(T[3,4], T[5])"}},
    {"RMSNormalization@23", FLOATS, {"OP(T[3,37], const T[37])", "OP(T[2,3,5], T[3,5], axis=1)"}},
    {"BatchNormalization", FLOATS,
     {"OP(T[2,3,5,7], const T[3], const T[3], const T[3], const T[3]{0.5..2})",
      "OP(T[4,3], T[3], T[3], T[3], T[3]{0.5..2}, epsilon=0.125)"}},
    {"InstanceNormalization", FLOATS, {"OP(T[2,3,5,7], const T[3], const T[3])"}},
    {"GroupNormalization@21", FLOATS, {"OP(T[2,6,7], const T[6], T[6], num_groups=3)"}},
    {"MaxPool AveragePool LpPool", "float32 float16", {"OP(T[2,3,7,9], kernel_shape=[3,2])",
     "OP(T[1,2,11], kernel_shape=[3], strides=[2], pads=[1,1])",
     "OP(T[1,2,6,6], kernel_shape=[3,3], strides=[2,2], ceil_mode=1)",
     "OP(T[1,1,5,5], kernel_shape=[2,2], auto_pad='SAME_UPPER')"}},
    {"MaxPool", "float32", {"OP(T[1,2,7]{3,1,4,0,5,9,2}, kernel_shape=[2], dilations=[2]):2"}},
    {"AveragePool", "float32", {"OP(T[1,2,7], kernel_shape=[3], pads=[1,1], count_include_pad=1)"}},
    {"Resize", "float32 float16", {"OP(T[1,2,3,5], _, const float32[4]{1,1,2,2})",
     "OP(T[1,2,3,5], _, _, int64[4]{1,2,7,4}, mode='linear')",
     "OP(T[1,1,4,4], _, _, {1,1,6,7}, mode='cubic', coordinate_transformation_mode='align_corners')"}},
    {"GridSample@20", "float32", {"OP(T[1,2,4,5], T[1,3,3,2]{-1.25..1.25})"}},
    {"RoiAlign", "float32", {"OP(T[1,2,6,6], T[2,4]{0,1,4,5}, int64[2]{0}, output_height=2)"}},
    {"MaxRoiPool", "float32", {"OP(T[1,2,6,6], T[1,5]{0,0,1,4,5}, pooled_shape=[2,2])"}},
    {"NonMaxSuppression", "float32",
     {"OP(T[1,3,4]{0,0,2,2,0,0,2,3,5,5,6,6}, T[1,1,3]{0.5,0.75,0.25}, {3}, const T[1]{0.5})"}},

    /* ---- Recurrent layers ---- */
    {"RNN", FLOATS, {RECURRENT("5", "10", "2")}},
    {"GRU", FLOATS, {RECURRENT("15", "30", "2"),
     "OP(T[4,2,7], const T[1,15,7]" SMALL ", const T[1,15,5]" SMALL ", const T[1,30], "
     "hidden_size=5, linear_before_reset=1)"}},
    {"LSTM", FLOATS, {RECURRENT("20", "40", "3"),
     "OP(T[4,2,7], const T[1,20,7]" SMALL ", const T[1,20,5]" SMALL ", _, _, T[1,2,5], T[1,2,5], "
     "const T[1,15]" SMALL ", hidden_size=5):3"}},

    /* ---- Quantised ---- */
    {"QuantizeLinear@21", "uint8 int8 int4", {"OP(float32[3,37], const float32[]{0.25}, const T[]{3})",
     "OP(float32[2,3,5], float32[3]{0.125,0.5,0.25}, T[3]{0..3})"}},
    {"DequantizeLinear@21", "uint8 int8 int4", {"OP(T[3,37], const float32[]{0.25}, const T[]{3})",
     "OP(T[3,8], float32[3,2]" SCALE ", axis=1, block_size=4)"}},
    {"DynamicQuantizeLinear", "float32", {"OP(T[3,7]{-1,0.25,2.984375,1.5}):3"}},
    {"MatMulInteger", "uint8 int8", {"OP(T[5,19]{0..127}, const int8[19,37]{-127..127}, T[]{3})",
     "OP(T[3,7], T[7,5], _, T[]{2})"}},
    {"ConvInteger", "uint8", {"OP(T[1,3,7,7]{0..255}, const T[4,3,3,3], T[]{3}, pads=[1,1,1,1])"}},
    {"QLinearMatMul", "uint8 int8", {"OP(T[5,19], const float32[]{0.5}, const T[]{1}, const T[19,7], "
     "const float32[]{0.5}, const T[]{2}, const float32[]{2}, const T[]{5})"}},
    {"QLinearConv", "uint8", {"OP(T[1,2,5,5], const float32[]{0.5}, const T[]{1}, const T[3,2,3,3], "
     "const float32[]{0.5}, const T[]{2}, const float32[]{2}, const T[]{5})"}},
    {"com.microsoft::DynamicQuantizeMatMul", "int8",
     {"OP(float32[5,19], const T[19,37], const float32[37]" SCALE ")"}},
    {"com.microsoft::MatMulIntegerToFloat", "int8",
     {"OP(uint8[5,19], const T[19,37], float32[]{0.5}, const float32[]{0.25})"}},
    {"com.microsoft::MatMulNBits weft::MatMulNBits", "float32",
     {"OP(T[3,64], const uint8[19,2,16]{0..255}, const T[38]" SCALE ", K=64, N=19, bits=4, "
      "block_size=32)"}},
    {"com.microsoft::GatherBlockQuantized", "int4",
     {"OP(const T[9,32], int64[4]{0..8}, const float32[9,2]" SCALE ", block_size=16)"}},
    {"com.microsoft::DynamicQuantizeLSTM", "int8",
     {"OP(float32[1,2,7], const T[1,7,20], const T[1,5,20], _, _, _, _, _, const float32[1]{0.0625}, "
      "const T[1]{0}, const float32[1]{0.0625}, const T[1]{0}, hidden_size=5)"}},

    /* ---- Text and labels ---- */
    {"StringConcat@20 Equal@19", "string", {"OP(T[3,5], T[5])", "OP(T[0], T[])"}},
    {"StringSplit@20", "string", {"OP(T[2,5]):2"}},
    {"StringNormalizer", "string", {"OP(T[9], case_change_action='UPPER', stopwords=['the'])"}},
    {"RegexFullMatch@20", "string", {"OP(T[9], pattern='.*warp')"}},
    {"TfIdfVectorizer", "int64", {"OP(T[2,9]{1..3}, mode='TF', min_gram_length=1, max_gram_length=2, "
     "max_skip_count=0, ngram_counts=[0,2], ngram_indexes=[0,1,2], pool_int64s=[1,2,2,3])"}},
    {"ai.onnx.ml::LabelEncoder", "string",
     {"OP(T[9], keys_strings=['warp','the'], values_int64s=[4,7])"}},
    {"ai.onnx.ml::TreeEnsemble", "float32", {"OP(T[5,2], n_targets=1, tree_roots=[0], "
     "nodes_featureids=[1], nodes_modes=uint8[1]{0}, nodes_splits=T[1]{0}, nodes_trueleafs=[1], "
     "nodes_truenodeids=[0], nodes_falseleafs=[1], nodes_falsenodeids=[1], leaf_targetids=[0,0], "
     "leaf_weights=T[2]{3,5})"}},

    /* ---- The nodes that the core makes ---- */
    {"weft::MatMul", "float32 float16", {"OP(T[2,5,19], const T[19,37], const T[37], activation='Relu')",
     "OP(T[1,19], const T[19,37], activation='Gelu')", "OP(T[0,4], const T[4,3], const T[3])"}},
    {"weft::Gemm", "float32 float16",
     {"OP(T[5,19]" SMALL ", const T[37,19], const T[37], transB=1, activation='Tanh')"}},
    {"weft::Conv", "float32 float16", {"OP(T[2,3,19], const T[5,3,3], const T[5], activation='Swish')"}},
    {"weft::LayerNormalization", "float32 float16",
     {"OP(T[3,37], const T[37], const T[37], epsilon=0.125)"}},
    {"weft::RMSNormalization", "float32 float16", {"OP(T[3,37], const T[37], epsilon=0.125)"}},
    {"weft::Rotary", "float32 float16", {"Identity(T[2,3,5,8]); Slice($0, {0}, {4}, {3}); "
     "Slice($0, {4}, {8}, {3}); OP($0, T[5,8], T[5,8], $1, $2)"}},
    {"weft::Attention", "float32 float16", {"OP(T[2,3,5,8], T[2,3,7,8], T[2,3,7,4], scale=0.25)",
     "OP(T[2,3,1,8], T[2,1,37,8], T[2,1,37,8], T[2,1,1,37], scale=0.25, perm=[0,2,1,3])",
     "OP(T[2,5,8], T[2,8,7], T[2,7,4], _, bool[5,7]{1,1,0}, fill=-1024.0, transposed_keys=1)",
     "OP(T[2,35,16], T[2,67,16], T[2,67,16], scale=0.25)"}},
    {"weft::Gather", "float32", {"OP(const T[37,19], int64[2,3]{0..36})",
     "OP(const T[19,37], int64[5]{0..36}, transposed=1)"}},
    {"weft::QuantizedMatMul", "int8", {"OP(uint8[5,19], const T[19,37], const float32[37], "
     "float32[]{0.5}, uint8[]{3}, const float32[37]" SCALE ")"}},
    {"weft::QuantizedGather", "int8", {"OP(const T[9,19], int64[4]{0..8}, const float32[9]" SCALE
     ", gather_axis=0, quantize_axis=0, block_size=0)"}},
    {"weft::Select", "float32", {"OP(int64[3]{3,2,4}, int64[2]{1,3}, int64[3,4]{0,0,0,0,1,1,0,0,2,1,0,0}, "
     "T[3,3]{-1,1,1,-2,1,1,-0.5,1,1}, int64[1,3]{2,5,0}, T[1]{1}, T[3,301]{-8..8}):4"}},
    {"weft::Dense", EACH_WIDTH, {"Transpose(T[3,5,7]); OP($0)", "Expand(T[3,1], {2,3,5}); OP($0)"}},
    {"weft::Chain", "float32 float16", {"Mul(T[3,37], T[37]); Add($0, const T[]); Tanh($1)",
     "Sub(T[5,1], T[5,1]); Relu($0); Mul($1, T[2,5,7]); Add($2, $0)"}},
    {0},
};
/* clang-format on */
