/* All that draws random numbers comes down to RandomUniformLike and RandomNormalLike. */
#include "core/graph/lower/rules.h"

static void lower_random_uniform(lowering *to)
{
    emit(to, "y = RandomUniformLike(Expand(0., @shape), dtype=@dtype, low=@low, high=@high,"
             "                      seed=@seed)");
}

static void lower_random_normal(lowering *to)
{
    emit(to, "y = RandomNormalLike(Expand(0., @shape), dtype=@dtype, mean=@mean, scale=@scale,"
             "                     seed=@seed)");
}

static void lower_bernoulli(lowering *to)
{
    emit(to,
         "y = Cast(Less(RandomUniformLike(p, dtype=%lld, seed=@seed), Cast(p, to=%lld)), to=%lld)",
         (long long)WEFT_FLOAT64, (long long)WEFT_FLOAT64, integer(to, "dtype", to->real));
}

/* The largest of the logits, each with Gumbel noise, is a sample of their softmax. */
static void lower_multinomial(lowering *to)
{
    emit(to,
         "x = Expand(Unsqueeze(Cast(x, to=%lld), [1]), [%lld, 1]);"
         "x = Sub(x, Log(Neg(Log(RandomUniformLike(x, seed=@seed)))));"
         "y = Cast(ArgMax(x, axis=2, keepdims=0), to=%lld)",
         (long long)WEFT_FLOAT64, integer(to, "sample_size", 1), integer(to, "dtype", WEFT_INT32));
}

/* Only `training_mode` makes it drop anything. Before opset 10 the mask had the input's type. */
static void lower_dropout(lowering *to)
{
    emit(to, "y = x");
    if (gives(to, 1) || has(to, "training")) {
        emit(to, "mask = Expand(Cast(1, to=%lld), Shape(x))",
             (long long)(to->node->opset < 10 ? to->real : WEFT_BOOL));
    }
    if (!has(to, "training")) {
        return;
    }
    const long long type = to->real;
    to->real = WEFT_FLOAT32;
    emit(to, has(to, "ratio") ? "ratio = CastLike(ratio, 0.)" : "ratio = 0.5");
    if (has_attribute(to, "seed")) {
        emit(to, "mask = If(training, Less(ratio, RandomUniformLike(x, dtype=1, seed=%f)), mask)",
             (double)integer(to, "seed", 0));
    } else {
        emit(to, "mask = If(training, Less(ratio, RandomUniformLike(x, dtype=1)), mask)");
    }
    emit(to, "y = If(training, Mul(x, Cast(Where(mask, Div(1., Sub(1., ratio)), 0.), to=%lld)), x)",
         type);
}

const lowering_rule random_rules[] = {
    {"Bernoulli", "p", "y", .lower = lower_bernoulli},
    {"Dropout", "x ratio? training?", "y mask", .lower = lower_dropout},
    {"Multinomial", "x", "y", .lower = lower_multinomial},
    {"RandomNormal", "", "y", .lower = lower_random_normal},
    {"RandomUniform", "", "y", .lower = lower_random_uniform},
    {0},
};
