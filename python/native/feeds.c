/* With numpy arrays as feeds, nothing here calls back into Python. */
#include "feeds.h"

#include "arrays.h"
#include "value.h"

weft_value **new_values(size_t count)
{
    weft_value **values = PyMem_Calloc(count, sizeof(weft_value *));
    if (values == NULL) {
        PyErr_NoMemory();
    }
    return values;
}

void free_values(weft_value **values, size_t count)
{
    for (size_t i = 0; values != NULL && i < count; i++) {
        weft_value_release(values[i]);
    }
    PyMem_Free((void *)values);
}

bool read_feed(PyObject *feed, size_t index, PyObject *convert, weft_value **value)
{
    weft_value_release(*value);
    *value = NULL;
    if (is_plain_array(feed)) {
        *value = value_from_array(feed, NULL);
        return *value != NULL;
    }
    PyObject *converted = PyObject_CallFunction(convert, "nO", (Py_ssize_t)index, feed);
    value_holder *holder = NULL;
    if (converted != NULL && converted != Py_None &&
        PyArg_Parse(converted, "O!", value_type, &holder)) {
        *value = weft_value_retain(holder->value);
    }
    Py_XDECREF(converted);
    return !PyErr_Occurred();
}

bool read_feeds(const session_object *self, PyObject *feeds, PyObject *convert, weft_value **inputs)
{
    if (!PyDict_Check(feeds)) {
        PyErr_SetString(PyExc_TypeError, "the feeds must be a dict");
        return false;
    }
    bool is_read = true;
    PyObject *name = NULL;
    PyObject *feed = NULL;
    for (Py_ssize_t position = 0; is_read && PyDict_Next(feeds, &position, &name, &feed);) {
        size_t index = 0;
        Py_INCREF(feed); /* copying it may let another thread change the dictionary */
        is_read = find_input(self, name, &index) && read_feed(feed, index, convert, &inputs[index]);
        Py_DECREF(feed);
    }
    return is_read;
}

static PyObject *find_outputs(const session_object *self, PyObject *names)
{
    PyObject *positions = PyTuple_New(PyTuple_Size(names));
    for (Py_ssize_t i = 0; positions != NULL && i < PyTuple_Size(names); i++) {
        size_t index = 0;
        PyObject *position =
            find_output(self, PyTuple_GetItem(names, i), &index) ? PyLong_FromSize_t(index) : NULL;
        if (position == NULL || PyTuple_SetItem(positions, i, position) != 0) {
            Py_CLEAR(positions);
        }
    }
    return positions;
}

PyObject *wanted_outputs(const session_object *self, PyObject *names, PyObject *all)
{
    if (names == Py_None) {
        return Py_NewRef(all);
    }
    if (PyUnicode_Check(names)) {
        return PyErr_Format(PyExc_TypeError, "output_names must be a list, such as [%R]", names);
    }
    PyObject *listed = PySequence_Tuple(names);
    if (listed == NULL) {
        return NULL;
    }
    PyObject *positions = PyTuple_Size(listed) > 0 ? find_outputs(self, listed) : Py_NewRef(all);
    Py_DECREF(listed);
    return positions;
}

PyObject *collect_arrays(weft_value *const *outputs, PyObject *positions)
{
    Py_ssize_t count = PyTuple_Size(positions);
    PyObject *arrays = PyList_New(0);
    for (Py_ssize_t i = 0; arrays != NULL && i < count; i++) {
        weft_value *value = outputs[PyLong_AsSize_t(PyTuple_GetItem(positions, i))];
        list_append(&arrays, value != NULL ? array_from_value(value, true) : Py_NewRef(Py_None));
    }
    return arrays;
}
