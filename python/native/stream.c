/* _native.Stream, and feeding one or many. */
#include "arrays.h"
#include "feeds.h"
#include "value.h"
#include "watch.h"

typedef struct stream_object {
    PyObject ob_base;
    session_object *owner;
    weft_stream *stream;
    const void *feeder; /* the call that is feeding it, or NULL; guarded by the GIL */
} stream_object;

static PyTypeObject *stream_type;

/* Takes `stream`, which a call that ended with `status` has made. */
static PyObject *stream_object_for(session_object *owner, weft_status status, weft_stream *stream)
{
    stream_object *self = succeeded(status) ? PyObject_New(stream_object, stream_type) : NULL;
    if (self == NULL) {
        weft_stream_free(stream);
        return NULL;
    }
    self->owner = (session_object *)Py_NewRef((PyObject *)owner);
    self->stream = stream;
    self->feeder = NULL;
    return (PyObject *)self;
}

PyObject *session_stream(session_object *self, PyObject *Py_UNUSED(arguments))
{
    weft_stream *stream = NULL;
    weft_status status = weft_stream_open(self->session, &stream);
    return stream_object_for(self, status, stream);
}

static void stream_dealloc(stream_object *self)
{
    weft_stream_free(self->stream);
    Py_DECREF((PyObject *)self->owner);
    free_object((PyObject *)self);
}

/* Only a feed lets go of the GIL, so this is all that the other calls need to be alone. */
static bool check_idle(const stream_object *self)
{
    return self->feeder == NULL ||
           succeeded(weft_fail(WEFT_ERROR_ARGUMENT,
                               "the stream is being fed; one thread may use it at a time"));
}

/* ---- Feeding ---- */

/* One call. The arrays hold one stream's part after another's. */
typedef struct feeding {
    session_object *session;
    size_t count;
    stream_object **objects;
    weft_stream **streams;
    PyObject **feeds;
    PyObject **results; /* a list for each stream, which the caller drops, also on failure */
    PyObject *names;
    PyObject *convert;
    PyObject *control;
} feeding;

static bool claim_streams(const feeding *call)
{
    for (size_t i = 0; i < call->count; i++) {
        stream_object *object = call->objects[i];
        if (object->owner != call->session || object->feeder == call) {
            return succeeded(weft_fail(WEFT_ERROR_ARGUMENT, "stream %zu %s", i,
                                       object->feeder == call ? "is in the list twice"
                                                              : "belongs to another session"));
        }
        if (!check_idle(object)) {
            return false;
        }
        object->feeder = call;
        call->streams[i] = object->stream;
    }
    return true;
}

static void release_streams(const feeding *call)
{
    for (size_t i = 0; i < call->count; i++) {
        if (call->objects[i]->feeder == call) {
            call->objects[i]->feeder = NULL;
        }
    }
}

static bool check_not_kept(const session_object *session, PyObject *positions)
{
    if (positions == session->stream_outputs) {
        return true;
    }
    const weft_signature *signature = weft_session_signature(session->session);
    for (Py_ssize_t i = 0; i < PyTuple_Size(positions); i++) {
        size_t output = PyLong_AsSize_t(PyTuple_GetItem(positions, i));
        const weft_state *state = state_of_output(session->session, output);
        if (state != NULL) {
            return succeeded(weft_fail(
                WEFT_ERROR_ARGUMENT, "the stream keeps output \"%s\"; call get_state(\"%s\")",
                signature->outputs[output]->name, signature->inputs[state->input]->name));
        }
    }
    return true;
}

static bool advance(const feeding *call, weft_value *const *inputs, weft_value **outputs)
{
    pooled_run *pooled = borrow_run(call->session);
    if (pooled == NULL) {
        return false;
    }
    weft_run *run = pooled->run;
    watch watching;
    weft_run_poll(run, watch_poll, &watching);
    bool is_done =
        watch_begin(&watching, call->control, run) &&
        watch_end(&watching, weft_run_feed(run, call->streams, call->count, inputs, outputs));
    return_run(call->session, pooled);
    return is_done;
}

static bool feed_claimed(const feeding *call, PyObject *positions)
{
    const weft_signature *signature = weft_session_signature(call->session->session);
    const size_t value_count = call->count * (signature->input_count + signature->output_count);
    weft_value **inputs = new_values(value_count);
    if (inputs == NULL) {
        return false;
    }
    weft_value **outputs = inputs + call->count * signature->input_count;
    bool is_well = true;
    for (size_t i = 0; is_well && i < call->count; i++) {
        is_well = read_feeds(call->session, call->feeds[i], call->convert,
                             inputs + i * signature->input_count);
    }
    is_well = is_well && advance(call, inputs, outputs);
    for (size_t i = 0; is_well && i < call->count; i++) {
        call->results[i] = collect_arrays(outputs + i * signature->output_count, positions);
        is_well = call->results[i] != NULL;
    }
    free_values(inputs, value_count);
    return is_well;
}

static bool feed(const feeding *call)
{
    PyObject *positions = wanted_outputs(call->session, call->names, call->session->stream_outputs);
    bool is_done = positions != NULL && check_not_kept(call->session, positions) &&
                   claim_streams(call) && feed_claimed(call, positions);
    release_streams(call);
    Py_XDECREF(positions);
    return is_done;
}

static PyObject *stream_feed(stream_object *self, PyObject *const *arguments, Py_ssize_t count)
{
    if (count != RUN_ARGUMENT_COUNT) {
        return PyErr_Format(PyExc_TypeError, "feed() takes %d arguments", RUN_ARGUMENT_COUNT);
    }
    weft_stream *stream = NULL;
    PyObject *feeds = arguments[RUN_FEEDS];
    PyObject *result = NULL;
    const feeding call = {
        .session = self->owner,
        .count = 1,
        .objects = &self,
        .streams = &stream,
        .feeds = &feeds,
        .results = &result,
        .names = arguments[RUN_OUTPUT_NAMES],
        .convert = arguments[RUN_CONVERT],
        .control = arguments[RUN_CONTROL],
    };
    return feed(&call) ? result : NULL;
}

/* `pairs` holds a stream and its feeds for each. */
static PyObject *feed_pairs(const feeding *call, PyObject *pairs)
{
    for (size_t i = 0; i < call->count; i++) {
        if (!PyArg_Parse(PyTuple_GetItem(pairs, (Py_ssize_t)i), "(O!O)", stream_type,
                         &call->objects[i], &call->feeds[i])) {
            return NULL;
        }
    }
    PyObject *results = feed(call) ? PyList_New(0) : NULL;
    for (size_t i = 0; i < call->count; i++) {
        list_append(&results, call->results[i]);
    }
    return results;
}

PyObject *session_feed(session_object *self, PyObject *arguments)
{
    feeding call = {.session = self};
    PyObject *pairs = NULL;
    if (!PyArg_ParseTuple(arguments, "OO!OO", &call.names, &PyTuple_Type, &pairs, &call.convert,
                          &call.control)) {
        return NULL;
    }
    call.count = (size_t)PyTuple_Size(pairs);
    call.objects = PyMem_Calloc(call.count, sizeof(stream_object *));
    call.streams = PyMem_Calloc(call.count, sizeof(weft_stream *));
    call.feeds = PyMem_Calloc(call.count, sizeof(PyObject *));
    call.results = PyMem_Calloc(call.count, sizeof(PyObject *));
    bool has_room =
        call.objects != NULL && call.streams != NULL && call.feeds != NULL && call.results != NULL;
    PyObject *results = has_room ? feed_pairs(&call, pairs) : PyErr_NoMemory();
    PyMem_Free((void *)call.objects);
    PyMem_Free((void *)call.streams);
    PyMem_Free((void *)call.feeds);
    PyMem_Free((void *)call.results);
    return results;
}

/* ---- The states ---- */

static PyObject *stream_reset(stream_object *self, PyObject *Py_UNUSED(arguments))
{
    if (!check_idle(self)) {
        return NULL;
    }
    weft_stream_reset(self->stream);
    Py_RETURN_NONE;
}

static PyObject *stream_copy(stream_object *self, PyObject *Py_UNUSED(arguments))
{
    if (!check_idle(self)) {
        return NULL;
    }
    weft_stream *copy = NULL;
    weft_status status = weft_stream_copy(self->stream, &copy);
    return stream_object_for(self->owner, status, copy);
}

static PyObject *stream_get(stream_object *self, PyObject *name)
{
    size_t input = 0;
    weft_value *value = NULL;
    PyObject *array = NULL;
    if (find_input(self->owner, name, &input) && check_idle(self) &&
        succeeded(weft_stream_get(self->stream, input, &value))) {
        array = value != NULL ? array_from_value(value, true) : Py_NewRef(Py_None);
    }
    weft_value_release(value);
    return array;
}

static PyObject *stream_set(stream_object *self, PyObject *arguments)
{
    PyObject *name = NULL;
    PyObject *given = NULL;
    PyObject *convert = NULL;
    size_t input = 0;
    weft_value *value = NULL;
    bool is_set = PyArg_ParseTuple(arguments, "OOO", &name, &given, &convert) &&
                  find_input(self->owner, name, &input) &&
                  read_feed(given, input, convert, &value) && check_idle(self) &&
                  succeeded(weft_stream_set(self->stream, input, value));
    weft_value_release(value);
    return is_set ? Py_NewRef(Py_None) : NULL;
}

static PyObject *stream_save(stream_object *self, PyObject *Py_UNUSED(arguments))
{
    void *bytes = NULL;
    size_t size = 0;
    PyObject *saved = NULL;
    if (check_idle(self) && succeeded(weft_stream_save(self->stream, &bytes, &size))) {
        saved = PyBytes_FromStringAndSize(bytes, (Py_ssize_t)size);
    }
    free(bytes);
    return saved;
}

static PyObject *stream_restore(stream_object *self, PyObject *arguments)
{
    const char *bytes = NULL;
    Py_ssize_t size = 0;
    bool is_restored = PyArg_ParseTuple(arguments, "y#", &bytes, &size) && check_idle(self) &&
                       succeeded(weft_stream_restore(self->stream, bytes, (size_t)size));
    return is_restored ? Py_NewRef(Py_None) : NULL;
}

bool add_stream(PyObject *module)
{
    static PyMethodDef methods[] = {
        {"feed", METHOD(stream_feed), METH_FASTCALL, NULL},
        {"reset", METHOD(stream_reset), METH_NOARGS, NULL},
        {"copy", METHOD(stream_copy), METH_NOARGS, NULL},
        {"get", METHOD(stream_get), METH_O, NULL},
        {"set", METHOD(stream_set), METH_VARARGS, NULL},
        {"save", METHOD(stream_save), METH_NOARGS, NULL},
        {"restore", METHOD(stream_restore), METH_VARARGS, NULL},
        {0},
    };
    static PyType_Slot slots[] = {{Py_tp_dealloc, stream_dealloc}, {Py_tp_methods, methods}, {0}};
    static PyType_Spec spec = {"weft._native.Stream", sizeof(stream_object),
                               .flags = Py_TPFLAGS_DISALLOW_INSTANTIATION, .slots = slots};
    return add_type(module, &spec, &stream_type);
}
