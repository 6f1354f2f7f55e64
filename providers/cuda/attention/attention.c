/* The core's Attention and Rotary nodes. */
#include "providers/common/types.h"
#include "providers/cuda/attention/attention_kernels.h"
#include "providers/cuda/attention/rotary_kernels.h"
#include "providers/cuda/cuda_provider.h"
#include "providers/cuda/ops/layout.h"

enum {
    MOST_STACKS = 2 + MOST_EDITS
};

/* For the shapes of any usual model there are only the partial sums. */
typedef struct attention_memory {
    float *partials;
    void *whole_scores;
    void *copies[MOST_STACKS];
    scratch_cutter cutter;
} attention_memory;

static const char *supports_attention(const weft_setup *setup)
{
    if (host->input_type(setup->node, ATTENTION_QUERIES) == WEFT_FLOAT64) {
        return "there is no kernel for float64";
    }
    return check_types(setup, ATTENTION_TYPES);
}

static weft_status prepare_attention(weft_setup *setup)
{
    attention_attributes attributes;
    TRY(read_attention(setup->node, &attributes));
    return keep_state(setup, &attributes, sizeof(attributes));
}

/* The stacks that a Reshape may cut across: the keys, the values and then the edits. */
static matrix_stack *reshaped_stack(attention *job, size_t index)
{
    return index == 0 ? &job->keys : index == 1 ? &job->values : &job->edits[index - 2].operand;
}

static attention_memory lay_out(attention *job, void *scratch)
{
    const size_t size = element_size(job->out.shape.type);
    const size_t queries = count_elements(&job->out.shape) / job->width;
    attention_memory memory = {.cutter.memory = scratch};
    memory.partials = cut_scratch(&memory.cutter, queries, partial_floats(job) * sizeof(float));
    memory.whole_scores =
        cut_scratch(&memory.cutter, job->has_whole_scores ? job->whole_scores.count : 0, size);
    for (size_t i = 0; i < 2 + job->edit_count; i++) {
        memory.copies[i] =
            cut_scratch(&memory.cutter, gathered_count(reshaped_stack(job, i)), size);
    }
    return memory;
}

/* The kernels count matrices in 32 bits. */
static weft_status check_matrices(const weft_tensor *shape)
{
    weft_tensor batch = *shape;
    batch.rank = shape->rank > 2 ? shape->rank - 2 : 0;
    if (count_elements(&batch) > INT32_MAX) {
        return host->fail(WEFT_ERROR_UNSUPPORTED, "%s has more than %d matrices", shown(shape).text,
                          INT32_MAX);
    }
    return WEFT_OK;
}

static weft_status check_stack(const matrix_stack *stack)
{
    if (stack->rows != NULL && stack->row_limit == 0) {
        return host->fail(WEFT_ERROR_ARGUMENT,
                          "rows are chosen, but there are none to choose from");
    }
    return check_matrices(&stack->stored);
}

static weft_status reshape_attention(weft_call *call)
{
    attention job;
    TRY(shape_attention(call, &job));
    if (count_elements(&job.out.shape) == 0) {
        return WEFT_OK;
    }
    TRY(check_matrices(&job.out.shape));
    TRY(job.has_whole_scores ? check_matrices(&job.whole_scores) : WEFT_OK);
    for (size_t i = 0; i < 2 + job.edit_count; i++) {
        TRY(check_stack(reshaped_stack(&job, i)));
    }
    call->scratch_size = lay_out(&job, NULL).cutter.used;
    return WEFT_OK;
}

/* Makes the stacks from `first` up to `end` readable as matrices, by a copy if need be. */
static weft_status gather_stacks(const weft_call *call, device_attention *task,
                                 const attention_memory *memory, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        matrix_stack *stack = reshaped_stack(&task->job, i);
        if (gathered_count(stack) > 0) {

            TRY(copy_stack(call->stream, stack, task->bad_row, memory->copies[i]));
            settle_stack(stack, memory->copies[i]);
        } else if (!keeps_matrices(stack)) {
            settle_stack(stack, NULL);
        }
    }
    return WEFT_OK;
}

static weft_status run_attention(weft_call *call)
{
    device_attention task = {0};
    attention *job = &task.job;
    TRY(open_attention(call, job));
    if (job->keys.rows != NULL || job->values.rows != NULL) {
        TRY(stream_fault_site(call->stream, NO_SUCH_ROW, &task.bad_row));
    }

    const attention_memory memory = lay_out(job, call->scratch);
    TRY(gather_stacks(call, &task, &memory, 0, 2));
    if (job->has_whole_scores) {

        TRY(compute_whole_scores(call->stream, &task, memory.whole_scores));
        use_whole_scores(job, memory.whole_scores);
    }
    TRY(gather_stacks(call, &task, &memory, 2, 2 + job->edit_count));
    return attend(call->stream, &task, memory.partials);
}

weft_status register_attention(weft_registry *registry)
{
    static const weft_kernel kernels[] = {
        {
            ATTENTION_NODE,
            .shape_inputs = ATTENTION_HOST_INPUTS,
            .supports = supports_attention,
            .prepare = prepare_attention,
            .reshape = reshape_attention,
            .run = run_attention,
        },
        {ROTARY_NODE, SIGNATURE("F>F"), .run = run_rotary},
    };
    return add_cuda_kernels(registry, kernels, COUNT_OF(kernels));
}
