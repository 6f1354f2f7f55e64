/* Tensors to and from other libraries, by DLPack: version 1, and the form from before versions. */
#include "arrays.h"
#include "value.h"

/* ---- The layout that the standard fixes ---- */

typedef struct dl_tensor {
    void *data;
    int32_t device_type;
    int32_t device_id;
    int32_t rank;
    uint8_t code;
    uint8_t bits;
    uint16_t lanes;
    int64_t *dims;
    int64_t *strides; /* in elements; NULL if dense */
    uint64_t byte_offset;
} dl_tensor;

typedef struct dl_legacy {
    dl_tensor tensor;
    void *context;
    void (*deleter)(struct dl_legacy *self);
} dl_legacy;

typedef struct dl_versioned {
    uint32_t major;
    uint32_t minor;
    void *context;
    void (*deleter)(struct dl_versioned *self);
    uint64_t flags;
    dl_tensor tensor;
} dl_versioned;

enum {
    DL_READ_ONLY = 1,
    DL_COPIED = 2
};

/* A consumer takes a tensor over by putting USED before its capsule's name. */
#define LEGACY "dltensor"
#define VERSIONED "dltensor_versioned"
#define USED "used_"

/* The types of under 8 bits are missing: DLPack packs them, and Weft gives each a byte. */
static const struct type_code {
    weft_type type;
    uint8_t code;
} type_codes[] = {
    {WEFT_INT8, 0},
    {WEFT_INT16, 0},
    {WEFT_INT32, 0},
    {WEFT_INT64, 0},
    {WEFT_UINT8, 1},
    {WEFT_UINT16, 1},
    {WEFT_UINT32, 1},
    {WEFT_UINT64, 1},
    {WEFT_FLOAT16, 2},
    {WEFT_FLOAT32, 2},
    {WEFT_FLOAT64, 2},
    {WEFT_BFLOAT16, 4},
    {WEFT_COMPLEX64, 5},
    {WEFT_COMPLEX128, 5},
    {WEFT_BOOL, 6},
    {WEFT_FLOAT8_E4M3FN, 10},
    {WEFT_FLOAT8_E4M3FNUZ, 11},
    {WEFT_FLOAT8_E5M2, 12},
    {WEFT_FLOAT8_E5M2FNUZ, 13},
    {WEFT_FLOAT8_E8M0, 14},
    {WEFT_UNDEFINED, 0},
};

/* ---- Capsules ---- */

static void delete_tensor(void *managed, bool is_versioned)
{
    dl_versioned *versioned = managed;
    dl_legacy *legacy = managed;
    if (is_versioned && versioned->deleter != NULL) {
        versioned->deleter(versioned);
    } else if (!is_versioned && legacy->deleter != NULL) {
        legacy->deleter(legacy);
    }
}

/* Deletes the tensor, unless a consumer has taken it. */
static void drop_capsule(PyObject *capsule)
{
    const char *name = PyCapsule_GetName(capsule);
    if (strncmp(name, USED, strlen(USED)) == 0) {
        return;
    }
    /* A deleter may run Python code, which must not meet an exception that is on its way up. */
    PyObject *type = NULL;
    PyObject *exception = NULL;
    PyObject *traceback = NULL;
    PyErr_Fetch(&type, &exception, &traceback);
    delete_tensor(PyCapsule_GetPointer(capsule, name), strcmp(name, VERSIONED) == 0);
    PyErr_Restore(type, exception, traceback);
}

static void dense_strides(const dl_tensor *tensor, int64_t *strides)
{
    uint64_t stride = 1;
    for (int32_t axis = tensor->rank - 1; axis >= 0; axis--) {
        strides[axis] = (int64_t)stride;
        stride *= (uint64_t)tensor->dims[axis];
    }
}

/* ---- Exporting ---- */

typedef struct exported {
    dl_legacy legacy;
    dl_versioned versioned;
    weft_value *value;
    bool is_used_aside; /* on a stream that Weft's own do not wait for */
    int64_t dims[WEFT_MAX_RANK];
    int64_t strides[WEFT_MAX_RANK];
} exported;

static void free_exported(exported *export)
{
    /* A consumer lets go when its work is queued, not when it is done. */
    if (export->is_used_aside) {
        (void)weft_memory_synchronize(weft_value_memory(export->value));
    }
    weft_value_release(export->value);
    free(export);
}

static void delete_legacy(dl_legacy *self)
{
    free_exported(self->context);
}

static void delete_versioned(dl_versioned *self)
{
    free_exported(self->context);
}

/* Completes `tensor`, which has its device and code. */
static exported *export_value(weft_value *value, dl_tensor tensor, uint64_t flags)
{
    exported *export = calloc(1, sizeof *export);
    if (export == NULL) {
        PyErr_NoMemory();
        return NULL;
    }
    export->value = weft_value_retain(value);
    tensor.data = weft_value_data(value);
    tensor.rank = (int32_t)weft_value_rank(value);
    tensor.bits = (uint8_t)(8 * weft_type_size(weft_value_type(value)));
    tensor.lanes = 1;
    tensor.dims = export->dims;
    tensor.strides = export->strides;
    for (int32_t axis = 0; axis < tensor.rank; axis++) {
        export->dims[axis] = weft_value_dims(value)[axis];
    }
    dense_strides(&tensor, export->strides);
    export->legacy = (dl_legacy){tensor, export, delete_legacy};
    export->versioned = (dl_versioned){1, 1, export, delete_versioned, flags, tensor};
    return export;
}

static PyObject *to_dlpack(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    value_holder *holder = NULL;
    dl_tensor tensor = {0};
    int is_versioned = 0;
    int is_copy = 0;
    int is_used_aside = 0;
    if (!PyArg_ParseTuple(arguments, "O!(ii)ppp", value_type, &holder, &tensor.device_type,
                          &tensor.device_id, &is_versioned, &is_copy, &is_used_aside)) {
        return NULL;
    }
    weft_type type = weft_value_type(holder->value);
    const struct type_code *row = type_codes;
    while (row->type != WEFT_UNDEFINED && row->type != type) {
        row++;
    }
    if (row->type == WEFT_UNDEFINED) {
        return PyErr_Format(PyExc_BufferError, "DLPack cannot share %s; use numpy()",
                            weft_type_name(type));
    }
    if (!holder->writable && !is_versioned) {
        return PyErr_Format(PyExc_BufferError, "a read-only value needs DLPack 1.0 or later");
    }
    tensor.code = row->code;
    uint64_t flags = (holder->writable ? 0 : DL_READ_ONLY) | (is_copy ? DL_COPIED : 0);
    exported *export = export_value(holder->value, tensor, flags);
    if (export == NULL) {
        return NULL;
    }
    export->is_used_aside = is_used_aside;
    PyObject *capsule = is_versioned ? PyCapsule_New(&export->versioned, VERSIONED, drop_capsule)
                                     : PyCapsule_New(&export->legacy, LEGACY, drop_capsule);
    if (capsule == NULL) {
        free_exported(export);
    }
    return capsule;
}

/* ---- Importing ---- */

static bool describe(const dl_tensor *tensor, array_view *view)
{
    const struct type_code *row = type_codes;
    while (row->type != WEFT_UNDEFINED &&
           (row->code != tensor->code || 8 * weft_type_size(row->type) != tensor->bits)) {
        row++;
    }
    if (row->type == WEFT_UNDEFINED || tensor->lanes != 1) {
        PyErr_Format(PyExc_BufferError, "Weft has no type for DLPack's code %d with %d x %d bits",
                     tensor->code, tensor->lanes, tensor->bits);
        return false;
    }
    if (tensor->rank < 0 || tensor->rank > WEFT_MAX_RANK) {
        PyErr_Format(PyExc_BufferError, "the tensor has %d axes; the most is %d", tensor->rank,
                     WEFT_MAX_RANK);
        return false;
    }
    view->type = row->type;
    view->rank = (size_t)tensor->rank;
    view->dims = tensor->dims;
    view->strides = tensor->strides;
    view->data = tensor->data != NULL ? (char *)tensor->data + tensor->byte_offset : NULL;
    return true;
}

static bool is_dense(const dl_tensor *tensor)
{
    int64_t strides[WEFT_MAX_RANK];
    dense_strides(tensor, strides);
    bool dense = true;
    for (int32_t axis = 0; tensor->strides != NULL && axis < tensor->rank; axis++) {
        if (tensor->dims[axis] == 0) {
            return true;
        }
        dense = dense && (tensor->dims[axis] == 1 || tensor->strides[axis] == strides[axis]);
    }
    return dense;
}

/* On the host it goes by way of an array, so that numpy copies what is strided or unaligned. */
static PyObject *import_tensor(const dl_tensor *tensor, bool writable, weft_memory *memory,
                               PyObject *owner)
{
    array_view view = {.writable = writable};
    if (!describe(tensor, &view)) {
        return NULL;
    }
    weft_value *value = NULL;
    if (memory == NULL) {
        PyObject *array = array_over(&view, Py_NewRef(owner));
        value = array != NULL ? value_from_array(array, &writable) : NULL;
        Py_XDECREF(array);
    } else if (is_dense(tensor)) {
        value = wrap_elements(memory, view.type, view.rank, view.dims, view.data, owner);
    } else {
        PyErr_SetString(PyExc_BufferError, "a tensor on a device must be contiguous");
    }
    return value_object(value, writable);
}

/* `find_memory` takes DLPack's type and number of a device, and gives its memory. */
static PyObject *from_dlpack(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *capsule = NULL;
    PyObject *find_memory = NULL;
    if (!PyArg_ParseTuple(arguments, "OO", &capsule, &find_memory)) {
        return NULL;
    }
    bool is_versioned = PyCapsule_IsValid(capsule, VERSIONED);
    const char *name = is_versioned ? VERSIONED : LEGACY;
    if (!PyCapsule_IsValid(capsule, name)) {
        return PyErr_Format(PyExc_TypeError,
                            "expected an object with __dlpack__, or a DLPack "
                            "capsule that has not been used, not %R",
                            capsule);
    }
    void *managed = PyCapsule_GetPointer(capsule, name);
    const dl_versioned *versioned = is_versioned ? managed : NULL;
    if (is_versioned && versioned->major != 1) {
        return PyErr_Format(PyExc_BufferError, "the tensor is of DLPack %u; Weft reads version 1",
                            versioned->major);
    }
    PyObject *owner = PyCapsule_New(managed, name, drop_capsule);
    if (owner == NULL) {
        return NULL;
    }
    PyCapsule_SetName(capsule, is_versioned ? USED VERSIONED : USED LEGACY);

    const dl_tensor *tensor = is_versioned ? &versioned->tensor : &((dl_legacy *)managed)->tensor;
    bool writable = !is_versioned || (versioned->flags & DL_READ_ONLY) == 0;
    PyObject *found =
        PyObject_CallFunction(find_memory, "ii", tensor->device_type, tensor->device_id);
    weft_memory *memory = NULL;
    PyObject *value = found != NULL && as_memory(found, &memory)
                          ? import_tensor(tensor, writable, memory, owner)
                          : NULL;
    Py_XDECREF(found);
    Py_DECREF(owner);
    return value;
}

bool add_dlpack(PyObject *module)
{
    static PyMethodDef functions[] = {
        {"to_dlpack", to_dlpack, METH_VARARGS, NULL},
        {"from_dlpack", from_dlpack, METH_VARARGS, NULL},
        {0},
    };
    return PyModule_AddFunctions(module, functions) == 0;
}
