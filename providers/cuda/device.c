#include "providers/cuda/device.h"

#include "providers/cuda/run_stream.h"

/* The lowest compute capability that the kernels are compiled for, times 10. */
#define OLDEST_CAPABILITY 75

/* The release whose form of the two driver functions is asked for. */
#define DRIVER_API_VERSION 12000

static pthread_mutex_t devices_lock = PTHREAD_MUTEX_INITIALIZER;
static cuda_device *devices;

/* Found through the runtime before the first device opens, so that the module needs no libcuda. */
static CUresult (*get_context)(CUcontext *context);
static CUresult (*set_context)(CUcontext context);

const char *driver_problem(void)
{
    int count = 0;
    cudaError_t error = cudaGetDeviceCount(&count);
    if (error == cudaErrorNoDevice || (error == cudaSuccess && count == 0)) {
        return "the NVIDIA driver finds no CUDA device (see nvidia-smi and CUDA_VISIBLE_DEVICES)";
    }
    if (error == cudaSuccess) {
        return NULL;
    }
    int version = 0;
    if (error != cudaErrorInsufficientDriver || cudaDriverGetVersion(&version) != cudaSuccess) {
        return host->reason("the NVIDIA driver does not start: %s (error %d)",
                            cudaGetErrorString(error), (int)error);
    }
    if (version == 0) {
        return "no NVIDIA driver is installed (libcuda.so.1 was not found)";
    }
    return host->reason("the NVIDIA driver is for CUDA %d.%d, and this build needs %d.0 or later",
                        version / 1000, version % 1000 / 10, CUDART_VERSION / 1000);
}

/* ---- The current context ---- */

static weft_status check_driver(CUresult result)
{
    if (result != CUDA_SUCCESS) {
        return host->fail(WEFT_ERROR_PROVIDER,
                          "cuda: cannot change the current device: driver error %d (CUDA does not "
                          "work after fork)",
                          (int)result);
    }
    return WEFT_OK;
}

weft_status device_enter(const cuda_device *device, CUcontext *callers)
{
    TRY(check_driver(get_context(callers)));
    return *callers == device->context ? WEFT_OK : check_driver(set_context(device->context));
}

weft_status device_leave(const cuda_device *device, CUcontext callers, weft_status status)
{
    CUresult result = callers == device->context ? CUDA_SUCCESS : set_context(callers);
    return status != WEFT_OK ? status : check_driver(result);
}

static weft_status find_driver_function(const char *name, void **function)
{
    if (*function != NULL) {
        return WEFT_OK;
    }
    TRY(check_cuda(cudaGetDriverEntryPointByVersion(name, function, DRIVER_API_VERSION,
                                                    cudaEnableDefault, NULL),
                   "look into the driver"));
    if (*function == NULL) {
        return host->fail(WEFT_ERROR_PROVIDER, "the NVIDIA driver lacks %s", name);
    }
    return WEFT_OK;
}

static weft_status start_context(cuda_device *device)
{
    TRY(find_driver_function("cuCtxGetCurrent", (void **)&get_context));
    TRY(find_driver_function("cuCtxSetCurrent", (void **)&set_context));
    CUcontext callers = NULL;
    TRY(check_driver(get_context(&callers)));
    weft_status status = check_cuda(cudaSetDevice(device->number), "start the device");
    if (status == WEFT_OK) {
        status = check_driver(get_context(&device->context));
    }
    return device_leave(device, callers, status);
}

/* ---- Opening and closing ---- */

static weft_status read_attribute(const cuda_device *device, enum cudaDeviceAttr which, int *value)
{
    return check_cuda(cudaDeviceGetAttribute(value, which, device->number), "query the device");
}

static weft_status examine(cuda_device *device)
{
    int count = 0;
    TRY(check_cuda(cudaGetDeviceCount(&count), "count the devices"));
    if (device->number >= count) {
        return host->fail(WEFT_ERROR_PROVIDER,
                          "there is no CUDA device %d; the driver finds %d, numbered from 0",
                          device->number, count);
    }
    int major = 0;
    int minor = 0;
    int multiprocessors = 0;
    TRY(read_attribute(device, cudaDevAttrComputeCapabilityMajor, &major));
    TRY(read_attribute(device, cudaDevAttrComputeCapabilityMinor, &minor));
    TRY(read_attribute(device, cudaDevAttrMultiProcessorCount, &multiprocessors));
    if (major * 10 + minor < OLDEST_CAPABILITY) {
        return host->fail(WEFT_ERROR_PROVIDER,
                          "CUDA device %d has compute capability %d.%d; %d.%d or later would do",
                          device->number, major, minor, OLDEST_CAPABILITY / 10,
                          OLDEST_CAPABILITY % 10);
    }
    device->multiprocessors = (unsigned int)multiprocessors;
    host->log(WEFT_LOG_INFO, "cuda: device %d, compute capability %d.%d, %d multiprocessors",
              device->number, major, minor, multiprocessors);
    return WEFT_OK;
}

static weft_status retain_device(int number, cuda_device **device)
{
    for (*device = devices; *device != NULL; *device = (*device)->next) {
        if ((*device)->number == number) {
            (*device)->references++;
            return WEFT_OK;
        }
    }
    cuda_device fresh = {
        .number = number,
        .pool.lock = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .references = 1,
        .next = devices,
    };
    TRY(examine(&fresh));
    TRY(start_context(&fresh));
    *device = host->allocate(1, sizeof fresh);
    if (*device == NULL) {
        return WEFT_ERROR_MEMORY;
    }
    **device = fresh;
    devices = *device;
    return WEFT_OK;
}

weft_status device_open(int number, cuda_device **device)
{
    pthread_mutex_lock(&devices_lock);
    weft_status status = retain_device(number, device);
    pthread_mutex_unlock(&devices_lock);
    return status;
}

/* Whether that was the last reference. The device is then off the list. */
static bool release_device(cuda_device *device)
{
    pthread_mutex_lock(&devices_lock);
    bool unused = --device->references == 0;
    if (unused) {
        cuda_device **link = &devices;
        while (*link != device) {
            link = &(*link)->next;
        }
        *link = device->next;
    }
    pthread_mutex_unlock(&devices_lock);
    return unused;
}

void device_close(cuda_device *device)
{
    if (!release_device(device)) {
        return;
    }
    CUcontext callers = NULL;
    if (device_enter(device, &callers) == WEFT_OK) {
        destroy_idle_streams(device);
        pool_trim(&device->pool);
        (void)device_leave(device, callers, WEFT_OK);
    }
    host->free(device);
}
