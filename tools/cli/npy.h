/* NumPy's .npy format. */
#ifndef TOOLS_CLI_NPY_H
#define TOOLS_CLI_NPY_H

#include "tools/cli/cli.h"

bool npy_has_magic(const void *bytes, size_t size);

/*
 * Reads versions 1 to 3, in either byte order and either axis order. float32 is rounded if `wanted`
 * is float16 or bfloat16; any other array keeps its type.
 */
weft_status npy_read(const void *bytes, size_t size, weft_type wanted, weft_value **value);

/*
 * Fails for all but tensors of NumPy's types, and of bfloat16, which is written as float32. The
 * caller checks the stream for errors.
 */
weft_status npy_write(const weft_value *value, FILE *stream);

#endif
