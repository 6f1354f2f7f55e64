/* _native.Value: one reference to a weft_value. */
#ifndef PYTHON_VALUE_H
#define PYTHON_VALUE_H

#include "native.h"

typedef struct value_holder {
    PyObject ob_base;
    weft_value *value;
    bool writable; /* false over a read-only array, whose pages may be so too */
} value_holder;

extern PyTypeObject *value_type;

/* Takes the reference to `value`, also on failure. NULL is passed on. */
PyObject *value_object(weft_value *value, bool writable);

/* The value that a call has left in `*value`, if it succeeded. */
weft_value *made(weft_status status, weft_value **value);

/* A tensor over elements that last as long as `owner`, which it keeps. */
weft_value *wrap_elements(weft_memory *memory, weft_type type, size_t rank, const int64_t *dims,
                          void *data, PyObject *owner);

bool check_writable(const value_holder *holder);

#endif
