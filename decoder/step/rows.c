#include "decoder/step/rows.h"

#include <inttypes.h>
#include <stdbool.h>
#include <string.h>

#include "decoder/status.h"

weft_status rows_check(const weft_value *value, size_t axis, size_t rows)
{
    size_t rank = weft_value_rank(value);
    if (axis >= rank) {
        return weft_fail(WEFT_ERROR_CONFIG, "the row axis is %zu, but the rank is %zu", axis, rank);
    }
    int64_t found = weft_value_dims(value)[axis];
    if (found != (int64_t)rows) {
        return weft_fail(WEFT_ERROR_CONFIG,
                         "axis %zu has size %" PRId64 ", not %zu as the hypotheses have; "
                         "name the right axis in step_inputs, as ROLE@AXIS",
                         axis, found, rows);
    }
    return WEFT_OK;
}

static bool keeps_order(const size_t *picks, size_t count, size_t rows)
{
    for (size_t i = 0; i < count; i++) {
        if (picks[i] != i) {
            return false;
        }
    }
    return count == rows;
}

weft_status rows_gather(weft_value *value, size_t axis, const size_t *picks, size_t count,
                        weft_value **gathered)
{
    size_t rank = weft_value_rank(value);
    int64_t dims[WEFT_MAX_RANK];
    memcpy(dims, weft_value_dims(value), rank * sizeof *dims);
    size_t rows = (size_t)dims[axis];
    if (keeps_order(picks, count, rows)) {
        *gathered = weft_value_retain(value);
        return WEFT_OK;
    }
    dims[axis] = (int64_t)count;
    TRY(weft_value_create(weft_value_type(value), rank, dims, NULL, gathered));
    if (weft_value_count(*gathered) == 0) {
        return WEFT_OK;
    }

    size_t blocks = 1;
    for (size_t i = 0; i < axis; i++) {
        blocks *= (size_t)dims[i];
    }
    size_t bytes = weft_value_count(value) / blocks / rows * weft_type_size(weft_value_type(value));
    const char *from = weft_value_data(value);
    char *to = weft_value_data(*gathered);
    for (size_t block = 0; block < blocks; block++, from += rows * bytes) {
        for (size_t i = 0; i < count; i++, to += bytes) {
            memcpy(to, from + picks[i] * bytes, bytes);
        }
    }
    return WEFT_OK;
}

weft_status integers_check(const weft_value *value)
{
    weft_type type = weft_value_type(value);
    if (type != WEFT_INT32 && type != WEFT_INT64) {
        return weft_fail(WEFT_ERROR_MODEL, "found %s, not int32 or int64", weft_type_name(type));
    }
    return WEFT_OK;
}

int64_t integer_at(const weft_value *value, size_t index)
{
    const void *data = weft_value_data(value);
    if (weft_value_type(value) == WEFT_INT32) {
        return ((const int32_t *)data)[index];
    }
    return ((const int64_t *)data)[index];
}
