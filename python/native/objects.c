/* Making and freeing Python objects. */
#include "native.h"

bool add_type(PyObject *module, PyType_Spec *spec, PyTypeObject **type)
{
    *type = (PyTypeObject *)PyType_FromSpec(spec);
    return *type != NULL && PyModule_AddType(module, *type) == 0;
}

void free_object(PyObject *object)
{
    PyObject *type = (PyObject *)Py_TYPE(object);
    PyObject_Free(object);
    Py_DECREF(type);
}

PyObject *text_object(const char *text)
{
    if (text == NULL) {
        Py_RETURN_NONE;
    }
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "surrogateescape");
}

void list_append(PyObject **list, PyObject *item)
{
    if (*list != NULL && (item == NULL || PyList_Append(*list, item) != 0)) {
        Py_CLEAR(*list);
    }
    Py_XDECREF(item);
}

PyObject *text_list(const char *const *texts, size_t count)
{
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list != NULL && i < count; i++) {
        list_append(&list, text_object(texts[i]));
    }
    return list;
}

PyObject *integer_list(const int64_t *integers, size_t count)
{
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list != NULL && i < count; i++) {
        list_append(&list, PyLong_FromLongLong(integers[i]));
    }
    return list;
}

void release_object(void *object)
{
    /* Another library may keep a tensor until after the interpreter has gone. */
    if (Py_IsInitialized()) {
        PyGILState_STATE state = PyGILState_Ensure();
        Py_DECREF((PyObject *)object);
        PyGILState_Release(state);
    }
}
