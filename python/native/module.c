/* weft._native: the library's calls, as plain as they can be. The package gives them manners. */
#include "native.h"

static PyModuleDef definition = {
    PyModuleDef_HEAD_INIT,
    .m_name = "weft._native",
    .m_size = -1,
};

PyMODINIT_FUNC PyInit__native(void); // NOLINT(bugprone-reserved-identifier): Python's choice

PyMODINIT_FUNC PyInit__native(void)
{
    PyObject *module = PyModule_Create(&definition);
    if (module == NULL) {
        return NULL;
    }
    if (PyModule_AddStringConstant(module, "version", weft_version()) != 0 || !add_arrays(module) ||
        !add_decoder(module) || !add_dlpack(module) || !add_edit(module) || !add_options(module) ||
        !add_session(module) || !add_stream(module) || !add_value(module) || !add_watch(module)) {
        Py_DECREF(module);
        return NULL;
    }
    collect_warnings();
    return module;
}
