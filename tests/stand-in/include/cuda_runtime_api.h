/* Stands in for the toolkit's header of this name, with its names and numbers. */
#ifndef STAND_IN_CUDA_RUNTIME_API_H
#define STAND_IN_CUDA_RUNTIME_API_H

#include <stddef.h>

#ifdef __cplusplus
#define STAND_IN_API extern "C" __attribute__((visibility("default")))
#else
#define STAND_IN_API __attribute__((visibility("default")))
#endif

#define CUDART_VERSION 13000

typedef enum cudaError {
    cudaSuccess = 0,
    cudaErrorInvalidValue = 1,
    cudaErrorMemoryAllocation = 2,
    cudaErrorCudartUnloading = 4,
    cudaErrorInvalidConfiguration = 9,
    cudaErrorInsufficientDriver = 35,
    cudaErrorNoDevice = 100,
    cudaErrorInvalidDevice = 101,
    cudaErrorUnknown = 999
} cudaError_t;

enum cudaMemcpyKind {
    cudaMemcpyHostToDevice = 1,
    cudaMemcpyDeviceToHost = 2,
    cudaMemcpyDeviceToDevice = 3
};

enum cudaDeviceAttr {
    cudaDevAttrMultiProcessorCount = 16,
    cudaDevAttrComputeCapabilityMajor = 75,
    cudaDevAttrComputeCapabilityMinor = 76
};

#define cudaEnableDefault 0
#define cudaHostAllocMapped 2
#define cudaStreamDefault 0
#define cudaStreamNonBlocking 1

typedef struct CUstream_st *cudaStream_t;

STAND_IN_API const char *cudaGetErrorString(cudaError_t error);
STAND_IN_API cudaError_t cudaDriverGetVersion(int *version);
STAND_IN_API cudaError_t cudaGetDriverEntryPointByVersion(const char *name, void **function,
                                                          unsigned int version,
                                                          unsigned long long flags, void *found);

STAND_IN_API cudaError_t cudaGetDeviceCount(int *count);
STAND_IN_API cudaError_t cudaSetDevice(int device);
STAND_IN_API cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr which, int device);
STAND_IN_API cudaError_t cudaDeviceSynchronize(void);

STAND_IN_API cudaError_t cudaMalloc(void **memory, size_t bytes);
STAND_IN_API cudaError_t cudaFree(void *memory);
STAND_IN_API cudaError_t cudaHostAlloc(void **memory, size_t bytes, unsigned int flags);
STAND_IN_API cudaError_t cudaFreeHost(void *memory);
STAND_IN_API cudaError_t cudaMemGetInfo(size_t *available, size_t *total);

STAND_IN_API cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned int flags);
STAND_IN_API cudaError_t cudaStreamDestroy(cudaStream_t stream);
STAND_IN_API cudaError_t cudaStreamSynchronize(cudaStream_t stream);

STAND_IN_API cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes,
                                         enum cudaMemcpyKind kind, cudaStream_t stream);
STAND_IN_API cudaError_t cudaMemsetAsync(void *to, int byte, size_t bytes, cudaStream_t stream);

#endif
