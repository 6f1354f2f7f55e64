/* Resize, as a pass over each axis that changes. Those that shrink most go first. */
#include <math.h>
#include <string.h>

#include "providers/common/resize.h"
#include "providers/cpu-blas/ops/convert.h"
#include "providers/cpu-blas/ops/copy.h"
#include "providers/cpu-blas/spatial/spatial.h"

enum {
    ENTRY_BYTES = sizeof(ptrdiff_t) + sizeof(double) + sizeof(float), /* of a pass's table */
    TASK_ELEMENTS = 16384,
    TAP_COST = 16 /* in multiplications */
};

/* From [outer, input size, inner] to [outer, output size, inner]. */
typedef struct resize_pass {
    const resize_axis *axis;
    size_t outer;
    size_t inner;
    size_t taps;
    bool interpolates;

    const simd_table *simd;
    weft_type type;
    const void *from;
    void *to;
    ptrdiff_t *offsets; /* [output size, taps], in elements */
    double *weights;
    float *float_weights;
    size_t task_rows;
} resize_pass;

typedef struct resize_plan {
    resize_axis axes[WEFT_MAX_RANK];
    resize_pass passes[WEFT_MAX_RANK];
    size_t count;
    weft_type type;      /* that the passes work in */
    size_t table_size;   /* entries */
    size_t buffer_count; /* elements in each of two buffers */
} resize_plan;

static bool changes(const resize_axis *axis)
{
    return axis->scale != 1 || axis->start != 0 || axis->end != 1;
}

static size_t saturating_product(size_t a, size_t b)
{
    size_t result = 0;
    return __builtin_mul_overflow(a, b, &result) ? SIZE_MAX : result;
}

static void add_pass(resize_plan *plan, const resize_attributes *attributes, weft_tensor *shape,
                     int32_t index)
{
    const resize_axis *axis = &plan->axes[index];
    resize_pass *pass = &plan->passes[plan->count++];
    *pass = (resize_pass){axis, count_between(shape, 0, index),
                          count_between(shape, index + 1, shape->rank),
                          resize_taps(attributes, axis), .type = plan->type};
    pass->interpolates = attributes->mode != RESIZE_NEAREST;
    const size_t entries = saturating_product((size_t)axis->output_size, pass->taps);
    plan->table_size = entries > plan->table_size ? entries : plan->table_size;
    shape->dims[index] = axis->output_size;
    shape->count = saturating_product(pass->outer * pass->inner, (size_t)axis->output_size);
}

static weft_status plan_resize(const weft_call *call, resize_plan *plan)
{
    const resize_attributes *attributes = call->state;
    weft_tensor shape = *call->inputs[0];
    TRY(place_resize(call, plan->axes));
    const bool converts = attributes->mode != RESIZE_NEAREST && !is_floating(shape.type);
    plan->type = converts ? WEFT_FLOAT64 : shape.type;
    plan->count = 0;
    plan->table_size = 0;
    plan->buffer_count = converts ? shape.count : 0;
    bool is_done[WEFT_MAX_RANK] = {false};
    for (;;) {
        int32_t next = -1;
        for (int32_t i = 0; i < shape.rank; i++) {
            if (!is_done[i] && changes(&plan->axes[i]) &&
                (next < 0 || plan->axes[i].scale <= plan->axes[next].scale)) {
                next = i;
            }
        }
        if (plan->count > 0 && (next >= 0 || converts) && shape.count > plan->buffer_count) {
            plan->buffer_count = shape.count;
        }
        if (next < 0) {
            return WEFT_OK;
        }
        is_done[next] = true;
        add_pass(plan, attributes, &shape, next);
    }
}

static weft_status reshape_resize(weft_call *call)
{
    resize_plan plan;
    TRY(plan_resize(call, &plan));
    weft_tensor *out = call->outputs[0];
    out->rank = call->inputs[0]->rank;
    for (int32_t i = 0; i < out->rank; i++) {
        out->dims[i] = plan.axes[i].output_size;
    }
    TRY(add_scratch(call, plan.table_size, ENTRY_BYTES));
    return add_scratch(call, plan.buffer_count, 2 * element_size(plan.type));
}

/* ---- One pass ---- */

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type */
#define INTERPOLATE(name, real)                                                                    \
    static inline void name(real *restrict out, const real *in, const ptrdiff_t *offsets,          \
                            const real *weights, size_t taps)                                      \
    {                                                                                              \
        real sum = 0;                                                                              \
        for (size_t tap = 0; tap < taps; tap++) {                                                  \
            sum += weights[tap] * in[offsets[tap]];                                                \
        }                                                                                          \
        *out = sum;                                                                                \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

INTERPOLATE(interpolate_float, float)
INTERPOLATE(interpolate_double, double)

/* The last axis of floats, where each position is one element. */
static void resize_line(const resize_pass *pass, size_t first, size_t end, float *restrict out,
                        const float *in)
{
    const ptrdiff_t *offsets = pass->offsets;
    const float *weights = pass->float_weights;
    const size_t taps = pass->taps;
    if (!pass->interpolates) {
        for (size_t i = first; i < end; i++) {
            out[i] = in[offsets[i]];
        }
    } else if (taps == 2) {
        for (size_t i = first; i < end; i++) {
            interpolate_float(&out[i], in, &offsets[2 * i], &weights[2 * i], 2);
        }
    } else {
        for (size_t i = first; i < end; i++) {
            interpolate_float(&out[i], in, &offsets[i * taps], &weights[i * taps], taps);
        }
    }
}

static void resize_position(const resize_pass *pass, size_t position, void *out, const void *in)
{
    const size_t entry = position * pass->taps;
    const ptrdiff_t *offsets = &pass->offsets[entry];
    if (!pass->interpolates) {
        memcpy(out, element_at(in, *offsets, pass->type), pass->inner * element_size(pass->type));
    } else if (pass->type == WEFT_FLOAT32) {
        pass->simd->slide_sum(&(simd_slide){in, offsets, &pass->float_weights[entry], pass->taps,
                                            .out = out, .count = pass->inner});
    } else {
        for (size_t i = 0; i < pass->inner; i++) {
            interpolate_double((double *)out + i, (const double *)in + i, offsets,
                               &pass->weights[entry], pass->taps);
        }
    }
}

/* A row is one position of one outer block. */
static void resize_rows(void *user, size_t task, size_t worker)
{
    (void)worker;
    const resize_pass *pass = user;
    const size_t size = (size_t)pass->axis->output_size;
    const ptrdiff_t inner = (ptrdiff_t)pass->inner;
    const size_t last = at_most((task + 1) * pass->task_rows, pass->outer * size);
    for (size_t row = task * pass->task_rows; row < last; row += size - row % size) {
        const ptrdiff_t block = (ptrdiff_t)(row / size);
        const void *in = element_at(pass->from, block * pass->axis->input_size * inner, pass->type);
        void *out = element_at(pass->to, block * (ptrdiff_t)size * inner, pass->type);
        const size_t end = at_most(size, last - (size_t)block * size);
        if (inner == 1 && pass->type == WEFT_FLOAT32) {
            resize_line(pass, row % size, end, out, in);
            continue;
        }
        for (size_t i = row % size; i < end; i++) {
            resize_position(pass, i, element_at(out, (ptrdiff_t)i * inner, pass->type), in);
        }
    }
}

static void run_pass(const weft_call *call, resize_pass *pass)
{
    const size_t size = (size_t)pass->axis->output_size;
    const size_t entries = size * pass->taps;
    pass->simd = ((const cpu_instance *)call->instance)->simd;
    pass->offsets = call->scratch;
    pass->weights = (double *)(pass->offsets + entries);
    pass->float_weights = (float *)(pass->weights + entries);
    for (size_t i = 0; i < size; i++) {
        find_resize_taps(call->state, pass->axis, (int64_t)i, &pass->offsets[i * pass->taps],
                         &pass->weights[i * pass->taps]);
    }
    for (size_t i = 0; i < entries; i++) {
        pass->offsets[i] *= (ptrdiff_t)pass->inner;
        pass->float_weights[i] = (float)pass->weights[i];
    }
    const double cost = (double)(pass->outer * pass->inner) * (double)entries * TAP_COST;
    pass->task_rows = parts_of(TASK_ELEMENTS, pass->inner);
    run_tasks(call, threads_for_cost(call, cost), parts_of(pass->outer * size, pass->task_rows),
              resize_rows, pass);
}

/* ---- The whole ---- */

/* Integers round to the nearest, and stop at their limits. */
static void store_integers(const weft_tensor *out, double *results)
{
    for (size_t i = 0; i < out->count; i++) {
        results[i] = rint(results[i]);
    }
    convert_elements(strip_of(out), (strip){results, WEFT_FLOAT64, 1}, out->count);
}

static void fill_outside_crop(const weft_call *call, const resize_axis *axes)
{
    const resize_attributes *attributes = call->state;
    const weft_tensor *out = call->outputs[0];
    const scalar filler = scalar_of(out->type, attributes->extrapolation);
    for (int32_t i = 0; i < out->rank; i++) {
        for (int64_t position = 0; changes(&axes[i]) && position < out->dims[i]; position++) {
            const double source = resize_source(attributes, &axes[i], position);
            if (!(source >= 0 && source <= (double)(axes[i].input_size - 1))) {
                weft_tensor slice = *out;
                narrow_view(&slice, i, position, 1);
                fill_tensor(call, &slice, &filler);
            }
        }
    }
}

static weft_status run_resize(weft_call *call)
{
    const weft_tensor *in = call->inputs[0];
    const weft_tensor *out = call->outputs[0];
    resize_plan plan;
    TRY(plan_resize(call, &plan));
    if (plan.count == 0) {
        copy_tensor(call, out, in);
        return WEFT_OK;
    }
    const size_t bytes = plan.buffer_count * element_size(plan.type);
    char *buffers = (char *)call->scratch + round_up(plan.table_size * ENTRY_BYTES, 64);
    const bool converts = plan.type != in->type;
    void *current = converts ? buffers + bytes : in->data;
    if (converts) {
        convert_elements((strip){current, plan.type, 1}, strip_of(in), in->count);
    }
    for (size_t i = 0; i < plan.count; i++) {
        resize_pass *pass = &plan.passes[i];
        pass->from = current;
        pass->to = current = i + 1 == plan.count && !converts ? out->data : buffers + i % 2 * bytes;
        run_pass(call, pass);
    }
    if (converts) {
        store_integers(out, current);
    }
    if (((const resize_attributes *)call->state)->mapping == CROP_AND_RESIZE) {
        fill_outside_crop(call, plan.axes);
    }
    return WEFT_OK;
}

static const char *supports_resize(const weft_setup *setup)
{
    const bool only_moves =
        strcmp(host->attribute_string(setup->node, "mode", "nearest"), "nearest") == 0 &&
        strcmp(host->attribute_string(setup->node, "coordinate_transformation_mode", ""),
               "tf_crop_and_resize") != 0;
    return check_wide_types(setup, only_moves ? "Affl>A" : "Rffl>R");
}

#define RESIZE                                                                                     \
    .op = "Resize", .shape_inputs = WEFT_ALL_INPUTS & ~WEFT_INPUT(0), .supports = supports_resize, \
    .prepare = prepare_resize, .reshape = reshape_resize, .run = run_resize

static const weft_kernel kernels[] = {
    {RESIZE, ARITY(2, 2, 1), .last_opset = 10},
    {RESIZE, ARITY(1, 4, 1), .first_opset = 11},
};

weft_status register_resize(weft_registry *registry)
{
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
