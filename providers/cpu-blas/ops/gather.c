/* Gather, GatherElements and GatherND. */
#include <string.h>

#include "providers/cpu-blas/ops/copy.h"
#include "providers/cpu-blas/ops/indexing.h"
#include "providers/cpu-blas/ops/ops.h"

enum {
    PICK_COST = 8
};

static void copy_block(const pick_plan *picks, void *to, void *from)
{
    if (picks->block.rank == 1) {
        copy_elements(to, 1, from, picks->block.axes[0].steps[DATA], picks->block.count,
                      element_size(picks->data->type));
        return;
    }
    tensor_walk block;
    walk_at(&block, &picks->block, to, from);
    walk_serial(&block, copy_span, &block);
}

static void gather_span(const void *user, const walk_span *span)
{
    const pick_plan *picks = user;
    const weft_type type = picks->data->type;
    const size_t bytes = picks->block.count * element_size(type);
    void *data = span->data[DATA];
    for (size_t done = 0; done < span->count; done += PICKS_AT_ONCE) {
        ptrdiff_t offsets[PICKS_AT_ONCE];
        size_t count = find_blocks(picks, span, done, offsets);
        char *to = span_at(span, PICKED, done, type);
        if (picks->block.count == 1 && bytes == sizeof(float)) {
            /* Single scores, where a call for each would be most of the time. */
            for (size_t i = 0; i < count; i++) {
                memcpy(to + i * sizeof(float), (float *)data + offsets[i], sizeof(float));
            }
            continue;
        }
        for (size_t i = 0; i < count; i++) {
            copy_block(picks, to + i * bytes, element_at(data, offsets[i], type));
        }
    }
}

/* The commonest Gather takes one size out of a shape. Returns whether that was the job. */
static bool gather_one_of_vector(const weft_call *call)
{
    const weft_tensor *data = call->inputs[0];
    if (data->rank != 1 || call->inputs[1]->count != 1) {
        return false;
    }
    int64_t index = integer_at(call->inputs[1], 0);
    index += index < 0 ? data->dims[0] : 0;
    if (index < 0 || index >= data->dims[0]) {
        return false;
    }
    copy_elements(call->outputs[0]->data, 1,
                  element_at(data->data, index * data->strides[0], data->type), 1, 1,
                  element_size(data->type));
    return true;
}

weft_status gather_by_rule(weft_call *call, const index_rule *indexing)
{
    if (gather_one_of_vector(call)) {
        return WEFT_OK;
    }
    pick_plan picks;
    TRY(plan_picks(&picks, indexing, call->inputs[0], call->inputs[1], call->outputs[0]));
    walk_parallel(call, &picks.positions, PICK_COST + picks.block.count, gather_span, &picks);
    return WEFT_OK;
}

static weft_status run_gather(weft_call *call)
{
    return gather_by_rule(call, call->state);
}

static const weft_kernel kernels[] = {
    {GATHER_OPERATOR("Gather", INDEX_SLICES), .strided_inputs = WEFT_INPUT(0), .run = run_gather},
    {GATHER_OPERATOR("GatherElements", INDEX_ELEMENTS), .strided_inputs = WEFT_INPUT(0),
     .run = run_gather},
    {GATHER_OPERATOR("GatherND", INDEX_TUPLES), .strided_inputs = WEFT_INPUT(0), .run = run_gather},
};

weft_status register_gather(weft_registry *registry)
{
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
