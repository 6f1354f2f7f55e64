/* Elements are gathered in a buffer and copied from there, which also serves strings. */
#include "tools/cli/pieces.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The number of positions on the axes before `axis`, or 0 if the tensor is empty. */
static size_t runs_before(const weft_value *value, int axis)
{
    size_t runs = weft_value_count(value) > 0;
    for (int i = 0; i < axis; i++) {
        runs *= (size_t)weft_value_dims(value)[i];
    }
    return runs;
}

static size_t bytes_of(const weft_value *value)
{
    return weft_value_count(value) * weft_type_size(weft_value_type(value));
}

weft_status cut_piece(const weft_value *whole, seam along, int64_t first, int64_t count,
                      weft_value **piece)
{
    int64_t dims[WEFT_MAX_RANK];
    size_t rank = 0;
    for (int axis = 0; axis < (int)weft_value_rank(whole); axis++) {
        if (axis != along.axis || !along.is_implied) {
            dims[rank++] = axis == along.axis ? count : weft_value_dims(whole)[axis];
        }
    }
    const size_t length = (size_t)weft_value_dims(whole)[along.axis];
    const size_t runs = runs_before(whole, along.axis);
    const size_t position_bytes = runs > 0 ? bytes_of(whole) / runs / length : 0;
    const size_t run_bytes = (size_t)count * position_bytes;
    char *buffer = malloc(runs * run_bytes + 1);
    if (buffer == NULL) {
        return out_of_memory();
    }
    const char *elements = weft_value_data(whole);
    for (size_t run = 0; run < runs; run++) {
        memcpy(buffer + run * run_bytes, elements + (run * length + (size_t)first) * position_bytes,
               run_bytes);
    }
    weft_status status = weft_value_create(weft_value_type(whole), rank, dims, buffer, piece);
    free(buffer);
    return status;
}

weft_status check_pieces(weft_value *const *pieces, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (pieces[i] == NULL || weft_value_items(pieces[i]) != NULL) {
            return weft_fail(WEFT_ERROR_ARGUMENT,
                             "it is %s in chunk %zu, and only tensors are joined",
                             pieces[i] == NULL ? "absent" : "a sequence", i + 1);
        }
        if (weft_value_rank(pieces[i]) != weft_value_rank(pieces[0])) {
            return weft_fail(WEFT_ERROR_ARGUMENT,
                             "it has rank %zu in chunk 1, but %zu in chunk %zu",
                             weft_value_rank(pieces[0]), weft_value_rank(pieces[i]), i + 1);
        }
    }
    return WEFT_OK;
}

static weft_status check_other_axes(weft_value *const *pieces, size_t index, seam along)
{
    const int64_t *first = weft_value_dims(pieces[0]);
    const int64_t *dims = weft_value_dims(pieces[index]);
    for (int i = 0; i < (int)weft_value_rank(pieces[0]); i++) {
        if ((i != along.axis || along.is_implied) && dims[i] != first[i]) {
            return weft_fail(WEFT_ERROR_ARGUMENT,
                             "axis %d, which is not its time axis, has size %" PRId64
                             " in chunk 1, but %" PRId64 " in chunk %zu",
                             i, first[i], dims[i], index + 1);
        }
    }
    return WEFT_OK;
}

/* `dims` has room for one axis more than a piece. */
static weft_status joined_shape(weft_value *const *pieces, size_t count, seam along, int64_t *dims)
{
    for (int i = 0; i < (int)weft_value_rank(pieces[0]); i++) {
        dims[i + (along.is_implied && i >= along.axis)] = weft_value_dims(pieces[0])[i];
    }
    int64_t *length = &dims[along.axis];
    *length = 0;
    for (size_t i = 0; i < count; i++) {
        TRY(check_other_axes(pieces, i, along));
        const int64_t added = along.is_implied ? 1 : weft_value_dims(pieces[i])[along.axis];
        if (__builtin_add_overflow(*length, added, length)) {
            return weft_fail(WEFT_ERROR_ARGUMENT, "it is too long when joined");
        }
    }
    return WEFT_OK;
}

weft_status join_pieces(weft_value *const *pieces, size_t count, seam along, weft_value **whole)
{
    int64_t dims[WEFT_MAX_RANK + 1];
    TRY(joined_shape(pieces, count, along, dims));
    size_t bytes = 0;
    size_t runs = 0;
    for (size_t i = 0; i < count; i++) {
        bytes += bytes_of(pieces[i]);
        runs = runs > 0 ? runs : runs_before(pieces[i], along.axis);
    }
    char *buffer = malloc(bytes + 1);
    if (buffer == NULL) {
        return out_of_memory();
    }
    char *end = buffer;
    for (size_t run = 0; run < runs; run++) {
        for (size_t i = 0; i < count; i++) {
            const size_t run_bytes = bytes_of(pieces[i]) / runs;
            if (run_bytes > 0) {
                const char *elements = weft_value_data(pieces[i]);
                end = mempcpy(end, elements + run * run_bytes, run_bytes);
            }
        }
    }
    const size_t rank = weft_value_rank(pieces[0]) + along.is_implied;
    weft_status status = weft_value_create(weft_value_type(pieces[0]), rank, dims, buffer, whole);
    free(buffer);
    return status;
}
