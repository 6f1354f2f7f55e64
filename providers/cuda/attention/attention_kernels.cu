/* The way into the attention kernels, and the copies that only unusual shapes need. */
#include "providers/cuda/attention/scores.cuh"

namespace
{

struct matrix_size {
    size_t rows;
    size_t columns;
};

matrix_size size_of_matrices(const weft_tensor *shape)
{
    return {(size_t)size_from_back(shape, 2), (size_t)size_from_back(shape, 1)};
}

template <typename T>
__global__ void copy_matrices(size_t count, T *to, const __grid_constant__ device_stack stack,
                              const __grid_constant__ batch_shape batch, matrix_size size,
                              fault_site bad_row)
{
    for (size_t i = first_item(); i < count; i += item_step()) {
        const size_t line = i / size.columns;
        const strided_matrix from =
            find_matrix(stack, batch, (uint32_t)(line / size.rows), bad_row);
        to[i] = from.at<T>(line % size.rows, i % size.columns);
    }
}

template <typename T>
__global__ void score_all(size_t count, T *to, const __grid_constant__ attention_task task,
                          matrix_size size)
{
    for (size_t i = first_item(); i < count; i += item_step()) {
        const size_t line = i / size.columns;
        const uint32_t position = (uint32_t)(line / size.rows);
        const strided_matrix queries =
            find_matrix(task.stacks[QUERIES], task.batch, position, task.bad_row);
        const strided_matrix keys =
            find_matrix(task.stacks[KEYS], task.batch, position, task.bad_row);
        float sum = 0.0F;
#pragma unroll 1
        for (size_t k = 0; k < task.depth; k++) {
            sum +=
                widen(queries.at<T>(line % size.rows, k)) * widen(keys.at<T>(i % size.columns, k));
        }
        to[i] = narrow<T>(sum * task.scale);
    }
}

} // namespace

attention_task task_on_device(const device_attention *given, const weft_tensor *batch)
{
    const attention *job = &given->job;
    attention_task task = {};
    task.batch = batch_of(batch);
    task.stacks[QUERIES] = stack_on_device(&job->queries);
    task.stacks[KEYS] = stack_on_device(&job->keys);
    task.stacks[VALUES] = stack_on_device(&job->values);
    task.stacks[RESULTS] = stack_on_device(&job->out);
    if (job->transposed_keys) {
        const strided_matrix keys = task.stacks[KEYS].first;
        task.stacks[KEYS].first = {keys.data, keys.column_stride, keys.row_stride};
    }
    for (size_t i = 0; i < job->edit_count; i++) {
        task.stacks[FIRST_EDIT + i] = stack_on_device(&job->edits[i].operand);
        task.edits[i] = job->edits[i].kind;
        task.fills[i] = job->edits[i].fill;
    }
    task.query_count = job->query_count;
    task.key_count = job->key_count;
    task.depth = job->depth;
    task.width = job->width;
    task.bad_row = given->bad_row;
    task.edit_count = (unsigned int)job->edit_count;
    task.scale = job->scale;
    task.zeroes_nan = job->zeroes_nan;
    return task;
}

weft_status attend(cuda_stream *stream, const device_attention *task, float *partials)
{
    const attention *job = &task->job;
    const attention_task on_device = task_on_device(task, &job->out.shape);
    if (job->query_count <= FEW_QUERIES) {
        return attend_in_spans(stream, job->out.stored.type, on_device, partials);
    }
    return attend_in_tiles(stream, job->out.stored.type, on_device);
}

weft_status copy_stack(cuda_stream *stream, const matrix_stack *stack, fault_site bad_row, void *to)
{
    const weft_tensor *stored = &stack->stored;
    matrix_stack as_stored = *stack;
    as_stored.shape = *stored;
    const auto copy_as = [&](auto zero) {
        using T = decltype(zero);
        return launch_items(stream, copy_matrices<T>, stored->count, static_cast<T *>(to),
                            stack_on_device(&as_stored), batch_of(stored), size_of_matrices(stored),
                            bad_row);
    };
    return stored->type == WEFT_FLOAT32 ? copy_as(uint32_t{}) : copy_as(uint16_t{});
}

weft_status compute_whole_scores(cuda_stream *stream, const device_attention *task, void *to)
{
    const weft_tensor *shape = &task->job.whole_scores;
    return with_narrow_type(shape->type, [&](auto zero) {
        using T = decltype(zero);
        return launch_items(stream, score_all<T>, shape->count, static_cast<T *>(to),
                            task_on_device(task, shape), size_of_matrices(shape));
    });
}
