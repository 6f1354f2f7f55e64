/* The elements of made-up tensors. */
#ifndef TOOLS_CLI_CHECK_SAMPLES_H
#define TOOLS_CLI_CHECK_SAMPLES_H

#include "tools/cli/cli.h"

/* Repeats the numbers through a tensor of booleans, integers or floats of 16 bits or more. */
void fill_with_numbers(weft_value *tensor, const double *numbers, size_t count);

/*
 * Draws each element from a range, or from a list of words. Floats are exact in bfloat16 and
 * float16, so that no provider's rounding of an input moves it across a step, such as Floor's.
 */
void fill_at_random(weft_value *tensor, double low, double high, unsigned *seed);

/* A copy of a tensor of numbers with its elements in reverse order. */
weft_status reverse_elements(const weft_value *tensor, weft_value **reversed);

#endif
