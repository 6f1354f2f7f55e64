/* Stands in for the toolkit's header of this name, with its names and numbers. */
#ifndef STAND_IN_CUBLAS_V2_H
#define STAND_IN_CUBLAS_V2_H

#include "cuda_runtime_api.h"

typedef enum cublasStatus_t {
    CUBLAS_STATUS_SUCCESS = 0,
    CUBLAS_STATUS_ALLOC_FAILED = 3
} cublasStatus_t;

typedef enum cublasMath_t {
    CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 16
} cublasMath_t;

typedef struct cublasContext *cublasHandle_t;

STAND_IN_API cublasStatus_t cublasCreate_v2(cublasHandle_t *handle);
STAND_IN_API cublasStatus_t cublasDestroy_v2(cublasHandle_t handle);
STAND_IN_API cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream);
STAND_IN_API cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode);
STAND_IN_API const char *cublasGetStatusString(cublasStatus_t status);
STAND_IN_API cublasStatus_t cublasGemmEx(void);
STAND_IN_API cublasStatus_t cublasGemmStridedBatchedEx(void);

#endif
