/* Decoding. Python holds a decoder as a capsule. */
#include "arrays.h"
#include "value.h"
#include "watch.h"

#include <weft/decoder.h>

#define DECODER "weft.decoder"

static void free_decoder(PyObject *capsule)
{
    weft_decoder_free(PyCapsule_GetPointer(capsule, DECODER));
}

static int as_decoder(PyObject *object, weft_decoder **decoder)
{
    *decoder = PyCapsule_GetPointer(object, DECODER);
    return *decoder != NULL;
}

static PyObject *decoder_options(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    return read_options(arguments, weft_decoder_read_options);
}

static PyObject *decoder_open(PyObject *Py_UNUSED(module), PyObject *argument)
{
    weft_options *options = NULL;
    if (!as_options(argument, &options)) {
        return NULL;
    }
    weft_decoder *decoder = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    weft_status status = weft_decoder_open(options, &decoder);
    PyEval_RestoreThread(thread);
    PyObject *capsule = succeeded(status) ? PyCapsule_New(decoder, DECODER, free_decoder) : NULL;
    if (capsule == NULL) {
        weft_decoder_free(decoder);
    }
    return capsule;
}

static PyObject *decoder_bundle(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    weft_options *options = NULL;
    const char *path = NULL;
    if (!PyArg_ParseTuple(arguments, "O&y", as_options, &options, &path)) {
        return NULL;
    }
    PyThreadState *thread = PyEval_SaveThread();
    weft_status status = weft_decoder_bundle(options, path);
    PyEval_RestoreThread(thread);
    return succeeded(status) ? Py_NewRef(Py_None) : NULL;
}

/* ---- Requests. They borrow from the tuples that describe them. ---- */

typedef struct python_request {
    weft_request request;
    PyObject *callback;
    watch *watching;
} python_request;

/* None is NULL. */
static int as_value(PyObject *object, const weft_value **value)
{
    if (object != Py_None && !Py_IS_TYPE(object, value_type)) {
        PyErr_Format(PyExc_TypeError, "expected a Value or None, not %R", Py_TYPE(object));
        return 0;
    }
    *value = object != Py_None ? ((value_holder *)object)->value : NULL;
    return 1;
}

static const void *elements_of(const weft_value *value, size_t *count)
{
    *count = value != NULL ? weft_value_count(value) : 0;
    return value != NULL ? weft_value_data(value) : NULL;
}

static int as_path(PyObject *object, const char **path)
{
    return object == Py_None || PyArg_Parse(object, "y", path);
}

/* An exception stays set, and is raised once the library has returned. */
static int call_back(void *user, const weft_token *token)
{
    const python_request *asked = user;
    PyEval_RestoreThread(asked->watching->thread);
    PyObject *answer = PyObject_CallFunction(asked->callback, "LO&d", (long long)token->id,
                                             text_object, token->text, token->progress);
    bool goes_on = answer != NULL && answer != Py_True;
    Py_XDECREF(answer);
    asked->watching->thread = PyEval_SaveThread();
    return !goes_on;
}

static bool read_request(PyObject *fields, python_request *asked)
{
    weft_request *request = &asked->request;
    const weft_value *ids = NULL;
    const weft_value *prefix = NULL;
    const weft_value *shortlist = NULL;
    const weft_value *samples = NULL;
    int wants_attention = 0;
    if (!PyArg_ParseTuple(fields, "zO&O&O&nO&zO&O&pO", &request->text, as_value, &ids, as_path,
                          &request->audio_path, as_value, &samples, &request->sample_rate, as_value,
                          &request->features, &request->prefix, as_value, &prefix, as_value,
                          &shortlist, &wants_attention, &asked->callback)) {
        return false;
    }
    request->ids = elements_of(ids, &request->id_count);
    request->prefix_ids = elements_of(prefix, &request->prefix_count);
    request->shortlist = elements_of(shortlist, &request->shortlist_count);
    request->samples = elements_of(samples, &request->sample_count);
    request->want_attention = (size_t)wants_attention;
    request->on_token = asked->callback != Py_None ? call_back : NULL;
    request->token_user = asked;
    return true;
}

/* ---- Results ---- */

static PyObject *describe_tokens(const weft_hypothesis *hypothesis)
{
    return integer_list(hypothesis->tokens, hypothesis->token_count);
}

static PyObject *describe_attention(const weft_hypothesis *hypothesis)
{
    if (hypothesis->attention == NULL) {
        Py_RETURN_NONE;
    }
    const int64_t dims[] = {(int64_t)hypothesis->token_count, (int64_t)hypothesis->attention_width};
    weft_value *value = NULL;
    weft_status status = weft_value_create(WEFT_FLOAT32, 2, dims, hypothesis->attention, &value);
    PyObject *array = succeeded(status) ? array_from_value(value, true) : NULL;
    weft_value_release(value);
    return array;
}

static PyObject *describe_segments(const weft_hypothesis *hypothesis)
{
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list != NULL && i < hypothesis->segment_count; i++) {
        const weft_segment *segment = hypothesis->segments[i];
        list_append(
            &list, Py_BuildValue("ddO&", segment->start, segment->end, text_object, segment->text));
    }
    return list;
}

static PyObject *describe_result(const weft_result *result)
{
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list != NULL && i < result->hypothesis_count; i++) {
        const weft_hypothesis *found = result->hypotheses[i];
        list_append(&list, Py_BuildValue("O&O&dO&O&z", text_object, found->text, describe_tokens,
                                         found, found->score, describe_attention, found,
                                         describe_segments, found, result->language));
    }
    return list;
}

/* ---- Running ---- */

typedef struct python_batch {
    size_t count;
    python_request *asked;
    const weft_request **requests;
    weft_result **results;
    const char **settings;
    watch watching;
} python_batch;

static bool read_batch(PyObject *requests, PyObject *settings, python_batch *batch)
{
    for (Py_ssize_t i = 0; i < PyTuple_Size(settings); i++) {
        if (!PyArg_Parse(PyTuple_GetItem(settings, i), "s", &batch->settings[i])) {
            return false;
        }
    }
    for (size_t i = 0; i < batch->count; i++) {
        python_request *asked = &batch->asked[i];
        asked->watching = &batch->watching;
        asked->request = (weft_request){.size = sizeof(weft_request),
                                        .poll = watch_poll,
                                        .poll_user = &batch->watching,
                                        .settings = batch->settings};
        batch->requests[i] = &asked->request;
        if (!read_request(PyTuple_GetItem(requests, (Py_ssize_t)i), asked)) {
            return false;
        }
    }
    return true;
}

static PyObject *run_batch(weft_decoder *decoder, python_batch *batch, PyObject *control)
{
    if (!watch_begin(&batch->watching, control, NULL)) {
        return NULL;
    }
    weft_status status =
        batch->count == 1
            ? weft_decoder_run(decoder, batch->requests[0], batch->results)
            : weft_decoder_run_batch(decoder, batch->requests, batch->count, batch->results);
    PyObject *list = watch_end(&batch->watching, status) ? PyList_New(0) : NULL;
    for (size_t i = 0; i < batch->count; i++) {
        if (list != NULL) {
            list_append(&list, describe_result(batch->results[i]));
        }
        weft_result_free(batch->results[i]);
    }
    return list;
}

static PyObject *decoder_run(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    weft_decoder *decoder = NULL;
    PyObject *requests = NULL;
    PyObject *settings = NULL;
    PyObject *control = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O!O!O", as_decoder, &decoder, &PyTuple_Type, &requests,
                          &PyTuple_Type, &settings, &control)) {
        return NULL;
    }
    size_t count = (size_t)PyTuple_Size(requests);
    python_batch batch = {
        .count = count,
        .asked = calloc(count + 1, sizeof *batch.asked),
        .requests = calloc(count + 1, sizeof *batch.requests),
        .results = calloc(count + 1, sizeof *batch.results),
        .settings = calloc((size_t)PyTuple_Size(settings) + 1, sizeof *batch.settings),
    };
    PyObject *list = NULL;
    if (batch.asked == NULL || batch.requests == NULL || batch.results == NULL ||
        batch.settings == NULL) {
        PyErr_NoMemory();
    } else if (read_batch(requests, settings, &batch)) {
        list = run_batch(decoder, &batch, control);
    }
    free(batch.asked);
    free(batch.requests);
    free(batch.results);
    free(batch.settings);
    return list;
}

bool add_decoder(PyObject *module)
{
    static PyMethodDef functions[] = {
        {"decoder_options", decoder_options, METH_VARARGS, NULL},
        {"decoder_open", decoder_open, METH_O, NULL},
        {"decoder_bundle", decoder_bundle, METH_VARARGS, NULL},
        {"decoder_run", decoder_run, METH_VARARGS, NULL},
        {0},
    };
    return PyModule_AddFunctions(module, functions) == 0;
}
