/*
 * TopK, and ArgMax and ArgMin as its case of one. A heap keeps the best so far. Few elements of a
 * long lane ever enter it, so float32 blocks are first tested whole against the worst that it
 * holds.
 */
#include <string.h>

#include "providers/common/ops/top_k.h"
#include "providers/cpu-blas/ops/copy.h"
#include "providers/cpu-blas/ops/heap.h"
#include "providers/cpu-blas/ops/ops.h"
#include "providers/cpu-blas/ops/sort_key.h"

enum {
    BLOCK = 32,
    LANE_COST = 128
};
enum {
    IN,
    VALUES,
    INDICES
};

/* The start of the first block from `start` on that may beat `bar`, or of the part-block at the
 * end. */
static size_t skip_losers(const float *values, size_t start, size_t length, float bar,
                          bool smallest)
{
    const float sign = smallest ? -1 : 1;
    for (; start + BLOCK <= length; start += BLOCK) {
        int32_t losers = 0;
        for (size_t i = 0; i < BLOCK; i++) {
            losers += sign * values[start + i] <= sign * bar;
        }
        if (losers < BLOCK) {
            break;
        }
    }
    return start;
}

/* Keys that are higher for better elements. */
static void rate_block(const selection *state, uint64_t *keys, strip from, size_t count)
{
    make_sort_keys(keys, from, count);
    const bool nan_wins = state->nan_wins && is_floating(from.type);
    for (size_t i = 0; state->smallest && i < count; i++) {
        keys[i] = nan_wins && keys[i] == NAN_KEY ? NAN_KEY : ~keys[i];
    }
}

/* Leaves the best `k` elements of a lane in `best`, best first. */
static void select_best(const selection *state, strip lane, size_t length, candidate *best,
                        size_t k)
{
    uint64_t keys[BLOCK];
    for (size_t i = 0; i < k; i++) {
        if (i % BLOCK == 0) {
            rate_block(state, keys, strip_from(lane, i), at_most(k - i, BLOCK));
        }
        best[i] = (candidate){keys[i % BLOCK], i};
    }
    for (size_t i = k / 2; i > 0; i--) {
        sift_down(best, k, i - 1, best[i - 1]);
    }

    for (size_t start = k; start < length; start += BLOCK) {
        if (lane.type == WEFT_FLOAT32 && lane.step == 1) {
            const float *values = lane.data;
            start = skip_losers(values, start, length, values[best[0].index], state->smallest);
        }
        size_t count = at_most(length - start, BLOCK);
        rate_block(state, keys, strip_from(lane, start), count);
        for (size_t i = 0; i < count; i++) {
            if (keys[i] > best[0].key) {
                sift_down(best, k, 0, (candidate){keys[i], start + i});
            }
        }
    }
    sort_heap(best, k);
}

typedef struct select_job {
    const selection *state;
    const weft_tensor *tensors[3]; /* either output may be NULL */
    int32_t axis;
    size_t k;
    candidate *heaps; /* k for each worker, if k is above 1 */
} select_job;

static void select_span(const void *user, const walk_span *span)
{
    const select_job *job = user;
    const weft_tensor *in = job->tensors[IN];
    const size_t length = (size_t)in->dims[job->axis];
    const ptrdiff_t out_step = (ptrdiff_t)count_between(in, job->axis + 1, in->rank);
    candidate only = {0};
    candidate *best = job->k > 1 ? job->heaps + span->worker * job->k : &only;

    for (size_t i = 0; i < span->count; i++) {
        strip lane = {span_at(span, IN, i, in->type), in->type, in->strides[job->axis]};
        if (job->state->last_wins) {
            lane = strip_reversed(lane, length);
        }
        select_best(job->state, lane, length, best, job->k);
        for (size_t rank = 0; rank < job->k; rank++) {
            size_t index = best[rank].index;
            ptrdiff_t place = (ptrdiff_t)rank * out_step;
            if (job->tensors[VALUES] != NULL) {
                memcpy(element_at(span_at(span, VALUES, i, in->type), place, in->type),
                       strip_from(lane, index).data, element_size(in->type));
            }
            if (job->tensors[INDICES] != NULL) {
                int64_t *indices = span_at(span, INDICES, i, WEFT_INT64);
                indices[place] = (int64_t)(job->state->last_wins ? length - 1 - index : index);
            }
        }
    }
}

static void select_lanes(const weft_call *call, const weft_tensor *values,
                         const weft_tensor *indices, int64_t k)
{
    const selection *state = call->state;
    const weft_tensor *in = call->inputs[0];
    select_job job = {
        state, {in, values, indices}, from_front(state->axis, in->rank), (size_t)k, call->scratch};
    tensor_walk lanes;
    walk_lanes(&lanes, job.tensors, COUNT_OF(job.tensors), job.axis);
    walk_parallel(call, &lanes, (size_t)in->dims[job.axis] + LANE_COST, select_span, &job);
}

static weft_status reshape_with_heaps(weft_call *call)
{
    TRY(reshape_top_k(call));
    const size_t k = at_most((size_t)k_of(call), call->inputs[0]->count);
    return request_scratch(call, k, call->threads * sizeof(candidate));
}

static weft_status run_top_k(weft_call *call)
{
    if (k_of(call) > 0) {
        select_lanes(call, call->outputs[0], call->outputs[1], k_of(call));
    }
    return WEFT_OK;
}

static weft_status run_arg(weft_call *call)
{
    const selection *state = call->state;
    const weft_tensor *in = call->inputs[0];
    const int32_t axis = from_front(state->axis, in->rank);
    weft_tensor indices = *call->outputs[0];
    for (int32_t other = in->rank - 1; !state->keep_dims && other > axis; other--) {
        indices.strides[other] = indices.strides[other - 1]; /* as if the axis were kept */
    }
    select_lanes(call, NULL, &indices, 1);
    return WEFT_OK;
}

static const weft_kernel kernels[] = {
    {ARG_OPERATOR("ArgMax"), .strided_inputs = WEFT_INPUT(0), .reshape = reshape_arg,
     .run = run_arg},
    {ARG_OPERATOR("ArgMin"), .strided_inputs = WEFT_INPUT(0), .reshape = reshape_arg,
     .run = run_arg},
    {TOP_K_OPERATOR, .strided_inputs = WEFT_INPUT(0), .reshape = reshape_with_heaps,
     .run = run_top_k},
};

weft_status register_top_k(weft_registry *registry)
{
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
