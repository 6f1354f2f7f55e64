/* _native.Session. session.c opens and describes one, and run.c runs it. */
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
    pooled_run *idle; /* guarded by the GIL */
} session_object;

/* The position of an input or output, from a name that Python gave. */
bool find_input(const session_object *self, PyObject *name, size_t *index);
bool find_output(const session_object *self, PyObject *name, size_t *index);

void free_idle_runs(session_object *self);

/* Methods; _native.pyi describes them. */
PyObject *session_run(session_object *self, PyObject *const *arguments, Py_ssize_t count);
PyObject *session_run_bound(session_object *self, PyObject *arguments);

#endif
