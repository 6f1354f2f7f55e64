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

/* Takes text, or a Value that holds int64 ids on the host. The request borrows from it. */
static int as_source(PyObject *source, weft_request *request)
{
    if (!Py_IS_TYPE(source, value_type)) {
        return PyArg_Parse(source, "s", &request->text);
    }
    const weft_value *ids = ((value_holder *)source)->value;
    request->ids = weft_value_data(ids);
    request->id_count = weft_value_count(ids);
    return 1;
}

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

static PyObject *decoder_run(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    watch watching;
    weft_request request = {.size = sizeof request, .poll = watch_poll, .poll_user = &watching};
    weft_decoder *decoder = NULL;
    int want_attention = 0;
    PyObject *control = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O&nnnpO", as_decoder, &decoder, as_source, &request,
                          &request.beams, &request.n_best, &request.max_new_tokens, &want_attention,
                          &control)) {
        return NULL;
    }
    request.want_attention = (size_t)want_attention;

    weft_result *result = NULL;
    PyObject *list = NULL;
    if (watch_begin(&watching, control, NULL) &&
        watch_end(&watching, weft_decoder_run(decoder, &request, &result))) {
        list = PyList_New(0);
    }
    for (size_t i = 0; list != NULL && i < result->hypothesis_count; i++) {
        const weft_hypothesis *found = result->hypotheses[i];
        list_append(&list, Py_BuildValue("O&O&dO&", text_object, found->text, describe_tokens,
                                         found, found->score, describe_attention, found));
    }
    weft_result_free(result);
    return list;
}

bool add_decoder(PyObject *module)
{
    static PyMethodDef functions[] = {
        {"decoder_options", decoder_options, METH_VARARGS, NULL},
        {"decoder_open", decoder_open, METH_O, NULL},
        {"decoder_run", decoder_run, METH_VARARGS, NULL},
        {0},
    };
    return PyModule_AddFunctions(module, functions) == 0;
}
