/*
 * Einsum. Each operand is a view with an axis for each label, so a diagonal is a sum of strides.
 * They are contracted from left to right, each pair by one batch of matrix products.
 */
#include "providers/common/equation.h"
#include "providers/cpu-blas/linear/linear.h"
#include "providers/cpu-blas/ops/convert.h"
#include "providers/cpu-blas/ops/copy.h"

_Static_assert((int)EQUATION_LABELS <= (int)WALK_MAX_RANK, "a walk has an axis for each label");

typedef struct einsum_state {
    product_state product;
    equation text;
} einsum_state;

/* Without `memory`, it only counts the bytes that it would use. */
typedef struct contraction {
    const weft_call *call;
    const multiplier *by;
    labelling labels;
    char *memory;
    size_t used;
} contraction;

static weft_status prepare_einsum(weft_setup *setup)
{
    TRY(prepare_product(setup, sizeof(einsum_state)));
    return read_equation(setup->node, &((einsum_state *)setup->state)->text);
}

/* A new dense view, whose axes are those of three sets in turn. */
static weft_status new_view(contraction *job, const label_set order[3], labelled_view *view)
{
    size_t count = 1;
    bool overflows = false;
    *view = (labelled_view){.labels = order[0] | order[1] | order[2]};
    for (int group = 2; group >= 0; group--) {
        for (int label = EQUATION_LABELS - 1; label >= 0; label--) {
            if (has_label(order[group], label)) {
                view->strides[label] = (ptrdiff_t)count;
                overflows |= __builtin_mul_overflow(count, job->labels.sizes[label], &count);
            }
        }
    }
    if (overflows || count > (PTRDIFF_MAX - job->used) / 16) {
        return host->fail(WEFT_ERROR_MEMORY, "an intermediate result is too large");
    }
    view->data = job->memory != NULL ? job->memory + job->used : NULL;
    job->used += round_up(count * element_size(job->by->type), 64);
    return WEFT_OK;
}

static void copy_view(const contraction *job, const labelled_view *to, const labelled_view *from)
{
    tensor_walk walk;
    walk_start(&walk);
    walk_set(&walk, 0, &(weft_tensor){.type = job->by->type, .data = to->data});
    walk_set(&walk, 1, &(weft_tensor){.type = job->by->type, .data = from->data});
    for (int label = 0; label < EQUATION_LABELS; label++) {
        if (has_label(to->labels, label)) {
            walk_add(&walk, (walk_axis){job->labels.sizes[label],
                                        {to->strides[label], from->strides[label]}});
        }
    }
    copy_walk(job->call, &walk);
}

/* Whether a set of a view's axes can be walked as one axis, and if so that axis. */
static bool merge_axes(const contraction *job, const labelled_view *view, label_set set,
                       size_t *size, ptrdiff_t *stride)
{
    bool merges = true;
    *size = 1;
    *stride = 1;
    for (int label = EQUATION_LABELS - 1; label >= 0; label--) {
        if (has_label(set, label)) {
            *stride = *size == 1 ? view->strides[label] : *stride;
            merges &= (size_t)view->strides[label] == (size_t)*stride * *size;
            *size *= job->labels.sizes[label];
        }
    }
    return merges;
}

/* Makes it a stack of matrices, with these sets for the stack, the rows and the columns. */
static weft_status as_matrices(contraction *job, labelled_view *view, const label_set order[3],
                               matrix *first, size_t sizes[2])
{
    *first = (matrix){view->data, .type = job->by->type};
    const bool rows_merge = merge_axes(job, view, order[1], &sizes[0], &first->row_stride);
    if (merge_axes(job, view, order[2], &sizes[1], &first->column_stride) && rows_merge) {
        return WEFT_OK;
    }
    labelled_view dense;
    TRY(new_view(job, order, &dense));
    if (job->memory != NULL) {
        copy_view(job, &dense, view);
    }
    *view = dense;
    *first = dense_matrix(view->data, job->by->type, sizes[1]);
    return WEFT_OK;
}

/* Replaces `a` by its product with `b`, summed over the labels that are not `kept`. */
static weft_status contract(contraction *job, labelled_view *a, labelled_view b, label_set kept)
{
    const label_set stack = a->labels & b.labels & kept;
    const label_set rows = a->labels & ~b.labels & kept;
    const label_set columns = b.labels & ~a->labels & kept;
    const label_set depth = (a->labels | b.labels) & ~kept;
    product work = {0};
    size_t a_sizes[2];
    size_t b_sizes[2];
    labelled_view result;
    TRY(as_matrices(job, a, (label_set[]){stack, rows, depth}, &work.a, a_sizes));
    TRY(as_matrices(job, &b, (label_set[]){stack, depth, columns}, &work.b, b_sizes));
    TRY(new_view(job, (label_set[]){stack, rows, columns}, &result));
    work.rows = a_sizes[0];
    work.depth = a_sizes[1];
    work.columns = b_sizes[1];
    work.out = dense_matrix(result.data, job->by->type, work.columns);

    tensor_walk batch;
    walk_start(&batch);
    for (int label = 0; label < EQUATION_LABELS; label++) {
        if (has_label(stack, label)) {
            walk_add(&batch,
                     (walk_axis){job->labels.sizes[label],
                                 {result.strides[label], a->strides[label], b.strides[label]}});
        }
    }
    *a = result;
    return job->memory != NULL ? multiply_parallel(job->call, job->by, &work, &batch) : WEFT_OK;
}

/* The labels of the output, and of the operands from `first` on. */
static label_set needed_from(const contraction *job, size_t first)
{
    label_set needed = job->labels.output.labels;
    for (size_t i = first; i < job->call->input_count; i++) {
        needed |= job->labels.operands[i].labels;
    }
    return needed;
}

static weft_status contract_all(contraction *job, labelled_view *so_far)
{
    const scalar one = scalar_of(job->by->type, 1);
    *so_far = (labelled_view){0};
    for (size_t i = 0; i < job->call->input_count; i++) {
        labelled_view next = job->labels.operands[i];
        const label_set kept = needed_from(job, i + 1);
        if ((next.labels & ~(kept | so_far->labels)) != 0) {
            TRY(contract(job, &next, (labelled_view){.data = (void *)&one}, kept | so_far->labels));
        }
        if (i == 0) {
            *so_far = next;
        } else {
            TRY(contract(job, so_far, next, kept));
        }
    }
    return WEFT_OK;
}

static weft_status start_contraction(const weft_call *call, contraction *job)
{
    const einsum_state *state = call->state;
    job->call = call;
    job->by = &state->product.multiplier;
    job->memory = NULL;
    job->used = call->threads * job->by->scratch_size;
    return apply_equation(&state->text, call, &job->labels);
}

static weft_status reshape_einsum(weft_call *call)
{
    contraction job;
    labelled_view result;
    TRY(start_contraction(call, &job));
    copy_shape(call->outputs[0], &job.labels.shape);
    TRY(job.labels.is_empty ? WEFT_OK : contract_all(&job, &result));
    return request_scratch(call, 1, job.used + 1);
}

static weft_status run_einsum(weft_call *call)
{
    contraction job;
    TRY(start_contraction(call, &job));
    if (job.labels.is_empty) {
        fill_tensor(call, call->outputs[0], &(scalar){.uint64 = 0});
        return WEFT_OK;
    }
    labelled_view result;
    job.memory = call->scratch;
    TRY(contract_all(&job, &result));
    job.labels.output.data = call->outputs[0]->data;
    copy_view(&job, &job.labels.output, &result);
    return WEFT_OK;
}

weft_status register_einsum(weft_registry *registry)
{
    static const weft_kernel kernel = {
        .op = "Einsum",
        ARITY(1, 0, 1),
        WIDE_SIGNATURE("N>N"),
        .strided_inputs = WEFT_ALL_INPUTS,
        .prepare = prepare_einsum,
        .reshape = reshape_einsum,
        .run = run_einsum,
    };
    return add_kernels(registry, &kernel, 1);
}
