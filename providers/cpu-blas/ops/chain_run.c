/*
 * Runs a chain on one piece of the output after another, so that what lies between its links stays
 * in the first cache. A link whose result is smaller than the output, such as a function of a bias,
 * is computed whole beforehand, so broadcasting never multiplies work.
 */
#include "providers/cpu-blas/ops/chain.h"

#include "providers/cpu-blas/ops/convert.h"
#include "providers/cpu-blas/ops/shape.h"
#include "providers/cpu-blas/ops/walk.h"

enum {
    PIECE_BYTES = 2048,
    LONG_RUN = 64, /* from here on, it pays to end a piece where an input's run of elements does */
    ALIGNMENT = 64
};

/* ---- Shapes ---- */

/* A bit for each axis whose size is not 1, counted from the back. */
typedef uint32_t axis_set;

static axis_set varying_axes(const weft_tensor *tensor)
{
    axis_set axes = 0;
    for (int32_t axis = 0; axis < tensor->rank; axis++) {
        axes = axes << 1 | (tensor->dims[axis] != 1);
    }
    return axes;
}

/* Fills `axes` for each of the chain's values, and returns the output's. */
static axis_set find_axes(const weft_call *call, axis_set *axes)
{
    const chain *whole = call->state;
    axis_set result = 0;
    for (size_t i = 0; i < whole->input_count; i++) {
        axes[i] = varying_axes(call->inputs[i]);
    }
    for (size_t i = 0; i < whole->link_count; i++) {
        const chain_link *link = &whole->links[i];
        result = axes[link->inputs[0]] | axes[link->inputs[link->input_count - 1]];
        axes[whole->input_count + i] = result;
    }
    return result;
}

/* Makes `part` a dense tensor with only those axes of `out`, and returns the bytes to set aside. */
static size_t shape_part(weft_tensor *part, const weft_tensor *out, axis_set axes)
{
    part->type = out->type;
    part->rank = out->rank;
    part->count = 1;
    for (int32_t axis = out->rank - 1; axis >= 0; axis--, axes >>= 1) {
        part->dims[axis] = (axes & 1) != 0 ? out->dims[axis] : 1;
        part->strides[axis] = (int64_t)part->count;
        part->count *= (size_t)part->dims[axis];
    }
    return (part->count * element_size(part->type) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

/* The scratch begins with this much for each worker: a piece of each value. */
static size_t worker_bytes(const chain *whole)
{
    return (whole->input_count + whole->link_count) * PIECE_BYTES;
}

/* A part's size wraps around only if the output's does, and the host then refuses that. */
weft_status reshape_chain(weft_call *call)
{
    const chain *whole = call->state;
    TRY(reshape_broadcast(call));
    TRY(request_scratch(call, call->threads, worker_bytes(whole)));
    axis_set axes[CHAIN_VALUES];
    const axis_set all = find_axes(call, axes);
    for (size_t i = whole->input_count; i < whole->input_count + whole->link_count; i++) {
        weft_tensor part;
        size_t bytes = axes[i] != all ? shape_part(&part, call->outputs[0], axes[i]) : 0;
        if (__builtin_add_overflow(call->scratch_size, bytes, &call->scratch_size)) {
            return host->fail(WEFT_ERROR_MEMORY, "its inner results are too large");
        }
    }
    return WEFT_OK;
}

/* ---- Pieces ---- */

/* A whole tensor that the pieces read. */
typedef struct source {
    size_t value;
    tensor_walk walk; /* over the output, with the tensor as operand 1 */
} source;

typedef struct chain_job {
    const weft_call *call;
    const weft_tensor *tensors[CHAIN_VALUES]; /* NULL for a value that is computed in pieces */
    weft_tensor parts[CHAIN_LINKS];
    size_t source_count;
    source sources[CHAIN_VALUES];
} chain_job;

typedef struct piece {
    size_t first; /* position in the output */
    size_t count;
    char *buffers;
    const void *data[CHAIN_VALUES];
    bool repeats[CHAIN_VALUES];
} piece;

/* Where a source is at the piece's start. Returns for how many positions it then steps evenly. */
static size_t locate(const source *input, size_t position, weft_type type, strip *found)
{
    const tensor_walk *walk = &input->walk;
    const walk_axis *inner = &walk->axes[walk->rank - 1];
    size_t column = walk->rank > 1 ? position % inner->size : position;
    size_t row = walk->rank > 1 ? position / inner->size : 0;
    ptrdiff_t offset = (ptrdiff_t)column * inner->steps[1];
    for (const walk_axis *axis = inner; row > 0; row /= axis->size) {
        axis--;
        offset += (ptrdiff_t)(row % axis->size) * axis->steps[1];
    }
    *found = (strip){element_at(walk->data[1], offset, type), type, inner->steps[1]};
    return inner->size - column;
}

/* `user` points at a pointer to the place that the span is copied to, which moves on. */
static void append_span(const void *user, const walk_span *span)
{
    strip *end = *(strip *const *)user;
    convert_elements(*end, (strip){span->data[1], end->type, span->steps[1]}, span->count);
    *end = strip_from(*end, span->count);
}

/* Makes each source contiguous for the piece, which may become shorter. */
static void load_sources(const chain_job *job, piece *at)
{
    const chain *whole = job->call->state;
    const weft_type type = job->call->outputs[0]->type;
    strip starts[CHAIN_VALUES];
    size_t runs[CHAIN_VALUES];
    for (size_t i = 0; i < job->source_count; i++) {
        const tensor_walk *walk = &job->sources[i].walk;
        runs[i] = locate(&job->sources[i], at->first, type, &starts[i]);
        if (walk->axes[walk->rank - 1].size >= LONG_RUN) {
            at->count = at_most(at->count, runs[i]);
        }
    }
    for (size_t i = 0; i < job->source_count; i++) {
        const size_t value = job->sources[i].value;
        const bool even = runs[i] >= at->count;
        at->repeats[value] = even && starts[i].step == 0 && !whole->spelt_out[value];
        at->data[value] = starts[i].data;
        if (at->repeats[value] || (even && starts[i].step == 1)) {
            continue;
        }
        strip buffer = {at->buffers + value * PIECE_BYTES, type, 1};
        strip *end = &buffer;
        at->data[value] = buffer.data;
        walk_part(&job->sources[i].walk, at->first, at->count, 0, append_span, &end);
    }
}

static void compute_links(const chain_job *job, piece *at, void *out)
{
    const chain *whole = job->call->state;
    row_args row = {.count = at->count, .simd = simd_of(job->call->instance)};
    for (size_t i = 0; i < whole->link_count; i++) {
        const chain_link *link = &whole->links[i];
        const size_t value = whole->input_count + i;
        if (job->tensors[value] != NULL) {
            continue;
        }
        for (size_t side = 0; side < link->input_count; side++) {
            row.in[side] = at->data[link->inputs[side]];
            row.repeats[side] = at->repeats[link->inputs[side]];
        }
        row.out = i + 1 < whole->link_count ? at->buffers + value * PIECE_BYTES : out;
        row.alpha = link->plan.alpha;
        row.beta = link->plan.beta;
        link->plan.compute(&row);
        at->data[value] = row.out;
        at->repeats[value] = false;
    }
}

static void compute_span(const void *user, const walk_span *span)
{
    const chain_job *job = user;
    const weft_tensor *out = job->call->outputs[0];
    const size_t size = element_size(out->type);
    piece at;
    at.first = (size_t)((char *)span->data[0] - (char *)out->data) / size;
    at.buffers = (char *)job->call->scratch + span->worker * worker_bytes(job->call->state);
    for (size_t end = at.first + span->count; at.first < end; at.first += at.count) {
        at.count = at_most(end - at.first, PIECE_BYTES / size);
        load_sources(job, &at);
        compute_links(job, &at, (char *)out->data + at.first * size);
    }
}

/* ---- The whole ---- */

static void compute_small_links(chain_job *job)
{
    const weft_call *call = job->call;
    const chain *whole = call->state;
    char *unused = (char *)call->scratch + call->threads * worker_bytes(whole);
    axis_set axes[CHAIN_VALUES];
    const axis_set all = find_axes(call, axes);
    for (size_t i = 0; i < whole->link_count; i++) {
        const chain_link *link = &whole->links[i];
        const size_t value = whole->input_count + i;
        weft_tensor *part = axes[value] != all ? &job->parts[i] : NULL;
        job->tensors[value] = part;
        if (part != NULL) {
            part->data = unused;
            unused += shape_part(part, call->outputs[0], axes[value]);
            const weft_tensor *tensors[] = {part, job->tensors[link->inputs[0]],
                                            job->tensors[link->inputs[link->input_count - 1]]};
            elementwise_apply(call, &link->plan, tensors, 1 + link->input_count);
        }
    }
}

/* Lists the tensors that the other links read, and returns those links' cost. */
static size_t find_sources(chain_job *job)
{
    const chain *whole = job->call->state;
    bool listed[CHAIN_VALUES] = {false};
    size_t cost = 0;
    job->source_count = 0;
    for (size_t i = 0; i < whole->link_count; i++) {
        const chain_link *link = &whole->links[i];
        if (job->tensors[whole->input_count + i] != NULL) {
            continue;
        }
        cost += elementwise_cost(&link->plan);
        for (size_t side = 0; side < link->input_count; side++) {
            const size_t value = link->inputs[side];
            const weft_tensor *tensors[] = {job->call->outputs[0], job->tensors[value]};
            if (job->tensors[value] != NULL && !listed[value]) {
                source *input = &job->sources[job->source_count++];
                input->value = value;
                walk_tensors(&input->walk, tensors, COUNT_OF(tensors));
                listed[value] = true;
            }
        }
    }
    return cost;
}

weft_status run_chain(weft_call *call)
{
    chain_job job;
    job.call = call;
    for (size_t i = 0; i < call->input_count; i++) {
        job.tensors[i] = call->inputs[i];
    }
    compute_small_links(&job);
    size_t cost = find_sources(&job);

    tensor_walk output;
    walk_start(&output);
    walk_set(&output, 0, call->outputs[0]);
    walk_add(&output, (walk_axis){call->outputs[0]->count, {1}});
    walk_parallel(call, &output, cost, compute_span, &job);
    return WEFT_OK;
}
