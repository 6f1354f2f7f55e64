#include "tests/stand-in/gemm.h"

#include <float16_bits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/stand-in/stand_in.h"

enum {
    BAND = 32, /* rows of a that are made contiguous, so that the inner loop is of vectors */
    TF32_LOST_BITS = 13,
    BFLOAT16_LOST_BITS = 16
};

/* The bits of a float that is rounded to the nearest even one with fewer. */
static uint32_t rounded_bits(float value, int lost)
{
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    if (!isnan(value)) {
        bits += (1U << (lost - 1)) - 1 + (bits >> lost & 1);
    }
    return bits >> lost << lost;
}

static float float_of(uint32_t bits)
{
    float value = 0.0F;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline long long index_of(const gemm_matrix *matrix, long long row, long long column)
{
    return matrix->transposed ? row * matrix->leading + column : column * matrix->leading + row;
}

static inline double element(const gemm_matrix *matrix, long long row, long long column)
{
    const long long index = index_of(matrix, row, column);
    if (matrix->type == CUDA_R_32F) {
        return ((const float *)matrix->data)[index];
    }
    if (matrix->type == CUDA_R_16BF) {
        return float_of((uint32_t)((const uint16_t *)matrix->data)[index] << BFLOAT16_LOST_BITS);
    }
    return matrix->type == CUDA_R_64F ? ((const double *)matrix->data)[index]
                                      : float16_value(((const uint16_t *)matrix->data)[index]);
}

static void store_sum(const gemm *job, long long row, long long column, double sum)
{
    const gemm_matrix *c = &job->c;
    const long long index = index_of(c, row, column);
    const double value =
        job->alpha * sum + (job->beta != 0.0 ? job->beta * element(c, row, column) : 0.0);
    switch (c->type) {
    case CUDA_R_64F:
        ((double *)c->data)[index] = value;
        break;
    case CUDA_R_16F:
        ((uint16_t *)c->data)[index] = float16_bits(value);
        break;
    case CUDA_R_16BF:
        ((uint16_t *)c->data)[index] =
            (uint16_t)(rounded_bits((float)value, BFLOAT16_LOST_BITS) >> BFLOAT16_LOST_BITS);
        break;
    default:
        ((float *)c->data)[index] = (float)value;
    }
}

static void multiply_doubles(const gemm *job)
{
    for (long long column = 0; column < job->c.columns; column++) {
        for (long long row = 0; row < job->c.rows; row++) {
            double sum = 0.0;
            for (long long k = 0; k < job->a.columns; k++) {
                sum += element(&job->a, row, k) * element(&job->b, k, column);
            }
            store_sum(job, row, column, sum);
        }
    }
}

static inline float factor(const gemm *job, const gemm_matrix *matrix, long long row,
                           long long column)
{
    const float value = (float)element(matrix, row, column);
    return job->compute == CUBLAS_COMPUTE_32F_FAST_TF32
               ? float_of(rounded_bits(value, TF32_LOST_BITS))
               : value;
}

/* `band` has room for BAND rows of a. As in cuBLAS, the order of a sum depends on the sizes. */
static void multiply_band(const gemm *job, long long first, float *band)
{
    const long long depth = job->a.columns;
    const long long rows = job->c.rows - first < BAND ? job->c.rows - first : BAND;
    for (long long k = 0; k < depth; k++) {
        for (long long row = 0; row < BAND; row++) {
            band[k * BAND + row] = row < rows ? factor(job, &job->a, first + row, k) : 0.0F;
        }
    }
    for (long long column = 0; column < job->c.columns; column++) {
        float sums[BAND] = {0};
        long long k = depth > 0 ? (job->c.rows + job->c.columns + job->count) % depth : 0;
        for (long long done = 0; done < depth; done++, k = k + 1 < depth ? k + 1 : 0) {
            const float weight = factor(job, &job->b, k, column);
#pragma GCC unroll 8
            for (int row = 0; row < BAND; row++) {
                sums[row] += band[k * BAND + row] * weight;
            }
        }
        for (long long row = 0; row < rows; row++) {
            store_sum(job, first + row, column, sums[row]);
        }
    }
}

static void move_to(gemm_matrix *matrix, int index)
{
    matrix->data =
        (char *)matrix->data + (size_t)(index * matrix->stride) * gemm_element_size(matrix->type);
}

void compute_gemm(const void *arguments)
{
    const gemm *batch = arguments;
    float *band = calloc((size_t)batch->a.columns + 1, BAND * sizeof *band);
    if (band == NULL) {
        stand_in_misuse("the host has no memory for a product");
        return;
    }
    for (int i = 0; i < batch->count; i++) {
        gemm job = *batch;
        move_to(&job.a, i);
        move_to(&job.b, i);
        move_to(&job.c, i);
        if (job.compute == CUBLAS_COMPUTE_64F) {
            multiply_doubles(&job);
            continue;
        }
        for (long long first = 0; first < job.c.rows; first += BAND) {
            multiply_band(&job, first, band);
        }
    }
    free(band);
}
