/* Chooses a multiplier, and spreads products over threads. */
#include "providers/cpu-blas/linear/product.h"

#include "providers/common/shape.h"
#include "providers/cpu-blas/simd/denormals.h"

/* In multiplications, of which a core does about 40 in a nanosecond. */
#define WORTH_A_THREAD 5e5
#define LONG_TASK 1e7

enum {
    WORTH_ROUNDING_ROWS = 1024, /* columns */
    LEAST_PART_STRIPS = 5       /* with fewer, reading b would take longer than multiplying */
};

weft_status choose_multiplier(multiplier *chosen, const cpu_instance *cpu, weft_type type)
{
    if (!is_floating(type)) {
        *chosen = integer_multiplier(cpu->simd, type);
        return WEFT_OK;
    }
    if (type == WEFT_FLOAT32 && !cpu->prefers_openblas) {
        *chosen = tiled_multiplier(cpu->simd);
        return WEFT_OK;
    }
    const char *problem = openblas_multiplier(chosen, cpu->simd, type);
    if (problem != NULL) {
        return host->fail(
            WEFT_ERROR_PROVIDER, "%s products need OpenBLAS%s: %s", host->type_name(type),
            type == WEFT_FLOAT32 ? " (or isa = portable with gemm = auto)" : "", problem);
    }
    return WEFT_OK;
}

void start_product(const multiplier *self, const product *job)
{
    if (job->start.data == NULL) {
        clear_matrix(job->out, job->rows, job->columns);
    } else if (job->start.data != job->out.data) {
        copy_matrix(self->simd, job->out, job->start, job->rows, job->columns);
    }
}

void activate_product(const product *job)
{
    for (size_t row = 0; job->activation != NULL && row < job->rows; row++) {
        float *sums = matrix_at(job->out, row, 0);
        job->activation(sums, sums, job->columns);
    }
}

void multiply(const multiplier *self, const product *job, void *scratch)
{
    if (job->rows == 0 || job->columns == 0) {
        return;
    }
    float_mode mode = denormals_flush();
    if (job->depth == 0) {
        start_product(self, job);
        activate_product(job);
    } else {
        self->compute(self, job, scratch);
    }
    denormals_restore(mode);
}

size_t threads_for_cost(const weft_call *call, double cost)
{
    double threads = cost / WORTH_A_THREAD;
    if (threads >= (double)call->threads) {
        return call->threads;
    }
    return threads < 1.0 ? 1 : (size_t)threads;
}

void run_tasks(const weft_call *call, size_t threads, size_t count, weft_task_fn *task, void *user)
{
    if (threads > 1 && count > 1) {
        host->parallel_for(call, count, task, user);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        task(user, i, 0);
    }
}

/* Each product of a batch is cut into parts along its longer side. */
typedef struct shared_products {
    const weft_call *call;
    const multiplier *multiplier;
    const product *job;
    const tensor_walk *batch;
    bool cuts_rows;
    size_t part_size;
    size_t parts;
} shared_products;

static void move_to_position(product *job, const tensor_walk *batch, size_t position)
{
    matrix *operands[] = {&job->out, &job->a, &job->b};
    for (int32_t axis = batch->rank - 1; position > 0; axis--) {
        const walk_axis *along = &batch->axes[axis];
        ptrdiff_t index = (ptrdiff_t)(position % along->size);
        position /= along->size;
        for (size_t i = 0; i < COUNT_OF(operands); i++) {
            matrix *moved = operands[i];
            moved->data = element_at(moved->data, index * along->steps[i], moved->type);
        }
    }
}

static void multiply_part(void *user, size_t index, size_t worker)
{
    const shared_products *shared = user;
    if (host->cancelled(shared->call)) {
        return;
    }
    product part = *shared->job;
    if (shared->batch != NULL) {
        move_to_position(&part, shared->batch, index / shared->parts);
    }
    size_t first = index % shared->parts * shared->part_size;
    size_t row = shared->cuts_rows ? first : 0;
    size_t column = shared->cuts_rows ? 0 : first;
    size_t *side = shared->cuts_rows ? &part.rows : &part.columns;
    *side = at_most(*side - first, shared->part_size);
    part.a = matrix_from(part.a, row, 0);
    part.a_zero_points = matrix_from(part.a_zero_points, row, 0);
    part.a_scales = matrix_from(part.a_scales, row, 0);
    part.b = matrix_from(part.b, 0, column);
    part.start = matrix_from(part.start, row, column);
    part.out = matrix_from(part.out, row, column);
    multiply(shared->multiplier, &part,
             (char *)shared->call->scratch + worker * shared->multiplier->scratch_size);
}

/*
 * A part for each thread, and more if they would be long: then a thread that is held up leaves its
 * share to the others, and a cancelled run ends soon.
 */
static size_t parts_wanted(double cost, size_t threads)
{
    double long_tasks = cost / LONG_TASK / (double)threads;
    if (threads == 1) {
        return 1 + (size_t)(long_tasks < 1e6 ? long_tasks / 100.0 : 1e4);
    }
    return threads * (long_tasks < 8.0 ? 1 + (size_t)long_tasks : 8);
}

/*
 * Every part of a product with integers rounds the rows that it has. If its columns would be too
 * few to repay that, gives the parts to cut the rows into instead. Otherwise gives 0.
 */
static size_t row_parts(const multiplier *self, const product *job, size_t parts, size_t threads)
{
    if (!packs_integers(self) || job->columns / parts >= WORTH_ROUNDING_ROWS) {
        return 0;
    }
    const size_t most = job->rows / (LEAST_PART_STRIPS * self->simd->tile_rows);
    return at_most(parts, most - most % threads);
}

weft_status multiply_parallel(const weft_call *call, const multiplier *self, const product *job,
                              const tensor_walk *batch)
{
    size_t count = batch == NULL ? 1 : batch->count;
    double cost = product_cost(job->rows, job->columns, job->depth) * (double)count;
    size_t threads = threads_for_cost(call, cost);
    size_t parts = parts_of(parts_wanted(cost, threads), count);

    shared_products shared = {call, self, job, batch, job->rows >= job->columns, 0, 0};
    const size_t by_rows = shared.cuts_rows ? 0 : row_parts(self, job, parts, threads);
    if (by_rows > 0) {
        shared.cuts_rows = true;
        parts = by_rows;
    }
    size_t side = shared.cuts_rows ? job->rows : job->columns;
    size_t grain = shared.cuts_rows ? self->simd->tile_rows : self->simd->panel_width;
    shared.part_size = round_up(parts_of(side, parts), grain);
    shared.parts = parts_of(side, shared.part_size);
    run_tasks(call, threads, count * shared.parts, multiply_part, &shared);
    return host->cancelled(call) ? WEFT_ERROR_CANCELLED : WEFT_OK;
}
