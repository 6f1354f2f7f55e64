/* Between the arguments and results of `run` or `feed`, and arrays that follow the signature. */
#ifndef PYTHON_FEEDS_H
#define PYTHON_FEEDS_H

#include "session.h"

/* The arguments of both. */
enum {
    RUN_OUTPUT_NAMES,
    RUN_FEEDS,
    RUN_CONVERT,
    RUN_CONTROL,
    RUN_ARGUMENT_COUNT
};

/* `count` NULLs. Free them with free_values(), which releases those that are set. */
weft_value **new_values(size_t count);
void free_values(weft_value **values, size_t count);

/* Replaces `*value` with a feed for an input. What is not a plain array goes to `convert`. */
bool read_feed(PyObject *feed, size_t index, PyObject *convert, weft_value **value);

/* The same for a dictionary of them. */
bool read_feeds(const session_object *self, PyObject *feeds, PyObject *convert,
                weft_value **inputs);

/* The positions of the outputs that `names` asks for, as a tuple; `all` if it is None or empty. */
PyObject *wanted_outputs(const session_object *self, PyObject *names, PyObject *all);

/* A list of the outputs at `positions`. */
PyObject *collect_arrays(weft_value *const *outputs, PyObject *positions);

#endif
