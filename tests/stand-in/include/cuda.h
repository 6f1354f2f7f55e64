/* Stands in for the driver's header: the little of it that the provider uses. */
#ifndef STAND_IN_CUDA_H
#define STAND_IN_CUDA_H

typedef struct CUctx_st *CUcontext;

typedef enum CUresult {
    CUDA_SUCCESS = 0
} CUresult;

#endif
