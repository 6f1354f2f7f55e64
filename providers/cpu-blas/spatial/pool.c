/* MaxPool, AveragePool and LpPool. The usual cases go to planes.c, and the rest are in float64. */
#include <math.h>

#include "providers/cpu-blas/ops/convert.h"
#include "providers/cpu-blas/spatial/planes.h"
#include "providers/cpu-blas/spatial/spatial.h"

enum {
    LEAST_POSITIONS = 8, /* that are worth a stage */
    TAP_COST = 32        /* without one, in multiplications */
};

typedef enum pool_kind {
    POOL_MAX,
    POOL_AVERAGE,
    POOL_LP
} pool_kind;

typedef struct pool_state {
    pool_kind kind;
    window_attributes window;
    bool counts_padding;
    bool indices_by_column;
    double power;
} pool_state;

static const char *supports_pool(const weft_setup *setup)
{
    const weft_type type = host->input_type(setup->node, 0);
    if (*(const pool_kind *)setup->data == POOL_MAX && (type == WEFT_INT8 || type == WEFT_UINT8)) {
        return check_types(setup, "N>Nl");
    }
    return check_wide_types(setup, "F>Fl");
}

static weft_status prepare_pool(weft_setup *setup)
{
    const weft_node *node = setup->node;
    pool_state state = {
        .kind = *(const pool_kind *)setup->data,
        .counts_padding = host->attribute_int(node, "count_include_pad", 0) != 0,
        .indices_by_column = host->attribute_int(node, "storage_order", 0) != 0,
        .power = host->node_opset(node) < 2 ? host->attribute_float(node, "p", 2)
                                            : (double)host->attribute_int(node, "p", 2),
    };
    TRY(read_window(node, &state.window));
    state.window.rounds_up = host->attribute_int(node, "ceil_mode", 0) != 0;
    if (state.window.kernel_shape.count == 0) {
        return host->fail(WEFT_ERROR_MODEL, "it lacks the attribute kernel_shape");
    }
    if (!(state.power > 0)) {
        return host->fail(WEFT_ERROR_MODEL, "p is %g, but must be above 0", state.power);
    }
    return keep_state(setup, &state, sizeof state);
}

static weft_status place_pool(const weft_call *call, sliding_window *window)
{
    const window_attributes *attributes = &((const pool_state *)call->state)->window;
    return place_window(window, attributes, call->inputs[0], attributes->kernel_shape.values);
}

static bool uses_planes(const weft_call *call, const sliding_window *window)
{
    const pool_state *state = call->state;
    return call->inputs[0]->type == WEFT_FLOAT32 && state->kind != POOL_LP &&
           window->positions >= LEAST_POSITIONS &&
           (state->kind != POOL_MAX || call->outputs[1] == NULL);
}

static size_t plane_size(const weft_call *call)
{
    return count_between(call->inputs[0], 2, call->inputs[0]->rank);
}

static weft_status reshape_pool(weft_call *call)
{
    const pool_state *state = call->state;
    sliding_window window;
    TRY(place_pool(call, &window));
    for (size_t i = 0; i < (state->kind == POOL_MAX ? 2 : 1); i++) {
        if (call->outputs[i] != NULL) {
            shape_windowed(call->outputs[i], call->inputs[0], call->inputs[0]->dims[1], &window);
        }
    }
    TRY(add_scratch(call, window.positions, sizeof(float)));
    if (uses_planes(call, &window)) {
        return reserve_planes(call, &window);
    }
    return add_scratch(call, plane_size(call) + window.positions, call->threads * sizeof(double));
}

/* How many elements each average is of. Padding may count, but nothing beyond it. */
static void count_taps(const pool_state *state, const sliding_window *window, float *divisors)
{
    size_t known = 1;
    divisors[0] = 1;
    for (int32_t i = window->rank - 1; i >= 0; i--) {
        const window_axis *axis = &window->axes[i];
        const int64_t corner = state->counts_padding ? 0 : -axis->pad_before;
        const int64_t padding = state->counts_padding ? axis->pad_before + axis->pad_after : 0;
        for (int64_t along = axis->output_size - 1; along >= 0; along--) {
            const index_range taps = steps_within(corner + along * axis->stride, axis->dilation,
                                                  axis->taps, axis->input_size + padding);
            const float count = taps.first < taps.end ? (float)(taps.end - taps.first) : 1.0F;
            for (size_t inner = 0; inner < known; inner++) {
                divisors[(size_t)along * known + inner] = divisors[inner] * count;
            }
        }
        known *= (size_t)axis->output_size;
    }
}

/* ---- One position at a time ---- */

typedef struct pooling {
    const pool_state *state;
    const sliding_window *window;
    const double *plane;
    int64_t corner[MOST_SPATIAL_AXES];
    double result;
    int64_t best; /* where the largest lies in the plane, or -1 */
} pooling;

static void take_element(pooling *at, int64_t offset)
{
    const double x = at->plane[offset];
    if (at->state->kind == POOL_AVERAGE) {
        at->result += x;
    } else if (at->state->kind == POOL_LP) {
        at->result += at->state->power == 2 ? x * x : pow(fabs(x), at->state->power);
    } else if (at->best < 0 || x > at->result || (isnan(x) && !isnan(at->result))) {
        at->result = x;
        at->best = offset;
    }
}

static void take_taps(pooling *at, int32_t index, int64_t offset)
{
    const window_axis *axis = &at->window->axes[index];
    const index_range taps =
        steps_within(at->corner[index], axis->dilation, axis->taps, axis->input_size);
    for (int64_t tap = taps.first; tap < taps.end; tap++) {
        const int64_t inner = offset * axis->input_size + at->corner[index] + tap * axis->dilation;
        if (index + 1 < at->window->rank) {
            take_taps(at, index + 1, inner);
        } else {
            take_element(at, inner);
        }
    }
}

static int64_t counted_by_column(const sliding_window *window, int64_t offset)
{
    int64_t turned = 0;
    for (int32_t i = window->rank - 1; i >= 0; i--) {
        turned = turned * window->axes[i].input_size + offset % window->axes[i].input_size;
        offset /= window->axes[i].input_size;
    }
    return turned;
}

typedef struct pool_job {
    const weft_call *call;
    sliding_window window;
} pool_job;

static void pool_plane(void *user, size_t index, size_t worker)
{
    const pool_job *job = user;
    const weft_call *call = job->call;
    const pool_state *state = call->state;
    const weft_tensor *indices = state->kind == POOL_MAX ? call->outputs[1] : NULL;
    const size_t size = plane_size(call);
    const size_t positions = job->window.positions;
    const float *divisors = call->scratch;
    double *plane = (double *)((char *)call->scratch + round_up(positions * sizeof(float), 64)) +
                    worker * (size + positions);
    double *results = plane + size;
    convert_elements((strip){plane, WEFT_FLOAT64, 1},
                     strip_from(strip_of(call->inputs[0]), index * size), size);
    pooling at = {state, &job->window, plane, .best = -1};
    for (size_t position = 0; position < positions && !host->cancelled(call); position++) {
        find_corner(&job->window, position, at.corner);
        at.result = state->kind == POOL_MAX ? -INFINITY : 0;
        at.best = -1;
        take_taps(&at, 0, 0);
        results[position] = state->kind == POOL_AVERAGE ? at.result / divisors[position]
                            : state->kind == POOL_LP    ? pow(at.result, 1 / state->power)
                                                        : at.result;
        if (indices != NULL && at.best >= 0) {
            at.best = state->indices_by_column ? counted_by_column(&job->window, at.best) : at.best;
            at.best += (int64_t)(index * size);
        }
        if (indices != NULL) {
            ((int64_t *)indices->data)[index * positions + position] = at.best;
        }
    }
    if (call->outputs[0] != NULL) {
        convert_elements(strip_from(strip_of(call->outputs[0]), index * positions),
                         (strip){results, WEFT_FLOAT64, 1}, positions);
    }
}

static weft_status run_pool(weft_call *call)
{
    const pool_state *state = call->state;
    pool_job job = {.call = call};
    TRY(place_pool(call, &job.window));
    float *divisors = state->kind == POOL_AVERAGE ? call->scratch : NULL;
    if (divisors != NULL) {
        count_taps(state, &job.window, divisors);
    }
    if (uses_planes(call, &job.window)) {
        const plane_job slide = {state->kind == POOL_MAX, .filters = 1, .divisors = divisors};
        const size_t used = round_up(job.window.positions * sizeof(float), 64);
        return slide_over_planes(call, &job.window, &slide, (char *)call->scratch + used);
    }
    const size_t planes = count_between(call->inputs[0], 0, 2);
    const double taps = (double)planes * (double)job.window.positions * (double)job.window.taps;
    run_tasks(call, threads_for_cost(call, taps * TAP_COST), planes, pool_plane, &job);
    return host->cancelled(call) ? WEFT_ERROR_CANCELLED : WEFT_OK;
}

#define POOL(name, kind, outputs)                                                                  \
    .op = (name), ARITY(1, 1, outputs), .data = &(const pool_kind){kind},                          \
    .supports = supports_pool, .prepare = prepare_pool, .reshape = reshape_pool, .run = run_pool

static const weft_kernel kernels[] = {
    {POOL("MaxPool", POOL_MAX, 2)},
    {POOL("AveragePool", POOL_AVERAGE, 1)},
    {POOL("LpPool", POOL_LP, 1)},
};

weft_status register_pool(weft_registry *registry)
{
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
