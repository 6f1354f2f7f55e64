#include "providers/common/shape.h"

#include <stdio.h>
#include <string.h>

shown_shape shown(const weft_tensor *tensor)
{
    shown_shape shape = {"[]"};
    char *end = shape.text + sizeof shape.text;
    char *at = shape.text + 1;
    for (int32_t axis = 0; axis < tensor->rank; axis++) {
        at += snprintf(at, (size_t)(end - at), "%" PRId64 "%c", tensor->dims[axis],
                       axis + 1 < tensor->rank ? ',' : ']');
    }
    return shape;
}

weft_status check_axis(int64_t axis, int32_t rank)
{
    if (axis < -rank || axis >= rank) {
        return host->fail(WEFT_ERROR_ARGUMENT, "axis %" PRId64 " is out of range for rank %d", axis,
                          rank);
    }
    return WEFT_OK;
}

weft_status check_scalar(const weft_tensor *tensor, const char *name)
{
    if (tensor->count != 1) {
        return host->fail(WEFT_ERROR_ARGUMENT, "%s has shape %s, but must be a single value", name,
                          shown(tensor).text);
    }
    return WEFT_OK;
}

weft_status check_result_rank(size_t rank)
{
    if (rank > WEFT_MAX_RANK) {
        return host->fail(WEFT_ERROR_UNSUPPORTED, "the result has rank %zu, but the limit is %d",
                          rank, WEFT_MAX_RANK);
    }
    return WEFT_OK;
}

void append_axes(weft_tensor *to, const weft_tensor *from, int32_t first, int32_t end)
{
    for (int32_t axis = first; axis < end; axis++) {
        to->dims[to->rank++] = from->dims[axis];
    }
}

/* Names the input whose size on an axis, counted from the back, clashes with that of `later`. */
static weft_status fail_broadcast(const weft_call *call, const weft_tensor *later, int32_t back)
{
    const weft_tensor *const *earlier = call->inputs;
    while ((*earlier)->rank < back || (*earlier)->dims[(*earlier)->rank - back] == 1) {
        earlier++;
    }
    return host->fail(WEFT_ERROR_ARGUMENT, "shapes %s and %s do not broadcast",
                      shown(*earlier).text, shown(later).text);
}

weft_status reshape_broadcast(weft_call *call)
{
    int32_t rank = 0;
    for (size_t i = 0; i < call->input_count; i++) {
        rank = call->inputs[i]->rank > rank ? call->inputs[i]->rank : rank;
    }

    weft_tensor *out = call->outputs[0];
    out->rank = rank;
    for (int32_t back = 1; back <= rank; back++) {
        int64_t size = 1;
        for (size_t i = 0; i < call->input_count; i++) {
            const weft_tensor *in = call->inputs[i];
            if (in->rank < back || in->dims[in->rank - back] == 1) {
                continue;
            }
            if (size != 1 && size != in->dims[in->rank - back]) {
                return fail_broadcast(call, in, back);
            }
            size = in->dims[in->rank - back];
        }
        out->dims[rank - back] = size;
    }
    return WEFT_OK;
}

weft_status request_scratch(weft_call *call, size_t count, size_t size)
{
    if (__builtin_mul_overflow(count, size, &call->scratch_size)) {
        return host->fail(WEFT_ERROR_MEMORY, "%zu times %zu bytes of working memory is too much",
                          count, size);
    }
    return WEFT_OK;
}

weft_status reserve_scratch(size_t *total, size_t count, size_t size, size_t *offset)
{
    size_t bytes = 0;
    *offset = *total;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 2 ||
        *total > PTRDIFF_MAX / 2) {
        return host->fail(WEFT_ERROR_MEMORY, "it needs more working memory than can be addressed");
    }
    *total += bytes + (64 - bytes % 64) % 64;
    return WEFT_OK;
}
