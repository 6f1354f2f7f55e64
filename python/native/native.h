/*
 * What the files of weft._native share. Unless it says otherwise, a function here is called with
 * the GIL, and on failure sets a Python exception and returns NULL or false.
 */
#ifndef PYTHON_NATIVE_H
#define PYTHON_NATIVE_H

#define Py_LIMITED_API 0x030A0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <stdbool.h>

#include <weft/weft.h>

/* Method tables hold every kind of function as this one. */
#define METHOD(function) ((PyCFunction)(void (*)(void))(function))

/* Each adds its file's functions and types to the module. */
bool add_arrays(PyObject *module);
bool add_decoder(PyObject *module);
bool add_dlpack(PyObject *module);
bool add_edit(PyObject *module);
bool add_options(PyObject *module);
bool add_session(PyObject *module);
bool add_stream(PyObject *module);
bool add_value(PyObject *module);
bool add_watch(PyObject *module);

/* ---- objects.c ---- */

/* Adds the type that `spec` describes, and keeps a reference in `*type`. */
bool add_type(PyObject *module, PyType_Spec *spec, PyTypeObject **type);

/* The last act of a type's deallocator. */
void free_object(PyObject *object);

/* A str, or None for NULL. Bytes that are not UTF-8 become surrogates, as in file names. */
PyObject *text_object(const char *text);

/* Appends `item`, which may be NULL, and drops it. Clears `*list` on failure; NULL stays NULL. */
void list_append(PyObject **list, PyObject *item);

PyObject *text_list(const char *const *texts, size_t count);
PyObject *integer_list(const int64_t *integers, size_t count);

/* A weft_release_fn that drops a reference to an object. It needs no GIL. */
void release_object(void *object);

/* ---- errors.c ---- */

/* Has the library's warnings kept for succeeded(). */
void collect_warnings(void);

/* Issues the warnings of a call into the library, and raises its error. */
bool succeeded(weft_status status);

/* ---- options.c ---- */

/* This and the next are converters for PyArg_ParseTuple's "O&". They borrow. */
int as_options(PyObject *object, weft_options **options);

/* None is the host's memory. */
int as_memory(PyObject *object, weft_memory **memory);

/* Takes a path as bytes, or no argument for NULL, and gives what `read` makes of it. */
PyObject *read_options(PyObject *arguments, weft_status (*read)(const char *, weft_options **));

#endif
