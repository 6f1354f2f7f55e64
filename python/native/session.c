#include "session.h"

static PyTypeObject *session_type;

/* ---- Names ---- */

static PyObject *index_ports(const weft_port *const *ports, size_t count)
{
    PyObject *positions = PyDict_New();
    for (size_t i = 0; positions != NULL && i < count; i++) {
        PyObject *name = text_object(ports[i]->name);
        PyObject *position = name != NULL ? PyLong_FromSize_t(i) : NULL;
        if (position == NULL || PyDict_SetItem(positions, name, position) != 0) {
            Py_CLEAR(positions);
        }
        Py_XDECREF(name);
        Py_XDECREF(position);
    }
    return positions;
}

/* The dictionary is for speed. The library words the error. */
static bool find_port(const session_object *self, PyObject *positions, PyObject *name,
                      weft_status (*find)(const weft_session *, const char *, size_t *),
                      size_t *index)
{
    if (!PyUnicode_Check(name)) {
        PyErr_Format(PyExc_TypeError, "the name of an input or output is a str, not %R", name);
        return false;
    }
    PyObject *position = PyDict_GetItemWithError(positions, name);
    if (position != NULL) {
        *index = PyLong_AsSize_t(position);
        return true;
    }
    const char *text = NULL;
    return !PyErr_Occurred() && PyArg_Parse(name, "s", &text) &&
           succeeded(find(self->session, text, index));
}

bool find_input(const session_object *self, PyObject *name, size_t *index)
{
    return find_port(self, self->inputs, name, weft_session_find_input, index);
}

bool find_output(const session_object *self, PyObject *name, size_t *index)
{
    return find_port(self, self->outputs, name, weft_session_find_output, index);
}

static PyObject *session_find_input(session_object *self, PyObject *name)
{
    size_t index = 0;
    return find_input(self, name, &index) ? PyLong_FromSize_t(index) : NULL;
}

static PyObject *session_find_output(session_object *self, PyObject *name)
{
    size_t index = 0;
    return find_output(self, name, &index) ? PyLong_FromSize_t(index) : NULL;
}

/* ---- Opening ---- */

const weft_state *state_of_output(const weft_session *session, size_t output)
{
    const weft_state *state = NULL;
    for (size_t i = 0; (state = weft_session_state(session, i)) != NULL; i++) {
        if (state->output == (ptrdiff_t)output) {
            break;
        }
    }
    return state;
}

static PyObject *output_positions(const weft_session *session, bool with_states)
{
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list != NULL && i < weft_session_signature(session)->output_count; i++) {
        if (with_states || state_of_output(session, i) == NULL) {
            list_append(&list, PyLong_FromSize_t(i));
        }
    }
    PyObject *positions = list != NULL ? PyList_AsTuple(list) : NULL;
    Py_XDECREF(list);
    return positions;
}

static PyObject *session_object_for(weft_status status, weft_session *session)
{
    session_object *self =
        succeeded(status) ? (session_object *)PyType_GenericAlloc(session_type, 0) : NULL;
    if (self == NULL) {
        weft_session_free(session);
        return NULL;
    }
    const weft_signature *signature = weft_session_signature(session);
    self->session = session;
    self->inputs = index_ports(signature->inputs, signature->input_count);
    if (self->inputs != NULL) {
        self->outputs = index_ports(signature->outputs, signature->output_count);
    }
    if (self->outputs != NULL) {
        self->all_outputs = output_positions(session, true);
    }
    if (self->all_outputs != NULL) {
        self->stream_outputs = output_positions(session, false);
    }
    if (self->stream_outputs == NULL) {
        Py_CLEAR(self);
    }
    return (PyObject *)self;
}

static PyObject *session_open(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    weft_options *options = NULL;
    const char *path = NULL;
    if (!PyArg_ParseTuple(arguments, "O&|y", as_options, &options, &path)) {
        return NULL;
    }
    weft_session *session = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    weft_status status = weft_session_open(path, options, &session);
    PyEval_RestoreThread(thread);
    return session_object_for(status, session);
}

static PyObject *session_open_memory(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    weft_options *options = NULL;
    const char *bytes = NULL;
    Py_ssize_t size = 0;
    if (!PyArg_ParseTuple(arguments, "O&y#", as_options, &options, &bytes, &size)) {
        return NULL;
    }
    weft_session *session = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    weft_status status = weft_session_open_bytes(bytes, (size_t)size, options, &session);
    PyEval_RestoreThread(thread);
    return session_object_for(status, session);
}

static PyObject *session_trim(session_object *self, PyObject *Py_UNUSED(arguments))
{
    free_idle_runs(self);
    weft_session_trim(self->session);
    Py_RETURN_NONE;
}

static void session_dealloc(session_object *self)
{
    free_idle_runs(self);
    weft_session_free(self->session);
    Py_XDECREF(self->inputs);
    Py_XDECREF(self->outputs);
    Py_XDECREF(self->all_outputs);
    Py_XDECREF(self->stream_outputs);
    free_object((PyObject *)self);
}

/* ---- Describing ---- */

static PyObject *describe_shape(const weft_port *port)
{
    PyObject *shape = PyList_New(0);
    for (int32_t axis = 0; shape != NULL && axis < port->rank; axis++) {
        list_append(&shape, port->dims[axis] >= 0 ? PyLong_FromLongLong(port->dims[axis])
                                                  : text_object(port->dim_names[axis]));
    }
    return shape;
}

static PyObject *describe_ports(const weft_port *const *ports, size_t count)
{
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list != NULL && i < count; i++) {
        const weft_port *port = ports[i];
        list_append(&list, Py_BuildValue("O&iO&NNN", text_object, port->name, port->type,
                                         describe_shape, port, PyBool_FromLong(port->has_default),
                                         PyBool_FromLong(port->is_sequence),
                                         PyBool_FromLong(port->is_optional)));
    }
    return list;
}

static PyObject *session_inputs(session_object *self, PyObject *Py_UNUSED(arguments))
{
    const weft_signature *signature = weft_session_signature(self->session);
    return describe_ports(signature->inputs, signature->input_count);
}

static PyObject *session_outputs(session_object *self, PyObject *Py_UNUSED(arguments))
{
    const weft_signature *signature = weft_session_signature(self->session);
    return describe_ports(signature->outputs, signature->output_count);
}

static PyObject *session_states(session_object *self, PyObject *Py_UNUSED(arguments))
{
    const weft_signature *signature = weft_session_signature(self->session);
    PyObject *pairs = PyList_New(0);
    const weft_state *state = NULL;
    for (size_t i = 0; pairs != NULL && (state = weft_session_state(self->session, i)) != NULL;
         i++) {
        const char *output = state->output >= 0 ? signature->outputs[state->output]->name : NULL;
        list_append(&pairs, Py_BuildValue("O&O&", text_object, output, text_object,
                                          signature->inputs[state->input]->name));
    }
    return pairs;
}

static PyObject *describe_metadata(const weft_signature *signature)
{
    PyObject *pairs = PyList_New(0);
    for (size_t i = 0; pairs != NULL && i < signature->metadata_count; i++) {
        list_append(&pairs, Py_BuildValue("O&O&", text_object, signature->metadata_keys[i],
                                          text_object, signature->metadata_values[i]));
    }
    return pairs;
}

static PyObject *session_metadata(session_object *self, PyObject *Py_UNUSED(arguments))
{
    const weft_signature *model = weft_session_signature(self->session);
    return Py_BuildValue("O&O&O&O&O&LO&", text_object, model->producer, text_object,
                         model->graph_name, text_object, model->domain, text_object,
                         model->description, text_object, model->graph_description,
                         (long long)model->version, describe_metadata, model);
}

static PyObject *session_providers(session_object *self, PyObject *Py_UNUSED(arguments))
{
    PyObject *names = PyList_New(0);
    for (size_t i = 0; names != NULL && weft_session_provider(self->session, i) != NULL; i++) {
        list_append(&names, text_object(weft_session_provider(self->session, i)));
    }
    return names;
}

bool add_session(PyObject *module)
{
    static PyMethodDef functions[] = {
        {"session_open", session_open, METH_VARARGS, NULL},
        {"session_open_memory", session_open_memory, METH_VARARGS, NULL},
        {0},
    };
    static PyMethodDef methods[] = {
        {"run", METHOD(session_run), METH_FASTCALL, NULL},
        {"run_bound", METHOD(session_run_bound), METH_VARARGS, NULL},
        {"stream", METHOD(session_stream), METH_NOARGS, NULL},
        {"feed", METHOD(session_feed), METH_VARARGS, NULL},
        {"find_input", METHOD(session_find_input), METH_O, NULL},
        {"find_output", METHOD(session_find_output), METH_O, NULL},
        {"inputs", METHOD(session_inputs), METH_NOARGS, NULL},
        {"outputs", METHOD(session_outputs), METH_NOARGS, NULL},
        {"states", METHOD(session_states), METH_NOARGS, NULL},
        {"metadata", METHOD(session_metadata), METH_NOARGS, NULL},
        {"providers", METHOD(session_providers), METH_NOARGS, NULL},
        {"trim", METHOD(session_trim), METH_NOARGS, NULL},
        {0},
    };
    static PyType_Slot slots[] = {{Py_tp_dealloc, session_dealloc}, {Py_tp_methods, methods}, {0}};
    static PyType_Spec spec = {"weft._native.Session", sizeof(session_object),
                               .flags = Py_TPFLAGS_DISALLOW_INSTANTIATION, .slots = slots};
    return add_type(module, &spec, &session_type) && PyModule_AddFunctions(module, functions) == 0;
}
