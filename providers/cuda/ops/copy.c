/* Copies, and the operators that are made of them: Concat, Where and ConstantOfShape. */
#include "providers/cuda/ops/copy.h"

#include "providers/common/ops/concat.h"
#include "providers/common/ops/elementwise.h"
#include "providers/common/ops/generate.h"
#include "providers/cuda/ops/ops.h"

enum {
    SHORTEST_TRANSPOSED = 16 /* on shorter axes most of a tile's threads would idle */
};

/* Whether the elements come in aligned pairs of neighbours. */
static bool has_pairs(const operand *side, size_t size)
{
    const layout *at = &side->at;
    bool paired = at->rank > 0 && at->axes[0].stride == 1 && at->axes[0].by.size % 2 == 0 &&
                  (uintptr_t)side->data % (2 * size) == 0;
    for (int32_t axis = 1; paired && axis < at->rank; axis++) {
        paired = at->axes[axis].stride % 2 == 0;
    }
    return paired;
}

static void join_pairs(layout *at)
{
    at->axes[0].by = divisor_of(at->axes[0].by.size / 2);
    for (int32_t axis = 1; axis < at->rank; axis++) {
        at->axes[axis].stride /= 2;
    }
}

static copy_part plan_copy(const weft_tensor *to, const weft_tensor *from)
{
    copy_part part = {operand_of(to, from), operand_of(from, from),
                      count_between(from, 0, from->rank), element_size(from->type)};
    while (part.size < WIDEST_MOVE && has_pairs(&part.to, part.size) &&
           has_pairs(&part.from, part.size)) {
        join_pairs(&part.to.at);
        join_pairs(&part.from.at);
        part.count /= 2;
        part.size *= 2;
    }
    return part;
}

/* A long axis along which the tensor is contiguous, or -1. */
static int32_t contiguous_axis(const weft_tensor *tensor)
{
    int32_t axis = tensor->rank - 1;
    while (axis >= 0 && (tensor->strides[axis] != 1 || tensor->dims[axis] < SHORTEST_TRANSPOSED)) {
        axis--;
    }
    return axis;
}

weft_status copy_view(cuda_stream *stream, const weft_tensor *to, const weft_tensor *from)
{
    const size_t size = element_size(from->type);
    const int32_t rows = contiguous_axis(from);
    const int32_t columns = contiguous_axis(to);
    if (rows < 0 || columns < 0 || rows == columns || size > sizeof(uint64_t)) {
        return launch_copies(stream, &(copy_job){1, {plan_copy(to, from)}});
    }
    const uint32_t others = ~(1U << rows | 1U << columns);
    transpose_job job = {
        .matrices = {{to->data, to->type, layout_over(to, others)},
                     {from->data, from->type, layout_over(from, others)},
                     .size = size},
        .rows = (size_t)from->dims[rows],
        .columns = (size_t)from->dims[columns],
        .to_row_step = to->strides[rows],
        .from_column_step = from->strides[columns],
    };
    job.matrices.count = layout_count(&job.matrices.from.at);
    return launch_transpose(stream, &job);
}

static weft_status run_concat(weft_call *call)
{
    const weft_tensor *out = call->outputs[0];
    const int32_t axis = from_front(kept_attribute(call), out->rank);
    copy_job job = {0};
    int64_t position = 0;
    for (size_t i = 0; i < call->input_count; i++) {
        const weft_tensor *in = call->inputs[i];
        if (in->count == 0) {
            continue;
        }
        if (job.count == COPY_PARTS) {
            TRY(launch_copies(call->stream, &job));
            job.count = 0;
        }
        weft_tensor part = *out;
        part.data = element_at(out->data, position * out->strides[axis], out->type);
        job.parts[job.count++] = plan_copy(&part, in);
        position += in->dims[axis];
    }
    return launch_copies(call->stream, &job);
}

static weft_status run_where(weft_call *call)
{
    const weft_tensor *out = call->outputs[0];
    const where_job job = {
        .condition = operand_of(call->inputs[0], out),
        .choices = {operand_of(call->inputs[1], out), operand_of(call->inputs[2], out)},
        .out = out->data,
        .size = element_size(out->type),
    };
    return launch_where(call->stream, out->count, &job);
}

static weft_status run_constant_of_shape(weft_call *call)
{
    const weft_tensor *out = call->outputs[0];
    return launch_fill(call->stream, out->data, out->count, call->state, element_size(out->type));
}

static const weft_kernel kernels[] = {
    {CONCAT_OPERATOR, .strided_inputs = WEFT_ALL_INPUTS, .run = run_concat},
    {WHERE_OPERATOR, .strided_inputs = WEFT_ALL_INPUTS,
     .in_place_inputs = WEFT_INPUT(1) | WEFT_INPUT(2), .run = run_where},
    {CONSTANT_OF_SHAPE_OPERATOR, .run = run_constant_of_shape},
};

weft_status register_copy(weft_registry *registry)
{
    return add_cuda_kernels(registry, kernels, COUNT_OF(kernels));
}
