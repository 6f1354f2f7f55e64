#include "providers/cpu-blas/attention/scores.h"

size_t operand_floats(const attention *job, const multiplier *by)
{
    size_t floats = 0;
    if (job->has_whole_scores) {
        reserve_floats(&floats, 1, by->scratch_size / sizeof(float));
        reserve_floats(&floats, 1, job->whole_scores.count);
    }
    reserve_floats(&floats, 1, gathered_count(&job->keys));
    reserve_floats(&floats, 1, gathered_count(&job->values));
    for (size_t i = 0; i < job->edit_count; i++) {
        reserve_floats(&floats, 1, gathered_count(&job->edits[i].operand));
    }
    return floats;
}

static void compute_whole_scores(attention *job, const multiplier *by, float *scores, void *scratch)
{
    const weft_tensor *shape = &job->whole_scores;
    product step = {
        .rows = (size_t)size_from_back(shape, 2),
        .columns = (size_t)size_from_back(shape, 1),
        .depth = job->depth,
    };
    for (size_t done = 0; done < shape->count; done += step.rows * step.columns) {
        const size_t position = done / (step.rows * step.columns);
        const matrix keys = stack_matrix(&job->keys, shape, position);
        step.a = stack_matrix(&job->queries, shape, position);
        step.b = job->transposed_keys ? keys : transposed(keys);
        step.out = dense_matrix(scores + done, WEFT_FLOAT32, step.columns);
        multiply(by, &step, scratch);
    }
    by->simd->binary[SIMD_MUL](scores, scores, 1, &job->scale, 0, shape->count);
    use_whole_scores(job, scores);
}

static void gather_into(const weft_call *call, matrix_stack *stack, float *spare, size_t *used)
{
    gather_stack(call, stack, spare + reserve_floats(used, 1, gathered_count(stack)));
}

void settle_operands(const weft_call *call, attention *job, const multiplier *by, float *spare)
{
    size_t used = 0;
    gather_into(call, &job->keys, spare, &used);
    gather_into(call, &job->values, spare, &used);
    if (job->has_whole_scores) {
        size_t scratch = reserve_floats(&used, 1, by->scratch_size / sizeof(float));
        size_t scores = reserve_floats(&used, 1, job->whole_scores.count);
        compute_whole_scores(job, by, spare + scores, spare + scratch);
    }
    for (size_t i = 0; i < job->edit_count; i++) {
        gather_into(call, &job->edits[i].operand, spare, &used);
    }
}
