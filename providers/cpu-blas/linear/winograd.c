/*
 * An image is cut into blocks of tiles. A block's pixels are turned so that their channels lie
 * together, each tile is spread into 16 terms, each term is one product for the whole block, and
 * the results go the same way back.
 */
#include "providers/cpu-blas/linear/winograd.h"

enum {
    TERMS = 16,
    BIASED_TERM = 5,        /* the one that each of a tile's results takes once */
    LEAST_CHANNELS = 32,    /* on either side, to repay the transforms */
    MOST_PAIRS = 256 * 256, /* of a channel and a filter, since each grows from 9 weights to 16 */
    LEAST_TILES = 24,       /* in a block, to repay reading the weights */
    WIDEST_BLOCK = 48,      /* tiles */
    LINE_FLOATS = 16
};

static bool is_all_ones(const axis_list *list)
{
    return list->count == 0 || (list->count == 2 && list->values[0] == 1 && list->values[1] == 1);
}

bool suits_winograd(const multiplier *by, const conv_attributes *attributes,
                    const weft_tensor *weights)
{
    const int64_t *dims = weights->dims;
    return by->type == WEFT_FLOAT32 && by->format.type == WEFT_UNDEFINED && weights->rank == 4 &&
           dims[2] == 3 && dims[3] == 3 && attributes->groups == 1 &&
           is_all_ones(&attributes->window.strides) && is_all_ones(&attributes->window.dilations) &&
           dims[0] >= LEAST_CHANNELS && dims[1] >= LEAST_CHANNELS &&
           dims[0] * dims[1] <= MOST_PAIRS;
}

/* ---- The weights ---- */

typedef struct filter_source {
    const multiplier *by;
    weft_node *node;
    weight_layout layout;
} filter_source;

static float filter_term(const float *filter, size_t term)
{
    static const double shares[4][3] = {{1, 0, 0}, {0.5, 0.5, 0.5}, {0.5, -0.5, 0.5}, {0, 0, 1}};
    double sum = 0;
    for (size_t tap = 0; tap < 9; tap++) {
        sum += shares[term / 4][tap / 3] * shares[term % 4][tap % 3] * filter[tap];
    }
    return (float)sum;
}

static weft_status pack_terms(void *user, void *packed)
{
    const filter_source *source = user;
    const size_t pairs = source->layout.depth * source->layout.columns;
    const void *filters = NULL;
    TRY(host->constant_data(source->node, 1, &filters));
    float *terms = host->allocate(TERMS * pairs, sizeof(float));
    if (terms == NULL) {
        return WEFT_ERROR_MEMORY;
    }
    for (size_t pair = 0; pair < pairs; pair++) {
#pragma GCC unroll 16
        for (size_t term = 0; term < TERMS; term++) {
            terms[term * pairs + pair] = filter_term((const float *)filters + 9 * pair, term);
        }
    }
    pack_weights(source->by, packed, terms, WEFT_FLOAT32, &source->layout);
    host->free(terms);
    return WEFT_OK;
}

weft_status pack_winograd(weft_node *node, product_state *state)
{
    const int64_t *dims = host->constant(node, 1)->dims;
    filter_source source = {
        &state->multiplier, node, {TERMS, (size_t)dims[1], (size_t)dims[0], true, 1}};
    const size_t bytes = TERMS * packed_size(source.by, &source.layout);
    TRY(host->shared_pack(node, "Winograd's terms", WEFT_INPUT(1), bytes, pack_terms, &source,
                          &state->packed));
    host->drop_constant(node, 1);
    return WEFT_OK;
}

/* ---- Blocks ---- */

typedef struct winograd_plan {
    const weft_call *call;
    const sliding_window *window;
    const multiplier *by;
    size_t channels;
    size_t filters;
    size_t tiles[2]; /* down and across: in an image, in a block, and how many blocks */
    size_t block[2];
    size_t blocks[2];
    size_t pixel_floats;
    size_t term_floats; /* of one term, on either side */
    size_t worker_size;
} winograd_plan;

typedef struct tile_block {
    size_t image;
    size_t first[2]; /* in pixels of the output */
    size_t tiles[2];
    float *pixels; /* of the input, and later of the output */
    float *terms;
    float *sums;
} tile_block;

static winograd_plan plan_winograd(const weft_call *call, const sliding_window *window)
{
    winograd_plan plan = {call, window, &((const product_state *)call->state)->multiplier,
                          .channels = (size_t)call->inputs[1]->dims[1],
                          .filters = (size_t)call->inputs[1]->dims[0]};
    for (size_t axis = 2; axis-- > 0;) {
        plan.tiles[axis] = parts_of((size_t)window->axes[axis].output_size, 2);
        const size_t most = axis == 1 ? WIDEST_BLOCK : parts_of(LEAST_TILES, plan.block[1]);
        plan.block[axis] = even_part(plan.tiles[axis], most, 1);
        plan.blocks[axis] = parts_of(plan.tiles[axis], plan.block[axis]);
    }
    const size_t deepest = plan.channels > plan.filters ? plan.channels : plan.filters;
    plan.pixel_floats =
        round_up(4 * (plan.block[0] + 1) * (plan.block[1] + 1) * deepest, LINE_FLOATS);

    /* With an odd number of lines, the terms do not crowd into a few cache sets. */
    plan.term_floats =
        (parts_of(plan.block[0] * plan.block[1] * deepest, LINE_FLOATS) | 1) * LINE_FLOATS;
    plan.worker_size =
        plan.by->scratch_size + (plan.pixel_floats + plan.term_floats * 2 * TERMS) * sizeof(float);
    return plan;
}

weft_status reserve_winograd(weft_call *call, const sliding_window *window)
{
    return request_scratch(call, call->threads, plan_winograd(call, window).worker_size);
}

/* One row of an image, from a column on: as pixels by channels. */
static matrix image_row(const weft_tensor *images, size_t image, int64_t row, int64_t column)
{
    const int64_t *strides = images->strides;
    const int64_t offset = (int64_t)image * strides[0] + row * strides[2] + column * strides[3];
    return (matrix){(float *)images->data + offset, WEFT_FLOAT32, strides[3], strides[1]};
}

static void load_pixels(const winograd_plan *plan, const tile_block *block)
{
    const window_axis *axes = plan->window->axes;
    const int64_t top = (int64_t)block->first[0] - axes[0].pad_before;
    const int64_t left = (int64_t)block->first[1] - axes[1].pad_before;
    const size_t width = 2 * block->tiles[1] + 2;
    const index_range inside = steps_within(left, 1, (int64_t)width, axes[1].input_size);
    for (size_t row = 0; row < 2 * block->tiles[0] + 2; row++) {
        const matrix line = dense_matrix(block->pixels + row * width * plan->channels, WEFT_FLOAT32,
                                         plan->channels);
        const int64_t y = top + (int64_t)row;
        if (y < 0 || y >= axes[0].input_size || inside.first >= inside.end) {
            clear_matrix(line, width, plan->channels);
            continue;
        }
        clear_matrix(line, (size_t)inside.first, plan->channels);
        copy_matrix(plan->by->simd, matrix_from(line, (size_t)inside.first, 0),
                    image_row(plan->call->inputs[0], block->image, y, left + inside.first),
                    (size_t)(inside.end - inside.first), plan->channels);
        clear_matrix(matrix_from(line, (size_t)inside.end, 0), width - (size_t)inside.end,
                     plan->channels);
    }
}

/* `margin` is how many pixels the rows have beyond their tiles. */
static void transform_tiles(const winograd_plan *plan, const tile_block *block, size_t channels,
                            size_t margin, float *terms, void (*transform)(const simd_tile *))
{
    const size_t row_stride = (2 * block->tiles[1] + margin) * channels;
    simd_tile tile = {.row_stride = (ptrdiff_t)row_stride,
                      .term_stride = (ptrdiff_t)plan->term_floats,
                      .channels = channels};
    tile.terms = terms;
    for (size_t down = 0; down < block->tiles[0]; down++) {
        for (size_t across = 0; across < block->tiles[1]; across++, tile.terms += channels) {
            tile.pixels = block->pixels + 2 * (down * row_stride + across * channels);
            transform(&tile);
        }
    }
}

static void multiply_terms(const winograd_plan *plan, const tile_block *block, void *scratch)
{
    const product_state *state = plan->call->state;
    const weft_tensor *biases = plan->call->inputs[2];
    const matrix weights = packed_matrix(plan->by, state->packed, plan->channels);
    const size_t columns = packed_columns(plan->by, plan->filters);
    for (size_t term = 0; term < TERMS; term++) {
        const size_t offset = term * plan->term_floats;
        const bool is_biased = term == BIASED_TERM && biases != NULL;
        const product job = {
            .rows = block->tiles[0] * block->tiles[1],
            .columns = plan->filters,
            .depth = plan->channels,
            .a = dense_matrix(block->terms + offset, WEFT_FLOAT32, plan->channels),
            .b = matrix_from(weights, 0, term * columns),
            .b_is_packed = true,
            .next_b = matrix_at(weights, 0, (term + 1) % TERMS * columns),
            .start = dense_matrix(is_biased ? biases->data : NULL, WEFT_FLOAT32, 0),
            .out = dense_matrix(block->sums + offset, WEFT_FLOAT32, plan->filters),
        };
        multiply(plan->by, &job, scratch);
    }
}

static void store_pixels(const winograd_plan *plan, const tile_block *block)
{
    const product_state *state = plan->call->state;
    const weft_tensor *out = plan->call->outputs[0];
    const size_t width = 2 * block->tiles[1];
    const size_t rows = at_most(2 * block->tiles[0], (size_t)out->dims[2] - block->first[0]);
    const size_t columns = at_most(width, (size_t)out->dims[3] - block->first[1]);
    for (size_t row = 0; row < rows; row++) {
        float *line = block->pixels + row * width * plan->filters;
        if (state->activation != NULL) {
            state->activation(line, line, columns * plan->filters);
        }
        const matrix to = image_row(out, block->image, (int64_t)(block->first[0] + row),
                                    (int64_t)block->first[1]);
        copy_matrix(plan->by->simd, to, dense_matrix(line, WEFT_FLOAT32, plan->filters), columns,
                    plan->filters);
    }
}

static void convolve_block(void *user, size_t index, size_t worker)
{
    const winograd_plan *plan = user;
    if (host->cancelled(plan->call)) {
        return;
    }
    char *scratch = (char *)plan->call->scratch + worker * plan->worker_size;
    tile_block block = {.pixels = (float *)(scratch + plan->by->scratch_size)};
    block.terms = block.pixels + plan->pixel_floats;
    block.sums = block.terms + TERMS * plan->term_floats;
    for (size_t axis = 2; axis-- > 0; index /= plan->blocks[axis]) {
        const size_t first = index % plan->blocks[axis] * plan->block[axis];
        block.first[axis] = 2 * first;
        block.tiles[axis] = at_most(plan->tiles[axis] - first, plan->block[axis]);
    }
    block.image = index;
    load_pixels(plan, &block);
    transform_tiles(plan, &block, plan->channels, 2, block.terms, plan->by->simd->spread_tile);
    multiply_terms(plan, &block, scratch);
    transform_tiles(plan, &block, plan->filters, 0, block.sums, plan->by->simd->gather_tile);
    store_pixels(plan, &block);
}

weft_status run_winograd(const weft_call *call, const sliding_window *window)
{
    winograd_plan plan = plan_winograd(call, window);
    const weft_tensor *out = call->outputs[0];
    const size_t threads = threads_for_cost(call, 4 * (double)out->count * (double)plan.channels);
    run_tasks(call, threads, (size_t)out->dims[0] * plan.blocks[0] * plan.blocks[1], convolve_block,
              &plan);
    return host->cancelled(call) ? WEFT_ERROR_CANCELLED : WEFT_OK;
}
