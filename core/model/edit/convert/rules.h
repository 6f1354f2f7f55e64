/* What ONNX's schemas say about the floating-point types of each standard operator. */
#ifndef CORE_MODEL_EDIT_CONVERT_RULES_H
#define CORE_MODEL_EDIT_CONVERT_RULES_H

#include "core/model/edit/editable.h"

/* Later than any opset. */
#define NEVER 1000

/* Where numbers come from. What is computed from several kinds is of the last of them. */
typedef enum origin {
    FROM_CONSTANTS,
    FROM_SIZES,
    FROM_INTEGERS, /* such as lengths and positions */
    FROM_INPUTS,
    FROM_QUANTIZED, /* sums of integer products, and their scales */
    FROM_WEIGHTS
} origin;

typedef enum exactness {
    MAY_ROUND,
    EXACT_ON_COUNTS, /* rounding a size or a position would change the result altogether */
    ALWAYS_EXACT
} exactness;

/*
 * `ports` has a letter for each input, then '>' and one for each output. The last repeats.
 *
 *   T U V   type variables: the ports with one letter have one type
 *   D       an output whose type `attribute` gives; without it, that of T, or else float32
 *   t d     a sequence or an optional of T or of D
 *   A       an input of any type, which does not decide that of an output
 *   F       float32, by the schema or for the precision that it needs
 *   -       never floating-point
 *
 * It is NULL for an operator with subgraphs.
 */
typedef struct float_rule {
    const char *op;
    const char *ports;
    int bfloat16_since; /* the first opset that allows the type */
    int float16_since;
    int since; /* the first opset of this row */
    const char *attribute;
    origin origin; /* of the outputs, at least */
    exactness exactness;
} float_rule;

/* NULL for an operator of another domain, and for one whose types have to stay as they are. */
const float_rule *float_rule_of(const Onnx__NodeProto *node, int64_t opset);

#endif
