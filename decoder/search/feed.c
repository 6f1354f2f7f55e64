#include "decoder/search/feed.h"

#include <inttypes.h>

#include "decoder/status.h"

static int64_t element(port_role role, const beam_front *front, size_t row, size_t column)
{
    switch (role) {
    case ROLE_SOURCE:
        return front->source[column];
    case ROLE_LENGTH:
        return (int64_t)front->source_length;
    case ROLE_TOKENS:
        return front->tokens[row];
    case ROLE_TIMESTEP:
        return (int64_t)front->timestep;
    default:
        return 1;
    }
}

static weft_status store(weft_value *value, size_t index, int64_t number)
{
    void *data = weft_value_data(value);
    switch (weft_value_type(value)) {
    case WEFT_INT32:
        if (number < INT32_MIN || number > INT32_MAX) {
            return weft_fail(WEFT_ERROR_ARGUMENT, "%" PRId64 " does not fit in int32", number);
        }
        ((int32_t *)data)[index] = (int32_t)number;
        break;
    case WEFT_INT64:
        ((int64_t *)data)[index] = number;
        break;
    case WEFT_FLOAT32:
        ((float *)data)[index] = (float)number;
        break;
    default:
        ((uint8_t *)data)[index] = (uint8_t)number;
    }
    return WEFT_OK;
}

/* The rows lie along the row axis, and the columns along the last of the others. */
static weft_status allocate(const binding *input, size_t rows, size_t columns, bool is_sequence,
                            weft_value **value)
{
    size_t axis = input->row_axis;
    size_t rank = (size_t)input->port->rank;
    if (input->port->rank < 0) {
        rank = is_sequence && axis == 0 ? 2 : axis + 1;
    }
    /* One row needs no axis of its own. */
    bool has_row_axis = axis < rank && (!is_sequence || rank > 1);
    if (rank > WEFT_MAX_RANK || (is_sequence && rank == 0) || (!has_row_axis && rows > 1)) {
        return weft_fail(WEFT_ERROR_CONFIG, "rank %zu cannot hold %s with %zu rows on axis %zu",
                         rank, role_name(input->role), rows, axis);
    }
    int64_t dims[WEFT_MAX_RANK];
    for (size_t i = 0; i < rank; i++) {
        dims[i] = has_row_axis && i == axis ? (int64_t)rows : 1;
    }
    if (is_sequence) {
        dims[has_row_axis && axis == rank - 1 ? rank - 2 : rank - 1] = (int64_t)columns;
    }
    return weft_value_create(input->port->type, rank, dims, NULL, value);
}

weft_status feed_create(const binding *input, const beam_front *front, weft_value **value)
{
    port_role role = input->role;
    bool is_sequence = role == ROLE_SOURCE || role == ROLE_MASK;
    size_t rows = role == ROLE_TIMESTEP ? 1 : front->rows;
    size_t columns = is_sequence ? front->source_length : 1;
    TRY(allocate(input, rows, columns, is_sequence, value));

    bool rows_last = input->row_axis + 1 == weft_value_rank(*value);
    weft_status status = WEFT_OK;
    for (size_t i = 0; i < rows * columns && status == WEFT_OK; i++) {
        size_t row = rows_last ? i % rows : i / columns;
        size_t column = rows_last ? i / rows : i % columns;
        if (role == ROLE_SCORES) {
            ((float *)weft_value_data(*value))[i] = (float)front->scores[row];
        } else {
            status = store(*value, i, element(role, front, row, column));
        }
    }
    if (status != WEFT_OK) {
        weft_value_release(*value);
        *value = NULL;
    }
    return status;
}
