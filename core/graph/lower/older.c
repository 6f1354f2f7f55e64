/* Forms that later opsets have dropped. */
#include "core/graph/lower/rules.h"

/* Before opset 7, the second operand's axes could begin at any axis of the first. */
static void align_and_apply(lowering *to, long long axis)
{
    if (axis >= 0) {
        emit(to,
             "rest = Max(Sub(Sub(Rank(a), Rank(b)), %lld), 0);"
             "b = Reshape(b, Concat(Shape(b), Expand(1, [rest]), axis=0))",
             axis);
    }
    emit(to, "y = %s(a, b)", to->node->op);
}

static void lower_binary(lowering *to)
{
    align_and_apply(to, integer(to, "broadcast", 0) != 0 ? integer(to, "axis", -1) : -1);
}

static void lower_prelu(lowering *to)
{
    align_and_apply(to, 1);
}

static void lower_reshape(lowering *to)
{
    emit(to, "y = Reshape(x, @shape)");
}

static void lower_upsample(lowering *to)
{
    static const char *const modes[] = {"nearest", "linear", "bilinear", NULL};
    const attribute *listed = node_attribute(to->node, "scales", ATTRIBUTE_FLOATS);
    to->real = WEFT_FLOAT32;
    for (size_t i = 0; listed != NULL && i < listed->count && i <= WEFT_MAX_RANK; i++) {
        emit(to,
             i == 0 ? "scales = Reshape(%f, [1])"
                    : "scales = Concat(scales, Reshape(%f, [1]), axis=0)",
             listed->floats[i]);
    }
    if (!has(to, "scales")) {
        emit(to, "scales = Concat(Expand(1., [2]), Reshape(%f, [1]), Reshape(%f, [1]), axis=0)",
             real(to, "height_scale", 0), real(to, "width_scale", 0));
    }
    emit(to,
         "y = Resize(x, roi, scales, mode=%s, coordinate_transformation_mode='asymmetric',"
         "           nearest_mode='floor')",
         modes[choice(to, "mode", modes) > 0]);
}

#define BINARY(op)                                                                                 \
    {                                                                                              \
        op, "a b", "y", lower_binary, 6                                                            \
    }

const lowering_rule older_rules[] = {
    BINARY("Add"),
    BINARY("And"),
    BINARY("Div"),
    BINARY("Equal"),
    BINARY("Greater"),
    BINARY("Less"),
    BINARY("Mul"),
    BINARY("Or"),
    BINARY("Pow"),
    BINARY("Sub"),
    BINARY("Xor"),
    {"PRelu", "a b", "y", lower_prelu, 6},
    {"Reshape", "x", "y", lower_reshape, 4},
    {"Upsample", "x scales?", "y", .lower = lower_upsample},
    {0},
};
