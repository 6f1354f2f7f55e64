#include "providers/cpu-blas/attention/scores.h"

#include <string.h>

#include "providers/common/shape.h"

static weft_status broadcast_scores(weft_tensor *scores, const weft_tensor *operand)
{
    const weft_tensor before = *scores;
    if (!broadcast_axes(scores, operand, 0)) {
        return host->fail(WEFT_ERROR_ARGUMENT,
                          "a mask or bias is %s, which does not broadcast with the scores, %s",
                          shown(operand).text, shown(&before).text);
    }
    return WEFT_OK;
}

weft_status add_edit(attention *job, weft_tensor *scores, const weft_tensor *operand,
                     score_edit_kind kind, float fill)
{
    if (operand == NULL) {
        return WEFT_OK;
    }
    job->edits[job->edit_count++] = (score_edit){kind, plain_stack(operand), fill};
    return broadcast_scores(scores, operand);
}

/* Adds Reshape(Expand(addend, sum), folded) as an edit. */
static weft_status add_addend(attention *job, const weft_tensor *addend, const weft_tensor *sum,
                              shape_request folded)
{
    weft_tensor expanded = *addend;
    copy_shape(&expanded, sum);
    for (int32_t back = 1; back <= sum->rank; back++) {
        expanded.strides[sum->rank - back] = stride_from_back(addend, back);
    }
    score_edit *edit = &job->edits[job->edit_count++];
    edit->kind = EDIT_ADD;
    return open_stack(&edit->operand, &expanded, NULL, folded);
}

weft_status add_folded_bias(attention *job, weft_tensor *scores, const weft_tensor *bias,
                            shape_request unfolded, shape_request folded)
{
    matrix_stack apart;
    TRY(open_stack(&apart, scores, NULL, unfolded));
    weft_tensor sum = apart.shape;
    TRY(broadcast_scores(&sum, bias));
    TRY(add_addend(job, bias, &sum, folded));

    const weft_tensor *after = &job->edits[0].operand.shape;
    if (after->rank == scores->rank &&
        memcmp(after->dims, scores->dims, (size_t)after->rank * sizeof *after->dims) == 0) {
        return WEFT_OK;
    }
    if (after->rank < 2) {
        return host->fail(WEFT_ERROR_ARGUMENT, "the scores need two axes or more, but become %s",
                          shown(after).text);
    }
    job->has_whole_scores = true;
    job->whole_scores = apart.stored;
    const weft_tensor laid_out = dense_view(&apart.shape, NULL);
    copy_shape(scores, after);
    return add_addend(job, &laid_out, &sum, folded);
}

size_t operand_floats(const attention *job)
{
    size_t floats = 0;
    if (job->has_whole_scores) {
        reserve_floats(&floats, 1, job->multiplier->scratch_size / sizeof(float));
        reserve_floats(&floats, 1, job->whole_scores.count);
    }
    reserve_floats(&floats, 1, gathered_floats(&job->keys));
    reserve_floats(&floats, 1, gathered_floats(&job->values));
    for (size_t i = 0; i < job->edit_count; i++) {
        reserve_floats(&floats, 1, gathered_floats(&job->edits[i].operand));
    }
    return floats;
}

/* Leaves the job with scores of 0, to which its second edit adds the real ones. */
static void compute_whole_scores(attention *job, float *scores, void *scratch)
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
        multiply(job->multiplier, &step, scratch);
    }
    job->multiplier->simd->binary[SIMD_MUL](scores, scores, 1, &job->scale, 0, shape->count);
    job->edits[1].operand.stored.data = scores;
    job->queries = plain_stack(&(weft_tensor){.type = WEFT_FLOAT32});
    job->keys = job->queries;
    job->depth = 0;
}

static void settle_stack(const weft_call *call, matrix_stack *stack, float *spare, size_t *used)
{
    gather_stack(call, stack, spare + reserve_floats(used, 1, gathered_floats(stack)));
}

void settle_operands(const weft_call *call, attention *job, float *spare)
{
    size_t used = 0;
    settle_stack(call, &job->keys, spare, &used);
    settle_stack(call, &job->values, spare, &used);
    if (job->has_whole_scores) {
        size_t scratch = reserve_floats(&used, 1, job->multiplier->scratch_size / sizeof(float));
        size_t scores = reserve_floats(&used, 1, job->whole_scores.count);
        compute_whole_scores(job, spare + scores, spare + scratch);
    }
    for (size_t i = 0; i < job->edit_count; i++) {
        settle_stack(call, &job->edits[i].operand, spare, &used);
    }
}
