/* The elements of a tensor on the host as doubles, whatever their type. Not for strings. */
#ifndef TOOLS_CLI_NUMBERS_H
#define TOOLS_CLI_NUMBERS_H

#include "tools/cli/cli.h"

#define NUMBER_BLOCK 1024

/* The floats in an element: 0 for a type that is compared exactly. */
size_t floats_in(weft_type type);

/* Complex numbers count as two each. */
size_t count_numbers(const weft_value *value);
double number_at(const weft_value *value, size_t index);

/* Reads a block from `first` on, or all that is left. Returns how many that was. */
size_t read_numbers(const weft_value *value, size_t first, double to[NUMBER_BLOCK]);

/* Whether weft_convert() takes the type. */
bool is_convertible(weft_type type);

/* A copy in `type` if weft_convert() can make one, else a reference to `value`, which may be NULL.
 */
weft_status convert_value(weft_value *value, weft_type type, weft_value **converted);

#endif
