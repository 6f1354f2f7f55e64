/* NonZero, Compress and Unique. Each waits for one number, which gives its outputs their size. */
#include "providers/cuda/ops/subsets.h"

#include "providers/cuda/ops/indexing.h"
#include "providers/cuda/ops/ops.h"
#include "providers/cuda/ops/reduce.h"

/* Scratch for tallying and listing some marks. */
typedef struct tally_memory {
    size_t count;
    int64_t *tally;
    int64_t *positions;
    void *partials;
} tally_memory;

static tally_memory cut_tally(scratch_cutter *cutter, size_t count, bool lists)
{
    tally_memory memory = {.count = count};
    memory.tally = cut_scratch(cutter, count, sizeof(int64_t));
    memory.positions = cut_scratch(cutter, lists ? count : 0, sizeof(int64_t));
    memory.partials = cut_partials(cutter, 1, count);
    return memory;
}

/* A mark is an element that is not zero. */
static weft_status tally_marks(cuda_stream *stream, const tally_memory *memory, void *tally,
                               void *marks, weft_type type)
{
    const scan_job job = {
        .from = {{.data = marks, .type = type}, 1, 1, memory->count},
        .to = {{.data = tally, .type = WEFT_INT64}, 1, 1, memory->count},
        .combine = OP_ADD,
        .counts = true,
        .partials = memory->partials,
    };
    return memory->count > 0 ? launch_scan(stream, &job) : WEFT_OK;
}

/* Waits for the number of marks before `end`. */
static weft_status read_tally(cuda_stream *stream, const int64_t *tally, size_t end, size_t *found)
{
    int64_t total = 0;
    TRY(end > 0 ? stream_download(stream, &total, tally + end - 1, sizeof total) : WEFT_OK);
    *found = (size_t)total;
    return WEFT_OK;
}

static weft_status list_positions(cuda_stream *stream, const tally_memory *memory, size_t found)
{
    const listing_job job = {
        memory->tally, found, memory->positions, 1, {divisor_of(memory->count)}};
    return launch_listing(stream, memory->count, &job);
}

/* Fills `out` with the items of the input that are listed. */
static weft_status gather_items(const weft_call *call, item_axis items, void *listed, size_t count)
{
    const weft_tensor *out = call->outputs[0];
    if (out == NULL || out->count == 0) {
        return WEFT_OK;
    }
    const weft_tensor data = {
        .type = out->type,
        .rank = 3,
        .data = call->inputs[0]->data,
        .dims = {(int64_t)items.outer, (int64_t)items.count, (int64_t)items.inner},
        .strides = {(int64_t)(items.count * items.inner), (int64_t)items.inner, 1},
    };
    weft_tensor picked = data;
    picked.data = out->data;
    picked.dims[1] = (int64_t)count;
    const weft_tensor indices = {
        .type = WEFT_INT64, .rank = 1, .data = listed, .dims = {(int64_t)count}, .strides = {1}};
    return gather_into(call->stream, &(index_rule){INDEX_SLICES, 1}, &data, &indices, &picked);
}

/* ---- NonZero ---- */

static weft_status reshape_nonzero(weft_call *call)
{
    scratch_cutter cutter = {0};
    cut_tally(&cutter, call->inputs[0]->count, false);
    call->scratch_size = cutter.used;
    call->outputs[0]->rank = WEFT_UNKNOWN_RANK;
    return WEFT_OK;
}

static weft_status run_nonzero(weft_call *call)
{
    const weft_tensor *in = call->inputs[0];
    const tally_memory memory =
        cut_tally(&(scratch_cutter){.memory = call->scratch}, in->count, false);
    listing_job job = {.tally = memory.tally, .rank = in->rank};
    TRY(tally_marks(call->stream, &memory, memory.tally, in->data, in->type));
    TRY(read_tally(call->stream, memory.tally, in->count, &job.found));
    TRY(allocate_coordinates(call, job.found));
    job.coordinates = call->outputs[0]->data;
    for (int32_t axis = 0; axis < in->rank; axis++) {
        job.dims[axis] = divisor_of((uint64_t)in->dims[axis]);
    }
    return launch_listing(call->stream, in->count, &job);
}

/* ---- Compress ---- */

static weft_status reshape_with_tally(weft_call *call)
{
    scratch_cutter cutter = {0};
    cut_tally(&cutter, call->inputs[1]->count, true);
    call->scratch_size = cutter.used;
    return reshape_compress(call);
}

static weft_status run_compress(weft_call *call)
{
    const weft_tensor *condition = call->inputs[1];
    const item_axis items = find_items(call->inputs[0], kept_attribute(call));
    const tally_memory memory =
        cut_tally(&(scratch_cutter){.memory = call->scratch}, condition->count, true);
    size_t found;
    TRY(tally_marks(call->stream, &memory, memory.tally, condition->data, WEFT_BOOL));
    TRY(read_tally(call->stream, memory.tally, condition->count, &found));
    if (condition->count > items.count) {
        size_t within;
        TRY(read_tally(call->stream, memory.tally, items.count, &within));
        if (within < found) {
            return host->fail(WEFT_ERROR_ARGUMENT, TRUE_PAST_THE_END, (int64_t)items.count);
        }
    }
    TRY(allocate_items(call, 0, kept_attribute(call), found));
    TRY(list_positions(call->stream, &memory, found));
    return gather_items(call, items, memory.positions, found);
}

/* ---- Unique ---- */

static unique_job plan_unique(const weft_call *call, scratch_cutter *cutter, tally_memory *memory)
{
    const unique_state *state = call->state;
    const weft_tensor *in = call->inputs[0];
    unique_job job = {in->data, in->type, find_items(in, state->axis), .sorted = state->sorted};
    *memory = cut_tally(cutter, job.items.count, true);
    job.groups = memory->tally;
    job.starts = memory->positions;
    job.leaders = cut_scratch(cutter, job.items.count, sizeof(int64_t));
    job.firsts = cut_scratch(cutter, job.items.count, sizeof(int64_t));
    job.memory = cut_candidates(cutter, 1, job.items.count, job.items.count);
    return job;
}

static weft_status reshape_with_groups(weft_call *call)
{
    TRY(reshape_unique(call));
    scratch_cutter cutter = {0};
    tally_memory memory;
    plan_unique(call, &cutter, &memory);
    call->scratch_size = cutter.used;
    return WEFT_OK;
}

static int64_t *output_or(const weft_call *call, size_t output, int64_t *otherwise)
{
    return call->outputs[output] != NULL ? call->outputs[output]->data : otherwise;
}

static weft_status run_unique(weft_call *call)
{
    tally_memory memory;
    unique_job job = plan_unique(call, &(scratch_cutter){.memory = call->scratch}, &memory);
    if (job.items.count == 0) {
        return allocate_unique(call, 0, 0);
    }
    TRY(launch_grouping(call->stream, &job));
    TRY(tally_marks(call->stream, &memory, job.groups, job.groups, WEFT_INT64));
    if (!job.sorted) {
        TRY(tally_marks(call->stream, &memory, job.leaders, job.leaders, WEFT_INT64));
    }
    TRY(read_tally(call->stream, job.groups, job.items.count, &job.distinct));
    TRY(allocate_unique(call, job.items.count, job.distinct));

    job.firsts = output_or(call, UNIQUE_FIRSTS, job.firsts);
    job.inverse = output_or(call, UNIQUE_INVERSE, NULL);
    job.counts = output_or(call, UNIQUE_COUNTS, NULL);
    TRY(list_positions(call->stream, &memory, job.distinct));
    TRY(launch_numbering(call->stream, &job));
    return gather_items(call, job.items, job.firsts, job.distinct);
}

static const weft_kernel kernels[] = {
    {NONZERO_OPERATOR, .reshape = reshape_nonzero, .run = run_nonzero},
    {COMPRESS_OPERATOR, .reshape = reshape_with_tally, .run = run_compress},
    {UNIQUE_OPERATOR, .reshape = reshape_with_groups, .run = run_unique},
};

weft_status register_subsets(weft_registry *registry)
{
    return add_cuda_kernels(registry, kernels, COUNT_OF(kernels));
}
