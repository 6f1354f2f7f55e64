/*
 * TopK, and ArgMax and ArgMin as its case of one. A heap keeps the best so far. Few elements of a
 * long lane ever enter it, so float32 blocks are first tested whole against the worst that it
 * holds.
 */
#include <string.h>

#include "providers/common/shape.h"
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

typedef struct selection {
    int64_t axis;
    int64_t k; /* unless it is an input */
    bool smallest;
    bool nan_wins;  /* as in numpy's argmin; otherwise NaN is the largest number */
    bool last_wins; /* among equals */
    bool keep_dims;
} selection;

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

static int64_t k_of(const weft_call *call)
{
    const selection *state = call->state;
    return call->inputs[1] != NULL ? integer_at(call->inputs[1], 0) : state->k;
}

static const char *supports_top_k(const weft_setup *setup)
{
    if (host->input_type(setup->node, 1) == WEFT_UNDEFINED &&
        host->attribute_int(setup->node, "k", -1) < 0) {
        return "it lacks k";
    }
    return check_types(setup, "Ni>Nl");
}

static weft_status prepare_top_k(weft_setup *setup)
{
    selection state = {
        .axis = host->attribute_int(setup->node, "axis", -1),
        .k = host->attribute_int(setup->node, "k", 0),
        .smallest = host->attribute_int(setup->node, "largest", 1) == 0,
    };
    return keep_state(setup, &state, sizeof state);
}

static weft_status reshape_top_k(weft_call *call)
{
    const selection *state = call->state;
    const weft_tensor *in = call->inputs[0];
    TRY(check_axis(state->axis, in->rank));
    if (call->inputs[1] != NULL) {
        TRY(check_scalar(call->inputs[1], "k"));
    }
    const int32_t axis = from_front(state->axis, in->rank);
    const int64_t k = k_of(call);
    if (k < 0 || k > in->dims[axis]) {
        return host->fail(WEFT_ERROR_ARGUMENT,
                          "k is %" PRId64 ", but must be from 0 to %" PRId64
                          " for axis %d of shape %s",
                          k, in->dims[axis], axis, shown(in).text);
    }
    for (size_t i = 0; i < 2; i++) {
        if (call->outputs[i] != NULL) {
            copy_shape(call->outputs[i], in);
            call->outputs[i]->dims[axis] = k;
        }
    }
    return request_scratch(call, at_most((size_t)k, in->count), call->threads * sizeof(candidate));
}

static weft_status run_top_k(weft_call *call)
{
    if (k_of(call) > 0) {
        select_lanes(call, call->outputs[0], call->outputs[1], k_of(call));
    }
    return WEFT_OK;
}

static weft_status prepare_arg(weft_setup *setup)
{
    selection state = {
        .axis = host->attribute_int(setup->node, "axis", 0),
        .smallest = strcmp(host->node_op(setup->node), "ArgMin") == 0,
        .nan_wins = true,
        .last_wins = host->attribute_int(setup->node, "select_last_index", 0) != 0,
        .keep_dims = host->attribute_int(setup->node, "keepdims", 1) != 0,
    };
    return keep_state(setup, &state, sizeof state);
}

static weft_status reshape_arg(weft_call *call)
{
    const selection *state = call->state;
    const weft_tensor *in = call->inputs[0];
    weft_tensor *out = call->outputs[0];
    TRY(check_axis(state->axis, in->rank));
    const int32_t axis = from_front(state->axis, in->rank);
    out->rank = 0;
    append_axes(out, in, 0, axis);
    if (state->keep_dims) {
        out->dims[out->rank++] = 1;
    }
    append_axes(out, in, axis + 1, in->rank);
    return WEFT_OK;
}

static weft_status run_arg(weft_call *call)
{
    const selection *state = call->state;
    const weft_tensor *in = call->inputs[0];
    const int32_t axis = from_front(state->axis, in->rank);
    if (in->count == 0) {
        return host->fail(WEFT_ERROR_ARGUMENT, "axis %d of shape %s has no element to choose", axis,
                          shown(in).text);
    }
    weft_tensor indices = *call->outputs[0];
    for (int32_t other = in->rank - 1; !state->keep_dims && other > axis; other--) {
        indices.strides[other] = indices.strides[other - 1]; /* as if the axis were kept */
    }
    select_lanes(call, NULL, &indices, 1);
    return WEFT_OK;
}

#define CHOOSES_ONE                                                                                \
    SIGNATURE("R>l"), .required_inputs = 1, .max_inputs = 1, .max_outputs = 1,                     \
                      .strided_inputs = WEFT_INPUT(0), .prepare = prepare_arg,                     \
                      .reshape = reshape_arg, .run = run_arg

static const weft_kernel kernels[] = {
    {.op = "ArgMax", CHOOSES_ONE},
    {.op = "ArgMin", CHOOSES_ONE},
    {.op = "TopK",
     .required_inputs = 1,
     .max_inputs = 2,
     .max_outputs = 2,
     .shape_inputs = WEFT_INPUT(1),
     .strided_inputs = WEFT_INPUT(0),
     .supports = supports_top_k,
     .prepare = prepare_top_k,
     .reshape = reshape_top_k,
     .run = run_top_k},
};

weft_status register_top_k(weft_registry *registry)
{
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
