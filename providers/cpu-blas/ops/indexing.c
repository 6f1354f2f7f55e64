#include "providers/cpu-blas/ops/indexing.h"

#include "providers/cpu-blas/ops/convert.h"

static weft_status check_indices(const pick_plan *picks)
{
    const weft_tensor *indices = picks->indices;
    for (int32_t part = 0; part < picks->depth; part++) {
        int32_t axis = picks->first_axis + part;
        int64_t size = picks->data->dims[axis];
        for (size_t i = (size_t)part; i < indices->count; i += (size_t)picks->depth) {
            int64_t index = integer_at(indices, i);
            if (index < -size || index >= size) {
                return host->fail(WEFT_ERROR_ARGUMENT, BAD_INDEX " of shape %s", index, (int64_t)i,
                                  (int64_t)axis, shown(picks->data).text);
            }
        }
    }
    return WEFT_OK;
}

weft_status plan_picks(pick_plan *picks, const index_rule *indexing, const weft_tensor *data,
                       const weft_tensor *indices, const weft_tensor *picked)
{
    picks->data = data;
    picks->indices = indices;
    const pick_axes axes = find_pick_axes(indexing, data, indices);
    picks->first_axis = axes.first;
    picks->depth = axes.depth;
    TRY(check_indices(picks));

    walk_start(&picks->positions);
    walk_set(&picks->positions, PICKED, picked);
    walk_set(&picks->positions, DATA, data);
    walk_set(&picks->positions, INDICES, indices);
    for (int32_t axis = 0; axis < picked->rank - axes.block_rank; axis++) {
        walk_add(&picks->positions,
                 (walk_axis){(size_t)picked->dims[axis],
                             {picked->strides[axis], data_step(&axes, data, axis),
                              index_step(&axes, indices, axis)}});
    }

    walk_start(&picks->block);
    walk_set(&picks->block, PICKED, picked);
    walk_set(&picks->block, DATA, data);
    for (int32_t back = axes.block_rank; back > 0; back--) {
        walk_add(&picks->block, (walk_axis){(size_t)data->dims[data->rank - back],
                                            {picked->strides[picked->rank - back],
                                             data->strides[data->rank - back]}});
    }
    return WEFT_OK;
}

size_t find_blocks(const pick_plan *picks, const walk_span *span, size_t first,
                   ptrdiff_t *restrict offsets)
{
    const size_t count = at_most(span->count - first, PICKS_AT_ONCE);
    for (size_t i = 0; i < count; i++) {
        offsets[i] = (ptrdiff_t)(first + i) * span->steps[DATA];
    }
    for (int32_t part = 0; part < picks->depth; part++) {
        const int64_t size = picks->data->dims[picks->first_axis + part];
        const int64_t stride = picks->data->strides[picks->first_axis + part];
        const weft_type type = picks->indices->type;
        strip from = {element_at(span_at(span, INDICES, first, type), part, type), type,
                      span->steps[INDICES]};
        chunk spare;
        const int64_t *indices = load_chunk(&spare, WEFT_INT64, from, count);
        for (size_t i = 0; i < count; i++) {
            offsets[i] += (indices[i] < 0 ? indices[i] + size : indices[i]) * stride;
        }
    }
    return count;
}
