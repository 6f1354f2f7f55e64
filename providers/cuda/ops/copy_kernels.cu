#include "providers/cuda/ops/elements.cuh"

extern "C" {
#include "providers/cuda/ops/copy.h"
}

/* The grid has a row of blocks for each part. */
static __global__ void copy_parts(IN_PLACE copy_job job)
{
    const copy_part &part = job.parts[blockIdx.y];
    for (size_t i = first_item(); i < part.count; i += item_step()) {
        store_bits(part.to.data, offset_of(part.to.at, i), part.size,
                   load_bits(part.from.data, offset_of(part.from.at, i), part.size));
    }
}

weft_status launch_copies(cuda_stream *stream, const copy_job *job)
{
    size_t most = 0;
    for (unsigned int i = 0; i < job->count; i++) {
        most = job->parts[i].count > most ? job->parts[i].count : most;
    }
    if (most == 0) {
        return WEFT_OK;
    }
    const unsigned int threads = (unsigned int)at_most(most, BLOCK_SIZE);
    const dim3 blocks(blocks_for(stream, parts_of(most, threads)), job->count);
    return launch(stream, copy_parts, {blocks, threads}, *job);
}

constexpr unsigned int TILE = WARP_SIZE;

/* A tile passes through shared memory, so that a warp both reads and writes neighbours. */
static __global__ void transpose_tiles(IN_PLACE transpose_job job, divisor across, divisor down)
{
    __shared__ uint64_t tile[TILE][TILE + 1];
    const copy_part &matrices = job.matrices;
    const size_t tiles = matrices.count * down.size * across.size;
    for (size_t number = blockIdx.x; number < tiles; number += gridDim.x) {
        size_t matrix = number;
        const size_t left = divide(matrix, across) * TILE;
        const size_t top = divide(matrix, down) * TILE;
        const size_t rows = lesser<size_t>(job.rows - top, TILE);
        const size_t columns = lesser<size_t>(job.columns - left, TILE);

        const int64_t from = offset_of(matrices.from.at, matrix) + (int64_t)(top + threadIdx.x);
        for (size_t column = threadIdx.y; threadIdx.x < rows && column < columns;
             column += blockDim.y) {
            const int64_t offset = from + (int64_t)(left + column) * job.from_column_step;
            tile[column][threadIdx.x] = load_bits(matrices.from.data, offset, matrices.size).low;
        }
        __syncthreads();
        const int64_t to = offset_of(matrices.to.at, matrix) + (int64_t)(left + threadIdx.x);
        for (size_t row = threadIdx.y; threadIdx.x < columns && row < rows; row += blockDim.y) {
            const int64_t offset = to + (int64_t)(top + row) * job.to_row_step;
            store_bits(matrices.to.data, offset, matrices.size, {tile[threadIdx.x][row], 0});
        }
        __syncthreads();
    }
}

weft_status launch_transpose(cuda_stream *stream, const transpose_job *job)
{
    const divisor across = divisor_of(parts_of(job->columns, TILE));
    const divisor down = divisor_of(parts_of(job->rows, TILE));
    const size_t tiles = job->matrices.count * down.size * across.size;
    if (tiles == 0) {
        return WEFT_OK;
    }
    const dim3 threads(TILE, BLOCK_SIZE / TILE);
    return launch(stream, transpose_tiles, {blocks_for(stream, tiles), threads}, *job, across,
                  down);
}

static __global__ void fill(size_t count, void *to, size_t size, uint64_t low, uint64_t high)
{
    for (size_t i = first_item(); i < count; i += item_step()) {
        store_bits(to, (int64_t)i, size, {low, high});
    }
}

weft_status launch_fill(cuda_stream *stream, void *to, size_t count, const void *value, size_t size)
{
    element_bits bits = {};
    memcpy(&bits, value, size);
    return launch_items(stream, fill, count, to, size, bits.low, bits.high);
}

static __global__ void choose(size_t count, IN_PLACE where_job job)
{
    const uint8_t *condition = static_cast<const uint8_t *>(job.condition.data);
    for (size_t i = first_item(); i < count; i += item_step()) {
        /* Both offsets are worked out, so that a warp's threads stay together. */
        const int64_t first = offset_of(job.choices[0].at, i);
        const int64_t second = offset_of(job.choices[1].at, i);
        const bool holds = condition[offset_of(job.condition.at, i)] != 0;
        const void *data = holds ? job.choices[0].data : job.choices[1].data;
        store_bits(job.out, (int64_t)i, job.size,
                   load_bits(data, holds ? first : second, job.size));
    }
}

weft_status launch_where(cuda_stream *stream, size_t count, const where_job *job)
{
    return launch_items(stream, choose, count, *job);
}
