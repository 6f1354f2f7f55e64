/*
 * ConvTranspose and Col2Im. Each position gives a patch, and the patches are added up where a
 * window that slides over the result would find them. ConvTranspose makes them by a product.
 */
#include "providers/common/convolution.h"
#include "providers/cpu-blas/ops/copy.h"
#include "providers/cpu-blas/spatial/spatial.h"

enum {
    TILE_GRAIN = 48,        /* positions */
    TILE_ELEMENTS = 131072, /* of patches, to stay in the second-level cache */
    FOLD_COST = 24          /* of an element, in multiplications */
};

/* ---- Adding patches to an image ---- */

typedef struct fold_job {
    const sliding_window *window;
    matrix patches; /* a row for each position, and a column for each tap of each channel */
    matrix image;   /* a row for each channel */
    size_t first_position;
    size_t positions;
} fold_job;

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type */
#define FOLD_LINE(name, real)                                                                      \
    static void name(const window_axis *axis, int64_t corner, size_t count, matrix patches,        \
                     void *line)                                                                   \
    {                                                                                              \
        for (size_t i = 0; i < count; i++, corner += axis->stride) {                               \
            const real *restrict patch = matrix_at(patches, i, 0);                                 \
            real *restrict sums = line;                                                            \
            const int64_t spacing = axis->dilation;                                                \
            const index_range taps = steps_within(corner, spacing, axis->taps, axis->input_size);  \
            for (int64_t tap = taps.first; tap < taps.end; tap++) {                                \
                sums[corner + tap * spacing] += patch[tap * patches.column_stride];                \
            }                                                                                      \
        }                                                                                          \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

FOLD_LINE(fold_floats, float)
FOLD_LINE(fold_doubles, double)

/* For `count` positions that differ only on the last axis. */
static void fold_axes(const sliding_window *window, const int64_t *corner, size_t count,
                      int32_t index, size_t tap_column, matrix patches, void *image)
{
    const window_axis *axis = &window->axes[index];
    tap_column *= (size_t)axis->taps;
    if (index == window->rank - 1) {
        (patches.type == WEFT_FLOAT32 ? fold_floats : fold_doubles)(
            axis, corner[index], count, matrix_from(patches, 0, tap_column), image);
        return;
    }
    const index_range taps =
        steps_within(corner[index], axis->dilation, axis->taps, axis->input_size);
    for (int64_t tap = taps.first; tap < taps.end; tap++) {
        const int64_t at = corner[index] + tap * axis->dilation;
        fold_axes(window, corner, count, index + 1, tap_column + (size_t)tap, patches,
                  element_at(image, at * axis->input_stride, patches.type));
    }
}

static void fold_channel(void *user, size_t channel, size_t worker)
{
    (void)worker;
    const fold_job *job = user;
    const sliding_window *window = job->window;
    const size_t line = (size_t)window->axes[window->rank - 1].output_size;
    int64_t corner[MOST_SPATIAL_AXES];
    for (size_t done = 0, count = 0; done < job->positions; done += count) {
        const size_t position = job->first_position + done;
        count = at_most(job->positions - done, line - position % line);
        find_corner(window, position, corner);
        fold_axes(window, corner, count, 0, 0,
                  matrix_from(job->patches, done, channel * window->taps),
                  matrix_at(job->image, channel, 0));
    }
}

static void fold_patches(const weft_call *call, fold_job *job, size_t channels)
{
    const double cost = (double)(job->positions * channels * job->window->taps) * FOLD_COST;
    run_tasks(call, threads_for_cost(call, cost), channels, fold_channel, job);
}

/* Sets the output to a value for each channel, or to zeros. Gives a row for each of its planes. */
static matrix start_output(const weft_call *call, sliding_window *window, const weft_tensor *biases)
{
    const weft_tensor *out = call->outputs[0];
    const matrix planes = dense_matrix(out->data, out->type, (size_t)out->strides[1]);
    for (int32_t i = 0; i < window->rank; i++) {
        window->axes[i].input_stride = out->strides[2 + i];
    }
    if (biases == NULL) {
        fill_tensor(call, out, &(double){0});
        return planes;
    }
    weft_tensor spread = {.type = out->type, .rank = out->rank - 1, .data = biases->data};
    for (int32_t axis = 0; axis < spread.rank; axis++) {
        spread.dims[axis] = out->dims[1 + axis];
        spread.strides[axis] = axis == 0;
    }
    copy_tensor(call, out, &spread);
    return planes;
}

/* ---- ConvTranspose ---- */

typedef struct transpose_state {
    product_state product;
    transposed_attributes attributes;
} transpose_state;

static weft_status prepare_conv_transpose(weft_setup *setup)
{
    TRY(prepare_product(setup, sizeof(transpose_state)));
    transpose_state *state = setup->state;
    TRY(read_transposed(setup->node, &state->attributes));
    const int64_t groups = state->attributes.conv.groups;
    const weft_tensor *weights = host->constant(setup->node, 1);
    if (weights == NULL || weights->rank < 3 || weights->dims[0] % groups != 0) {
        return WEFT_OK;
    }
    const weight_layout layout = {
        .count = (size_t)groups,
        .depth = (size_t)(weights->dims[0] / groups),
        .columns = count_between(weights, 1, weights->rank),
        .sections = 1,
    };
    return share_weights(&state->product.multiplier, setup->node, 1, &layout,
                         &state->product.packed);
}

static size_t tile_positions(const weft_call *call, const sliding_window *window)
{
    const size_t columns = count_between(call->inputs[1], 1, call->inputs[1]->rank);
    return at_most(window->positions, round_up(TILE_ELEMENTS / (columns + 1) + 1, TILE_GRAIN));
}

static weft_status reshape_conv_transpose(weft_call *call)
{
    const transpose_state *state = call->state;
    const weft_tensor *weights = call->inputs[1];
    sliding_window window;
    TRY(place_transposed(call, &state->attributes, &window));
    TRY(add_scratch(call, call->threads, state->product.multiplier.scratch_size));
    return add_scratch(call, count_between(weights, 1, weights->rank),
                       tile_positions(call, &window) * element_size(weights->type));
}

/* `index` counts the groups of all images. */
static weft_status spread_group(const weft_call *call, const sliding_window *window, matrix planes,
                                size_t index)
{
    const transpose_state *state = call->state;
    const multiplier *by = &state->product.multiplier;
    const weft_tensor *weights = call->inputs[1];
    const size_t groups = (size_t)state->attributes.conv.groups;
    const size_t filters = (size_t)weights->dims[1];
    product job = {
        .columns = filters * window->taps,
        .depth = (size_t)weights->dims[0] / groups,
        .b_is_packed = state->product.packed != NULL,
    };
    job.b = job.b_is_packed ? matrix_from(packed_matrix(by, state->product.packed, job.depth), 0,
                                          index % groups * packed_columns(by, job.columns))
                            : matrix_from(dense_matrix(weights->data, by->type, job.columns),
                                          index % groups * job.depth, 0);
    job.out = dense_matrix((char *)call->scratch + call->threads * by->scratch_size, by->type,
                           job.columns);
    const matrix channels = dense_matrix(call->inputs[0]->data, by->type, window->positions);
    const size_t tile = tile_positions(call, window);
    for (size_t first = 0; first < window->positions; first += tile) {
        job.rows = at_most(window->positions - first, tile);
        job.a = transposed(matrix_from(channels, index * job.depth, first));
        TRY(multiply_parallel(call, by, &job, NULL));
        fold_job fold = {window, job.out, matrix_from(planes, index * filters, 0), first, job.rows};
        fold_patches(call, &fold, filters);
    }
    return WEFT_OK;
}

static weft_status run_conv_transpose(weft_call *call)
{
    const transpose_state *state = call->state;
    sliding_window window;
    TRY(place_transposed(call, &state->attributes, &window));
    const matrix planes = start_output(call, &window, call->inputs[2]);
    const size_t count = (size_t)call->inputs[0]->dims[0] * (size_t)state->attributes.conv.groups;
    for (size_t i = 0; i < count && call->inputs[0]->count > 0; i++) {
        TRY(spread_group(call, &window, planes, i));
    }
    return WEFT_OK;
}

/* ---- Col2Im ---- */

static weft_status prepare_col2im(weft_setup *setup)
{
    window_attributes attributes = {0};
    TRY(read_window(setup->node, &attributes));
    return keep_state(setup, &attributes, sizeof attributes);
}

static weft_status place_blocks(const weft_call *call, weft_tensor *image, sliding_window *window)
{
    const weft_tensor *blocks = call->inputs[0];
    const weft_tensor *sizes = call->inputs[1];
    if (blocks->rank != 3 || sizes->count != call->inputs[2]->count) {
        return host->fail(WEFT_ERROR_ARGUMENT,
                          "the input is %s, image_shape %s and block_shape %s, but the first needs "
                          "rank 3 and the others one length",
                          shown(blocks).text, shown(sizes).text, shown(call->inputs[2]).text);
    }
    TRY(check_result_rank(2 + sizes->count));
    *image = (weft_tensor){.rank = 2, .dims = {blocks->dims[0]}};
    for (size_t i = 0; i < sizes->count; i++) {
        image->dims[image->rank++] = integer_at(sizes, i);
    }
    TRY(place_window(window, call->state, image, call->inputs[2]->data));
    if ((size_t)blocks->dims[1] % window->taps != 0 ||
        (size_t)blocks->dims[2] != window->positions) {
        return host->fail(WEFT_ERROR_ARGUMENT,
                          "the input is %s, but the image has %zu blocks of %zu elements",
                          shown(blocks).text, window->positions, window->taps);
    }
    image->dims[1] = blocks->dims[1] / (int64_t)window->taps;
    return WEFT_OK;
}

static weft_status reshape_col2im(weft_call *call)
{
    weft_tensor image = {0};
    sliding_window window;
    TRY(place_blocks(call, &image, &window));
    copy_shape(call->outputs[0], &image);
    return WEFT_OK;
}

static weft_status run_col2im(weft_call *call)
{
    const weft_tensor *blocks = call->inputs[0];
    weft_tensor image = {0};
    sliding_window window = {0};
    TRY(place_blocks(call, &image, &window));
    fold_job job = {
        .window = &window,
        .patches = transposed(dense_matrix(blocks->data, blocks->type, window.positions)),
        .image = start_output(call, &window, NULL),
        .positions = window.positions,
    };
    fold_patches(call, &job, count_between(&image, 0, 2));
    return WEFT_OK;
}

static const weft_kernel kernels[] = {
    {.op = "ConvTranspose",
     ARITY(2, 3, 1),
     WIDE_SIGNATURE("F>F"),
     .prepare = prepare_conv_transpose,
     .reshape = reshape_conv_transpose,
     .run = run_conv_transpose},
    {.op = "Col2Im",
     ARITY(3, 3, 1),
     WIDE_SIGNATURE("Fl>F"),
     .shape_inputs = WEFT_INPUT(1) | WEFT_INPUT(2),
     .prepare = prepare_col2im,
     .reshape = reshape_col2im,
     .run = run_col2im},
};

weft_status register_conv_transpose(weft_registry *registry)
{
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
