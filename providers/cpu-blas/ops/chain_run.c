/*
 * Runs a chain on one piece of the output after another, so that what lies between its links stays
 * in the first cache. A link whose result is smaller than the output, such as a function of a bias,
 * is computed whole beforehand, so broadcasting never multiplies work.
 */
#include "providers/cpu-blas/ops/chain.h"

#include "providers/common/shape.h"
#include "providers/cpu-blas/ops/convert.h"
#include "providers/cpu-blas/ops/walk.h"

enum {
    BUFFER_BYTES = 24 << 10, /* for a piece of every value */
    MOST_PIECE_BYTES = 4 << 10,
    ALIGNMENT = 64,

    /* In elements that an input has in one run. */
    LONG_RUN = 192,  /* from here on, it pays to end a piece where the run does */
    LONG_PLANE = 64, /* the same for two axes, whose runs are not long */
    SHORT_RUN = 8    /* up to here, it pays to copy the input a column at a time */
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
    for (size_t i = 0; i < whole->graph.input_count; i++) {
        axes[i] = varying_axes(call->inputs[i]);
    }
    for (size_t i = 0; i < whole->graph.link_count; i++) {
        const chain_node *link = &whole->graph.links[i];
        result = axes[link->inputs[0]] | axes[link->inputs[link->input_count - 1]];
        axes[whole->graph.input_count + i] = result;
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

/* A part's size wraps around only if the output's does, and the host then refuses that. */
weft_status reshape_chain(weft_call *call)
{
    const chain *whole = call->state;
    TRY(reshape_broadcast(call));
    axis_set axes[CHAIN_VALUES];
    const axis_set all = find_axes(call, axes);
    for (size_t i = whole->graph.input_count;
         i < whole->graph.input_count + whole->graph.link_count; i++) {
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
    source sources[CHAIN_INPUTS];
} chain_job;

/* One value's share of a piece. */
typedef struct piece_value {
    const void *data;
    bool repeats;

    /* What a source's buffer holds, since a scalar or a bias need not be spelt out again. */
    const void *copied_from;
    size_t copied_count;
} piece_value;

typedef struct piece {
    size_t first; /* position in the output */
    size_t count;
    weft_type type;
    size_t buffer_bytes; /* for each value */
    piece_value values[CHAIN_VALUES];
    _Alignas(ALIGNMENT) char buffers[BUFFER_BYTES];
} piece;

static size_t run_size(const tensor_walk *walk)
{
    return walk->axes[walk->rank - 1].size;
}

/* The positions in the two innermost axes. */
static size_t plane_size(const tensor_walk *walk)
{
    return run_size(walk) * walk->axes[walk->rank - 2].size;
}

/* How many positions from `first` on lie in the same stretch of `size`. */
static size_t left_in(size_t size, size_t first)
{
    return size - first % size;
}

static void *locate(const tensor_walk *walk, size_t position, weft_type type)
{
    ptrdiff_t offset = 0;
    for (int32_t axis = walk->rank - 1; axis > 0 && position > 0; axis--) {
        offset += (ptrdiff_t)(position % walk->axes[axis].size) * walk->axes[axis].steps[1];
        position /= walk->axes[axis].size;
    }
    return element_at(walk->data[1], offset + (ptrdiff_t)position * walk->axes[0].steps[1], type);
}

/* Ends the piece where that makes a source cheaper to read. */
static void fit_piece(piece *at, const tensor_walk *walk)
{
    const size_t run = run_size(walk);
    if (walk->rank == 1) {
        return;
    }
    if (run >= LONG_RUN) {
        at->count = at_most(at->count, left_in(run, at->first));
        return;
    }
    if (plane_size(walk) >= LONG_PLANE) {
        at->count = at_most(at->count, left_in(plane_size(walk), at->first));
    }
    const size_t excess = (at->first + at->count) % run;
    at->count -= excess < at->count ? excess : 0;
}

/* `user` points at a pointer to the place that the span is copied to, which moves on. */
static void append_span(const void *user, const walk_span *span)
{
    strip *end = *(strip *const *)user;
    convert_elements(*end, (strip){span->data[1], end->type, span->steps[1]}, span->count);
    *end = strip_from(*end, span->count);
}

/* For a piece within one plane. */
static void copy_columns(const piece *at, const tensor_walk *walk, strip buffer)
{
    const size_t run = run_size(walk);
    for (size_t column = 0; column < at_most(run, at->count); column++) {
        const strip to = {strip_from(buffer, column).data, at->type, (ptrdiff_t)run};
        const strip from = {locate(walk, at->first + column, at->type), at->type,
                            walk->axes[walk->rank - 2].steps[1]};
        convert_elements(to, from, (at->count - column + run - 1) / run);
    }
}

/* Makes a source contiguous for the piece, or leaves it one element if its readers take that. */
static void load_source(piece *at, const source *input, bool spelt_out)
{
    const tensor_walk *walk = &input->walk;
    const ptrdiff_t step = walk->axes[walk->rank - 1].steps[1];
    const bool in_run = walk->rank == 1 || left_in(run_size(walk), at->first) >= at->count;
    const void *start = locate(walk, at->first, at->type);
    piece_value *loaded = &at->values[input->value];
    loaded->data = start;
    loaded->repeats = in_run && step == 0 && !spelt_out;
    if (loaded->repeats || (in_run && (step == 1 || at->count == 1))) {
        return;
    }
    strip buffer = {at->buffers + input->value * at->buffer_bytes, at->type, 1};
    const bool in_plane = !in_run && left_in(plane_size(walk), at->first) >= at->count;
    const bool periodic = in_run ? step == 0 : in_plane && walk->axes[walk->rank - 2].steps[1] == 0;
    loaded->data = buffer.data;
    if (periodic && loaded->copied_from == start && loaded->copied_count >= at->count) {
        return;
    }
    loaded->copied_from = periodic ? start : NULL;
    loaded->copied_count = at->count;
    if (in_plane && run_size(walk) <= SHORT_RUN) {
        copy_columns(at, walk, buffer);
    } else {
        strip *end = &buffer;
        walk_part(walk, at->first, at->count, 0, append_span, &end);
    }
}

static void compute_links(const chain_job *job, piece *at, void *out)
{
    const chain *whole = job->call->state;
    row_args row = {.count = at->count, .simd = simd_of(job->call->instance)};
    for (size_t i = 0; i < whole->graph.link_count; i++) {
        const chain_node *link = &whole->graph.links[i];
        const size_t value = whole->graph.input_count + i;
        if (job->tensors[value] != NULL) {
            continue;
        }
        for (size_t side = 0; side < link->input_count; side++) {
            row.in[side] = at->values[link->inputs[side]].data;
            row.repeats[side] = at->values[link->inputs[side]].repeats;
        }
        row.out = i + 1 < whole->graph.link_count ? at->buffers + value * at->buffer_bytes : out;
        row.alpha = whole->plans[i].alpha;
        row.beta = whole->plans[i].beta;
        whole->plans[i].compute(&row);
        at->values[value].data = row.out;
        at->values[value].repeats = false;
    }
}

static void compute_span(const void *user, const walk_span *span)
{
    const chain_job *job = user;
    const chain *whole = job->call->state;
    const weft_tensor *out = job->call->outputs[0];
    const size_t size = element_size(out->type);
    piece at;
    at.first = (size_t)((char *)span->data[0] - (char *)out->data) / size;
    at.type = out->type;
    at.buffer_bytes = MOST_PIECE_BYTES;
    while (at.buffer_bytes * (whole->graph.input_count + whole->graph.link_count) > BUFFER_BYTES) {
        at.buffer_bytes /= 2;
    }
    for (size_t i = 0; i < job->source_count; i++) {
        at.values[job->sources[i].value].copied_from = NULL;
    }
    const size_t most = at.buffer_bytes / size;
    for (size_t end = at.first + span->count; at.first < end; at.first += at.count) {
        at.count = at_most(end - at.first, most);
        for (size_t i = 0; i < job->source_count; i++) {
            fit_piece(&at, &job->sources[i].walk);
        }
        for (size_t i = 0; i < job->source_count; i++) {
            load_source(&at, &job->sources[i], whole->spelt_out[job->sources[i].value]);
        }
        compute_links(job, &at, (char *)out->data + at.first * size);
    }
}

/* ---- The whole ---- */

static void compute_small_links(chain_job *job)
{
    const weft_call *call = job->call;
    const chain *whole = call->state;
    char *unused = call->scratch;
    axis_set axes[CHAIN_VALUES];
    const axis_set all = find_axes(call, axes);
    for (size_t i = 0; i < whole->graph.link_count; i++) {
        const chain_node *link = &whole->graph.links[i];
        const size_t value = whole->graph.input_count + i;
        weft_tensor *part = axes[value] != all ? &job->parts[i] : NULL;
        job->tensors[value] = part;
        if (part != NULL) {
            part->data = unused;
            unused += shape_part(part, call->outputs[0], axes[value]);
            const weft_tensor *tensors[] = {part, job->tensors[link->inputs[0]],
                                            job->tensors[link->inputs[link->input_count - 1]]};
            elementwise_apply(call, &whole->plans[i], tensors, 1 + link->input_count);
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
    for (size_t i = 0; i < whole->graph.link_count; i++) {
        const chain_node *link = &whole->graph.links[i];
        if (job->tensors[whole->graph.input_count + i] != NULL) {
            continue;
        }
        cost += elementwise_cost(&whole->plans[i]);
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
