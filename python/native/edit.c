/* Editing. Python holds a model as a capsule, and lets one thread at it at a time. */
#include "native.h"

#include <weft/edit.h>

#define MODEL "weft.model"

static void free_model(PyObject *capsule)
{
    weft_model_free(PyCapsule_GetPointer(capsule, MODEL));
}

static int as_model(PyObject *object, weft_model **model)
{
    *model = PyCapsule_GetPointer(object, MODEL);
    return *model != NULL;
}

static PyObject *model_object(weft_status status, weft_model *model)
{
    PyObject *capsule = succeeded(status) ? PyCapsule_New(model, MODEL, free_model) : NULL;
    if (capsule == NULL) {
        weft_model_free(model);
    }
    return capsule;
}

/* ---- Opening and saving ---- */

static PyObject *model_open(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *path = NULL;
    if (!PyArg_ParseTuple(arguments, "y", &path)) {
        return NULL;
    }
    weft_model *model = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    weft_status status = weft_model_open(path, &model);
    PyEval_RestoreThread(thread);
    return model_object(status, model);
}

static PyObject *model_open_memory(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *bytes = NULL;
    Py_ssize_t size = 0;
    if (!PyArg_ParseTuple(arguments, "y#", &bytes, &size)) {
        return NULL;
    }
    weft_model *model = NULL;
    weft_status status = weft_model_open_bytes(bytes, (size_t)size, &model);
    return model_object(status, model);
}

static PyObject *model_save(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    weft_model *model = NULL;
    const char *path = NULL;
    if (!PyArg_ParseTuple(arguments, "O&y", as_model, &model, &path)) {
        return NULL;
    }
    PyThreadState *thread = PyEval_SaveThread();
    weft_status status = weft_model_save(model, path);
    PyEval_RestoreThread(thread);
    return succeeded(status) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *model_save_memory(PyObject *Py_UNUSED(module), PyObject *argument)
{
    weft_model *model = NULL;
    void *bytes = NULL;
    size_t size = 0;
    bool saved =
        as_model(argument, &model) && succeeded(weft_model_save_bytes(model, &bytes, &size));
    PyObject *object = saved ? PyBytes_FromStringAndSize(bytes, (Py_ssize_t)size) : NULL;
    free(bytes);
    return object;
}

/* ---- Edits ---- */

static PyObject *counted_edit(PyObject *argument, weft_status (*edit)(weft_model *, size_t *))
{
    weft_model *model = NULL;
    if (!as_model(argument, &model)) {
        return NULL;
    }
    size_t count = 0;
    PyThreadState *thread = PyEval_SaveThread();
    weft_status status = edit(model, &count);
    PyEval_RestoreThread(thread);
    return succeeded(status) ? PyLong_FromSize_t(count) : NULL;
}

static PyObject *model_dedupe(PyObject *Py_UNUSED(module), PyObject *argument)
{
    return counted_edit(argument, weft_model_dedupe);
}

static PyObject *model_slices_int32(PyObject *Py_UNUSED(module), PyObject *argument)
{
    return counted_edit(argument, weft_model_slices_int32);
}

static PyObject *model_embed(PyObject *Py_UNUSED(module), PyObject *argument)
{
    return counted_edit(argument, weft_model_embed);
}

static PyObject *model_externalize(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    weft_model *model = NULL;
    const char *file_name = NULL;
    Py_ssize_t least_bytes = 0;
    size_t count = 0;
    if (!PyArg_ParseTuple(arguments, "O&zn", as_model, &model, &file_name, &least_bytes) ||
        !succeeded(weft_model_externalize(model, file_name, (size_t)least_bytes, &count))) {
        return NULL;
    }
    return PyLong_FromSize_t(count);
}

static PyObject *model_convert(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    weft_model *model = NULL;
    int type = 0;
    int keeps_io = 0;
    PyObject *names = NULL;
    if (!PyArg_ParseTuple(arguments, "O&ipO!", as_model, &model, &type, &keeps_io, &PyTuple_Type,
                          &names)) {
        return NULL;
    }
    const char **keep = PyMem_Calloc((size_t)PyTuple_Size(names) + 1, sizeof *keep);
    if (keep == NULL) {
        return PyErr_NoMemory();
    }
    bool converts = true;
    for (Py_ssize_t i = 0; converts && i < PyTuple_Size(names); i++) {
        converts = PyArg_Parse(PyTuple_GetItem(names, i), "s", &keep[i]);
    }
    size_t count = 0;
    if (converts) {
        PyThreadState *thread = PyEval_SaveThread();
        weft_status status = weft_model_convert(model, (weft_type)type,
                                                keeps_io ? WEFT_CONVERT_KEEP_IO : 0, keep, &count);
        PyEval_RestoreThread(thread);
        converts = succeeded(status);
    }
    PyMem_Free((void *)keep);
    return converts ? PyLong_FromSize_t(count) : NULL;
}

static PyObject *model_merge_decoders(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    weft_model *no_cache = NULL;
    weft_model *with_cache = NULL;
    const char *flag = NULL;
    int strict = 0;
    if (!PyArg_ParseTuple(arguments, "O&O&sp", as_model, &no_cache, as_model, &with_cache, &flag,
                          &strict)) {
        return NULL;
    }
    weft_model *merged = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    weft_status status = weft_model_merge_decoders(no_cache, with_cache, flag,
                                                   strict ? WEFT_MERGE_STRICT : 0, &merged);
    PyEval_RestoreThread(thread);
    return model_object(status, merged);
}

/* ---- The map ---- */

static PyObject *describe_nodes(const weft_graph_map *map)
{
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list != NULL && i < map->node_count; i++) {
        const weft_node_info *node = map->nodes[i];
        list_append(&list,
                    Py_BuildValue("O&O&O&NNnO&", text_object, node->name, text_object, node->domain,
                                  text_object, node->op, text_list(node->inputs, node->input_count),
                                  text_list(node->outputs, node->output_count),
                                  (Py_ssize_t)node->parent, text_object, node->branch));
    }
    return list;
}

static PyObject *position_list(const size_t *positions, size_t count)
{
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list != NULL && i < count; i++) {
        list_append(&list, PyLong_FromSize_t(positions[i]));
    }
    return list;
}

static PyObject *describe_links(const weft_graph_map *map)
{
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list != NULL && i < map->value_count; i++) {
        const weft_graph_links *links = map->values[i];
        list_append(&list, Py_BuildValue("O&NN", text_object, links->name,
                                         position_list(links->producers, links->producer_count),
                                         position_list(links->consumers, links->consumer_count)));
    }
    return list;
}

static PyObject *model_map_values(PyObject *Py_UNUSED(module), PyObject *argument)
{
    weft_model *model = NULL;
    weft_graph_map *map = NULL;
    PyObject *pair = NULL;
    if (as_model(argument, &model) && succeeded(weft_model_map_graph(model, &map))) {
        pair = Py_BuildValue("O&O&", describe_nodes, map, describe_links, map);
    }
    weft_graph_map_free(map);
    return pair;
}

bool add_edit(PyObject *module)
{
    static PyMethodDef functions[] = {
        {"model_open", model_open, METH_VARARGS, NULL},
        {"model_open_memory", model_open_memory, METH_VARARGS, NULL},
        {"model_save", model_save, METH_VARARGS, NULL},
        {"model_save_memory", model_save_memory, METH_O, NULL},
        {"model_dedupe", model_dedupe, METH_O, NULL},
        {"model_slices_int32", model_slices_int32, METH_O, NULL},
        {"model_embed", model_embed, METH_O, NULL},
        {"model_externalize", model_externalize, METH_VARARGS, NULL},
        {"model_convert", model_convert, METH_VARARGS, NULL},
        {"model_merge_decoders", model_merge_decoders, METH_VARARGS, NULL},
        {"model_map_values", model_map_values, METH_O, NULL},
        {0},
    };
    return PyModule_AddFunctions(module, functions) == 0;
}
