/* Running a session. */
#include "feeds.h"
#include "value.h"
#include "watch.h"

/* ---- The pool ---- */

static void free_run(pooled_run *pooled)
{
    weft_run_free(pooled->run);
    PyMem_Free(pooled);
}

pooled_run *borrow_run(session_object *self)
{
    pooled_run *pooled = self->idle;
    if (pooled != NULL) {
        self->idle = pooled->next;
        return pooled;
    }
    pooled = PyMem_Calloc(1, sizeof *pooled);
    if (pooled == NULL) {
        PyErr_NoMemory();
    } else if (!succeeded(weft_run_create(self->session, &pooled->run))) {
        free_run(pooled);
        pooled = NULL;
    }
    return pooled;
}

void return_run(session_object *self, pooled_run *pooled)
{
    weft_run_reset(pooled->run);
    pooled->next = self->idle;
    self->idle = pooled;
}

void free_idle_runs(session_object *self)
{
    while (self->idle != NULL) {
        pooled_run *pooled = self->idle;
        self->idle = pooled->next;
        free_run(pooled);
    }
}

static bool execute(weft_run *run, PyObject *control)
{
    watch watching;
    weft_run_poll(run, watch_poll, &watching);
    return watch_begin(&watching, control, run) && watch_end(&watching, weft_run_execute(run));
}

/* ---- Session.run ---- */

/* `values` has room for the inputs and then the outputs. */
static bool run_values(const session_object *self, weft_run *run, weft_value **values,
                       PyObject *control)
{
    const weft_signature *signature = weft_session_signature(self->session);
    for (size_t i = 0; i < signature->input_count; i++) {
        if (!succeeded(weft_run_bind_input(run, i, values[i]))) {
            return false;
        }
    }
    if (!execute(run, control)) {
        return false;
    }
    for (size_t i = 0; i < signature->output_count; i++) {
        values[signature->input_count + i] = weft_value_retain(weft_run_output(run, i));
    }
    return true;
}

PyObject *session_run(session_object *self, PyObject *const *arguments, Py_ssize_t count)
{
    if (count != RUN_ARGUMENT_COUNT) {
        return PyErr_Format(PyExc_TypeError, "run() takes %d arguments", RUN_ARGUMENT_COUNT);
    }
    const weft_signature *signature = weft_session_signature(self->session);
    const size_t value_count = signature->input_count + signature->output_count;
    PyObject *positions = wanted_outputs(self, arguments[RUN_OUTPUT_NAMES], self->all_outputs);
    weft_value **values = positions != NULL ? new_values(value_count) : NULL;
    pooled_run *pooled = values != NULL ? borrow_run(self) : NULL;
    PyObject *arrays = NULL;
    if (pooled != NULL) {
        if (read_feeds(self, arguments[RUN_FEEDS], arguments[RUN_CONVERT], values) &&
            run_values(self, pooled->run, values, arguments[RUN_CONTROL])) {
            arrays = collect_arrays(values + signature->input_count, positions);
        }
        return_run(self, pooled);
    }
    free_values(values, value_count);
    Py_XDECREF(positions);
    return arrays;
}

/* ---- Session.run_bound ---- */

/* Takes a Value, or None. */
static bool bind_value(weft_run *run, size_t index, PyObject *object)
{
    value_holder *holder = NULL;
    return object == Py_None || (PyArg_Parse(object, "O!", value_type, &holder) &&
                                 succeeded(weft_run_bind_input(run, index, holder->value)));
}

/* Takes a Value to fill, or the memory to make one in. */
static bool bind_target(weft_run *run, size_t index, PyObject *target)
{
    if (Py_IS_TYPE(target, value_type)) {
        const value_holder *holder = (value_holder *)target;
        return check_writable(holder) && succeeded(weft_run_bind_output(run, index, holder->value));
    }
    weft_memory *memory = NULL;
    return as_memory(target, &memory) && succeeded(weft_run_place_output(run, index, memory));
}

/* `bindings` is a dictionary by position. */
static bool bind_each(weft_run *run, PyObject *bindings,
                      bool (*bind)(weft_run *, size_t, PyObject *))
{
    PyObject *key = NULL;
    PyObject *object = NULL;
    for (Py_ssize_t position = 0; PyDict_Next(bindings, &position, &key, &object);) {
        size_t index = PyLong_AsSize_t(key);
        if (PyErr_Occurred() || !bind(run, index, object)) {
            return false;
        }
    }
    return true;
}

static PyObject *collect_values(const session_object *self, const weft_run *run)
{
    PyObject *values = PyList_New(0);
    size_t count = weft_session_signature(self->session)->output_count;
    for (size_t i = 0; values != NULL && i < count; i++) {
        weft_value *value = weft_run_output(run, i);
        list_append(&values, value != NULL ? value_object(weft_value_retain(value), true)
                                           : Py_NewRef(Py_None));
    }
    return values;
}

PyObject *session_run_bound(session_object *self, PyObject *arguments)
{
    PyObject *inputs = NULL;
    PyObject *targets = NULL;
    PyObject *control = NULL;
    if (!PyArg_ParseTuple(arguments, "O!O!O", &PyDict_Type, &inputs, &PyDict_Type, &targets,
                          &control)) {
        return NULL;
    }
    pooled_run *pooled = borrow_run(self);
    if (pooled == NULL) {
        return NULL;
    }
    PyObject *values = NULL;
    if (bind_each(pooled->run, inputs, bind_value) &&
        bind_each(pooled->run, targets, bind_target) && execute(pooled->run, control)) {
        values = collect_values(self, pooled->run);
    }
    return_run(self, pooled);
    return values;
}
