/*
 * Stands in for cuBLAS: its handles, and the rules of its two general products. What the real one
 * checks gives its status. What it leaves undefined, such as a host pointer, is a misuse.
 */
#include <stdlib.h>

#include "tests/stand-in/gemm.h"
#include "tests/stand-in/stand_in.h"

struct cublasContext {
    int device;
    cudaStream_t stream;
    cublasMath_t mode;
};

static cublasStatus_t status_of(cudaError_t error)
{
    if (error == cudaErrorMemoryAllocation) {
        return CUBLAS_STATUS_ALLOC_FAILED;
    }
    return error == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

static cublasStatus_t enter(cublasHandle_t handle, const char *function)
{
    if (handle == NULL) {
        return CUBLAS_STATUS_NOT_INITIALIZED;
    }
    if (handle->device != stand_in_current_device()) {
        return status_of(stand_in_misuse("%s got a handle of another device", function));
    }
    return status_of(stand_in_enter(function));
}

cublasStatus_t cublasCreate_v2(cublasHandle_t *handle)
{
    cublasStatus_t status = status_of(stand_in_enter(__func__));
    if (status != CUBLAS_STATUS_SUCCESS) {
        return status;
    }
    *handle = calloc(1, sizeof **handle);
    if (*handle == NULL) {
        return CUBLAS_STATUS_ALLOC_FAILED;
    }
    (*handle)->device = stand_in_current_device();
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle)
{
    cublasStatus_t status = enter(handle, __func__);
    free(handle);
    return status;
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream)
{
    cublasStatus_t status = enter(handle, __func__);
    if (status == CUBLAS_STATUS_SUCCESS) {
        handle->stream = stream;
    }
    return status;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode)
{
    cublasStatus_t status = enter(handle, __func__);
    if (status == CUBLAS_STATUS_SUCCESS) {
        handle->mode = mode;
    }
    return status;
}

const char *cublasGetStatusString(cublasStatus_t status)
{
    switch (status) {
    case CUBLAS_STATUS_ALLOC_FAILED:
        return "memory could not be allocated";
    case CUBLAS_STATUS_INVALID_VALUE:
        return "an argument is wrong";
    case CUBLAS_STATUS_NOT_SUPPORTED:
        return "the types are not supported";
    default:
        return status == CUBLAS_STATUS_SUCCESS ? "success" : "the call failed";
    }
}

/* ---- Products ---- */

static bool has_valid_sizes(const gemm_matrix *matrix)
{
    const long long stored_rows = matrix->transposed ? matrix->columns : matrix->rows;
    return matrix->rows >= 0 && matrix->columns >= 0 && matrix->leading >= 1 &&
           matrix->leading >= stored_rows;
}

static bool has_known_types(const gemm *job)
{
    const cudaDataType type = job->a.type;
    if (job->b.type != type) {
        return false;
    }
    if (job->compute == CUBLAS_COMPUTE_32F) {
        return type != CUDA_R_64F && (job->c.type == type || job->c.type == CUDA_R_32F);
    }
    const cudaDataType only = job->compute == CUBLAS_COMPUTE_64F ? CUDA_R_64F : CUDA_R_32F;
    return type == only && job->c.type == only;
}

/* From a matrix's first element to its last. */
static long long extent_of(const gemm_matrix *matrix)
{
    const long long rows = matrix->transposed ? matrix->columns : matrix->rows;
    const long long columns = matrix->transposed ? matrix->rows : matrix->columns;
    return rows == 0 || columns == 0 ? 0 : (columns - 1) * matrix->leading + rows;
}

static size_t bytes_of(const gemm_matrix *matrix, int count)
{
    return (size_t)((count - 1) * matrix->stride + extent_of(matrix)) *
           gemm_element_size(matrix->type);
}

static bool is_on_device(const gemm_matrix *matrix, int count)
{
    return extent_of(matrix) == 0 ||
           (matrix->stride >= 0 && (uintptr_t)matrix->data % gemm_element_size(matrix->type) == 0 &&
            stand_in_is_device_memory(matrix->data, bytes_of(matrix, count)));
}

static bool meets_result(const gemm *job, const gemm_matrix *operand)
{
    const uintptr_t first = (uintptr_t)operand->data;
    const uintptr_t result = (uintptr_t)job->c.data;
    return extent_of(operand) > 0 && first < result + bytes_of(&job->c, job->count) &&
           result < first + bytes_of(operand, job->count);
}

/* They may follow each other, or lie side by side within a leading dimension. */
static bool results_are_apart(const gemm *job)
{
    const gemm_matrix *c = &job->c;
    return job->count == 1 || c->stride >= extent_of(c) ||
           (c->stride >= c->rows && (job->count - 1) * c->stride + c->rows <= c->leading);
}

static const char *find_misuse(cublasHandle_t handle, const gemm *job)
{
    if (!is_on_device(&job->a, job->count) || !is_on_device(&job->b, job->count) ||
        !is_on_device(&job->c, job->count)) {
        return "a matrix is misaligned, runs backwards or is not in the device's memory";
    }
    if (meets_result(job, &job->a) || meets_result(job, &job->b) || !results_are_apart(job)) {
        return "a result overlaps an operand or another result";
    }
    if (gemm_element_size(job->c.type) == 2 &&
        !(handle->mode & CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION)) {
        return "the math mode lets partial sums be rounded to 16 bits";
    }
    return NULL;
}

static cublasStatus_t start_product(cublasHandle_t handle, const char *function, gemm job,
                                    const void *alpha, const void *beta)
{
    cublasStatus_t status = enter(handle, function);
    if (status != CUBLAS_STATUS_SUCCESS) {
        return status;
    }
    if (!has_valid_sizes(&job.a) || !has_valid_sizes(&job.b) || !has_valid_sizes(&job.c) ||
        job.count < 0 || alpha == NULL || beta == NULL) {
        return CUBLAS_STATUS_INVALID_VALUE;
    }
    if (!has_known_types(&job)) {
        return CUBLAS_STATUS_NOT_SUPPORTED;
    }
    if (job.count == 0 || extent_of(&job.c) == 0) {
        return CUBLAS_STATUS_SUCCESS;
    }
    const char *misuse = find_misuse(handle, &job);
    if (misuse != NULL) {
        return status_of(stand_in_misuse("%s: %s", function, misuse));
    }
    const bool has_doubles = job.compute == CUBLAS_COMPUTE_64F;
    job.alpha = has_doubles ? *(const double *)alpha : *(const float *)alpha;
    job.beta = has_doubles ? *(const double *)beta : *(const float *)beta;
    stand_in_lock();
    stand_in_counted.launches++;
    stand_in_unlock();
    return status_of(stand_in_enqueue(handle->stream, compute_gemm, &job, sizeof job));
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t a_operation,
                            cublasOperation_t b_operation, int m, int n, int k, const void *alpha,
                            const void *a, cudaDataType a_type, int a_leading, const void *b,
                            cudaDataType b_type, int b_leading, const void *beta, void *c,
                            cudaDataType c_type, int c_leading, cublasComputeType_t compute,
                            cublasGemmAlgo_t algorithm)
{
    return cublasGemmStridedBatchedEx(handle, a_operation, b_operation, m, n, k, alpha, a, a_type,
                                      a_leading, 0, b, b_type, b_leading, 0, beta, c, c_type,
                                      c_leading, 0, 1, compute, algorithm);
}

cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t a_operation,
                                          cublasOperation_t b_operation, int m, int n, int k,
                                          const void *alpha, const void *a, cudaDataType a_type,
                                          int a_leading, long long a_stride, const void *b,
                                          cudaDataType b_type, int b_leading, long long b_stride,
                                          const void *beta, void *c, cudaDataType c_type,
                                          int c_leading, long long c_stride, int count,
                                          cublasComputeType_t compute, cublasGemmAlgo_t algorithm)
{
    const gemm job = {
        .a = {(void *)a, a_type, m, k, a_operation == CUBLAS_OP_T, a_leading, a_stride},
        .b = {(void *)b, b_type, k, n, b_operation == CUBLAS_OP_T, b_leading, b_stride},
        .c = {c, c_type, m, n, false, c_leading, c_stride},
        .count = count,
        .compute = compute,
    };
    if (algorithm != CUBLAS_GEMM_DEFAULT) {
        return CUBLAS_STATUS_INVALID_VALUE;
    }
    return start_product(handle, count == 1 ? "cublasGemmEx" : __func__, job, alpha, beta);
}
