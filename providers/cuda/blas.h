/*
 * cuBLAS. It is half a gigabyte, so it is opened when a session first needs it, and called through
 * a table. For C only: C++ sees overloads of these names.
 */
#ifndef CUDA_BLAS_H
#define CUDA_BLAS_H

#include <cublas_v2.h>

#include "providers/cuda/stream.h"

#define BLAS_FUNCTIONS(ROW)                                                                        \
    ROW(create, cublasCreate_v2)                                                                   \
    ROW(destroy, cublasDestroy_v2)                                                                 \
    ROW(set_stream, cublasSetStream_v2)                                                            \
    ROW(set_math_mode, cublasSetMathMode)                                                          \
    ROW(status_string, cublasGetStatusString)                                                      \
    ROW(gemm, cublasGemmEx)                                                                        \
    ROW(gemm_strided, cublasGemmStridedBatchedEx)

typedef struct blas_table {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): `field` is a name */
#define BLAS_FIELD(field, symbol) __typeof__(symbol) *field;
    BLAS_FUNCTIONS(BLAS_FIELD)
} blas_table;

/* Filled before any session opens. */
extern blas_table blas;

/* Fills the table, once. NULL, or why it cannot. */
const char *blas_load(void);

/* As check_cuda(). */
weft_status check_blas(cublasStatus_t status, const char *action);

/*
 * The handle that works on this stream. Scalars are read from the host, and sums are never kept in
 * less than the compute type. TF32 is chosen call by call, through the compute type.
 */
weft_status stream_blas(cuda_stream *stream, cublasHandle_t *handle);

#endif
