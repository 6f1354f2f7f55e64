/*
 * From the text of a case to a model and its inputs. A case is nodes with "; " between them:
 *
 *   Pow(float32[2,3]{0.5..2}, const int64[]{3})    a range to draw from, or numbers to repeat
 *   ReduceSum(int32[2,3], {0,1}, keepdims=0)       a constant int64 list; an attribute
 *   Clip@13(float32[4], _, float32[]{1})           an opset; an input that is left out
 *   Expand(int8[3,1], {3,5}); Unique($0):2         a node's first output; the number of outputs
 *
 * An attribute is 1, 1.5, 'text', a [list] of one of those, a tensor, or a type for its number.
 */
#ifndef TOOLS_CLI_CHECK_NOTATION_H
#define TOOLS_CLI_CHECK_NOTATION_H

#include "tools/cli/check/onnx_writer.h"

#define MOST_CASE_INPUTS 16

typedef struct made_case {
    message model;
    size_t input_count;
    weft_value *inputs[MOST_CASE_INPUTS];
} made_case;

/* The same text gives the same elements. Free the case, also after a failure. */
weft_status make_case(const char *text, made_case *made);
void free_case(made_case *made);

#endif
