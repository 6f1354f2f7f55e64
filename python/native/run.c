/* Running a session. With numpy arrays as feeds, nothing here calls back into Python. */
#include "arrays.h"
#include "session.h"
#include "value.h"
#include "watch.h"

/* ---- The pool ---- */

static void free_run(pooled_run *pooled)
{
    weft_run_free(pooled->run);
    PyMem_Free(pooled);
}

static pooled_run *borrow_run(session_object *self)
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

static void return_run(session_object *self, pooled_run *pooled)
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

/* Takes a Value, or None. */
static bool bind_value(weft_run *run, size_t index, PyObject *object)
{
    value_holder *holder = NULL;
    return object == Py_None || (PyArg_Parse(object, "O!", value_type, &holder) &&
                                 succeeded(weft_run_bind_input(run, index, holder->value)));
}

/* ---- Session.run ---- */

static bool bind_feed(weft_run *run, size_t index, PyObject *feed, PyObject *convert)
{
    if (is_plain_array(feed)) {
        weft_value *value = value_from_array(feed, NULL);
        bool bound = value != NULL && succeeded(weft_run_bind_input(run, index, value));
        weft_value_release(value);
        return bound;
    }
    PyObject *converted = PyObject_CallFunction(convert, "nO", (Py_ssize_t)index, feed);
    bool bound = converted != NULL && bind_value(run, index, converted);
    Py_XDECREF(converted);
    return bound;
}

static bool bind_feeds(const session_object *self, weft_run *run, PyObject *feeds,
                       PyObject *convert)
{
    if (!PyDict_Check(feeds)) {
        PyErr_SetString(PyExc_TypeError, "the feeds must be a dict");
        return false;
    }
    bool bound = true;
    PyObject *name = NULL;
    PyObject *feed = NULL;
    for (Py_ssize_t position = 0; bound && PyDict_Next(feeds, &position, &name, &feed);) {
        size_t index = 0;
        Py_INCREF(feed); /* copying it may let another thread change the dictionary */
        bound = find_input(self, name, &index) && bind_feed(run, index, feed, convert);
        Py_DECREF(feed);
    }
    return bound;
}

/* The outputs that were asked for, as a tuple of known names. An empty one means all. */
static PyObject *checked_names(const session_object *self, PyObject *given)
{
    if (PyUnicode_Check(given)) {
        return PyErr_Format(PyExc_TypeError, "output_names must be a list, such as [%R]", given);
    }
    PyObject *names = given == Py_None ? PyTuple_New(0) : PySequence_Tuple(given);
    for (Py_ssize_t i = 0; names != NULL && i < PyTuple_Size(names); i++) {
        size_t index = 0;
        if (!find_output(self, PyTuple_GetItem(names, i), &index)) {
            Py_CLEAR(names);
        }
    }
    return names;
}

static PyObject *collect_arrays(const session_object *self, const weft_run *run, PyObject *names)
{
    Py_ssize_t named = PyTuple_Size(names);
    Py_ssize_t count =
        named > 0 ? named : (Py_ssize_t)weft_session_signature(self->session)->output_count;
    PyObject *arrays = PyList_New(0);
    for (Py_ssize_t i = 0; arrays != NULL && i < count; i++) {
        size_t index = (size_t)i;
        PyObject *array = NULL;
        if (named == 0 || find_output(self, PyTuple_GetItem(names, i), &index)) {
            weft_value *value = weft_run_output(run, index);
            array = value != NULL ? array_from_value(value, true) : Py_NewRef(Py_None);
        }
        list_append(&arrays, array);
    }
    return arrays;
}

PyObject *session_run(session_object *self, PyObject *const *arguments, Py_ssize_t count)
{
    enum {
        OUTPUT_NAMES,
        FEEDS,
        CONVERT,
        CONTROL,
        ARGUMENT_COUNT
    };
    if (count != ARGUMENT_COUNT) {
        return PyErr_Format(PyExc_TypeError, "run() takes %d arguments", ARGUMENT_COUNT);
    }
    PyObject *names = checked_names(self, arguments[OUTPUT_NAMES]);
    pooled_run *pooled = names != NULL ? borrow_run(self) : NULL;
    PyObject *arrays = NULL;
    if (pooled != NULL) {
        if (bind_feeds(self, pooled->run, arguments[FEEDS], arguments[CONVERT]) &&
            execute(pooled->run, arguments[CONTROL])) {
            arrays = collect_arrays(self, pooled->run, names);
        }
        return_run(self, pooled);
    }
    Py_XDECREF(names);
    return arrays;
}

/* ---- Session.run_bound ---- */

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
