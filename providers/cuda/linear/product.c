/*
 * cuBLAS counts by columns, and sees a row-major matrix as its transposition. So it is asked for
 * out' = b' a'. One call takes one axis of a batch: the others are merged or else looped over.
 */
#include "providers/cuda/linear/product.h"

#include <limits.h>

#include "providers/cuda/blas.h"

enum {
    MOST_MATRICES = 65535 /* in a call, for which a kernel of cuBLAS may use an axis of its grid */
};

typedef struct blas_layout {
    cublasOperation_t operation;
    int64_t leading; /* 0 if there is no such layout */
} blas_layout;

static int64_t leading_dimension(matrix view, size_t rows, size_t columns)
{
    const int64_t leading = rows == 1 ? (int64_t)columns : view.row_stride;
    const bool has_rows = columns == 1 || view.column_stride == 1;
    return has_rows && leading >= (int64_t)columns && leading <= INT_MAX ? leading : 0;
}

static blas_layout layout_of(matrix view, size_t rows, size_t columns)
{
    const int64_t by_rows = leading_dimension(view, rows, columns);
    if (by_rows > 0) {
        return (blas_layout){CUBLAS_OP_N, by_rows};
    }
    /* NOLINTNEXTLINE(readability-suspicious-call-argument): the view is transposed */
    return (blas_layout){CUBLAS_OP_T, leading_dimension(transposed(view), columns, rows)};
}

bool is_legible(matrix view, size_t rows, size_t columns)
{
    return layout_of(view, rows, columns).leading > 0;
}

void add_batch_axis(product *job, batch_axis axis)
{
    if (axis.size == 1) {
        return;
    }
    const batch_axis *outer = &job->batch[job->batch_rank > 0 ? job->batch_rank - 1 : 0];
    if (job->batch_rank > 0 && outer->a_step == axis.a_step * axis.size &&
        outer->b_step == axis.b_step * axis.size && outer->out_step == axis.out_step * axis.size) {
        axis.size *= outer->size;
        job->batch_rank--;
    }
    job->batch[job->batch_rank++] = axis;
}

/* Products that share their b, and whose rows are evenly spaced, are one taller product. */
static void stack_rows(product *job)
{
    const batch_axis *inner = &job->batch[job->batch_rank - 1];
    const int64_t rows = (int64_t)job->rows;
    const size_t all_rows = job->rows * (size_t)inner->size;
    const matrix a = {job->a.data, rows == 1 ? inner->a_step : job->a.row_stride,
                      job->a.column_stride};
    const matrix out = {job->out.data, rows == 1 ? inner->out_step : job->out.row_stride, 1};
    if (inner->b_step == 0 && inner->a_step == rows * a.row_stride &&
        inner->out_step == rows * out.row_stride && all_rows <= INT_MAX &&
        is_legible(a, all_rows, job->depth) && leading_dimension(out, all_rows, job->columns) > 0) {
        job->a = a;
        job->out = out;
        job->rows = all_rows;
        job->batch_rank--;
    }
}

/* Takes the longest axis that runs forwards out of the batch, or gives one of size 1. */
static batch_axis take_longest_axis(product *job)
{
    batch_axis longest = {.size = 1};
    int32_t found = -1;
    for (int32_t i = 0; i < job->batch_rank; i++) {
        const batch_axis *axis = &job->batch[i];
        if (axis->size > longest.size && axis->a_step >= 0 && axis->b_step >= 0) {
            longest = *axis;
            found = i;
        }
    }
    if (found >= 0) {
        job->batch[found] = job->batch[--job->batch_rank];
    }
    return longest;
}

static void advance(product *job, const batch_axis *axis, int64_t steps)
{
    job->a.data = element_at(job->a.data, steps * axis->a_step, job->type);
    job->b.data = element_at(job->b.data, steps * axis->b_step, job->type);
    job->out.data = element_at(job->out.data, steps * axis->out_step, job->out_type);
}

static cudaDataType data_type(weft_type type)
{
    switch (type) {
    case WEFT_FLOAT16:
        return CUDA_R_16F;
    case WEFT_BFLOAT16:
        return CUDA_R_16BF;
    case WEFT_FLOAT64:
        return CUDA_R_64F;
    default:
        return CUDA_R_32F;
    }
}

static cublasComputeType_t compute_type(const cuda_instance *session, weft_type type)
{
    if (type == WEFT_FLOAT64) {
        return CUBLAS_COMPUTE_64F;
    }
    return type == WEFT_FLOAT32 && session->tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32
                                                 : CUBLAS_COMPUTE_32F;
}

static weft_status call_blas(const weft_call *call, const product *job, batch_axis axis)
{
    static const float float_scales[] = {1.0F, 0.0F};
    static const double double_scales[] = {1.0, 0.0};
    const bool is_double = job->type == WEFT_FLOAT64;
    const void *one = is_double ? (const void *)&double_scales[0] : &float_scales[0];
    const void *zero = is_double ? (const void *)&double_scales[1] : &float_scales[1];

    const blas_layout a = layout_of(job->a, job->rows, job->depth);
    const blas_layout b = layout_of(job->b, job->depth, job->columns);
    const int64_t out_leading = leading_dimension(job->out, job->rows, job->columns);
    if (job->rows > INT_MAX || job->columns > INT_MAX || job->depth > INT_MAX || a.leading == 0 ||
        b.leading == 0 || out_leading == 0) {
        return host->fail(WEFT_ERROR_UNSUPPORTED,
                          "cannot multiply [%zu,%zu] by [%zu,%zu]: cuBLAS takes sizes and strides "
                          "up to %d",
                          job->rows, job->depth, job->depth, job->columns, INT_MAX);
    }
    const cudaDataType type = data_type(job->type);
    const cublasComputeType_t compute = compute_type(call->instance, job->type);
    cublasHandle_t handle = NULL;
    TRY(stream_blas(call->stream, &handle));
    cublasStatus_t status;
    if (axis.size == 1) {
        status = blas.gemm(handle, b.operation, a.operation, (int)job->columns, (int)job->rows,
                           (int)job->depth, one, job->b.data, type, (int)b.leading, job->a.data,
                           type, (int)a.leading, zero, job->out.data, data_type(job->out_type),
                           (int)out_leading, compute, CUBLAS_GEMM_DEFAULT);
    } else {
        status = blas.gemm_strided(
            handle, b.operation, a.operation, (int)job->columns, (int)job->rows, (int)job->depth,
            one, job->b.data, type, (int)b.leading, axis.b_step, job->a.data, type, (int)a.leading,
            axis.a_step, zero, job->out.data, data_type(job->out_type), (int)out_leading,
            axis.out_step, (int)axis.size, compute, CUBLAS_GEMM_DEFAULT);
    }
    return check_blas(status, "multiply matrices");
}

/* Loops over the axes that are left in the job's batch, and leaves `inner` to cuBLAS. */
static weft_status multiply_along(const weft_call *call, const product *job, batch_axis inner)
{
    if (job->batch_rank > 0) {
        const batch_axis *outer = &job->batch[job->batch_rank - 1];
        for (int64_t i = 0; i < outer->size; i++) {
            product part = *job;
            part.batch_rank--;
            advance(&part, outer, i);
            TRY(multiply_along(call, &part, inner));
        }
        return host->cancelled(call) ? WEFT_ERROR_CANCELLED : WEFT_OK;
    }
    for (int64_t done = 0; done < inner.size; done += MOST_MATRICES) {
        product part = *job;
        batch_axis stretch = inner;
        stretch.size = inner.size - done < MOST_MATRICES ? inner.size - done : MOST_MATRICES;
        advance(&part, &inner, done);
        TRY(call_blas(call, &part, stretch));
    }
    return WEFT_OK;
}

weft_status multiply(const weft_call *call, product job)
{
    if (job.depth == 0) {
        size_t bytes = job.rows * job.columns * element_size(job.out_type);
        for (int32_t axis = 0; axis < job.batch_rank; axis++) {
            bytes *= (size_t)job.batch[axis].size;
        }
        return stream_zero(call->stream, job.out.data, bytes);
    }
    if (job.batch_rank > 0) {
        stack_rows(&job);
    }
    const batch_axis inner = take_longest_axis(&job);
    return multiply_along(call, &job, inner);
}
