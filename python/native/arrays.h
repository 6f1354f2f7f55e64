/* Between numpy's arrays and the library's values. Only arrays.c sees numpy's headers. */
#ifndef PYTHON_ARRAYS_H
#define PYTHON_ARRAYS_H

#include "native.h"

/* Whether `object` is an array of numbers of numpy's own, with a type and rank that Weft has. */
bool is_plain_array(PyObject *object);

/*
 * A value that keeps the array and shares its elements, or a copy if they are strided, unaligned,
 * byte-swapped or strings. `writable`, which may be NULL, tells whether they may be changed.
 */
weft_value *value_from_array(PyObject *object, bool *writable);

/* A view of a host tensor that retains it, a copy of strings, or a list for a sequence. */
PyObject *array_from_value(weft_value *value, bool writable);

/* Elements on the host that `owner` keeps alive. */
typedef struct array_view {
    weft_type type;
    size_t rank; /* at most WEFT_MAX_RANK */
    const int64_t *dims;
    const int64_t *strides; /* in elements; NULL if dense */
    void *data;
    bool writable;
} array_view;

/* Takes the reference to `owner`, also on failure. */
PyObject *array_over(const array_view *view, PyObject *owner);

#endif
