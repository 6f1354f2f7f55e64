#include "providers/cuda/blas.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

blas_table blas;

static char load_problem[512];

static void open_library(void)
{
#define BLAS_SYMBOL(field, symbol) {#symbol, (void **)&blas.field},
    static const struct {
        const char *name;
        void **function;
    } symbols[] = {BLAS_FUNCTIONS(BLAS_SYMBOL)};

    void *library = dlopen(CUBLAS_LIBRARY, RTLD_LAZY | RTLD_LOCAL);
    bool complete = library != NULL;
    for (size_t i = 0; complete && i < COUNT_OF(symbols); i++) {
        *symbols[i].function = dlsym(library, symbols[i].name);
        complete = *symbols[i].function != NULL;
    }
    if (!complete) {
        (void)snprintf(load_problem, sizeof load_problem,
                       "cuBLAS does not load (%s); add its folder to LD_LIBRARY_PATH", dlerror());
    }
}

const char *blas_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_library);
    return load_problem[0] != '\0' ? load_problem : NULL;
}

weft_status check_blas(cublasStatus_t status, const char *action)
{
    if (status == CUBLAS_STATUS_SUCCESS) {
        return WEFT_OK;
    }
    return host->fail(
        status == CUBLAS_STATUS_ALLOC_FAILED ? WEFT_ERROR_MEMORY : WEFT_ERROR_PROVIDER,
        "cuda: cannot %s: %s (cuBLAS status %d)", action, blas.status_string(status), (int)status);
}
