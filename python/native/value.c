#include "value.h"

#include "arrays.h"

PyTypeObject *value_type;

PyObject *value_object(weft_value *value, bool writable)
{
    value_holder *holder = value != NULL ? PyObject_New(value_holder, value_type) : NULL;
    if (holder == NULL) {
        weft_value_release(value);
        return NULL;
    }
    holder->value = value;
    holder->writable = writable;
    return (PyObject *)holder;
}

weft_value *made(weft_status status, weft_value **value)
{
    if (!succeeded(status)) {
        weft_value_release(*value);
        *value = NULL;
    }
    return *value;
}

weft_value *wrap_elements(weft_memory *memory, weft_type type, size_t rank, const int64_t *dims,
                          void *data, PyObject *owner)
{
    weft_value *value = NULL;
    weft_status status =
        weft_value_wrap(memory, type, rank, dims, data, release_object, owner, &value);
    if (status == WEFT_OK) {
        Py_INCREF(owner);
    }
    return made(status, &value);
}

bool check_writable(const value_holder *holder)
{
    return holder->writable ||
           succeeded(weft_fail(WEFT_ERROR_ARGUMENT, "the value lies in read-only memory"));
}

/* ---- Making values ---- */

typedef struct shape {
    size_t rank;
    int64_t dims[WEFT_MAX_RANK];
} shape;

static int as_shape(PyObject *tuple, shape *parsed)
{
    Py_ssize_t rank = PyTuple_Size(tuple);
    if (rank > WEFT_MAX_RANK) {
        return succeeded(weft_fail(WEFT_ERROR_ARGUMENT, "the shape has %zd axes; the most is %d",
                                   rank, WEFT_MAX_RANK));
    }
    parsed->rank = (size_t)rank;
    for (Py_ssize_t axis = 0; axis < rank && !PyErr_Occurred(); axis++) {
        parsed->dims[axis] = PyLong_AsLongLong(PyTuple_GetItem(tuple, axis));
    }
    return !PyErr_Occurred();
}

static PyObject *from_array(PyObject *Py_UNUSED(module), PyObject *array)
{
    bool writable = false;
    weft_value *value = value_from_array(array, &writable);
    return value_object(value, writable);
}

static PyObject *from_address(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    weft_memory *memory = NULL;
    int type = 0;
    shape given = {0};
    PyObject *address = NULL;
    if (!PyArg_ParseTuple(arguments, "O&iO&O", as_memory, &memory, &type, as_shape, &given,
                          &address)) {
        return NULL;
    }
    void *data = PyLong_AsVoidPtr(address);
    if (PyErr_Occurred()) {
        return NULL;
    }
    if (type == WEFT_STRING) {
        return PyErr_Format(PyExc_TypeError, "strings cannot be given by address");
    }
    return value_object(
        wrap_elements(memory, (weft_type)type, given.rank, given.dims, data, Py_None), true);
}

static PyObject *zeros(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    int type = 0;
    shape given = {0};
    if (!PyArg_ParseTuple(arguments, "iO&", &type, as_shape, &given)) {
        return NULL;
    }
    weft_value *value = NULL;
    weft_status status = weft_value_create((weft_type)type, given.rank, given.dims, NULL, &value);
    return value_object(made(status, &value), true);
}

static PyObject *sequence(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    int type = 0;
    PyObject *tuple = NULL;
    if (!PyArg_ParseTuple(arguments, "iO!", &type, &PyTuple_Type, &tuple)) {
        return NULL;
    }
    Py_ssize_t count = PyTuple_Size(tuple);
    weft_value **items = PyMem_Calloc((size_t)count, sizeof *items);
    if (items == NULL) {
        return PyErr_NoMemory();
    }
    bool writable = true;
    for (Py_ssize_t i = 0; i < count; i++) {
        value_holder *item = NULL;
        if (!PyArg_Parse(PyTuple_GetItem(tuple, i), "O!", value_type, &item)) {
            PyMem_Free((void *)items);
            return NULL;
        }
        items[i] = item->value;
        writable = writable && item->writable;
    }
    weft_value *value = NULL;
    weft_status status = weft_value_create_sequence((weft_type)type, items, (size_t)count, &value);
    PyMem_Free((void *)items);
    return value_object(made(status, &value), writable);
}

/* The caller holds the two buffers, which it gives by address. */
static PyObject *convert(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *target = NULL;
    PyObject *source = NULL;
    int to_type = 0;
    int from_type = 0;
    Py_ssize_t count = 0;
    int rounding = 0;
    if (!PyArg_ParseTuple(arguments, "OiOini", &target, &to_type, &source, &from_type, &count,
                          &rounding)) {
        return NULL;
    }
    void *to = PyLong_AsVoidPtr(target);
    const void *from = PyLong_AsVoidPtr(source);
    if (PyErr_Occurred()) {
        return NULL;
    }
    PyThreadState *thread = PyEval_SaveThread();
    weft_status status = weft_convert(to, (weft_type)to_type, from, (weft_type)from_type,
                                      (size_t)count, (weft_rounding)rounding);
    PyEval_RestoreThread(thread);
    return succeeded(status) ? Py_NewRef(Py_None) : NULL;
}

/* ---- Methods ---- */

static void value_dealloc(value_holder *self)
{
    weft_value_release(self->value);
    free_object((PyObject *)self);
}

static PyObject *clone_into(const value_holder *self, weft_memory *memory)
{
    weft_value *clone = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    weft_status status = weft_value_clone(self->value, memory, &clone);
    PyEval_RestoreThread(thread);
    return value_object(made(status, &clone), true);
}

static PyObject *value_clone(value_holder *self, PyObject *arguments)
{
    weft_memory *memory = weft_value_memory(self->value);
    return PyArg_ParseTuple(arguments, "|O&", as_memory, &memory) ? clone_into(self, memory) : NULL;
}

static PyObject *value_update(value_holder *self, PyObject *arguments)
{
    value_holder *from = NULL;
    if (!PyArg_ParseTuple(arguments, "O!", value_type, &from) || !check_writable(self)) {
        return NULL;
    }
    PyThreadState *thread = PyEval_SaveThread();
    weft_status status = weft_value_update(self->value, from->value);
    PyEval_RestoreThread(thread);
    return succeeded(status) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *value_numpy(value_holder *self, PyObject *Py_UNUSED(arguments))
{
    if (weft_value_memory(self->value) == NULL) {
        return array_from_value(self->value, self->writable);
    }
    PyObject *clone = clone_into(self, NULL);
    PyObject *array = clone != NULL ? array_from_value(((value_holder *)clone)->value, true) : NULL;
    Py_XDECREF(clone);
    return array;
}

static PyObject *value_synchronize(value_holder *self, PyObject *Py_UNUSED(arguments))
{
    PyThreadState *thread = PyEval_SaveThread();
    weft_status status = weft_memory_synchronize(weft_value_memory(self->value));
    PyEval_RestoreThread(thread);
    return succeeded(status) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *get_type(value_holder *self, void *Py_UNUSED(closure))
{
    return PyLong_FromLong(weft_value_type(self->value));
}

static PyObject *get_shape(value_holder *self, void *Py_UNUSED(closure))
{
    return integer_list(weft_value_dims(self->value), weft_value_rank(self->value));
}

static PyObject *get_address(value_holder *self, void *Py_UNUSED(closure))
{
    return PyLong_FromVoidPtr(weft_value_data(self->value));
}

static PyObject *get_provider(value_holder *self, void *Py_UNUSED(closure))
{
    return text_object(weft_memory_provider(weft_value_memory(self->value)));
}

static PyObject *get_device(value_holder *self, void *Py_UNUSED(closure))
{
    return PyLong_FromLong(weft_memory_device(weft_value_memory(self->value)));
}

static PyObject *get_is_sequence(value_holder *self, void *Py_UNUSED(closure))
{
    return PyBool_FromLong(weft_value_items(self->value) != NULL);
}

bool add_value(PyObject *module)
{
    static PyMethodDef functions[] = {
        {"from_array", from_array, METH_O, NULL},
        {"from_address", from_address, METH_VARARGS, NULL},
        {"zeros", zeros, METH_VARARGS, NULL},
        {"sequence", sequence, METH_VARARGS, NULL},
        {"convert", convert, METH_VARARGS, NULL},
        {0},
    };
    static PyMethodDef methods[] = {
        {"clone", METHOD(value_clone), METH_VARARGS, NULL},
        {"update", METHOD(value_update), METH_VARARGS, NULL},
        {"numpy", METHOD(value_numpy), METH_NOARGS, NULL},
        {"synchronize", METHOD(value_synchronize), METH_NOARGS, NULL},
        {0},
    };
    static PyGetSetDef properties[] = {
        {"type", .get = (getter)get_type},
        {"shape", .get = (getter)get_shape},
        {"address", .get = (getter)get_address},
        {"provider", .get = (getter)get_provider},
        {"device", .get = (getter)get_device},
        {"is_sequence", .get = (getter)get_is_sequence},
        {0},
    };
    static PyType_Slot slots[] = {
        {Py_tp_dealloc, value_dealloc},
        {Py_tp_methods, methods},
        {Py_tp_getset, properties},
        {0},
    };
    static PyType_Spec spec = {"weft._native.Value", sizeof(value_holder),
                               .flags = Py_TPFLAGS_DISALLOW_INSTANTIATION, .slots = slots};
    return add_type(module, &spec, &value_type) && PyModule_AddFunctions(module, functions) == 0;
}
