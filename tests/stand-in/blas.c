/* Stands in for cuBLAS. */
#include <cublas_v2.h>

cublasStatus_t cublasCreate_v2(cublasHandle_t *handle)
{
    *handle = NULL;
    return CUBLAS_STATUS_ALLOC_FAILED;
}

#define REFUSES(name, ...)                                                                         \
    cublasStatus_t name(__VA_ARGS__)                                                               \
    {                                                                                              \
        return CUBLAS_STATUS_ALLOC_FAILED;                                                         \
    }
#define UNUSED __attribute__((unused))
REFUSES(cublasDestroy_v2, cublasHandle_t handle UNUSED)
REFUSES(cublasSetStream_v2, cublasHandle_t handle UNUSED, cudaStream_t stream UNUSED)
REFUSES(cublasSetMathMode, cublasHandle_t handle UNUSED, cublasMath_t mode UNUSED)
REFUSES(cublasGemmEx, void)
REFUSES(cublasGemmStridedBatchedEx, void)

const char *cublasGetStatusString(cublasStatus_t status UNUSED)
{
    return "refused";
}
