/* The arithmetic of the stand-in's cuBLAS. */
#ifndef STAND_IN_GEMM_H
#define STAND_IN_GEMM_H

#include <stdbool.h>

#include <cublas_v2.h>

/* Column-major, unless it is `transposed`. Rows and columns are those that the product sees. */
typedef struct gemm_matrix {
    void *data;
    cudaDataType type;
    long long rows;
    long long columns;
    bool transposed;
    long long leading;
    long long stride; /* to the next of the batch */
} gemm_matrix;

/* c = alpha a b + beta c, `count` times. c is not read if beta is 0. */
typedef struct gemm {
    gemm_matrix a;
    gemm_matrix b;
    gemm_matrix c;
    int count;
    cublasComputeType_t compute;
    double alpha;
    double beta;
} gemm;

static inline size_t gemm_element_size(cudaDataType type)
{
    return type == CUDA_R_64F ? 8 : type == CUDA_R_32F ? 4 : 2;
}

/* Takes a gemm. Sums are kept in the compute type, and TF32 really drops bits. */
void compute_gemm(const void *arguments);

#endif
