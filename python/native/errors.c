/* The library's errors and warnings as Python's. Their classes are in weft/errors.py. */
#include "native.h"

#include <stdatomic.h>

/*
 * The library logs from any thread, and while it holds locks, where waiting for the GIL could
 * deadlock. So warnings wait in this stack until a call has returned.
 */
typedef struct warning {
    struct warning *next;
    char text[];
} warning;

static _Atomic(warning *) waiting;

static void keep_warning(void *user, weft_log_level level, const char *message)
{
    (void)user;
    (void)level;
    size_t size = strlen(message) + 1;
    warning *kept = malloc(sizeof *kept + size);
    if (kept == NULL) {
        return;
    }
    memcpy(kept->text, message, size);
    kept->next = atomic_load(&waiting);
    while (!atomic_compare_exchange_weak(&waiting, &kept->next, kept)) {
    }
}

void collect_warnings(void)
{
    weft_set_log(WEFT_LOG_WARNING, keep_warning, NULL);
}

/* The oldest comes first. */
static PyObject *take_warnings(void)
{
    PyObject *texts = PyList_New(0);
    for (warning *next = atomic_exchange(&waiting, NULL); next != NULL;) {
        warning *taken = next;
        next = taken->next;
        if (texts != NULL) {
            list_append(&texts, PyBytes_FromString(taken->text));
        }
        free(taken);
    }
    if (texts != NULL && PyList_Reverse(texts) != 0) {
        Py_CLEAR(texts);
    }
    return texts;
}

bool succeeded(weft_status status)
{
    if (status == WEFT_OK && atomic_load_explicit(&waiting, memory_order_relaxed) == NULL) {
        return true;
    }
    /* A signal's handler has raised, and so stopped the call. */
    if (PyErr_Occurred()) {
        return false;
    }
    /* First, since any Python code may call the library and replace the message. */
    PyObject *message = PyBytes_FromString(status == WEFT_OK ? "" : weft_last_error());
    PyObject *errors = message != NULL ? PyImport_ImportModule("weft.errors") : NULL;
    PyObject *outcome = NULL;
    if (errors != NULL) {
        outcome = PyObject_CallMethod(errors, "_report", "iON", status, message, take_warnings());
    }
    Py_XDECREF(message);
    Py_XDECREF(errors);
    Py_XDECREF(outcome);
    return outcome != NULL && status == WEFT_OK;
}
