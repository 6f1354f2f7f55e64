/* What the attention kernels share: their argument, and the way from a product to a weight. */
#ifndef CUDA_ATTENTION_SCORES_CUH
#define CUDA_ATTENTION_SCORES_CUH

#include "providers/cuda/attention/stack.cuh"

extern "C" {
#include "providers/cuda/attention/attention_kernels.h"
}

enum operand {
    QUERIES,
    KEYS, /* always as keys by depth */
    VALUES,
    RESULTS,
    FIRST_EDIT,
    OPERANDS = FIRST_EDIT + MOST_EDITS
};

struct attention_task {
    batch_shape batch;
    device_stack stacks[OPERANDS];
    size_t query_count;
    size_t key_count;
    size_t depth;
    size_t width;
    fault_site bad_row;
    score_edit_kind edits[MOST_EDITS];
    float fills[MOST_EDITS];
    unsigned int edit_count;
    float scale;
    bool zeroes_nan;
};

/* `batch` is a shape to which the stacks broadcast. */
attention_task task_on_device(const device_attention *given, const weft_tensor *batch);

/* The two ways to attend. */
weft_status attend_in_spans(cuda_stream *stream, weft_type type, const attention_task &task,
                            float *partials);
weft_status attend_in_tiles(cuda_stream *stream, weft_type type, const attention_task &task);

/* As with_floating_type(), for the types whose arithmetic is float's. */
template <typename Body> weft_status with_narrow_type(weft_type type, Body body)
{
    if (type == WEFT_FLOAT32) {
        return body(float{});
    }
    return type == WEFT_FLOAT16 ? body(float16{}) : body(bfloat16{});
}

/* The whole block fills `found`, in shared memory, with the matrices of a position. */
__device__ inline void find_operands(const attention_task &task, uint32_t position,
                                     strided_matrix *found)
{
    __syncthreads(); /* the last position's are no longer in use */
    if (threadIdx.x < FIRST_EDIT + task.edit_count) {
        found[threadIdx.x] =
            find_matrix(task.stacks[threadIdx.x], task.batch, position, task.bad_row);
    }
    __syncthreads();
}

/* Applies the biases and masks to the scores of some queries for as many keys. */
template <typename T, unsigned int SIZE>
__device__ void edit_scores(const attention_task &task, const strided_matrix *operands,
                            const size_t (&queries)[SIZE], const size_t (&keys)[SIZE],
                            float (&scores)[SIZE][SIZE])
{
#pragma unroll 1
    for (unsigned int edit = 0; edit < task.edit_count; edit++) {
        const strided_matrix given = operands[FIRST_EDIT + edit];
        if (task.edits[edit] == EDIT_ADD) {
#pragma unroll
            for (unsigned int i = 0; i < SIZE * SIZE; i++) {
                scores[i / SIZE][i % SIZE] += widen(given.at<T>(queries[i / SIZE], keys[i % SIZE]));
            }
            continue;
        }
        const bool fills_where = task.edits[edit] == EDIT_FILL_WHERE;
        const float fill = task.fills[edit];
#pragma unroll
        for (unsigned int i = 0; i < SIZE * SIZE; i++) {
            const bool is_set = given.at<uint8_t>(queries[i / SIZE], keys[i % SIZE]) != 0;
            float &score = scores[i / SIZE][i % SIZE];
            score = is_set == fills_where ? fill : score;
        }
    }
}

/* exp(score - most). If all scores so far are -inf their weights are 0, as later ones may count. */
__device__ inline float weight_of(float score, float most)
{
    return expf(score - (most == -INFINITY ? 0.0F : most));
}

/* The total of the weights is 0 if all are masked, which gives NaN as Softmax does. */
__device__ inline float weighted_mean(const attention_task &task, float sum, float total)
{
    const bool is_void = task.key_count == 0 || (task.zeroes_nan && !(total > 0.0F));
    return is_void ? 0.0F : sum / total;
}

#endif
