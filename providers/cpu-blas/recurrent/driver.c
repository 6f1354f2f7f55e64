/*
 * Runs a recurrent operator over a ragged batch. Rows that have ended cost nothing, and padding is
 * never read. Frames go a chunk at a time: one large product with W, then a small one with R for
 * each frame.
 *
 * A thread takes a direction or, if there are more threads than directions, a slice of its units,
 * whose weights then stay in that thread's cache. Only threads that share a direction have to meet
 * after each frame.
 */
#include "providers/cpu-blas/ops/shape.h"
#include "providers/cpu-blas/recurrent/workspace.h"
#include "providers/cpu-blas/simd/denormals.h"

enum {
    GROUP_WEIGHTS = 65536,  /* of R, for the units that are multiplied and finished together */
    WORTH_A_MEETING = 60000 /* multiplications a thread and frame */
};

/* One thread's part of one direction. */
typedef struct slice {
    const workspace *work;
    size_t index; /* of the direction */
    const direction_memory *direction;
    size_t first_unit;
    size_t units;
    bool meets;
    matrix inputs;
    void *scratch;
} slice;

static size_t frame_at(const slice *part, size_t step)
{
    return part->direction->reverses ? part->work->longest - 1 - step : step;
}

/* Multiplies by W as many steps from `step` on as fit a chunk. Returns the step after them. */
static size_t project_chunk(const slice *part, size_t step)
{
    const workspace *work = part->work;
    const multiplier *by = &work->layer->multiplier;
    size_t rows = 0;
    for (; step < work->longest; step++) {
        const size_t frame = frame_at(part, step);
        const size_t running = work->running[frame];
        if (rows + running > work->chunk_rows) {
            break;
        }
        for (size_t row = 0; row < running && work->features > 0; row++) {
            matrix from = matrix_from(input_frame(work, frame), work->sequence[row], 0);
            copy_matrix(by->simd, matrix_from(part->inputs, rows + row, 0), from, 1,
                        work->features);
        }
        rows += running;
    }
    const size_t gates = work->layer->cell->gates;
    const size_t column = gates * part->first_unit;
    const product job = {
        .rows = rows,
        .columns = gates * part->units,
        .depth = work->features,
        .a = part->inputs,
        .b = matrix_from(part->direction->weights[0], 0, column),
        .b_is_packed = true,
        .start = matrix_from(part->direction->bias, 0, column),
        .out = matrix_from(part->direction->sums, 0, column),
    };
    multiply(by, &job, part->scratch);
    return step;
}

/* Takes some units through one frame, whose rows of the chunk's sums begin at `sums_row`. */
static void advance_units(const slice *part, size_t frame, size_t sums_row, size_t unit,
                          size_t units)
{
    const workspace *work = part->work;
    const recurrent_layer *layer = work->layer;
    const direction_memory *direction = part->direction;
    const size_t gates = layer->cell->gates;
    const size_t before = (frame + direction->reverses) % 2;
    const recurrent_step step = {
        .layer = layer,
        .functions = layer->functions + part->index * layer->cell->function_count,
        .rows = work->running[frame],
        .units = units,
        .sums = matrix_from(direction->sums, sums_row, gates * unit),
        .peepholes = matrix_from(direction->peepholes, 0, PEEPHOLE_GATES * unit).data,
        .cell = matrix_from(direction->cell, 0, unit),
        .hidden = matrix_from(direction->hidden[1 - before], 0, unit),
    };
    const product job = {
        .rows = step.rows,
        .columns = gates * units,
        .depth = work->hidden_size,
        .a = direction->hidden[before],
        .b = matrix_from(direction->weights[1], 0, gates * unit),
        .b_is_packed = true,
        .start = step.sums,
        .out = step.sums,
    };
    multiply(&layer->multiplier, &job, part->scratch);
    layer->cell->finish(&step);

    for (size_t row = 0; work->call->outputs[OUTPUT_Y] != NULL && row < step.rows; row++) {
        matrix to = matrix_from(output_frame(work, frame, part->index), work->sequence[row], unit);
        copy_matrix(layer->multiplier.simd, to, matrix_from(step.hidden, row, 0), 1,
                    at_most(units, work->hidden_size - unit));
    }
}

static void advance(const slice *part, size_t frame, size_t sums_row)
{
    const workspace *work = part->work;
    size_t group = GROUP_WEIGHTS / (work->layer->cell->gates * work->hidden_size);
    group = packed_columns(&work->layer->multiplier, group == 0 ? 1 : group);
    const size_t groups = parts_of(part->units, group);
    for (size_t i = 0; i < groups; i++) {
        /* Back and forth, so that a frame begins with the weights that are still in the cache. */
        size_t first = (frame % 2 == 0 ? i : groups - 1 - i) * group;
        advance_units(part, frame, sums_row, part->first_unit + first,
                      at_most(part->units - first, group));
    }
}

static void run_slice(const slice *part)
{
    const workspace *work = part->work;
    size_t chunk_end = 0;
    size_t sums_row = 0;
    for (size_t step = 0; step < work->longest; step++) {
        /* A cancelled thread still comes to each meeting, since others may be waiting there. */
        if (!host->cancelled(work->call)) {
            if (step == chunk_end) {
                chunk_end = project_chunk(part, step);
                sums_row = 0;
            }
            advance(part, frame_at(part, step), sums_row);
            sums_row += work->running[frame_at(part, step)];
        }
        if (part->meets && step + 1 < work->longest) {
            host->barrier(work->call);
        }
    }
}

static void run_member(void *user, size_t member, size_t members)
{
    const workspace *work = user;
    const multiplier *by = &work->layer->multiplier;
    const size_t directions = work->layer->directions;
    const size_t width = by->simd->panel_width;
    const size_t panels = work->units / width;
    float_mode mode = denormals_flush();
    for (size_t index = member % directions; index < directions; index += members) {
        const size_t sharers = parts_of(members - member % directions, directions);
        const size_t first = panels * (member / directions) / sharers;
        const size_t end = panels * (member / directions + 1) / sharers;
        const slice part = {
            .work = work,
            .index = index,
            .direction = &work->directions[index],
            .first_unit = first * width,
            .units = (end - first) * width,
            .meets = members > directions,
            .inputs = matrix_from(work->inputs, member * work->chunk_rows, 0),
            .scratch = work->products + member * by->scratch_size,
        };
        run_slice(&part);
    }
    denormals_restore(mode);
}

static size_t threads_wanted(const workspace *work)
{
    const size_t directions = work->layer->directions;
    const double frame_cost = product_cost(work->batch, work->layer->cell->gates * work->units,
                                           work->hidden_size + work->features);
    size_t threads =
        threads_for_cost(work->call, frame_cost * (double)(work->longest * directions));
    if (threads <= directions) {
        return threads;
    }
    size_t slices =
        at_most(threads / directions, work->units / work->layer->multiplier.simd->panel_width);
    while (slices > 1 && frame_cost / (double)slices < WORTH_A_MEETING) {
        slices--;
    }
    return slices * directions;
}

weft_status run_recurrent(weft_call *call)
{
    workspace work;
    TRY(open_workspace(&work, call));
    size_t threads = threads_wanted(&work);
    if (threads > 1) {
        host->team(call, threads, run_member, &work);
    } else {
        run_member(&work, 0, 1);
    }
    if (host->cancelled(call)) {
        return WEFT_ERROR_CANCELLED;
    }
    close_workspace(&work);
    return WEFT_OK;
}
