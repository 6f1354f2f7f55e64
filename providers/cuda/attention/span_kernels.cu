/*
 * Attention for few queries, as in a decoder's step. A block takes one query through one span of
 * the keys and values, which it reads once, where they lie. So a long cache is spread over the
 * device, and a second kernel weighs the spans against each other. A short one needs one launch.
 */
#include "providers/cuda/attention/scores.cuh"
#include "providers/cuda/combine.cuh"

namespace
{

constexpr unsigned int KEY_LANES = 8;    /* threads that share a key: 32 bytes of it at a time */
constexpr unsigned int VALUE_LANES = 64; /* threads that share a value */

/* The time goes on waiting for memory, so a thread makes this many loads, with no branch between.
 */
constexpr unsigned int KEYS_AT_ONCE = 4;
constexpr unsigned int COLUMNS_AT_ONCE = 4; /* of each of those keys */
constexpr unsigned int VALUES_AT_ONCE = 16;

/* A span's record among the partial results: these two, then its weighted sum of values. */
enum partial_field {
    PARTIAL_MOST,
    PARTIAL_TOTAL,
    PARTIAL_SUMS
};

struct key_span {
    size_t query;
    size_t first;
    unsigned int count;
};

/* Fills `scores`. Keys that are stored transposed get a thread each, which then read together. */
template <typename T>
__device__ void score_span(const attention_task &task, const strided_matrix *operands,
                           key_span span, float *scores)
{
    const strided_matrix queries = operands[QUERIES];
    const strided_matrix keys = operands[KEYS];
    const unsigned int lanes = keys.column_stride == 1 ? KEY_LANES : 1;
    const unsigned int groups = blockDim.x / lanes;
    const unsigned int lane = threadIdx.x % lanes;

    /* All threads make every round, for the shuffles. Past the end they take the last key again. */
    for (unsigned int round = 0; round < span.count; round += KEYS_AT_ONCE * groups) {
        const unsigned int first = round + threadIdx.x / lanes;
        const T *rows[KEYS_AT_ONCE];
        float sums[KEYS_AT_ONCE] = {};
        for (unsigned int i = 0; i < KEYS_AT_ONCE; i++) {
            rows[i] = keys.address<T>(span.first + up_to(first + i * groups, span.count), 0);
        }
        for (size_t start = lane; start < task.depth; start += COLUMNS_AT_ONCE * lanes) {
#pragma unroll
            for (unsigned int j = 0; j < COLUMNS_AT_ONCE; j++) {
                const size_t k = up_to(start + j * lanes, task.depth);
                const float factor = widen(queries.at<T>(span.query, k)) * task.scale;
                for (unsigned int i = 0; i < KEYS_AT_ONCE; i++) {
                    const float term = factor * widen(rows[i][(int64_t)k * keys.column_stride]);
                    sums[i] += k == start + j * lanes ? term : 0.0F;
                }
            }
        }
#pragma unroll
        for (unsigned int i = 0; i < KEYS_AT_ONCE; i++) {
            for (int distance = (int)lanes / 2; distance > 0; distance /= 2) {
                sums[i] += __shfl_xor_sync(WHOLE_WARP, sums[i], distance);
            }
            if (lane == 0 && first + i * groups < span.count) {
                scores[first + i * groups] = sums[i];
            }
        }
    }
}

/* The whole block sums some columns of the values. Each of its first threads gets one. */
template <typename T>
__device__ float sum_values(const attention_task &task, strided_matrix values, key_span span,
                            const float *weights, size_t column)
{
    __shared__ float of_thread[SPAN_KEYS];
    float sum = 0.0F;
    const unsigned int groups = blockDim.x / VALUE_LANES;
    for (unsigned int start = threadIdx.x / VALUE_LANES; start < span.count && column < task.width;
         start += VALUES_AT_ONCE * groups) {
#pragma unroll
        for (unsigned int i = 0; i < VALUES_AT_ONCE; i++) {
            const unsigned int key = up_to(start + i * groups, span.count);
            const float term = weights[key] * widen(values.at<T>(span.first + key, column));
            sum += key == start + i * groups ? term : 0.0F;
        }
    }
    of_thread[threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.x < VALUE_LANES) {
        for (unsigned int other = threadIdx.x + VALUE_LANES; other < blockDim.x;
             other += VALUE_LANES) {
            sum += of_thread[other];
        }
    }
    __syncthreads();
    return sum;
}

/* A block has a thread for each key of a span, and a multiple of VALUE_LANES. */
template <typename T>
__global__ void __launch_bounds__(SPAN_KEYS)
    attend_to_spans(const __grid_constant__ attention_task task, size_t spans, float *partials)
{
    __shared__ strided_matrix operands[OPERANDS];
    __shared__ float weights[SPAN_KEYS];
    const size_t count = task.batch.count * task.query_count * spans;
    for (size_t item = blockIdx.x; item < count; item += gridDim.x) {
        const size_t first = item % spans * SPAN_KEYS;
        const size_t left = task.key_count - first;
        const key_span span = {item / spans % task.query_count, first,
                               left < blockDim.x ? (unsigned int)left : blockDim.x};
        find_operands(task, (uint32_t)(item / spans / task.query_count), operands);
        score_span<T>(task, operands, span, weights);
        __syncthreads();

        float score[1][1] = {{-INFINITY}};
        if (threadIdx.x < span.count) {
            score[0][0] = weights[threadIdx.x];
            edit_scores<T>(task, operands, {span.query}, {first + threadIdx.x}, score);
        }
        const float most = block_combine(score[0][0], max_of());
        const float weight = weight_of(score[0][0], most);
        weights[threadIdx.x] = weight;
        const float total = block_combine(weight, sum_of());
        __syncthreads();

        float *partial = spans > 1 ? partials + item * (PARTIAL_SUMS + task.width) : nullptr;
        if (partial != nullptr && threadIdx.x == 0) {
            partial[PARTIAL_MOST] = most;
            partial[PARTIAL_TOTAL] = total;
        }
        for (size_t start = 0; start < task.width; start += VALUE_LANES) {
            const size_t column = start + threadIdx.x % VALUE_LANES;
            const float sum = sum_values<T>(task, operands[VALUES], span, weights, column);
            const bool writes = threadIdx.x < VALUE_LANES && column < task.width;
            if (writes && partial != nullptr) {
                partial[PARTIAL_SUMS + column] = sum;
            } else if (writes) {
                operands[RESULTS].at<T>(span.query, column) =
                    narrow<T>(weighted_mean(task, sum, total));
            }
        }
    }
}

template <typename T>
__global__ void merge_spans(size_t count, const __grid_constant__ attention_task task, size_t spans,
                            const float *partials)
{
    const size_t stride = PARTIAL_SUMS + task.width;
    for (size_t i = first_item(); i < count; i += item_step()) {
        const size_t line = i / task.width;
        const size_t column = i % task.width;
        const float *first = partials + line * spans * stride;
        float most = -INFINITY;
        for (size_t span = 0; span < spans; span++) {
            most = max_of()(most, first[span * stride + PARTIAL_MOST]);
        }
        float total = 0.0F;
        float sum = 0.0F;
        for (size_t span = 0; span < spans; span++) {
            const float *partial = first + span * stride;
            const float weight = weight_of(partial[PARTIAL_MOST], most);
            total += weight * partial[PARTIAL_TOTAL];
            sum += weight * partial[PARTIAL_SUMS + column];
        }
        const strided_matrix results = find_matrix(
            task.stacks[RESULTS], task.batch, (uint32_t)(line / task.query_count), task.bad_row);
        results.at<T>(line % task.query_count, column) = narrow<T>(weighted_mean(task, sum, total));
    }
}

} // namespace

weft_status attend_in_spans(cuda_stream *stream, weft_type type, const attention_task &task,
                            float *partials)
{
    const size_t keys = task.key_count > 0 ? task.key_count : 1;
    const size_t spans = (keys + SPAN_KEYS - 1) / SPAN_KEYS;
    const size_t lines = task.batch.count * task.query_count;
    const size_t threads = (at_most(keys, SPAN_KEYS) + VALUE_LANES - 1) / VALUE_LANES * VALUE_LANES;
    const launch_shape shape = {blocks_for(stream, lines * spans), (unsigned int)threads};
    return with_narrow_type(type, [&](auto zero) {
        using T = decltype(zero);
        TRY(launch(stream, attend_to_spans<T>, shape, task, spans, partials));
        return launch_items(stream, merge_spans<T>, spans > 1 ? lines * task.width : 0, task, spans,
                            partials);
    });
}
