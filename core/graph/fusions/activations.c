/* Activations that exporters spell out. */
#include "core/graph/fusions.h"

enum {
    X = 1
};

/* ---- GELU: x/2 * (1 + curve), with the product in any of its three groupings ---- */

static const term over_root_two = {
    .forms = {OP("Div", ANY(X), NUMBER(1.41421356F)), OP("Mul", ANY(X), NUMBER(0.70710678F))},
};

static const term erf_curve = {.op = "Add", .inputs = {OP("Erf", &over_root_two), NUMBER(1)}};

static const term square = {.op = "Mul", .inputs = {ANY(X), ANY(X)}};
static const term cube = {.forms = {OP("Pow", ANY(X), NUMBER(3)), OP("Mul", &square, ANY(X))}};
static const term cubic = {.op = "Add", .inputs = {OP("Mul", &cube, NUMBER(0.044715F)), ANY(X)}};

/* 1 + 0.044715 * x * x, for the same polynomial with x taken out. */
static const term small_x = {.op = "Mul", .inputs = {ANY(X), NUMBER(0.044715F)}};
static const term quadratic = {.op = "Add", .inputs = {OP("Mul", &small_x, ANY(X)), NUMBER(1)}};

static const term slope = {.is_number = true, .number = 0.79788456F};
static const term tanh_argument = {
    .forms = {OP("Mul", &cubic, &slope), OP("Mul", OP("Mul", ANY(X), &slope), &quadratic)},
};

static const term tanh_curve = {.op = "Add", .inputs = {OP("Tanh", &tanh_argument), NUMBER(1)}};

#define HALF_OF_PRODUCT(curve) OP("Mul", OP("Mul", curve, ANY(X)), NUMBER(0.5F))
#define HALF_OF_INPUT(curve) OP("Mul", curve, OP("Mul", ANY(X), NUMBER(0.5F)))
#define HALF_OF_CURVE(curve) OP("Mul", OP("Mul", curve, NUMBER(0.5F)), ANY(X))

static bool describe_gelu(const match *found, recipe *fused)
{
    *fused = (recipe){"", "Gelu", 20, .inputs = {found->named[X]}};
    return true;
}

static bool describe_gelu_tanh(const match *found, recipe *fused)
{
    static const char *const approximation = "tanh";
    describe_gelu(found, fused);
    recipe_add_string(fused, "approximate", &approximation);
    return true;
}

/* ---- SiLU, which the standard calls Swish ---- */

static bool describe_swish(const match *found, recipe *fused)
{
    *fused = (recipe){"", "Swish", 24, .inputs = {found->named[X]}};
    return true;
}

const fusion activation_fusions[] = {
    {HALF_OF_PRODUCT(&erf_curve), describe_gelu},
    {HALF_OF_INPUT(&erf_curve), describe_gelu},
    {HALF_OF_CURVE(&erf_curve), describe_gelu},
    {HALF_OF_PRODUCT(&tanh_curve), describe_gelu_tanh},
    {HALF_OF_INPUT(&tanh_curve), describe_gelu_tanh},
    {HALF_OF_CURVE(&tanh_curve), describe_gelu_tanh},
    {OP("Mul", OP("Sigmoid", ANY(X)), ANY(X)), describe_swish},
    {NULL, NULL},
};
