#include "providers/cpu-blas/ops/indexing.h"

#include "providers/common/shape.h"
#include "providers/cpu-blas/ops/convert.h"

static weft_status shape_of_slices(int32_t axis, const weft_tensor *data,
                                   const weft_tensor *indices, weft_tensor *picked)
{
    TRY(check_result_rank((size_t)(data->rank - 1 + indices->rank)));
    picked->rank = 0;
    append_axes(picked, data, 0, axis);
    append_axes(picked, indices, 0, indices->rank);
    append_axes(picked, data, axis + 1, data->rank);
    return WEFT_OK;
}

static weft_status shape_of_elements(int32_t axis, const weft_tensor *data,
                                     const weft_tensor *indices, weft_tensor *picked)
{
    bool fits = indices->rank == data->rank;
    for (int32_t other = 0; fits && other < data->rank; other++) {
        fits = other == axis || indices->dims[other] <= data->dims[other];
    }
    if (!fits) {
        return host->fail(
            WEFT_ERROR_ARGUMENT,
            "indices of shape %s must have the rank of the data, %s, and be no larger "
            "except on axis %d",
            shown(indices).text, shown(data).text, axis);
    }
    copy_shape(picked, indices);
    return WEFT_OK;
}

static weft_status shape_of_tuples(int64_t batch_axes, const weft_tensor *data,
                                   const weft_tensor *indices, weft_tensor *picked)
{
    int32_t last = indices->rank - 1;
    bool fits =
        batch_axes >= 0 && batch_axes <= last && indices->dims[last] <= data->rank - batch_axes;
    for (int32_t axis = 0; fits && axis < batch_axes; axis++) {
        fits = indices->dims[axis] == data->dims[axis];
    }
    if (!fits) {
        return host->fail(WEFT_ERROR_ARGUMENT,
                          "indices of shape %s do not fit data of shape %s with %" PRId64
                          " batch axes",
                          shown(indices).text, shown(data).text, batch_axes);
    }
    int32_t first_inner = (int32_t)(batch_axes + indices->dims[last]);
    TRY(check_result_rank((size_t)(last + data->rank - first_inner)));
    picked->rank = 0;
    append_axes(picked, indices, 0, last);
    append_axes(picked, data, first_inner, data->rank);
    return WEFT_OK;
}

weft_status picked_shape(const index_rule *indexing, const weft_tensor *data,
                         const weft_tensor *indices, weft_tensor *picked)
{
    if (indexing->kind == INDEX_TUPLES) {
        return shape_of_tuples(indexing->axis, data, indices, picked);
    }
    TRY(check_axis(indexing->axis, data->rank));
    int32_t axis = from_front(indexing->axis, data->rank);
    if (indexing->kind == INDEX_SLICES) {
        return shape_of_slices(axis, data, indices, picked);
    }
    return shape_of_elements(axis, data, indices, picked);
}

static weft_status check_indices(const pick_plan *picks)
{
    const weft_tensor *indices = picks->indices;
    for (int32_t part = 0; part < picks->depth; part++) {
        int32_t axis = picks->first_axis + part;
        int64_t size = picks->data->dims[axis];
        for (size_t i = (size_t)part; i < indices->count; i += (size_t)picks->depth) {
            int64_t index = integer_at(indices, i);
            if (index < -size || index >= size) {
                return host->fail(WEFT_ERROR_ARGUMENT,
                                  "index %" PRId64 " (element %zu of the indices) is out of range "
                                  "for axis %d of shape %s",
                                  index, i, axis, shown(picks->data).text);
            }
        }
    }
    return WEFT_OK;
}

/* How the data and the indices move along one of the leading axes of `picked`. */
static walk_axis position_axis(const pick_plan *picks, indexing_kind kind,
                               const weft_tensor *picked, int32_t axis)
{
    walk_axis along = {(size_t)picked->dims[axis], {picked->strides[axis]}};
    if (kind == INDEX_ELEMENTS ? axis != picks->first_axis : axis < picks->first_axis) {
        along.steps[DATA] = picks->data->strides[axis];
    }
    int32_t index_axis = kind == INDEX_SLICES ? axis - picks->first_axis : axis;
    if (index_axis >= 0 && picks->depth > 0) {
        along.steps[INDICES] = picks->indices->strides[index_axis];
    }
    return along;
}

weft_status plan_picks(pick_plan *picks, const index_rule *indexing, const weft_tensor *data,
                       const weft_tensor *indices, const weft_tensor *picked)
{
    picks->data = data;
    picks->indices = indices;
    picks->first_axis = from_front(indexing->axis, data->rank);
    picks->depth = indexing->kind == INDEX_TUPLES ? (int32_t)indices->dims[indices->rank - 1] : 1;
    TRY(check_indices(picks));

    int32_t block_rank =
        indexing->kind == INDEX_ELEMENTS ? 0 : data->rank - picks->first_axis - picks->depth;
    walk_start(&picks->positions);
    walk_set(&picks->positions, PICKED, picked);
    walk_set(&picks->positions, DATA, data);
    walk_set(&picks->positions, INDICES, indices);
    for (int32_t axis = 0; axis < picked->rank - block_rank; axis++) {
        walk_add(&picks->positions, position_axis(picks, indexing->kind, picked, axis));
    }

    walk_start(&picks->block);
    walk_set(&picks->block, PICKED, picked);
    walk_set(&picks->block, DATA, data);
    for (int32_t back = block_rank; back > 0; back--) {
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
