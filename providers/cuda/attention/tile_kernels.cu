/*
 * Attention for many queries. A block keeps 64 queries and 64 columns of their results in
 * registers, and takes the keys and values through shared memory, 64 at a time. The softmax is
 * online: when a larger score turns up, what has been summed so far is scaled down to match.
 */
#include "providers/cuda/attention/scores.cuh"
#include "providers/cuda/combine.cuh"

namespace
{

constexpr unsigned int TILE = 64;
constexpr unsigned int SIDE = 16; /* a block is a square of threads */
constexpr unsigned int OWN =
    TILE / SIDE; /* the rows, and the columns, that a thread has of a tile */
constexpr unsigned int THREADS = SIDE * SIDE;

/* With one float to spare, a column lies in all banks of shared memory, as a row does. */
using tile = float[TILE][TILE + 1];

/* A thread's rows and columns are SIDE apart. Those that share rows are half of a warp. */
__device__ unsigned int own_row(unsigned int i)
{
    return threadIdx.x / SIDE + i * SIDE;
}

__device__ unsigned int own_column(unsigned int i)
{
    return threadIdx.x % SIDE + i * SIDE;
}

/* The part of an axis that a tile covers. */
struct stretch {
    size_t first;
    unsigned int count;

    __device__ size_t index(unsigned int offset) const
    {
        return first + up_to(offset, count);
    }
};

__device__ stretch stretch_from(size_t first, size_t size)
{
    return {first, size - first < TILE ? (unsigned int)(size - first) : TILE};
}

/*
 * Neighbouring threads read along whichever axis is contiguous. Past the end the last row or column
 * is repeated, which nothing then uses.
 */
template <typename T>
__device__ void load_tile(tile &to, strided_matrix from, stretch rows, stretch columns, float scale)
{
    constexpr unsigned int LINES = THREADS / TILE; /* that the block reads at a time */
    const bool by_rows = from.row_stride != 1;
    const unsigned int along = threadIdx.x % TILE;
    T loaded[TILE / LINES];
#pragma unroll
    for (unsigned int i = 0; i < TILE / LINES; i++) {
        const unsigned int line = i * LINES + threadIdx.x / TILE;
        loaded[i] =
            from.at<T>(rows.index(by_rows ? line : along), columns.index(by_rows ? along : line));
    }
#pragma unroll
    for (unsigned int i = 0; i < TILE / LINES; i++) {
        const unsigned int line = i * LINES + threadIdx.x / TILE;
        to[by_rows ? line : along][by_rows ? along : line] = widen(loaded[i]) * scale;
    }
}

/* sums += a b' */
__device__ void multiply_tiles(float (&sums)[OWN][OWN], const tile &a, const tile &b,
                               unsigned int depth)
{
#pragma unroll 4
    for (unsigned int k = 0; k < depth; k++) {
        for (unsigned int i = 0; i < OWN; i++) {
            for (unsigned int j = 0; j < OWN; j++) {
                sums[i][j] += a[own_row(i)][k] * b[own_column(j)][k];
            }
        }
    }
}

template <typename Combine> __device__ float across_row(float value, Combine combine)
{
    for (int distance = SIDE / 2; distance > 0; distance /= 2) {
        value = combine(value, __shfl_xor_sync(WHOLE_WARP, value, distance));
    }
    return value;
}

/* What a thread keeps of its queries. `totals` has only its own keys' weights until the end. */
struct running_softmax {
    float most[OWN];
    float totals[OWN];
    float sums[OWN][OWN];
};

/* Turns a tile of products into weights, and brings what was summed before to their scale. */
template <typename T>
__device__ void weigh_tile(const attention_task &task, const strided_matrix *operands,
                           stretch queries, stretch keys, float (&scores)[OWN][OWN],
                           running_softmax &state)
{
    size_t own_queries[OWN];
    size_t own_keys[OWN];
    for (unsigned int i = 0; i < OWN; i++) {
        own_queries[i] = queries.index(own_row(i));
        own_keys[i] = keys.index(own_column(i));
    }
    edit_scores<T>(task, operands, own_queries, own_keys, scores);
#pragma unroll
    for (unsigned int i = 0; i < OWN; i++) {
        float most = state.most[i];
        for (unsigned int j = 0; j < OWN; j++) {
            scores[i][j] = own_column(j) < keys.count ? scores[i][j] : -INFINITY;
            most = max_of()(most, scores[i][j]);
        }
        most = across_row(most, max_of());
        const float decay = weight_of(state.most[i], most);
        state.most[i] = most;
        state.totals[i] *= decay;
#pragma unroll
        for (unsigned int j = 0; j < OWN; j++) {
            scores[i][j] = weight_of(scores[i][j], most);
            state.totals[i] += scores[i][j];
            state.sums[i][j] *= decay;
        }
    }
}

template <typename T>
__device__ void attend_to_tile(const attention_task &task, const strided_matrix *operands,
                               stretch queries, stretch keys, stretch columns,
                               running_softmax &state)
{
    __shared__ tile left;  /* queries, then weights */
    __shared__ tile right; /* keys, then values as columns by keys */
    float scores[OWN][OWN] = {};
    for (size_t first = 0; first < task.depth; first += TILE) {
        const stretch depth = stretch_from(first, task.depth);
        load_tile<T>(left, operands[QUERIES], queries, depth, task.scale);
        load_tile<T>(right, operands[KEYS], keys, depth, 1.0F);
        __syncthreads();
        multiply_tiles(scores, left, right, depth.count);
        __syncthreads();
    }
    weigh_tile<T>(task, operands, queries, keys, scores, state);
    for (unsigned int i = 0; i < OWN; i++) {
        for (unsigned int j = 0; j < OWN; j++) {
            left[own_row(i)][own_column(j)] = scores[i][j];
        }
    }
    const strided_matrix values = operands[VALUES];
    load_tile<T>(right, {values.data, values.column_stride, values.row_stride}, columns, keys,
                 1.0F);
    __syncthreads();
    multiply_tiles(state.sums, left, right, keys.count);
    __syncthreads();
}

template <typename T>
__global__ void __launch_bounds__(THREADS)
    attend_to_tiles(const __grid_constant__ attention_task task, size_t query_tiles,
                    size_t column_tiles)
{
    __shared__ strided_matrix operands[OPERANDS];
    const size_t count = task.batch.count * query_tiles * column_tiles;
    for (size_t item = blockIdx.x; item < count; item += gridDim.x) {
        const stretch columns = stretch_from(item % column_tiles * TILE, task.width);
        const stretch queries =
            stretch_from(item / column_tiles % query_tiles * TILE, task.query_count);
        find_operands(task, (uint32_t)(item / column_tiles / query_tiles), operands);
        running_softmax state = {};
        for (float &most : state.most) {
            most = -INFINITY;
        }
        for (size_t key = 0; key < task.key_count; key += TILE) {
            attend_to_tile<T>(task, operands, queries, stretch_from(key, task.key_count), columns,
                              state);
        }
#pragma unroll
        for (unsigned int i = 0; i < OWN; i++) {
            const float total = across_row(state.totals[i], sum_of());
#pragma unroll
            for (unsigned int j = 0; j < OWN; j++) {
                if (own_row(i) < queries.count && own_column(j) < columns.count) {
                    operands[RESULTS].at<T>(queries.first + own_row(i),
                                            columns.first + own_column(j)) =
                        narrow<T>(weighted_mean(task, state.sums[i][j], total));
                }
            }
        }
    }
}

} // namespace

weft_status attend_in_tiles(cuda_stream *stream, weft_type type, const attention_task &task)
{
    const size_t query_tiles = (task.query_count + TILE - 1) / TILE;
    const size_t column_tiles = (task.width + TILE - 1) / TILE;
    const launch_shape shape = {blocks_for(stream, task.batch.count * query_tiles * column_tiles),
                                THREADS};
    return with_narrow_type(type, [&](auto zero) {
        return launch(stream, attend_to_tiles<decltype(zero)>, shape, task, query_tiles,
                      column_tiles);
    });
}
