#include "providers/cpu-blas/spatial/planes.h"

#include <math.h>

#include "providers/cpu-blas/linear/product.h"
#include "providers/cpu-blas/simd/denormals.h"

enum {
    TASKS_PER_THREAD = 4,
    COPY_COST = 16 /* of an element, in multiplications */
};

/* The strides count floats. */
typedef struct stage_axis {
    size_t phases;
    size_t size; /* of each phase */
    size_t stride;
    size_t phase_stride;
} stage_axis;

typedef struct stage_layout {
    stage_axis axes[MOST_SPATIAL_AXES];
    size_t floats;
    size_t run; /* from the first position to the last, with the gaps between their rows */
    size_t offsets_size;
    size_t worker_size; /* the stage, and then the results of a run */
} stage_layout;

static weft_status lay_out_stage(const sliding_window *window, stage_layout *stage)
{
    bool overflows = false;
    stage->floats = 1;
    stage->run = 1;
    for (int32_t i = window->rank - 1; i >= 0; i--) {
        const window_axis *axis = &window->axes[i];
        const int64_t reach = (axis->taps - 1) * axis->dilation;
        stage->axes[i] = (stage_axis){
            .phases = at_most((size_t)axis->stride, (size_t)reach + 1),
            .size = (size_t)(axis->output_size + reach / axis->stride),
            .stride = stage->floats,
        };
        stage->run += (size_t)(axis->output_size - 1) * stage->floats;
        overflows |= __builtin_mul_overflow(stage->floats, stage->axes[i].size, &stage->floats);
    }
    for (int32_t i = window->rank - 1; i >= 0; i--) {
        stage->axes[i].phase_stride = stage->floats;
        overflows |= __builtin_mul_overflow(stage->floats, stage->axes[i].phases, &stage->floats);
    }
    if (overflows || stage->floats > PTRDIFF_MAX / 16) {
        return host->fail(WEFT_ERROR_MEMORY, "the input is too large with its padding");
    }
    stage->offsets_size = round_up(window->taps * sizeof(ptrdiff_t), 64);
    stage->worker_size = round_up((stage->floats + stage->run) * sizeof(float), 64);
    return WEFT_OK;
}

weft_status reserve_planes(weft_call *call, const sliding_window *window)
{
    stage_layout stage;
    TRY(lay_out_stage(window, &stage));
    TRY(add_scratch(call, 1, stage.offsets_size));
    return add_scratch(call, call->threads, stage.worker_size);
}

static void find_offsets(const sliding_window *window, const stage_layout *stage,
                         ptrdiff_t *offsets)
{
    for (size_t tap = 0; tap < window->taps; tap++) {
        size_t offset = 0;
        size_t rest = tap;
        for (int32_t i = window->rank - 1; i >= 0; i--) {
            const window_axis *axis = &window->axes[i];
            const size_t at = rest % (size_t)axis->taps * (size_t)axis->dilation;
            offset += at % (size_t)axis->stride * stage->axes[i].phase_stride +
                      at / (size_t)axis->stride * stage->axes[i].stride;
            rest /= (size_t)axis->taps;
        }
        offsets[tap] = (ptrdiff_t)offset;
    }
}

/* ---- Copies ---- */

/* Its axes follow one of size 1, so that there are always two. */
typedef struct float_box {
    const simd_table *simd;
    int32_t rank;
    struct box_axis {
        size_t size;
        ptrdiff_t to_stride;
        ptrdiff_t from_stride;
    } axes[1 + MOST_SPATIAL_AXES];
} float_box;

static void copy_box(const float_box *box, int32_t index, float *to, const float *from)
{
    const struct box_axis *axis = &box->axes[index];
    if (index + 1 == box->rank) {
        copy_matrix(box->simd, (matrix){to, WEFT_FLOAT32, axis[0].to_stride, axis[1].to_stride},
                    (matrix){(void *)from, WEFT_FLOAT32, axis[0].from_stride, axis[1].from_stride},
                    axis[0].size, axis[1].size);
        return;
    }
    for (ptrdiff_t i = 0; i < (ptrdiff_t)axis->size; i++) {
        copy_box(box, index + 1, to + i * axis->to_stride, from + i * axis->from_stride);
    }
}

typedef struct plane_plan {
    const weft_call *call;
    const sliding_window *window;
    const plane_job *job;
    stage_layout stage;
    float_box results; /* from a run to the output */
    char *scratch;
    size_t planes;
    size_t task_planes;
} plane_plan;

/* Copies the input's part of each phase, and leaves the padding as it is. */
static void stage_phases(const plane_plan *plan, float_box *box, int32_t index, float *to,
                         const float *from)
{
    if (index == box->rank) {
        copy_box(box, 0, to, from);
        return;
    }
    const window_axis *axis = &plan->window->axes[index];
    const stage_axis *staged = &plan->stage.axes[index];
    for (size_t phase = 0; phase < staged->phases; phase++) {
        const int64_t corner = (int64_t)phase - axis->pad_before;
        const index_range inside =
            steps_within(corner, axis->stride, (int64_t)staged->size, axis->input_size);
        if (inside.first < inside.end) {
            const size_t size = (size_t)(inside.end - inside.first);
            box->axes[1 + index] = (struct box_axis){
                size, (ptrdiff_t)staged->stride, size > 1 ? axis->stride * axis->input_stride : 1};
            stage_phases(plan, box, index + 1,
                         to + phase * staged->phase_stride + (size_t)inside.first * staged->stride,
                         from + (corner + inside.first * axis->stride) * axis->input_stride);
        }
    }
}

/* ---- The work ---- */

static void slide_filter(const plane_plan *plan, float *stage, size_t image, size_t channel)
{
    const plane_job *job = plan->job;
    const simd_table *simd = plan->results.simd;
    const weft_tensor *output = plan->call->outputs[0];
    const size_t positions = plan->window->positions;
    float *out = (float *)output->data + (image * (size_t)output->dims[1] + channel) * positions;
    const float bias = job->biases != NULL ? job->biases[channel] : 0.0F;
    float *results = stage + plan->stage.floats;
    const simd_slide slide = {
        .in = stage,
        .offsets = (const ptrdiff_t *)plan->scratch,
        .weights = job->weights != NULL ? job->weights + channel * plan->window->taps : NULL,
        .taps = plan->window->taps,
        .start = job->takes_largest ? -INFINITY : bias,
        .out = plan->stage.run == positions ? out : results,
        .count = plan->stage.run,
    };
    (job->takes_largest ? simd->slide_max : simd->slide_sum)(&slide);
    if (slide.out != out) {
        copy_box(&plan->results, 0, out, slide.out);
    }
    if (job->divisors != NULL) {
        simd->binary[SIMD_DIV](out, out, 1, job->divisors, 1, positions);
    }
    if (job->activation != NULL) {
        job->activation(out, out, positions);
    }
}

static void slide_planes(void *user, size_t task, size_t worker)
{
    const plane_plan *plan = user;
    const plane_job *job = plan->job;
    const weft_tensor *input = plan->call->inputs[0];
    float *stage =
        (float *)(plan->scratch + plan->stage.offsets_size + worker * plan->stage.worker_size);
    const float padding = job->takes_largest ? -INFINITY : 0.0F;
    for (size_t i = 0; i < plan->stage.floats; i++) {
        stage[i] = padding;
    }
    float_box box = {plan->results.simd, plan->window->rank, {{.size = 1}}};
    const matrix planes = {input->data, WEFT_FLOAT32, input->strides[0], input->strides[1]};
    const size_t end = at_most((task + 1) * plan->task_planes, plan->planes);
    const float_mode mode = denormals_flush();
    for (size_t i = task * plan->task_planes; i < end && !host->cancelled(plan->call); i++) {
        const size_t image = i / (size_t)input->dims[1];
        const size_t channel = i % (size_t)input->dims[1];
        if (input->count > 0) {
            stage_phases(plan, &box, 0, stage, matrix_at(planes, image, channel));
        }
        for (size_t filter = 0; filter < job->filters; filter++) {
            slide_filter(plan, stage, image, channel * job->filters + filter);
        }
    }
    denormals_restore(mode);
}

weft_status slide_over_planes(const weft_call *call, const sliding_window *window,
                              const plane_job *job, void *scratch)
{
    const cpu_instance *cpu = call->instance;
    plane_plan plan = {call, window, job, .results = {cpu->simd, window->rank, {{.size = 1}}}};
    TRY(lay_out_stage(window, &plan.stage));
    find_offsets(window, &plan.stage, scratch);
    for (int32_t i = 0; i < window->rank; i++) {
        plan.results.axes[1 + i] =
            (struct box_axis){(size_t)window->axes[i].output_size, call->outputs[0]->strides[2 + i],
                              (ptrdiff_t)plan.stage.axes[i].stride};
    }
    plan.scratch = scratch;
    plan.planes = count_between(call->inputs[0], 0, 2);
    const double cost = (double)call->outputs[0]->count * (double)(2 * window->taps + COPY_COST) +
                        (double)call->inputs[0]->count * COPY_COST;
    const size_t threads = threads_for_cost(call, cost);
    plan.task_planes = parts_of(plan.planes, threads > 1 ? threads * TASKS_PER_THREAD : 1);
    run_tasks(call, threads, parts_of(plan.planes, plan.task_planes), slide_planes, &plan);
    return host->cancelled(call) ? WEFT_ERROR_CANCELLED : WEFT_OK;
}
