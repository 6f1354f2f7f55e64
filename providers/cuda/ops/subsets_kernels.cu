#include "providers/cuda/ops/sort.cuh"

extern "C" {
#include "providers/cuda/ops/subsets.h"
}

static __global__ void list_marks(size_t count, IN_PLACE listing_job job)
{
    for (size_t i = first_item(); i < count; i += item_step()) {
        const int64_t earlier = i > 0 ? job.tally[i - 1] : 0;
        if (job.tally[i] == earlier) {
            continue;
        }
        size_t rest = i;
        for (int32_t axis = job.rank - 1; axis >= 0; axis--) {
            job.coordinates[(size_t)axis * job.found + (size_t)earlier] =
                (int64_t)divide(rest, job.dims[axis]);
        }
    }
}

weft_status launch_listing(cuda_stream *stream, size_t count, const listing_job *job)
{
    return launch_items(stream, list_marks, count, *job);
}

/* Sorts items upward. A candidate's key is of its first element, and the others break ties. */
struct unique_items {
    void *data;
    weft_type type;
    size_t count;
    size_t width; /* elements of an item */
    divisor inner;

    __device__ __noinline__ uint64_t element_key(size_t item, size_t element) const
    {
        const size_t within = divide(element, inner);
        return ~load_key(data, type, (int64_t)((element * count + item) * inner.size + within));
    }

    __device__ uint64_t key(size_t /* line */, size_t item) const
    {
        return width > 0 ? element_key(item, 0) : 0;
    }

    /* Moves both keys on to the first element in which the items differ, if there is one. */
    __device__ bool differ(candidate &a, candidate &b) const
    {
        for (size_t element = 1; a.key == b.key && element < width; element++) {
            a.key = element_key(a.index, element);
            b.key = element_key(b.index, element);
        }
        return a.key != b.key;
    }

    __device__ bool before(candidate a, candidate b) const
    {
        return differ(a, b) ? a.key > b.key : a.index < b.index;
    }
};

static __global__ void mark_groups(size_t count, IN_PLACE unique_items items, unique_job job)
{
    for (size_t i = first_item(); i < count; i += item_step()) {
        candidate own = job.order[i];
        candidate previous = job.order[i > 0 ? i - 1 : 0];
        const bool leads = i == 0 || items.differ(own, previous);
        job.groups[i] = (int64_t)leads;
        job.leaders[own.index] = (int64_t)leads;
    }
}

weft_status launch_grouping(cuda_stream *stream, unique_job *job)
{
    const size_t count = job->items.count;
    const unique_items items = {job->data, job->type, count, job->items.outer * job->items.inner,
                                divisor_of(job->items.inner)};
    sorted_lines sorted = {};
    TRY(sort_lines(stream, items, 1, count, count, job->memory, &sorted));
    job->order = sorted.best;
    return launch_items(stream, mark_groups, count, items, *job);
}

static __global__ void number_items(size_t count, unique_job job)
{
    for (size_t i = first_item(); i < count; i += item_step()) {
        const int64_t group = job.groups[i] - 1;
        const int64_t start = job.starts[group];
        const int64_t leader = (int64_t)job.order[start].index;
        const int64_t place = job.sorted ? group : job.leaders[leader] - 1;
        if (job.inverse != nullptr) {
            job.inverse[job.order[i].index] = place;
        }
        if (i + 1 == count || job.groups[i + 1] != job.groups[i]) {
            job.firsts[place] = leader;
            if (job.counts != nullptr) {
                job.counts[place] = (int64_t)i + 1 - start;
            }
        }
    }
}

weft_status launch_numbering(cuda_stream *stream, const unique_job *job)
{
    return launch_items(stream, number_items, job->items.count, *job);
}
