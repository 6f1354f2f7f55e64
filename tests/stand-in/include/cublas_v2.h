/* Stands in for the toolkit's header of this name, with its names and numbers. */
#ifndef STAND_IN_CUBLAS_V2_H
#define STAND_IN_CUBLAS_V2_H

#include "cuda_runtime_api.h"

typedef enum cublasStatus_t {
    CUBLAS_STATUS_SUCCESS = 0,
    CUBLAS_STATUS_NOT_INITIALIZED = 1,
    CUBLAS_STATUS_ALLOC_FAILED = 3,
    CUBLAS_STATUS_INVALID_VALUE = 7,
    CUBLAS_STATUS_EXECUTION_FAILED = 13,
    CUBLAS_STATUS_NOT_SUPPORTED = 15
} cublasStatus_t;

typedef enum cudaDataType {
    CUDA_R_32F = 0,
    CUDA_R_64F = 1,
    CUDA_R_16F = 2,
    CUDA_R_16BF = 14
} cudaDataType;

typedef enum cublasOperation_t {
    CUBLAS_OP_N = 0,
    CUBLAS_OP_T = 1
} cublasOperation_t;

typedef enum cublasComputeType_t {
    CUBLAS_COMPUTE_32F = 68,
    CUBLAS_COMPUTE_64F = 70,
    CUBLAS_COMPUTE_32F_FAST_TF32 = 77
} cublasComputeType_t;

typedef enum cublasGemmAlgo_t {
    CUBLAS_GEMM_DEFAULT = -1
} cublasGemmAlgo_t;

typedef enum cublasMath_t {
    CUBLAS_DEFAULT_MATH = 0,
    CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 16
} cublasMath_t;

typedef struct cublasContext *cublasHandle_t;

STAND_IN_API cublasStatus_t cublasCreate_v2(cublasHandle_t *handle);
STAND_IN_API cublasStatus_t cublasDestroy_v2(cublasHandle_t handle);
STAND_IN_API cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream);
STAND_IN_API cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode);
STAND_IN_API const char *cublasGetStatusString(cublasStatus_t status);
STAND_IN_API cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t a_operation,
                                         cublasOperation_t b_operation, int m, int n, int k,
                                         const void *alpha, const void *a, cudaDataType a_type,
                                         int a_leading, const void *b, cudaDataType b_type,
                                         int b_leading, const void *beta, void *c,
                                         cudaDataType c_type, int c_leading,
                                         cublasComputeType_t compute, cublasGemmAlgo_t algorithm);
STAND_IN_API cublasStatus_t cublasGemmStridedBatchedEx(
    cublasHandle_t handle, cublasOperation_t a_operation, cublasOperation_t b_operation, int m,
    int n, int k, const void *alpha, const void *a, cudaDataType a_type, int a_leading,
    long long a_stride, const void *b, cudaDataType b_type, int b_leading, long long b_stride,
    const void *beta, void *c, cudaDataType c_type, int c_leading, long long c_stride, int count,
    cublasComputeType_t compute, cublasGemmAlgo_t algorithm);

#endif
