/* NumPy's strings: all of one width, padded with zeros, in UTF-32 (type U) or as bytes (type S). */
#ifndef TOOLS_CLI_NPY_STRINGS_H
#define TOOLS_CLI_NPY_STRINGS_H

#include "tools/cli/cli.h"

typedef struct npy_text {
    size_t width; /* characters in each string; at least 1 */
    bool is_unicode;
    bool swapped;
} npy_text;

static inline size_t npy_text_size(npy_text form)
{
    return form.width * (form.is_unicode ? sizeof(int32_t) : 1);
}

/* Turns `count` strings into UTF-8 where they lie, and points `strings` at them. */
weft_status npy_strings_decode(npy_text form, uint8_t *elements, size_t count,
                               weft_string *strings);

/* The width of type U that holds a tensor's strings, or 0 if they would not come back the same. */
size_t npy_strings_width(const weft_value *value);

void npy_strings_write(const weft_value *value, size_t width, FILE *stream);

#endif
