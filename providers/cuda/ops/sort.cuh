/*
 * Finds the best k of each of many lines, in order, by a merge sort that drops what falls behind
 * the first k. Blocks sort chunks in shared memory. For a small k their winners make a shorter line
 * and it goes round again; otherwise the chunks are merged in global memory.
 */
#ifndef CUDA_OPS_SORT_CUH
#define CUDA_OPS_SORT_CUH

#include "providers/cuda/ops/elements.cuh"

extern "C" {
#include "providers/cuda/ops/working_memory.h"
}

/* ---- Keys ---- */

constexpr uint64_t TOP_BIT = uint64_t{1} << 63;
constexpr uint64_t NAN_KEY = UINT64_MAX;

/* Integers that compare as the numbers do. Both zeros get one key, and NaN the highest. */
template <typename T> __device__ uint64_t key_of(T value)
{
    if constexpr (std::is_floating_point_v<T>) {
        const uint64_t bits = bits_as<uint64_t>((double)value);
        return isnan(value) ? NAN_KEY : (bits < TOP_BIT ? TOP_BIT + bits : -bits);
    } else if constexpr (std::is_signed_v<T>) {
        return (uint64_t)(int64_t)value ^ TOP_BIT;
    } else {
        return (uint64_t)value;
    }
}

__device__ inline uint64_t load_key(void *data, weft_type type, int64_t offset)
{
    uint64_t key = 0;
    with_elements(data, type, [&](auto *elements) { key = key_of(widen(elements[offset])); });
    return key;
}

/* A Source has key(line, position), and before(), which it may take from here. */
struct ordered_by_key {
    static __device__ bool before(candidate a, candidate b)
    {
        return a.key != b.key ? a.key > b.key : a.index < b.index;
    }
};

/* ---- Sorting ---- */

/*
 * One position's share in merging the pairs of sorted runs of a line. A run begins at each multiple
 * of `span`, a power of two, and only its first k count.
 */
template <typename Source, typename Index>
__device__ void merge_position(const Source &source, const candidate *from, candidate *to,
                               Index position, Index length, Index span, Index k)
{
    const Index own = position & (span - 1);
    if (own >= k) {
        return;
    }
    const candidate mine = from[position];
    const Index other = (position - own) ^ span;
    Index low = 0;
    Index high = other < length ? lesser(lesser(length - other, span), k - own) : 0;
    while (low < high) {
        const Index middle = low + (high - low) / 2;
        if (source.before(from[other + middle], mine)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    if (own + low < k) {
        to[(other & ~span) + own + low] = mine;
    }
}

struct sort_pass {
    const candidate *from; /* NULL for the source's own elements */
    candidate *to;
    size_t line_count;
    size_t length;
    size_t k;
};

template <typename Source>
__global__ void sort_chunks(IN_PLACE Source source, sort_pass pass, divisor chunks, size_t spacing,
                            size_t to_length)
{
    __shared__ candidate runs[2][SORT_CHUNK];
    for (size_t number = blockIdx.x; number < pass.line_count * chunks.size; number += gridDim.x) {
        size_t line = number;
        const size_t chunk = divide(line, chunks);
        const size_t first = chunk * SORT_CHUNK;
        const unsigned int count = (unsigned int)lesser<size_t>(pass.length - first, SORT_CHUNK);
        const unsigned int k = (unsigned int)lesser<size_t>(pass.k, count);
#pragma unroll 1
        for (unsigned int i = threadIdx.x; i < count; i += blockDim.x) {
            runs[0][i] = pass.from != nullptr ? pass.from[line * pass.length + first + i]
                                              : candidate{source.key(line, first + i), first + i};
        }
        __syncthreads();
        unsigned int side = 0;
        for (unsigned int span = 1; span < count; span *= 2, side ^= 1) {
#pragma unroll 1
            for (unsigned int i = threadIdx.x; i < count; i += blockDim.x) {
                merge_position(source, runs[side], runs[side ^ 1], i, count, span, k);
            }
            __syncthreads();
        }
        /* A thread reads only the places that it fills for the next chunk, so none need wait. */
        for (unsigned int i = threadIdx.x; i < k; i += blockDim.x) {
            pass.to[line * to_length + chunk * spacing + i] = runs[side][i];
        }
    }
}

template <typename Source>
__global__ void merge_runs(size_t count, IN_PLACE Source source, sort_pass pass, divisor length,
                           size_t span)
{
    for (size_t i = first_item(); i < count; i += item_step()) {
        size_t line = i;
        const size_t position = divide(line, length);
        merge_position(source, pass.from + (i - position), pass.to + (i - position), position,
                       pass.length, span, pass.k);
    }
}

struct sorted_lines {
    const candidate *best;
    size_t spacing; /* between lines */
};

/* 1 <= k <= length, and there is a line. `memory` is from cut_candidates(). */
template <typename Source>
weft_status sort_lines(cuda_stream *stream, const Source &source, size_t line_count, size_t length,
                       size_t k, candidate *memory, sorted_lines *sorted)
{
    candidate *const second_half = memory + line_count * length_after_chunks(length, k);
    sort_pass pass = {nullptr, memory, line_count, length, k};
    const auto turn = [&] {
        pass.from = pass.to;
        pass.to = pass.from == memory ? second_half : memory;
    };
    size_t chunks = 0;
    do {
        chunks = parts_of(pass.length, SORT_CHUNK);
        const size_t to_length = length_after_chunks(pass.length, k);
        const launch_shape shape = {blocks_for(stream, line_count * chunks),
                                    (unsigned int)at_most(pass.length, BLOCK_SIZE)};
        TRY(launch(stream, sort_chunks<Source>, shape, source, pass, divisor_of(chunks),
                   chunk_spacing(k), to_length));
        pass.length = to_length;
        turn();
    } while (chunks > 1 && chunk_spacing(k) < SORT_CHUNK);

    for (size_t span = SORT_CHUNK; span < pass.length; span *= 2) {
        TRY(launch_items(stream, merge_runs<Source>, line_count * pass.length, source, pass,
                         divisor_of(pass.length), span));
        turn();
    }
    *sorted = {pass.from, pass.length};
    return WEFT_OK;
}

#endif
