#include "watch.h"

#include <math.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

/* Seconds between looks for signals, each of which may have to wait for the GIL. */
#define SIGNAL_INTERVAL 0.04

typedef struct run_control {
    PyObject ob_base;
    atomic_bool terminate;
    _Atomic double deadline; /* by now(); 0 for none */
    watch *watches;          /* guarded by the GIL */
} run_control;

static PyTypeObject *control_type;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* Whether the control lets work go on. It needs no GIL. */
static weft_status verdict(const run_control *control)
{
    if (control != NULL && control->terminate) {
        return weft_fail(WEFT_ERROR_CANCELLED, "cancelled, since RunOptions.terminate is set");
    }
    double deadline = control != NULL ? control->deadline : 0;
    if (deadline != 0 && now() >= deadline) {
        return weft_fail(WEFT_ERROR_DEADLINE, "the deadline of the RunOptions has passed");
    }
    return WEFT_OK;
}

static void tell_run(const run_control *control, weft_run *run)
{
    if (run == NULL) {
        return;
    }
    if (control->terminate) {
        weft_run_cancel(run);
    }
    weft_run_set_deadline(run, control->deadline != 0 ? fmax(control->deadline - now(), 0) : -1);
}

/* ---- Watching ---- */

bool watch_begin(watch *watching, PyObject *control, weft_run *run)
{
    *watching = (watch){.run = run, .last_look = now()};
    if (control != Py_None) {
        if (!PyObject_TypeCheck(control, control_type)) {
            PyErr_Format(PyExc_TypeError, "run_options must be a weft.RunOptions, not %R",
                         Py_TYPE(control));
            return false;
        }
        watching->control = (run_control *)control;
        if (!succeeded(verdict(watching->control))) {
            return false;
        }
        watching->next = watching->control->watches;
        watching->control->watches = watching;
        tell_run(watching->control, run);
    }
    watching->thread = PyEval_SaveThread();
    return true;
}

int watch_poll(void *user)
{
    watch *watching = user;
    if (watching->reason == WEFT_OK) {
        watching->reason = verdict(watching->control);
    }
    double time = now();
    if (watching->reason != WEFT_OK || time - watching->last_look < SIGNAL_INTERVAL) {
        return watching->reason != WEFT_OK;
    }
    watching->last_look = time;
    /* Python runs signal handlers in the main thread only. */
    if (gettid() == getpid()) {
        PyEval_RestoreThread(watching->thread);
        watching->reason = PyErr_CheckSignals() != 0 ? WEFT_ERROR_CANCELLED : WEFT_OK;
        watching->thread = PyEval_SaveThread();
    }
    return watching->reason != WEFT_OK;
}

bool watch_end(watch *watching, weft_status status)
{
    PyEval_RestoreThread(watching->thread);
    if (watching->control != NULL) {
        watch **link = &watching->control->watches;
        while (*link != watching) {
            link = &(*link)->next;
        }
        *link = watching->next;
    }
    /* The library knows only that a poll said no. */
    if (status == WEFT_ERROR_CANCELLED && watching->reason == WEFT_ERROR_DEADLINE) {
        status = weft_fail(WEFT_ERROR_DEADLINE, "the deadline of the RunOptions has passed");
    }
    return !PyErr_Occurred() && succeeded(status);
}

/* ---- _native.RunControl ---- */

static void tell_runs(const run_control *control)
{
    for (const watch *watching = control->watches; watching != NULL; watching = watching->next) {
        tell_run(control, watching->run);
    }
}

static PyObject *get_terminate(run_control *self, void *Py_UNUSED(closure))
{
    return PyBool_FromLong(self->terminate);
}

static int set_terminate(run_control *self, PyObject *value, void *Py_UNUSED(closure))
{
    int terminate = value != NULL ? PyObject_IsTrue(value) : 0;
    if (terminate < 0) {
        return -1;
    }
    self->terminate = terminate != 0;
    tell_runs(self);
    return 0;
}

static PyObject *set_deadline(run_control *self, PyObject *argument)
{
    double seconds = argument != Py_None ? PyFloat_AsDouble(argument) : INFINITY;
    if (PyErr_Occurred()) {
        return NULL;
    }
    if (isnan(seconds)) {
        return PyErr_Format(PyExc_ValueError, "a deadline is seconds from now or None, not NaN");
    }
    self->deadline = seconds < INFINITY ? now() + fmax(seconds, 0) : 0;
    tell_runs(self);
    Py_RETURN_NONE;
}

bool add_watch(PyObject *module)
{
    static PyMethodDef methods[] = {
        {"set_deadline", METHOD(set_deadline), METH_O,
         "set_deadline($self, seconds, /)\n--\n\n"
         "Ends runs, also those in progress, from `seconds` after now. None removes it."},
        {0},
    };
    static PyGetSetDef properties[] = {
        {"terminate", (getter)get_terminate, (setter)set_terminate,
         "While it is true, runs with these options end at once.", NULL},
        {0},
    };
    static PyType_Slot slots[] = {{Py_tp_methods, methods}, {Py_tp_getset, properties}, {0}};
    static PyType_Spec spec = {"weft._native.RunControl", sizeof(run_control),
                               .flags = Py_TPFLAGS_BASETYPE, .slots = slots};
    return add_type(module, &spec, &control_type);
}
