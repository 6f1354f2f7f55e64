#include "decoder/step/feed.h"

#include <inttypes.h>

#include "decoder/status.h"

/* A value is never made for fewer elements, so that most searches make each only once. */
#define LEAST_CAPACITY 2048

typedef struct extent {
    size_t rows;
    size_t columns;
    bool is_sequence; /* it has an axis of columns */
} extent;

static extent extent_of(const binding *input, const step_front *front, bool takes_prompts)
{
    switch (input->role) {
    case ROLE_SOURCE:
    case ROLE_MASK:
        return (extent){front->rows, front->source_width, true};
    case ROLE_POSITIONS:
        /* Positions of rank 1 are those of the columns, in all rows. */
        return (extent){takes_prompts && input->port->rank == 1 ? 1 : front->rows, front->width,
                        takes_prompts};
    case ROLE_TOKENS:
    case ROLE_HISTORY:
    case ROLE_SEGMENTS:
        return (extent){front->rows, front->width, takes_prompts};
    case ROLE_STEP_MASK:
        return (extent){front->rows, front->seen + front->width, true};
    case ROLE_TIMESTEP:
    case ROLE_USE_CACHE:
        return (extent){1, 1, false};
    default:
        return (extent){front->rows, 1, false};
    }
}

static int64_t element(port_role role, const step_front *front, size_t row, size_t column)
{
    const id_list *source = &front->job->inputs[front->owners[row]].source;
    switch (role) {
    case ROLE_SOURCE:
        return column < source->count ? source->ids[column] : 0;
    case ROLE_LENGTH:
        return (int64_t)source->count;
    case ROLE_MASK:
        return column < source->count;
    case ROLE_TOKENS:
    case ROLE_HISTORY:
        return front->tokens[row * front->stride + column];
    case ROLE_POSITIONS:
        column += front->seen;
        return column > front->padding[row] ? (int64_t)(column - front->padding[row]) : 0;
    case ROLE_STEP_MASK:
        return column >= front->padding[row];
    case ROLE_USE_CACHE:
        return front->timestep > 0;
    case ROLE_TIMESTEP:
        return (int64_t)front->timestep;
    default:
        return 0;
    }
}

static weft_status store_real(weft_type type, char *data, size_t index, float number)
{
    return weft_convert(data + index * weft_type_size(type), type, &number, WEFT_FLOAT32, 1,
                        WEFT_ROUND_NEAREST_EVEN);
}

static weft_status store(weft_type type, void *data, size_t index, int64_t number)
{
    switch (type) {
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
    case WEFT_FLOAT16:
    case WEFT_BFLOAT16:
        return store_real(type, data, index, (float)number);
    default:
        ((uint8_t *)data)[index] = (uint8_t)number;
    }
    return WEFT_OK;
}

static weft_status reserve(fed_value *fed, weft_type type, size_t count)
{
    if (fed->value != NULL && count <= fed->capacity) {
        return WEFT_OK;
    }
    weft_value_release(fed->value);
    fed->capacity = 2 * count > LEAST_CAPACITY ? 2 * count : LEAST_CAPACITY;
    return weft_value_create(type, 1, &(int64_t){(int64_t)fed->capacity}, NULL, &fed->value);
}

/* The rows lie along the row axis, and the columns along the last of the others. */
static weft_status shape(const binding *input, extent size, fed_value *fed)
{
    size_t axis = input->row_axis;
    size_t rank = (size_t)input->port->rank;
    if (input->port->rank < 0) {
        rank = size.is_sequence && axis == 0 ? 2 : axis + 1;
    }
    /* One row needs no axis of its own. */
    bool has_row_axis = axis < rank && (!size.is_sequence || rank > 1);
    if (rank > WEFT_MAX_RANK || (size.is_sequence && rank == 0) ||
        (!has_row_axis && size.rows > 1)) {
        return weft_fail(WEFT_ERROR_CONFIG, "rank %zu cannot hold %s with %zu rows on axis %zu",
                         rank, role_name(input->role), size.rows, axis);
    }
    int64_t dims[WEFT_MAX_RANK];
    for (size_t i = 0; i < rank; i++) {
        dims[i] = has_row_axis && i == axis ? (int64_t)size.rows : 1;
    }
    if (size.is_sequence) {
        dims[has_row_axis && axis == rank - 1 ? rank - 2 : rank - 1] = (int64_t)size.columns;
    }
    TRY(reserve(fed, input->port->type, size.rows * size.columns));
    return weft_value_resize(fed->value, rank, dims);
}

weft_status feed_fill(const binding *input, const step_front *front, bool takes_prompts,
                      fed_value *fed)
{
    extent size = extent_of(input, front, takes_prompts);
    TRY(shape(input, size, fed));
    void *data = weft_value_data(fed->value);
    bool rows_last = input->row_axis + 1 == weft_value_rank(fed->value);
    for (size_t row = 0; row < size.rows; row++) {
        if (input->role == ROLE_SCORES) {
            float score = front->scores != NULL ? front->scores[row] : 0;
            TRY(store_real(input->port->type, data, row, score));
            continue;
        }
        for (size_t column = 0; column < size.columns; column++) {
            size_t index = rows_last ? column * size.rows + row : row * size.columns + column;
            TRY(store(input->port->type, data, index, element(input->role, front, row, column)));
        }
    }
    return WEFT_OK;
}
