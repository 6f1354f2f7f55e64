/*
 * A task takes a block of queries through the scores, the softmax and the sum of values, so only
 * that block's scores exist, and they stay in the cache. Every route sums in the order of the
 * matrix product, so which one a query takes does not change its bits.
 */
#include <math.h>
#include <string.h>

#include "providers/common/shape.h"
#include "providers/cpu-blas/attention/bundles.h"
#include "providers/cpu-blas/simd/denormals.h"

enum {
    BLOCK_SCORES = 65536, /* half of a 512 KB L2 */
    LINE_FLOATS = 16,
    FEW_STRIPS = 4, /* of rows, for which keys and values are better read where they lie */
    STRETCH_FLOATS = 16384
};

/* Where the parts of working memory begin, in floats. All but the bundles are for each worker. */
typedef struct layout {
    size_t positions;
    size_t block_rows;
    size_t score_stride;
    bool packs; /* keys and values, since several blocks of queries meet them */
    size_t queries;
    size_t scores;
    size_t sums;
    size_t packed_keys;
    size_t packed_values;
    size_t product_scratch;
    size_t worker_floats;
    size_t bundle_floats;
} layout;

typedef struct attention_run {
    const weft_call *call;
    const attention *job;
    const multiplier *multiplier;
    const simd_table *simd;
    layout parts;
    bundle_list bundles;
    size_t blocks; /* in each bundle */
    float *memory; /* the workers' */
} attention_run;

/* The same `count` queries, from `first` on, of each member of a bundle. */
typedef struct query_block {
    const bundle *members;
    size_t first;
    size_t count;
    size_t rows; /* in all */
    float *memory;
} query_block;

/* ---- Working memory ---- */

size_t reserve_floats(size_t *end, size_t rows, size_t columns)
{
    const size_t start = *end;
    size_t floats = 0;
    if (__builtin_mul_overflow(rows, columns, &floats) || floats > PTRDIFF_MAX ||
        __builtin_add_overflow(start, round_up(floats, LINE_FLOATS), end)) {
        *end = SIZE_MAX;
    }
    return start;
}

static size_t choose_block_rows(const attention *job, const simd_table *simd)
{
    size_t strips = BLOCK_SCORES / (job->key_count + 1) / simd->tile_rows;
    return at_most((strips > FEW_STRIPS ? strips : FEW_STRIPS) * simd->tile_rows, simd->block_rows);
}

static layout lay_out(const attention *job, const multiplier *by)
{
    const weft_tensor *shape = &job->out.shape;
    layout parts = {.positions = 1, .block_rows = choose_block_rows(job, by->simd)};
    for (int32_t axis = 0; axis < shape->rank - 2; axis++) {
        if (__builtin_mul_overflow(parts.positions, shape->dims[axis], &parts.positions)) {
            parts.positions = SIZE_MAX;
        }
    }
    reserve_floats(&parts.bundle_floats, parts.positions, BUNDLING_BYTES / sizeof(float));

    /* An odd number of lines, so that the rows fall in different sets of the cache. */
    parts.score_stride = (parts_of(job->key_count, LINE_FLOATS) | 1) * LINE_FLOATS;
    parts.packs = job->query_count > parts.block_rows && job->key_count > 0 && job->depth > 0;
    const size_t rows = at_most(parts.block_rows, at_most(parts.block_rows, parts.positions) *
                                                      at_most(parts.block_rows, job->query_count));
    size_t *end = &parts.worker_floats;
    reserve_floats(end, 1, sizeof(const bundle *)); /* whose keys and values are packed */
    parts.queries = reserve_floats(end, rows, job->depth);
    parts.scores = reserve_floats(end, rows, parts.score_stride);
    parts.sums = reserve_floats(end, rows, job->width);
    parts.product_scratch = reserve_floats(end, 1, by->scratch_size / sizeof(float));
    if (parts.packs) {
        parts.packed_keys = reserve_floats(end, job->depth, packed_columns(by, job->key_count));
        parts.packed_values = reserve_floats(end, job->key_count, packed_columns(by, job->width));
    }
    return parts;
}

size_t attention_floats(const attention *job, const multiplier *by, size_t threads)
{
    const layout parts = lay_out(job, by);
    size_t floats = parts.bundle_floats;
    reserve_floats(&floats, threads, parts.worker_floats);
    return floats;
}

/* ---- The two products ---- */

static const bundle **packed_bundle(float *worker_memory)
{
    return (const bundle **)(void *)worker_memory;
}

static void pack_bundle(const attention_run *run, const query_block *block)
{
    const attention *job = run->job;
    const bundle *members = block->members;
    if (*packed_bundle(block->memory) != members) {
        *packed_bundle(block->memory) = members;
        pack_matrix(run->multiplier, block->memory + run->parts.packed_keys, members->keys,
                    job->depth, job->key_count);
        pack_matrix(run->multiplier, block->memory + run->parts.packed_values, members->values,
                    job->key_count, job->width);
    }
}

/* `packed` is where b lies in the worker's memory, if there is packing. */
static void multiply_block(const attention_run *run, const query_block *block, product *step,
                           size_t packed)
{
    const multiplier *by = run->multiplier;
    if (run->parts.packs) {
        step->b = packed_matrix(by, block->memory + packed, step->depth);
        step->b_is_packed = true;
    }
    multiply(by, step, block->memory + run->parts.product_scratch);
}

static bool has_few_rows(const attention_run *run, const query_block *block)
{
    return !run->parts.packs && block->rows <= FEW_STRIPS * run->simd->tile_rows;
}

/* The keys of a cache are taken in equal stretches, each while the next is prefetched. */
static size_t stretch_keys(const attention *job)
{
    size_t most = STRETCH_FLOATS / (job->depth + 1) + 1;
    return round_up(parts_of(job->key_count, parts_of(job->key_count, most)), LINE_FLOATS);
}

static void stream_keys(const attention_run *run, const query_block *block, const product *whole)
{
    const size_t stretch = stretch_keys(run->job);
    for (size_t key = 0; key < whole->columns; key += stretch) {
        const size_t next = key + stretch;
        run->simd->by_columns(&(simd_unpacked){
            whole->rows, at_most(whole->columns - key, stretch), whole->depth, whole->a.data,
            (size_t)whole->a.row_stride, matrix_at(whole->b, 0, key), whole->b.column_stride,
            matrix_at(whole->out, 0, key), (size_t)whole->out.row_stride,
            next < whole->columns ? matrix_at(whole->b, 0, next) : block->members->values.data});
    }
}

static void stream_values(const attention_run *run, const query_block *block, const product *whole)
{
    const size_t stretch = stretch_keys(run->job);
    const bool is_last = block->members == &run->bundles.items[run->bundles.count - 1];
    const void *next_keys = block->members[is_last ? 0 : 1].keys.data;
    clear_matrix(whole->out, whole->rows, whole->columns);
    for (size_t key = 0; key < whole->depth; key += stretch) {
        const size_t next = key + stretch;
        run->simd->add_by_rows(&(simd_unpacked){
            whole->rows, whole->columns, at_most(whole->depth - key, stretch),
            matrix_at(whole->a, 0, key), (size_t)whole->a.row_stride, matrix_at(whole->b, key, 0),
            whole->b.row_stride, whole->out.data, (size_t)whole->out.row_stride,
            next < whole->depth ? matrix_at(whole->b, next, 0) : next_keys});
    }
}

static void compute_scores(const attention_run *run, const query_block *block)
{
    const attention *job = run->job;
    const layout *parts = &run->parts;
    product step = {
        .rows = block->rows,
        .columns = job->key_count,
        .depth = job->depth,
        .a = dense_matrix(block->memory + parts->queries, WEFT_FLOAT32, job->depth),
        .b = block->members->keys,
        .out = dense_matrix(block->memory + parts->scores, WEFT_FLOAT32, parts->score_stride),
    };
    if (has_few_rows(run, block) && step.depth > 0 && step.b.row_stride == 1) {
        stream_keys(run, block, &step);
    } else {
        multiply_block(run, block, &step, parts->packed_keys);
    }
}

static void sum_values(const attention_run *run, const query_block *block)
{
    const attention *job = run->job;
    const layout *parts = &run->parts;
    product step = {
        .rows = block->rows,
        .columns = job->width,
        .depth = job->key_count,
        .a = dense_matrix(block->memory + parts->scores, WEFT_FLOAT32, parts->score_stride),
        .b = block->members->values,
        .out = dense_matrix(block->memory + parts->sums, WEFT_FLOAT32, job->width),
    };
    if (has_few_rows(run, block) && step.depth > 0 && step.b.column_stride == 1) {
        stream_values(run, block, &step);
    } else {
        multiply_block(run, block, &step, parts->packed_values);
    }
}

/* ---- The steps for each member of a bundle, whose rows in the block begin at `row` ---- */

typedef void member_fn(const attention_run *run, const query_block *block, size_t position,
                       size_t row);

static void for_each_member(const attention_run *run, const query_block *block, member_fn *step)
{
    size_t position = block->members->first;
    for (size_t row = 0; row < block->rows; row += block->count) {
        step(run, block, position, row);
        position = run->bundles.next[position];
    }
}

static matrix member_rows(const attention_run *run, const query_block *block,
                          const matrix_stack *stack, size_t position)
{
    return matrix_from(stack_matrix(stack, &run->job->out.shape, position), block->first, 0);
}

static void gather_queries(const attention_run *run, const query_block *block, size_t position,
                           size_t row)
{
    const attention *job = run->job;
    float *queries = block->memory + run->parts.queries + row * job->depth;
    copy_matrix(run->simd, dense_matrix(queries, WEFT_FLOAT32, job->depth),
                member_rows(run, block, &job->queries, position), block->count, job->depth);
    run->simd->binary[SIMD_MUL](queries, queries, 1, &job->scale, 0, block->count * job->depth);
}

static void edit_scores(const simd_table *simd, const score_edit *edit, float *scores,
                        const void *operand, ptrdiff_t step, size_t count)
{
    const float *bias = operand;
    const uint8_t *mask = operand;
    if (edit->kind != EDIT_ADD) {
        const bool fills = edit->kind == EDIT_FILL_WHERE;
        const float fill = edit->fill;
        for (ptrdiff_t i = 0; i < (ptrdiff_t)count; i++) {
            scores[i] = (mask[i * step] != 0) == fills ? fill : scores[i];
        }
    } else if (step == 0 || step == 1) {
        simd->binary[SIMD_ADD](scores, scores, 1, bias, (size_t)step, count);
    } else {
        for (ptrdiff_t i = 0; i < (ptrdiff_t)count; i++) {
            scores[i] += bias[i * step];
        }
    }
}

static void weigh_scores(const attention_run *run, const query_block *block, size_t position,
                         size_t row)
{
    const attention *job = run->job;
    matrix operands[MOST_EDITS];
    for (size_t i = 0; i < job->edit_count; i++) {
        operands[i] = member_rows(run, block, &job->edits[i].operand, position);
    }
    for (size_t query = 0; query < block->count; query++) {
        float *scores = block->memory + run->parts.scores + (row + query) * run->parts.score_stride;
        for (size_t i = 0; i < job->edit_count; i++) {
            edit_scores(run->simd, &job->edits[i], scores, matrix_at(operands[i], query, 0),
                        operands[i].column_stride, job->key_count);
        }
        run->simd->softmax(scores, scores, job->key_count);

        /* The weights share a divisor, so if one is NaN then all are. */
        if (job->zeroes_nan && isnan(scores[0])) {
            memset(scores, 0, job->key_count * sizeof *scores);
        }
    }
}

static void scatter_sums(const attention_run *run, const query_block *block, size_t position,
                         size_t row)
{
    const attention *job = run->job;
    const float *sums = block->memory + run->parts.sums + row * job->width;
    copy_matrix(run->simd, member_rows(run, block, &job->out, position),
                dense_matrix(sums, WEFT_FLOAT32, job->width), block->count, job->width);
}

/* ---- Tasks ---- */

static void attend_block(void *user, size_t index, size_t worker)
{
    const attention_run *run = user;
    const attention *job = run->job;
    if (host->cancelled(run->call)) {
        return;
    }
    query_block block = {
        .members = &run->bundles.items[index / run->blocks],
        .first = index % run->blocks * run->parts.block_rows,
        .memory = run->memory + worker * run->parts.worker_floats,
    };
    block.count = at_most(job->query_count - block.first, run->parts.block_rows);
    block.rows = block.count * block.members->count;

    float_mode mode = denormals_flush();
    if (run->parts.packs) {
        pack_bundle(run, &block);
    }
    if (job->key_count > 0) {
        for_each_member(run, &block, gather_queries);
        compute_scores(run, &block);
        for_each_member(run, &block, weigh_scores);
    }
    sum_values(run, &block);
    for_each_member(run, &block, scatter_sums);
    denormals_restore(mode);
}

weft_status attend(const weft_call *call, const attention *job, const multiplier *by, float *spare)
{
    attention_run run = {call, job, by, by->simd, .parts = lay_out(job, by)};
    const layout *parts = &run.parts;
    const size_t members = parts->block_rows / at_most(job->query_count, parts->block_rows);
    run.bundles = form_bundles(job, parts->positions, members, spare);
    run.blocks = parts_of(job->query_count, parts->block_rows);
    run.memory = spare + parts->bundle_floats;
    for (size_t worker = 0; worker < call->threads; worker++) {
        *packed_bundle(run.memory + worker * parts->worker_floats) = NULL;
    }
    double cost = product_cost(job->query_count, job->key_count, job->depth + job->width) *
                  (double)parts->positions;
    run_tasks(call, threads_for_cost(call, cost), run.bundles.count * run.blocks, attend_block,
              &run);
    return host->cancelled(call) ? WEFT_ERROR_CANCELLED : WEFT_OK;
}
