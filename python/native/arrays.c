#include "arrays.h"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>

#include "value.h"

/* Each type's name in numpy or, from bfloat16 on, in ml_dtypes, which is imported on first use. */
static const char *const dtype_names[] = {
    [WEFT_FLOAT32] = "float32",
    [WEFT_UINT8] = "uint8",
    [WEFT_INT8] = "int8",
    [WEFT_UINT16] = "uint16",
    [WEFT_INT16] = "int16",
    [WEFT_INT32] = "int32",
    [WEFT_INT64] = "int64",
    [WEFT_STRING] = "object_",
    [WEFT_BOOL] = "bool_",
    [WEFT_FLOAT16] = "float16",
    [WEFT_FLOAT64] = "float64",
    [WEFT_UINT32] = "uint32",
    [WEFT_UINT64] = "uint64",
    [WEFT_COMPLEX64] = "complex64",
    [WEFT_COMPLEX128] = "complex128",
    [WEFT_BFLOAT16] = "bfloat16",
    [WEFT_FLOAT8_E4M3FN] = "float8_e4m3fn",
    [WEFT_FLOAT8_E4M3FNUZ] = "float8_e4m3fnuz",
    [WEFT_FLOAT8_E5M2] = "float8_e5m2",
    [WEFT_FLOAT8_E5M2FNUZ] = "float8_e5m2fnuz",
    [WEFT_UINT4] = "uint4",
    [WEFT_INT4] = "int4",
    [WEFT_FLOAT4_E2M1] = "float4_e2m1fn",
    [WEFT_FLOAT8_E8M0] = "float8_e8m0fnu",
    [WEFT_UINT2] = "uint2",
    [WEFT_INT2] = "int2",
};

#define TYPE_COUNT (sizeof dtype_names / sizeof dtype_names[0])

static PyArray_Descr *dtypes[TYPE_COUNT];

/* By numpy's type number. C's `long` and `long long` have one each, for the same type. */
static weft_type plain_types[NPY_NTYPES_LEGACY];

/* ---- Types ---- */

/* Borrowed. */
static PyArray_Descr *dtype_for(weft_type type)
{
    if (type <= WEFT_UNDEFINED || type >= TYPE_COUNT) {
        (void)succeeded(weft_fail(WEFT_ERROR_ARGUMENT, "%d is no ONNX element type", (int)type));
        return NULL;
    }
    if (dtypes[type] == NULL) {
        PyObject *module = PyImport_ImportModule(type < WEFT_BFLOAT16 ? "numpy" : "ml_dtypes");
        PyObject *scalar =
            module != NULL ? PyObject_GetAttrString(module, dtype_names[type]) : NULL;
        if (scalar != NULL) {
            PyArray_DescrConverter(scalar, &dtypes[type]);
        }
        Py_XDECREF(scalar);
        Py_XDECREF(module);
    }
    return dtypes[type];
}

static weft_type plain_type(const PyArray_Descr *dtype)
{
    int number = dtype->type_num;
    return number >= 0 && number < NPY_NTYPES_LEGACY ? plain_types[number] : WEFT_UNDEFINED;
}

/* WEFT_UNDEFINED is a failure. */
static weft_type type_for(PyArray_Descr *dtype)
{
    if (plain_type(dtype) != WEFT_UNDEFINED) {
        return plain_type(dtype);
    }
    if (dtype->kind != '\0' && strchr("OSUT", dtype->kind) != NULL) {
        return WEFT_STRING;
    }
    for (weft_type type = WEFT_BFLOAT16; PyDataType_ISUSERDEF(dtype) && type < TYPE_COUNT; type++) {
        const PyArray_Descr *known = dtype_for(type);
        if (known == NULL) {
            return WEFT_UNDEFINED;
        }
        if (known->type_num == dtype->type_num) {
            return type;
        }
    }
    PyErr_Format(PyExc_TypeError, "ONNX has no element type for %S", dtype);
    return WEFT_UNDEFINED;
}

static bool list_plain_types(void)
{
    for (weft_type type = WEFT_FLOAT32; type < WEFT_BFLOAT16; type++) {
        const PyArray_Descr *dtype = dtype_for(type);
        if (dtype == NULL) {
            return false;
        }
        for (int number = 0; type != WEFT_STRING && number <= NPY_HALF; number++) {
            if ((PyTypeNum_ISNUMBER(number) || number == NPY_HALF) &&
                PyArray_EquivTypenums(number, dtype->type_num)) {
                plain_types[number] = type;
            }
        }
    }
    return true;
}

bool is_plain_array(PyObject *object)
{
    PyArrayObject *array = (PyArrayObject *)object;
    return PyArray_Check(object) && PyArray_NDIM(array) <= WEFT_MAX_RANK &&
           plain_type(PyArray_DESCR(array)) != WEFT_UNDEFINED;
}

/* ---- From arrays ---- */

static PyObject *encode_string(PyObject *item)
{
    if (PyUnicode_Check(item)) {
        return PyUnicode_AsEncodedString(item, "utf-8", "surrogateescape");
    }
    if (PyBytes_Check(item)) {
        return Py_NewRef(item);
    }
    return PyErr_Format(PyExc_TypeError, "an array of objects must hold str or bytes, not %R",
                        Py_TYPE(item));
}

static weft_value *copy_strings(PyArrayObject *array, const int64_t *dims)
{
    npy_intp count = PyArray_SIZE(array);
    PyObject *const *items = PyArray_DATA(array);
    weft_string *strings = PyMem_Calloc((size_t)count, sizeof *strings);
    PyObject *encoded = strings != NULL ? PyList_New(0) : PyErr_NoMemory();
    for (npy_intp i = 0; encoded != NULL && i < count; i++) {
        PyObject *bytes = encode_string(items[i] != NULL ? items[i] : Py_None);
        if (bytes != NULL) {
            strings[i] = (weft_string){PyBytes_AsString(bytes), (size_t)PyBytes_Size(bytes)};
        }
        list_append(&encoded, bytes);
    }
    weft_value *value = NULL;
    if (encoded != NULL) {
        value =
            made(weft_value_create(WEFT_STRING, (size_t)PyArray_NDIM(array), dims, strings, &value),
                 &value);
    }
    Py_XDECREF(encoded);
    PyMem_Free(strings);
    return value;
}

/* The array itself if the library can read it as it lies, and else a copy that it can. */
static PyArrayObject *dense_array(PyArrayObject *array, weft_type type)
{
    if (type != WEFT_STRING && PyArray_ISCARRAY_RO(array)) {
        Py_INCREF((PyObject *)array);
        return array;
    }
    Py_INCREF((PyObject *)dtypes[type]);
    return (PyArrayObject *)PyArray_FromArray(array, dtypes[type], NPY_ARRAY_CARRAY_RO);
}

weft_value *value_from_array(PyObject *object, bool *writable)
{
    if (!PyArray_Check(object)) {
        PyErr_Format(PyExc_TypeError, "expected a numpy array, not %R", Py_TYPE(object));
        return NULL;
    }
    weft_type type = type_for(PyArray_DESCR((PyArrayObject *)object));
    PyArrayObject *array =
        type != WEFT_UNDEFINED ? dense_array((PyArrayObject *)object, type) : NULL;
    if (array == NULL) {
        return NULL;
    }
    int64_t dims[NPY_MAXDIMS];
    size_t rank = (size_t)PyArray_NDIM(array);
    for (size_t axis = 0; axis < rank; axis++) {
        dims[axis] = PyArray_DIMS(array)[axis];
    }
    if (writable != NULL) {
        *writable = PyArray_ISWRITEABLE(array);
    }
    weft_value *value = type == WEFT_STRING ? copy_strings(array, dims)
                                            : wrap_elements(NULL, type, rank, dims,
                                                            PyArray_DATA(array), (PyObject *)array);
    Py_DECREF((PyObject *)array);
    return value;
}

/* ---- To arrays ---- */

/* Without data, the array gets memory of its own. */
static PyObject *new_array(const array_view *view)
{
    PyArray_Descr *dtype = dtype_for(view->type);
    if (dtype == NULL) {
        return NULL;
    }
    npy_intp dims[WEFT_MAX_RANK];
    npy_intp strides[WEFT_MAX_RANK];
    for (size_t axis = 0; axis < view->rank; axis++) {
        dims[axis] = (npy_intp)view->dims[axis];
        if (view->strides != NULL) {
            strides[axis] = (npy_intp)((size_t)view->strides[axis] * weft_type_size(view->type));
        }
    }
    Py_INCREF((PyObject *)dtype);
    bool is_view = view->data != NULL;
    return PyArray_NewFromDescr(&PyArray_Type, dtype, (int)view->rank, dims,
                                is_view && view->strides != NULL ? strides : NULL, view->data,
                                is_view && view->writable ? NPY_ARRAY_WRITEABLE : 0, NULL);
}

PyObject *array_over(const array_view *view, PyObject *owner)
{
    PyObject *array = owner != NULL ? new_array(view) : NULL;
    if (array == NULL) {
        Py_XDECREF(owner);
    } else if (PyArray_SetBaseObject((PyArrayObject *)array, owner) != 0) {
        Py_CLEAR(array);
    }
    return array;
}

static PyObject *decode_strings(const weft_value *value, array_view view)
{
    const weft_string *strings = view.data;
    view.data = NULL;
    PyObject *array = new_array(&view);
    for (size_t i = 0; array != NULL && i < weft_value_count(value); i++) {
        PyObject **items = PyArray_DATA((PyArrayObject *)array);
        Py_XDECREF(items[i]);
        items[i] = PyUnicode_DecodeUTF8(strings[i].bytes, (Py_ssize_t)strings[i].length,
                                        "surrogateescape");
        if (items[i] == NULL) {
            Py_CLEAR(array);
        }
    }
    return array;
}

PyObject *array_from_value(weft_value *value, bool writable)
{
    weft_value *const *items = weft_value_items(value);
    if (items != NULL) {
        PyObject *list = PyList_New(0);
        for (size_t i = 0; list != NULL && i < weft_value_count(value); i++) {
            list_append(&list, array_from_value(items[i], writable));
        }
        return list;
    }
    array_view view = {
        .type = weft_value_type(value),
        .rank = weft_value_rank(value),
        .dims = weft_value_dims(value),
        .data = weft_value_data(value),
        .writable = writable,
    };
    if (view.type == WEFT_STRING) {
        return decode_strings(value, view);
    }
    return array_over(&view, value_object(weft_value_retain(value), writable));
}

/* ---- For Python ---- */

static PyObject *dtype_of(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    int type = 0;
    if (!PyArg_ParseTuple(arguments, "i", &type)) {
        return NULL;
    }
    return Py_XNewRef((PyObject *)dtype_for((weft_type)type));
}

static PyObject *type_of(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyArray_Descr *dtype = NULL;
    if (!PyArg_ParseTuple(arguments, "O!", &PyArrayDescr_Type, &dtype)) {
        return NULL;
    }
    weft_type type = type_for(dtype);
    return type != WEFT_UNDEFINED ? PyLong_FromLong(type) : NULL;
}

bool add_arrays(PyObject *module)
{
    static PyMethodDef functions[] = {
        {"dtype_of", dtype_of, METH_VARARGS, NULL},
        {"type_of", type_of, METH_VARARGS, NULL},
        {0},
    };
    return _import_array() == 0 && list_plain_types() &&
           PyModule_AddFunctions(module, functions) == 0;
}
