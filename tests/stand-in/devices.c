/* The driver, its devices and errors, and the controls for tests. */
#include <cuda.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/stand-in/stand_in.h"

#define DEVICE_COUNT 2
#define MULTIPROCESSORS 2 /* few, so that kernels must loop over their items */
#define MISUSE_EXIT_STATUS 70

static struct CUctx_st {
    char unused;
} contexts[DEVICE_COUNT];
static _Thread_local CUcontext current;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
stand_in_counts stand_in_counted;

static struct {
    bool is_due;
    char function[64];
    long successes;
    cudaError_t error;
} failure;

static struct {
    char text[256];
    bool is_untaken;
    bool is_unreported;
} misuse;

void stand_in_lock(void)
{
    pthread_mutex_lock(&lock);
}

void stand_in_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

void stand_in_read_counts(stand_in_counts *counts)
{
    stand_in_lock();
    *counts = stand_in_counted;
    stand_in_unlock();
}

/* ---- Misuse ---- */

cudaError_t stand_in_misuse(const char *format, ...)
{
    stand_in_lock();
    if (!misuse.is_unreported) {
        va_list arguments;
        va_start(arguments, format);
        (void)vsnprintf(misuse.text, sizeof misuse.text, format, arguments);
        va_end(arguments);
        (void)fprintf(stderr, "CUDA stand-in: %s\n", misuse.text);
    }
    misuse.is_untaken = true;
    misuse.is_unreported |= stand_in_is_working;
    stand_in_unlock();
    return cudaErrorUnknown;
}

cudaError_t stand_in_late_error(void)
{
    cudaError_t error = misuse.is_unreported ? cudaErrorUnknown : cudaSuccess;
    misuse.is_unreported = false;
    return error;
}

const char *stand_in_take_misuse(void)
{
    stand_in_lock();
    const char *text = misuse.is_untaken ? misuse.text : NULL;
    misuse.is_untaken = false;
    misuse.is_unreported = false;
    stand_in_unlock();
    return text;
}

__attribute__((destructor)) static void fail_for_misuse(void)
{
    if (misuse.is_untaken) {
        (void)fflush(NULL);
        _exit(MISUSE_EXIT_STATUS);
    }
}

const char *cudaGetErrorString(cudaError_t error)
{
    switch (error) {
    case cudaErrorMemoryAllocation:
        return "out of memory";
    case cudaErrorInvalidConfiguration:
        return "invalid configuration argument";
    case cudaErrorUnknown:
        return misuse.is_untaken ? misuse.text : "unknown error";
    default:
        return "invalid argument";
    }
}

/* ---- Injected failures ---- */

void stand_in_fail(const char *function, long successes, cudaError_t error)
{
    stand_in_lock();
    failure.is_due = function != NULL;
    (void)snprintf(failure.function, sizeof failure.function, "%s", failure.is_due ? function : "");
    failure.successes = successes;
    failure.error = error;
    stand_in_unlock();
}

bool stand_in_will_fail(void)
{
    return failure.is_due;
}

static cudaError_t injected_failure(const char *function)
{
    stand_in_lock();
    bool counts = failure.function[0] == '\0' || strcmp(failure.function, function) == 0;
    bool fails = failure.is_due && counts && failure.successes-- == 0;
    failure.is_due &= !fails;
    cudaError_t error = fails ? failure.error : cudaSuccess;
    stand_in_unlock();
    return error;
}

cudaError_t stand_in_enter(const char *function)
{
    if (current == NULL) {
        return stand_in_misuse("%s on a thread that has no current device", function);
    }
    return injected_failure(function);
}

/* ---- The driver ---- */

static bool driver_is(const char *kind)
{
    const char *chosen = getenv("STAND_IN_DRIVER");
    return chosen != NULL && strcmp(chosen, kind) == 0;
}

cudaError_t cudaDriverGetVersion(int *version)
{
    *version = driver_is("none") ? 0 : driver_is("old") ? 11080 : CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    if (driver_is("none") || driver_is("old")) {
        return cudaErrorInsufficientDriver;
    }
    if (driver_is("no-device")) {
        return cudaErrorNoDevice;
    }
    *count = DEVICE_COUNT;
    return injected_failure(__func__);
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr which, int device)
{
    if (device < 0 || device >= DEVICE_COUNT) {
        return cudaErrorInvalidDevice;
    }
    if (which == cudaDevAttrMultiProcessorCount) {
        *value = MULTIPROCESSORS;
    } else if (which == cudaDevAttrComputeCapabilityMajor) {
        *value = driver_is("old-device") ? 6 : 9;
    } else {
        *value = 0;
    }
    return injected_failure(__func__);
}

cudaError_t cudaSetDevice(int device)
{
    if (device < 0 || device >= DEVICE_COUNT) {
        return cudaErrorInvalidDevice;
    }
    cudaError_t error = injected_failure(__func__);
    if (error == cudaSuccess) {
        current = &contexts[device];
    }
    return error;
}

int stand_in_current_device(void)
{
    return current != NULL ? (int)(current - contexts) : -1;
}

static CUresult get_context(CUcontext *context)
{
    *context = current;
    return CUDA_SUCCESS;
}

static CUresult set_context(CUcontext context)
{
    current = context;
    return CUDA_SUCCESS;
}

cudaError_t cudaGetDriverEntryPointByVersion(const char *name, void **function,
                                             unsigned int version, unsigned long long flags,
                                             void *found)
{
    if (version > CUDART_VERSION || flags != cudaEnableDefault || found != NULL) {
        return cudaErrorInvalidValue;
    }
    *function = strcmp(name, "cuCtxGetCurrent") == 0   ? (void *)get_context
                : strcmp(name, "cuCtxSetCurrent") == 0 ? (void *)set_context
                                                       : NULL;
    return cudaSuccess;
}
