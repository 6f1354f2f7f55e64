#include "providers/cuda/ops/operations.cuh"
#include "providers/cuda/ops/sort.cuh"

extern "C" {
#include "providers/cuda/ops/indexing.h"
}

/* Where a position's block begins in the data. False for a bad index, which it may report. */
static __device__ bool find_block(const pick_job &job, size_t position, bool reports,
                                  int64_t &offset)
{
    const int64_t first = offset_of(job.indices.at, position);
    offset = offset_of(job.data.at, position);
    for (int32_t part = 0; part < job.depth; part++) {
        const int32_t axis = job.first_axis + part;
        const int64_t size = job.dims[axis];
        const int64_t index = load_index(job.indices.data, job.indices.type, first + part);
        if (index < -size || index >= size) {
            if (reports) {
                report_fault(job.fault, index, first + part, axis, size);
            }
            return false;
        }
        offset += (index < 0 ? index + size : index) * job.strides[axis];
    }
    return true;
}

static __global__ void gather_blocks(size_t count, IN_PLACE pick_job job)
{
    for (size_t i = first_item(); i < count; i += item_step()) {
        size_t position = i;
        const size_t within = divide(position, job.block_length);
        int64_t offset = 0;
        element_bits element = {};
        if (find_block(job, position, within == 0, offset)) {
            element = load_bits(job.data.data, offset + offset_of(job.block, within), job.size);
        }
        store_bits(job.picked, (int64_t)i, job.size, element);
    }
}

weft_status launch_gather(cuda_stream *stream, const pick_job *job)
{
    return launch_items(stream, gather_blocks, job->positions * job->block_length.size, *job);
}

/*
 * Updates of one place must apply in order, and give the same bits every time, which rules out
 * atomics. So the positions are sorted by their place, and one thread sees to all that share it.
 */
constexpr uint64_t NO_PLACE = UINT64_MAX;

struct update_places : ordered_by_key {
    pick_job job;

    __device__ uint64_t key(size_t /* line */, size_t position) const
    {
        int64_t offset = 0;
        return find_block(job, position, true, offset) ? (uint64_t)offset : NO_PLACE;
    }
};

static __global__ void overwrite_blocks(size_t count, IN_PLACE pick_job job, const candidate *order)
{
    for (size_t i = first_item(); i < count; i += item_step()) {
        size_t turn = i;
        const size_t within = divide(turn, job.block_length);
        const candidate update = order[turn];
        if (update.key != NO_PLACE &&
            (turn + 1 == job.positions || order[turn + 1].key != update.key)) {
            const int64_t from = (int64_t)(update.index * job.block_length.size + within);
            store_bits(job.data.data, (int64_t)(update.key + within), job.size,
                       load_bits(job.picked, from, job.size));
        }
    }
}

template <typename W>
static __global__ void combine_blocks(size_t count, IN_PLACE pick_job job, const candidate *order,
                                      operation combine)
{
    const weft_type type = job.data.type;
    for (size_t i = first_item(); i < count; i += item_step()) {
        size_t turn = i;
        const size_t within = divide(turn, job.block_length);
        const uint64_t place = order[turn].key;
        if (place == NO_PLACE || (turn > 0 && order[turn - 1].key == place)) {
            continue;
        }
        W value = load<W>(job.data.data, type, (int64_t)(place + within));
        for (; turn < job.positions && order[turn].key == place; turn++) {
            const int64_t from = (int64_t)(order[turn].index * job.block_length.size + within);
            value = as_stored(type, combined(combine, value, load<W>(job.picked, type, from)));
        }
        store(job.data.data, type, (int64_t)(place + within), value);
    }
}

weft_status launch_scatter(cuda_stream *stream, const pick_job *job, operation combine,
                           candidate *memory)
{
    sorted_lines sorted = {};
    TRY(sort_lines(stream, update_places{{}, *job}, 1, job->positions, job->positions, memory,
                   &sorted));
    const size_t count = job->positions * job->block_length.size;
    if (combine == OP_COPY) {
        return launch_items(stream, overwrite_blocks, count, *job, sorted.best);
    }
    return with_wide_type(wide_type(job->data.type), [&](auto zero) {
        return launch_items(stream, combine_blocks<decltype(zero)>, count, *job, sorted.best,
                            combine);
    });
}
