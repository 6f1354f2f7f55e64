/* Element types, and which of them an operator takes. */
#ifndef PROVIDERS_COMMON_TYPES_H
#define PROVIDERS_COMMON_TYPES_H

#include "providers/common/host.h"

typedef struct type_traits {
    uint8_t size;
    uint8_t wide;
} type_traits;

extern const type_traits element_types[WEFT_INT2 + 1];

/* These take only types that check_types() has let through. */
static inline size_t element_size(weft_type type)
{
    return element_types[type].size;
}

/*
 * Arithmetic exists for five types: float32, float64, int64, uint64 and bool. This is the one of
 * them that holds every value of `type`, or WEFT_UNDEFINED for strings, complex numbers and
 * small types.
 */
static inline weft_type wide_type(weft_type type)
{
    return (weft_type)element_types[type].wide;
}

static inline bool is_floating(weft_type type)
{
    return wide_type(type) == WEFT_FLOAT32 || type == WEFT_FLOAT64;
}

/* The 8-bit floats and the types of 4 and 2 bits, which are only moved and cast. */
static inline bool is_small(weft_type type)
{
    return element_size(type) == 1 && wide_type(type) == WEFT_UNDEFINED;
}

/* The address of an element, counted from `data` in either direction. */
static inline void *element_at(const void *data, ptrdiff_t index, weft_type type)
{
    return (char *)data + index * (ptrdiff_t)element_size(type);
}

/* An element of a dense float32 or float64 tensor. */
static inline double real_at(const weft_tensor *tensor, size_t index)
{
    if (tensor->type == WEFT_FLOAT32) {
        return ((const float *)tensor->data)[index];
    }
    return ((const double *)tensor->data)[index];
}

static inline void set_real(const weft_tensor *tensor, size_t index, double number)
{
    if (tensor->type == WEFT_FLOAT32) {
        ((float *)tensor->data)[index] = (float)number;
    } else {
        ((double *)tensor->data)[index] = number;
    }
}

/*
 * NULL if a node's types fit a signature such as "AiA>A", or why they do not. There is a letter for
 * each input, then for each output, and the last letter of each list covers any further ones:
 *
 *   a  any type    n  number            r  number or bool    c  that, or a small type
 *   b  bool        f  floating point    i  int32 or int64    l  int64
 *   s  string      Z  integer
 *
 * Capitals mean the same, and all of them stand for one and the same type.
 */
const char *check_types(const weft_setup *setup, const char *signature);

/* The `supports` of a kernel whose `data` is its signature. */
const char *supports_signature(const weft_setup *setup);

#define SIGNATURE(text) .data = (text), .supports = supports_signature

/* The same for a kernel that leaves 16-bit floats to the core, which casts them to float32. */
const char *check_wide_types(const weft_setup *setup, const char *signature);
const char *supports_wide_signature(const weft_setup *setup);

#define WIDE_SIGNATURE(text) .data = (text), .supports = supports_wide_signature

/* NULL if `type` is of the kind that a letter names, or else that kind in words. */
const char *check_type(char letter, weft_type type);

#endif
