/* Options, providers and their memories. Python holds options and memories as capsules. */
#include "native.h"

#define OPTIONS "weft.options"
#define MEMORY "weft.memory"

static void free_options(PyObject *capsule)
{
    weft_options_free(PyCapsule_GetPointer(capsule, OPTIONS));
}

static void release_memory(PyObject *capsule)
{
    weft_memory_release(PyCapsule_GetPointer(capsule, MEMORY));
}

int as_options(PyObject *object, weft_options **options)
{
    *options = PyCapsule_GetPointer(object, OPTIONS);
    return *options != NULL;
}

int as_memory(PyObject *object, weft_memory **memory)
{
    *memory = object == Py_None ? NULL : PyCapsule_GetPointer(object, MEMORY);
    return object == Py_None || *memory != NULL;
}

PyObject *read_options(PyObject *arguments, weft_status (*read)(const char *, weft_options **))
{
    const char *path = NULL;
    weft_options *options = NULL;
    bool is_read = PyArg_ParseTuple(arguments, "|y", &path) && succeeded(read(path, &options));
    PyObject *capsule = is_read ? PyCapsule_New(options, OPTIONS, free_options) : NULL;
    if (capsule == NULL) {
        weft_options_free(options);
    }
    return capsule;
}

static PyObject *options_open(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    return read_options(arguments, weft_options_open);
}

static PyObject *change_options(PyObject *arguments,
                                weft_status (*change)(weft_options *, const char *, const char *))
{
    weft_options *options = NULL;
    const char *first = NULL;
    const char *second = NULL;
    if (!PyArg_ParseTuple(arguments, "O&sy", as_options, &options, &first, &second) ||
        !succeeded(change(options, first, second))) {
        return NULL;
    }
    Py_RETURN_NONE;
}

static PyObject *options_select(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    return change_options(arguments, weft_options_select);
}

static PyObject *options_set(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    return change_options(arguments, weft_options_set);
}

static void note_provider(void *list, const weft_provider_info *info)
{
    if (info->problem == NULL && *(PyObject **)list != NULL) {
        list_append(list, text_object(info->name));
    }
}

static PyObject *usable_providers(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments))
{
    PyObject *names = PyList_New(0);
    if (!succeeded(weft_list_providers(NULL, note_provider, &names))) {
        Py_CLEAR(names);
    }
    return names;
}

static PyObject *memory_open(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *provider = NULL;
    weft_options *options = NULL;
    if (!PyArg_ParseTuple(arguments, "sO&", &provider, as_options, &options)) {
        return NULL;
    }
    weft_memory *memory = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    weft_status status = weft_memory_open(provider, options, &memory);
    PyEval_RestoreThread(thread);
    PyObject *capsule = succeeded(status) ? PyCapsule_New(memory, MEMORY, release_memory) : NULL;
    if (capsule == NULL) {
        weft_memory_release(memory);
    }
    return capsule;
}

bool add_options(PyObject *module)
{
    static PyMethodDef functions[] = {
        {"options_open", options_open, METH_VARARGS, NULL},
        {"options_select", options_select, METH_VARARGS, NULL},
        {"options_set", options_set, METH_VARARGS, NULL},
        {"usable_providers", usable_providers, METH_NOARGS, NULL},
        {"memory_open", memory_open, METH_VARARGS, NULL},
        {0},
    };
    return PyModule_AddFunctions(module, functions) == 0;
}
