/* Activations that exporters spell out. */
#include "core/graph/fusions.h"

enum {
    X = 1
};

/* ---- GELU: x/2 * (1 + curve), with the product in any of its three groupings ---- */

static const term erf_curve = {
    .op = "Add",
    .inputs = {OP("Erf", EITHER(OP("Div", ANY(X), NUMBER(1.41421356F)),
                                OP("Mul", ANY(X), NUMBER(0.70710678F)))),
               NUMBER(1)},
};

#define CUBE EITHER(OP("Pow", ANY(X), NUMBER(3)), OP("Mul", OP("Mul", ANY(X), ANY(X)), ANY(X)))
#define CUBIC OP("Add", OP("Mul", CUBE, NUMBER(0.044715F)), ANY(X))

/* The same polynomial as x * slope * (1 + 0.044715 * x * x). */
#define FACTORED_CUBIC                                                                             \
    OP("Mul", OP("Mul", ANY(X), NUMBER(0.79788456F)),                                              \
       OP("Add", OP("Mul", OP("Mul", ANY(X), NUMBER(0.044715F)), ANY(X)), NUMBER(1)))

static const term tanh_curve = {
    .op = "Add",
    .inputs = {OP("Tanh", EITHER(OP("Mul", CUBIC, NUMBER(0.79788456F)), FACTORED_CUBIC)),
               NUMBER(1)},
};

#define GELU(curve)                                                                                \
    EITHER(OP("Mul", OP("Mul", curve, ANY(X)), NUMBER(0.5F)),                                      \
           OP("Mul", curve, OP("Mul", ANY(X), NUMBER(0.5F))),                                      \
           OP("Mul", OP("Mul", curve, NUMBER(0.5F)), ANY(X)))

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
    {GELU(&erf_curve), describe_gelu},
    {GELU(&tanh_curve), describe_gelu_tanh},
    {OP("Mul", OP("Sigmoid", ANY(X)), ANY(X)), describe_swish},
    {NULL, NULL},
};
