/*
 * Runs a recurrent operator over a ragged batch. Rows that have ended cost nothing, and padding is
 * never read. Frames go a chunk at a time: one large product with W, then a small one with R for
 * each frame.
 *
 * A thread takes a direction or, if there are more threads than directions, a share of its rows or
 * a slice of its units. Only slices have to meet, between frames and between the stages of one.
 */
#include "providers/common/shape.h"
#include "providers/cpu-blas/recurrent/workspace.h"
#include "providers/cpu-blas/simd/denormals.h"

enum {
    CACHE_LINE = 64,
    ROUNDED_UNITS = 256,
    GROUP_BYTES = 256 * 1024 /* of R, for the units that are multiplied and finished together */
};

/* One thread's part of one direction. */
typedef struct slice {
    const workspace *work;
    size_t index; /* of the direction */
    size_t share;
    const direction_memory *direction; /* from the share's rows on */
    size_t first_unit;
    size_t units;
    size_t group; /* of units */
    bool meets;
    matrix inputs;
    void *scratch;
} slice;

static size_t frame_at(const slice *part, size_t step)
{
    return part->direction->reverses ? part->work->longest - 1 - step : step;
}

static size_t rows_running(const slice *part, size_t frame)
{
    const size_t shares = part->work->shares;
    return (part->work->running[frame] + shares - 1 - part->share) / shares;
}

/* The place in the batch of one of the share's rows. */
static size_t sequence_at(const slice *part, size_t row)
{
    return part->work->sequence[row * part->work->shares + part->share];
}

/* Where a stage's sums for some units begin, and their columns of the biases. */
static size_t column_of(const workspace *work, const recurrent_stage *stage, size_t unit)
{
    return stage->first_gate * work->units + cell_gates(stage->kind) * unit;
}

/* A stage's columns of W or R, from those of a unit on. */
static matrix weights_from(const slice *part, parameter which, const recurrent_stage *stage,
                           size_t unit)
{
    const ptrdiff_t index = stage - part->work->layer->form.cell->stages;
    return matrix_from(part->direction->weights[which][index], 0, cell_gates(stage->kind) * unit);
}

/* Multiplies by W as many steps from `step` on as fit a chunk. Returns the step after them. */
static size_t project_chunk(const slice *part, size_t step)
{
    const workspace *work = part->work;
    const recurrent_layer *layer = work->layer;
    size_t rows = 0;
    for (; step < work->longest; step++) {
        const size_t frame = frame_at(part, step);
        const size_t running = rows_running(part, frame);
        if (rows + running > work->chunk_rows) {
            break;
        }
        for (size_t row = 0; row < running && work->features > 0; row++) {
            matrix from = matrix_from(input_frame(work, frame), sequence_at(part, row), 0);
            copy_matrix(layer->multiplier.simd, matrix_from(part->inputs, rows + row, 0), from, 1,
                        work->features);
        }
        rows += running;
    }
    for (size_t i = 0; i < layer->form.cell->stage_count; i++) {
        const recurrent_stage *stage = &layer->form.cell->stages[i];
        const size_t column = column_of(work, stage, part->first_unit);
        const product job = {
            .rows = rows,
            .columns = cell_gates(stage->kind) * part->units,
            .depth = work->features,
            .a = part->inputs,
            .b = weights_from(part, PARAMETER_W, stage, part->first_unit),
            .b_is_packed = true,
            .start = matrix_from(part->direction->biases[PARAMETER_W], 0, column),
            .out = matrix_from(part->direction->input_sums, 0, column),
        };
        multiply(&work->by_weights[PARAMETER_W], &job, part->scratch);
    }
    return step;
}

/* One stage of one frame. Each matrix has all the units of the direction. */
typedef struct frame_stage {
    const recurrent_stage *stage;
    size_t rows;
    matrix input_sums;
    matrix previous; /* the state before the frame */
    matrix factor;   /* what R multiplies */
    matrix result;
} frame_stage;

/*
 * A chunk's sums have left the near caches by the time that their frame comes. Unless this is
 * inlined, GCC finds that it has no effect and drops the call.
 */
static inline __attribute__((always_inline)) void prefetch_sums(matrix sums, size_t rows,
                                                                size_t columns)
{
    const size_t bytes = columns * element_size(sums.type);
    for (size_t row = 0; row < rows; row++) {
        const char *first = matrix_at(sums, row, 0);
        for (size_t offset = 0; offset < bytes; offset += CACHE_LINE) {
            __builtin_prefetch(first + offset, 0, 2);
        }
    }
}

/* Multiplies some units, and finishes their gates. Those from `next_unit` on will follow. */
static void advance_units(const slice *part, const frame_stage *now, size_t unit, size_t units,
                          size_t next_unit)
{
    const workspace *work = part->work;
    const recurrent_layer *layer = work->layer;
    const direction_memory *direction = part->direction;
    const multiplier *by = &work->by_weights[PARAMETER_R];
    const size_t column = column_of(work, now->stage, unit);
    const product job = {
        .rows = now->rows,
        .columns = cell_gates(now->stage->kind) * units,
        .depth = work->hidden_size,
        .a = now->factor,
        .b = weights_from(part, PARAMETER_R, now->stage, unit),
        .b_is_packed = true,
        .next_b = weights_from(part, PARAMETER_R, now->stage, next_unit).data,
        .start = matrix_from(direction->biases[PARAMETER_R], 0, column),
        /* All of the slice's groups use one place, which so stays in the cache. */
        .out = matrix_from(direction->state_sums, 0, column_of(work, now->stage, part->first_unit)),
    };
    const matrix input_sums = matrix_from(now->input_sums, 0, column);
    prefetch_sums(input_sums, job.rows, job.columns);
    by->compute(by, &job, part->scratch);

    const cell_step step = {
        .kind = now->stage->kind,
        .functions = layer->form.functions + part->index * layer->form.cell->function_count,
        .clip = layer->form.clip,
        .input_forget = layer->form.input_forget,
        .rows = now->rows,
        .units = units,
        .input_sums = input_sums.data,
        .state_sums = job.out.data,
        .sums_stride = (size_t)job.out.row_stride,
        .peepholes = matrix_from(direction->peepholes, 0, PEEPHOLE_GATES * unit).data,
        .previous = matrix_at(now->previous, 0, unit),
        .memory = matrix_at(direction->memory, 0, unit),
        .hidden = matrix_at(now->result, 0, unit),
        .state_stride = (size_t)now->result.row_stride,
    };
    if (layer->multiplier.type == WEFT_FLOAT32) {
        layer->multiplier.simd->finish_cells(&step);
    } else {
        finish_double_cells(&step, layer->multiplier.simd->panel_width);
    }
}

/* Frames go back and forth, so that each begins with the weights that are still in the cache. */
static void advance_stage(const slice *part, const frame_stage *now, bool backwards)
{
    const size_t groups = parts_of(part->units, part->group);
    for (size_t left = groups; left > 0; left--) {
        const size_t first = (backwards ? left - 1 : groups - left) * part->group;
        const size_t unit = part->first_unit + first;
        const size_t next = left == 1 ? unit : backwards ? unit - part->group : unit + part->group;
        advance_units(part, now, unit, at_most(part->units - first, part->group), next);
    }
}

/* Leaves the slice's part of a float32 state with the values of the layer's half type. */
static void round_state(const slice *part, matrix state, size_t rows)
{
    const recurrent_layer *layer = part->work->layer;
    uint16_t halves[ROUNDED_UNITS];
    for (size_t row = 0; row < rows; row++) {
        for (size_t done = 0; done < part->units; done += ROUNDED_UNITS) {
            const size_t count = at_most(part->units - done, ROUNDED_UNITS);
            float *values = matrix_at(state, row, part->first_unit + done);
            (void)host->convert(halves, layer->form.state_type, values, WEFT_FLOAT32, count,
                                layer->form.state_rounding);
            (void)host->convert(values, WEFT_FLOAT32, halves, layer->form.state_type, count,
                                layer->form.state_rounding);
        }
    }
}

static void write_output(const slice *part, size_t frame, matrix hidden, size_t rows)
{
    const workspace *work = part->work;
    const size_t unit = part->first_unit;
    const matrix output = output_frame(work, frame, part->index);
    for (size_t row = 0; row < rows; row++) {
        copy_matrix(work->layer->multiplier.simd, matrix_from(output, sequence_at(part, row), unit),
                    matrix_from(hidden, row, unit), 1,
                    at_most(part->units, work->hidden_size - unit));
    }
}

/* Takes the slice through a stage of a frame, whose rows of the chunk's sums begin at `sums_row`.
 */
static void advance(const slice *part, size_t frame, size_t stage, size_t sums_row)
{
    const workspace *work = part->work;
    const direction_memory *direction = part->direction;
    const size_t before = (frame + direction->reverses) % 2;
    const bool is_last = stage + 1 == work->layer->form.cell->stage_count;
    const frame_stage now = {
        .stage = &work->layer->form.cell->stages[stage],
        .rows = rows_running(part, frame),
        .input_sums = matrix_from(direction->input_sums, sums_row, 0),
        .previous = direction->hidden[before],
        .factor = stage == 0 ? direction->hidden[before] : direction->staged,
        .result = is_last ? direction->hidden[1 - before] : direction->staged,
    };
    advance_stage(part, &now, frame % 2 != 0);
    if (is_last && work->layer->form.state_type != WEFT_UNDEFINED) {
        round_state(part, now.result, now.rows);
        if (work->layer->form.cell->has_memory) {
            round_state(part, direction->memory, now.rows);
        }
    }
    if (is_last && work->call->outputs[OUTPUT_Y] != NULL) {
        write_output(part, frame, now.result, now.rows);
    }
}

static void run_slice(const slice *part)
{
    const workspace *work = part->work;
    size_t chunk_end = 0;
    size_t sums_row = 0;
    for (size_t step = 0; step < work->longest; step++) {
        const size_t frame = frame_at(part, step);
        const size_t rows = rows_running(part, frame);
        /* A cancelled thread still comes to each meeting, since others may be waiting there. */
        const bool works = rows > 0 && !host->cancelled(work->call);
        if (works && step >= chunk_end) {
            chunk_end = project_chunk(part, step);
            sums_row = 0;
        }
        for (size_t stage = 0; stage < work->layer->form.cell->stage_count; stage++) {
            if (part->meets && step + stage > 0) {
                host->barrier(work->call);
            }
            if (works) {
                advance(part, frame, stage, sums_row);
            }
        }
        sums_row += rows;
    }
}

/* How many units are multiplied and finished together: a multiple of the widest tile. */
static size_t group_units(const workspace *work)
{
    const size_t gates = work->layer->form.cell->gates;
    const simd_table *simd = work->layer->multiplier.simd;
    const size_t grain = simd->panel_width * (gates == 4 ? 1 : 4);
    const size_t column_bytes =
        packed_column_bytes(&work->by_weights[PARAMETER_R], work->hidden_size);
    return round_up(parts_of(GROUP_BYTES, gates * column_bytes), grain);
}

static direction_memory share_of(const workspace *work, size_t index, size_t share)
{
    direction_memory own = work->directions[index];
    matrix *by_row[] = {&own.hidden[0], &own.hidden[1], &own.memory, &own.staged, &own.state_sums};
    for (size_t i = 0; i < COUNT_OF(by_row); i++) {
        *by_row[i] = matrix_from(*by_row[i], share * work->share_rows, 0);
    }
    own.input_sums = matrix_from(own.input_sums, share * work->chunk_rows, 0);
    return own;
}

/* A task is one share of one direction. A member takes some tasks, or a slice of one. */
static void run_member(void *user, size_t member, size_t members)
{
    const workspace *work = user;
    const multiplier *by = &work->layer->multiplier;
    const size_t tasks = work->layer->form.directions * work->shares;
    const size_t width = by->simd->panel_width;
    const size_t panels = work->units / width;
    const size_t slices = parts_of(members - member % tasks, tasks);
    const size_t first = panels * (member / tasks) / slices;
    const size_t end = panels * (member / tasks + 1) / slices;
    float_mode mode = denormals_flush();
    for (size_t task = member % tasks; task < tasks; task += members) {
        const direction_memory own = share_of(work, task / work->shares, task % work->shares);
        const slice part = {
            .work = work,
            .index = task / work->shares,
            .share = task % work->shares,
            .direction = &own,
            .first_unit = first * width,
            .units = (end - first) * width,
            .group = group_units(work),
            .meets = members > tasks,
            .inputs = matrix_from(work->inputs, member * work->chunk_rows, 0),
            .scratch = work->products + member * work->product_bytes,
        };
        run_slice(&part);
    }
    denormals_restore(mode);
}

weft_status run_recurrent(weft_call *call)
{
    workspace work;
    TRY(open_workspace(&work, call));
    if (work.threads > 1) {
        host->team(call, work.threads, run_member, &work);
    } else {
        run_member(&work, 0, 1);
    }
    if (host->cancelled(call)) {
        return WEFT_ERROR_CANCELLED;
    }
    close_workspace(&work);
    return WEFT_OK;
}
