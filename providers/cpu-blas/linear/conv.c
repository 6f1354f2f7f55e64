/*
 * Conv of any rank, as a product of the filters with patches of the input, a tile of positions at a
 * time. Constant filters are packed as the product's columns, which is as quick for one position as
 * for thousands. Where a group has too few filters to be worth a panel, the positions are the
 * columns, unless it also has one channel: then its filters slide over that. All sum in one order.
 * Constant 3×3 filters may go to winograd.c instead, which does not.
 */
#include "providers/common/shape.h"
#include "providers/cpu-blas/linear/linear.h"
#include "providers/cpu-blas/linear/window.h"
#include "providers/cpu-blas/linear/winograd.h"
#include "providers/cpu-blas/spatial/planes.h"

enum {
    TILE_GRAIN = 96,       /* positions; whole strips of rows and whole panels on every tier */
    TILE_ELEMENTS = 32768, /* of patches and results, to stay in the second-level cache */
    LEAST_FILTERS = 16,    /* that are packed; alike on every tier, as only those can be narrowed */
};

typedef struct conv_state {
    product_state product;
    conv_attributes attributes;
    bool uses_winograd;
} conv_state;

typedef struct conv_plan {
    const weft_call *call;
    sliding_window window;
    size_t channels; /* in a group, as are the filters */
    size_t filters;
    size_t depth;
    size_t positions; /* in the whole batch */
    size_t tile_positions;
    size_t tiles;
    size_t part_filters;
    size_t parts;
    size_t threads;
    size_t worker_size; /* bytes of scratch */
} conv_plan;

static weft_status prepare_conv(weft_setup *setup)
{
    TRY(prepare_product(setup, sizeof(conv_state)));
    conv_state *state = setup->state;
    TRY(read_convolution(setup->node, &state->attributes));

    multiplier *by = &state->product.multiplier;
    const weft_tensor *weights = host->constant(setup->node, 1);
    if (weights == NULL || weights->rank < 3 || weights->dims[0] % state->attributes.groups != 0) {
        return WEFT_OK;
    }
    const weight_layout layout = {
        .count = (size_t)state->attributes.groups,
        .depth = count_between(weights, 1, weights->rank),
        .columns = (size_t)(weights->dims[0] / state->attributes.groups),
        .transposed = true,
        .sections = 1,
    };
    if (layout.columns < LEAST_FILTERS) {
        return WEFT_OK;
    }

    /* Filters with a window gain little from int8, and those that see a raw signal suffer. */
    multiplier narrow = *by;
    narrow_multiplier(&narrow, setup->node, 1, layout.depth, layout.columns);
    const bool is_pointwise = layout.count == 1 && layout.depth == (size_t)weights->dims[1];
    if (is_pointwise || !packs_integers(&narrow)) {
        *by = narrow;
    }
    state->uses_winograd = suits_winograd(by, &state->attributes, weights);
    if (state->uses_winograd) {
        return pack_winograd(setup->node, &state->product);
    }
    return share_weights(by, setup->node, 1, &layout, &state->product.packed);
}

/* Cuts the work into tasks. If the tiles are too few for the threads, so are the filters cut. */
static weft_status plan_conv(conv_plan *plan, const weft_call *call)
{
    const conv_state *state = call->state;
    const multiplier *by = &state->product.multiplier;
    const weft_tensor *weights = call->inputs[1];
    const size_t groups = (size_t)state->attributes.groups;
    TRY(place_convolution(call, &state->attributes, &plan->window));
    plan->call = call;
    plan->channels = (size_t)weights->dims[1];
    plan->filters = (size_t)weights->dims[0] / groups;
    plan->depth = plan->channels * plan->window.taps;
    plan->positions = (size_t)call->inputs[0]->dims[0] * plan->window.positions;
    plan->worker_size = 0;
    if (plan->filters == 0 || plan->positions == 0) {
        return WEFT_OK;
    }

    size_t lines = plan->depth + plan->filters;
    size_t tile = round_up(TILE_ELEMENTS / lines + 1, TILE_GRAIN);
    /* With an odd number of grains, the rows of patches do not crowd into a few cache sets. */
    plan->tile_positions = at_most(plan->positions, (tile / TILE_GRAIN | 1) * TILE_GRAIN);
    plan->tiles = parts_of(plan->positions, plan->tile_positions);
    double cost = product_cost(plan->positions, packed_columns(by, plan->filters), plan->depth);
    plan->threads = threads_for_cost(call, cost * (double)groups);
    size_t parts =
        plan->tiles >= 4 * plan->threads || groups >= 4 * plan->threads ? 1 : plan->threads;
    plan->part_filters = packed_columns(by, parts_of(plan->filters, parts));
    plan->parts = parts_of(plan->filters, plan->part_filters);

    size_t bytes = 0;
    if (__builtin_mul_overflow(lines, plan->tile_positions * element_size(by->type), &bytes) ||
        bytes > PTRDIFF_MAX) {
        return host->fail(WEFT_ERROR_MEMORY, "weights of %s are too large", shown(weights).text);
    }
    plan->worker_size = by->scratch_size + round_up(bytes, 64);
    return WEFT_OK;
}

static bool is_depthwise(const conv_plan *plan)
{
    const conv_state *state = plan->call->state;
    return plan->channels == 1 && plan->filters < LEAST_FILTERS && state->attributes.groups > 1 &&
           state->product.multiplier.type == WEFT_FLOAT32;
}

static weft_status reshape_conv(weft_call *call)
{
    conv_plan plan;
    TRY(plan_conv(&plan, call));
    shape_convolution(call, &plan.window);
    if (((const conv_state *)call->state)->uses_winograd) {
        return reserve_winograd(call, &plan.window);
    }
    return is_depthwise(&plan) ? reserve_planes(call, &plan.window)
                               : request_scratch(call, call->threads, plan.worker_size);
}

/* Some filters of one group, at some positions. */
typedef struct conv_tile {
    size_t group;
    size_t first_filter; /* within the group */
    size_t filters;
    patch_range range;
} conv_tile;

/* Gives a matrix in `memory` with a row for each filter and a column for each position. */
static matrix apply_filters(const conv_plan *plan, const conv_tile *tile, matrix patches,
                            void *memory, void *scratch)
{
    const product_state *state = plan->call->state;
    const multiplier *by = &state->multiplier;
    const weft_tensor *biases = plan->call->inputs[2];
    const size_t positions = tile->range.positions;
    const size_t first = tile->group * plan->filters + tile->first_filter;
    matrix bias = dense_matrix(biases == NULL ? NULL : biases->data, by->type, 0);
    product job = {
        .depth = plan->depth,
        .start = matrix_from(bias, 0, first),
        .activation = state->activation,
    };
    if (state->packed != NULL) {
        size_t column = tile->group * packed_columns(by, plan->filters) + tile->first_filter;
        job.rows = positions;
        job.columns = tile->filters;
        job.a = transposed(patches);
        job.b = matrix_from(packed_matrix(by, state->packed, plan->depth), 0, column);
        job.b_is_packed = true;
        job.out = dense_matrix(memory, by->type, tile->filters);
        multiply(by, &job, scratch);
        return transposed(job.out);
    }
    job.rows = tile->filters;
    job.columns = positions;
    job.a = matrix_from(dense_matrix(plan->call->inputs[1]->data, by->type, plan->depth), first, 0);
    job.b = patches;
    job.out = dense_matrix(memory, by->type, positions);
    job.start = transposed(job.start);
    start_product(by, &job);
    job.start = job.out;
    multiply(by, &job, scratch);
    return job.out;
}

/* A tile may reach over several images. */
static void store_tile(const conv_plan *plan, const conv_tile *tile, matrix results)
{
    const cpu_instance *cpu = plan->call->instance;
    const weft_tensor *out = plan->call->outputs[0];
    const size_t image_size = plan->window.positions;
    const matrix planes = dense_matrix(out->data, out->type, image_size);
    const size_t filter = tile->group * plan->filters + tile->first_filter;
    size_t done = 0;
    while (done < tile->range.positions) {
        size_t image = (tile->range.first_position + done) / image_size;
        size_t position = (tile->range.first_position + done) % image_size;
        size_t count = at_most(tile->range.positions - done, image_size - position);
        copy_matrix(cpu->simd, matrix_from(planes, image * (size_t)out->dims[1] + filter, position),
                    matrix_from(results, 0, done), tile->filters, count);
        done += count;
    }
}

static void convolve_tile(void *user, size_t index, size_t worker)
{
    const conv_plan *plan = user;
    const weft_call *call = plan->call;
    const multiplier *by = &((const product_state *)call->state)->multiplier;
    if (host->cancelled(call)) {
        return;
    }
    conv_tile tile = {
        .group = index / plan->parts / plan->tiles,
        .first_filter = index % plan->parts * plan->part_filters,
        .range.channels = plan->channels,
        .range.first_position = index / plan->parts % plan->tiles * plan->tile_positions,
    };
    tile.filters = at_most(plan->filters - tile.first_filter, plan->part_filters);
    tile.range.first_channel = tile.group * plan->channels;
    tile.range.positions =
        at_most(plan->positions - tile.range.first_position, plan->tile_positions);

    char *scratch = (char *)call->scratch + worker * plan->worker_size;
    matrix patches = dense_matrix(scratch + by->scratch_size, by->type, tile.range.positions);
    gather_patches(by->simd, patches, &plan->window, call->inputs[0], &tile.range);
    void *results = matrix_at(patches, plan->depth, 0);
    store_tile(plan, &tile, apply_filters(plan, &tile, patches, results, scratch));
}

static weft_status run_conv(weft_call *call)
{
    const conv_state *state = call->state;
    conv_plan plan = {0};
    TRY(plan_conv(&plan, call));
    if (state->uses_winograd) {
        return run_winograd(call, &plan.window);
    }
    if (is_depthwise(&plan)) {
        const weft_tensor *biases = call->inputs[2];
        const plane_job job = {
            .filters = plan.filters,
            .weights = call->inputs[1]->data,
            .biases = biases != NULL ? biases->data : NULL,
            .activation = state->product.activation,
        };
        return slide_over_planes(call, &plan.window, &job, call->scratch);
    }
    size_t tasks = (size_t)state->attributes.groups * plan.tiles * plan.parts;
    run_tasks(call, plan.threads, tasks, convolve_tile, &plan);
    return host->cancelled(call) ? WEFT_ERROR_CANCELLED : WEFT_OK;
}

#define CONV                                                                                       \
    .op = "Conv", .required_inputs = 2, .max_inputs = 3, .max_outputs = 1,                         \
    .strided_inputs = WEFT_INPUT(0), .data = "F>F", .supports = supports_linear,                   \
    .prepare = prepare_conv, .reshape = reshape_conv, .run = run_conv

weft_status register_conv(weft_registry *registry)
{
    static const weft_kernel kernels[] = {
        {CONV},
        {CONV, .domain = "weft", .last_opset = 1},
    };
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
