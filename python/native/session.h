/* _native.Session. session.c opens and describes one, run.c runs it and stream.c feeds it. */
#ifndef PYTHON_SESSION_H
#define PYTHON_SESSION_H

#include "native.h"

/* A call borrows one of these, so that each thread has its own working memory. */
typedef struct pooled_run {
    struct pooled_run *next;
    weft_run *run;
} pooled_run;

typedef struct session_object {
    PyObject ob_base;
    weft_session *session;
    PyObject *inputs; /* the position of each name; so is `outputs` */
    PyObject *outputs;
    PyObject *all_outputs;    /* a tuple of their positions */
    PyObject *stream_outputs; /* the same without the states' */
    pooled_run *idle;         /* guarded by the GIL */
} session_object;

/* The position of an input or output, from a name that Python gave. */
bool find_input(const session_object *self, PyObject *name, size_t *index);
bool find_output(const session_object *self, PyObject *name, size_t *index);

/* A state that the output feeds, or NULL. */
const weft_state *state_of_output(const weft_session *session, size_t output);

pooled_run *borrow_run(session_object *self);
void return_run(session_object *self, pooled_run *pooled);
void free_idle_runs(session_object *self);

/* Methods; _native.pyi describes them. */
PyObject *session_run(session_object *self, PyObject *const *arguments, Py_ssize_t count);
PyObject *session_run_bound(session_object *self, PyObject *arguments);
PyObject *session_stream(session_object *self, PyObject *arguments);
PyObject *session_feed(session_object *self, PyObject *arguments);

#endif
