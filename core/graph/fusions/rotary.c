/*
 * Rotary positions: x * cos + rotate_half(x) * sin. The two halves stay views of x, made by the
 * model's own Slice or Split, so the fused node is right wherever they are cut.
 */
#include "core/graph/fusions.h"

enum {
    X = 1,
    COSINES,
    SINES,
    FRONT,
    BACK,
    JOINED
};

#define ROTATED (&(const term){JOINED, "Concat", .inputs = {OP("Neg", ANY(BACK)), ANY(FRONT)}})

static bool is_part_of(const value *part, const value *whole)
{
    const weft_node *node = part->producer;
    return node != NULL && (node_is(node, "Slice") || node_is(node, "Split")) &&
           node_input(node, 0) == whole;
}

static bool describe_rotary(const match *found, recipe *fused)
{
    value *const *named = found->named;
    const bool swapped = is_part_of(named[FRONT], named[COSINES]);
    value *x = named[swapped ? COSINES : X];
    value *cosines = named[swapped ? X : COSINES];
    *fused = (recipe){WEFT_DOMAIN, "Rotary", WEFT_OPSET,
                      .inputs = {x, cosines, named[SINES], named[FRONT], named[BACK]}};
    return is_part_of(named[FRONT], x) && is_part_of(named[BACK], x) &&
           node_int(named[JOINED]->producer, "axis", 0) == -1;
}

const fusion rotary_fusions[] = {
    {OP("Add", OP("Mul", ANY(X), ANY(COSINES)), OP("Mul", ROTATED, ANY(SINES))), describe_rotary},
    {NULL, NULL},
};
