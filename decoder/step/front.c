#include "decoder/step/front.h"

#include <stdlib.h>
#include <string.h>

#include "decoder/status.h"

/* Zeroed room for `rows` rows of `row_bytes`, or NULL. */
static void *scratch_take(scratch *room, size_t rows, size_t row_bytes)
{
    size_t bytes = 0;
    if (__builtin_mul_overflow(rows, row_bytes, &bytes)) {
        return NULL;
    }
    if (room->items == NULL || bytes > room->bytes) {
        free(room->items);
        room->items = calloc(2, bytes + 1);
        room->bytes = 2 * bytes;
        return room->items;
    }
    return memset(room->items, 0, bytes);
}

/* The same from the spare of a pair, which becomes the first. What was first stays readable. */
static void *scratch_swap(scratch pair[2], size_t rows, size_t row_bytes)
{
    scratch spare = pair[1];
    pair[1] = pair[0];
    pair[0] = spare;
    return scratch_take(pair, rows, row_bytes);
}

static weft_status reset_rows(step_front *front)
{
    front->rows = front->job->input_count;
    size_t *owners = scratch_swap(front->owner_room, front->rows, sizeof *owners);
    front->padding = scratch_swap(front->padding_room, front->rows, sizeof *front->padding);
    if (owners == NULL || front->padding == NULL) {
        return out_of_memory();
    }
    for (size_t row = 0; row < front->rows; row++) {
        owners[row] = row;
    }
    front->owners = owners;
    front->owners_changed = true;
    return WEFT_OK;
}

weft_status front_open(step_front *front, const member_job *job, bool keeps_history)
{
    *front = (step_front){.job = job, .keeps_history = keeps_history};
    for (size_t i = 0; i < job->input_count; i++) {
        if (job->inputs[i].source.count > front->source_width) {
            front->source_width = job->inputs[i].source.count;
        }
    }
    return reset_rows(front);
}

void front_clear(step_front *front)
{
    for (size_t i = 0; i < 2; i++) {
        free(front->owner_room[i].items);
        free(front->token_room[i].items);
        free(front->padding_room[i].items);
    }
    *front = (step_front){0};
}

weft_status front_begin(step_front *front, const id_list *prompts)
{
    TRY(reset_rows(front));
    size_t width = 0;
    for (size_t row = 0; row < front->rows; row++) {
        width = prompts[row].count > width ? prompts[row].count : width;
    }
    size_t *padding = front->padding;
    int64_t *tokens = scratch_swap(front->token_room, front->rows, width * sizeof *tokens);
    if (tokens == NULL) {
        return out_of_memory();
    }
    for (size_t row = 0; row < front->rows; row++) {
        padding[row] = width - prompts[row].count;
        memcpy(tokens + row * width + padding[row], prompts[row].ids,
               prompts[row].count * sizeof *tokens);
    }
    front->tokens = tokens;
    front->width = width;
    front->stride = width;
    front->seen = 0;
    front->timestep = 0;
    front->scores = NULL;
    return WEFT_OK;
}

weft_status front_reorder(step_front *front, const size_t *parents, size_t count,
                          const size_t *places)
{
    size_t kept = front->keeps_history ? front->width : 0;
    size_t *owners = scratch_swap(front->owner_room, count, sizeof *owners);
    int64_t *tokens = scratch_swap(front->token_room, count, kept * sizeof *tokens);
    size_t *padding = scratch_swap(front->padding_room, count, sizeof *padding);
    if (owners == NULL || tokens == NULL || padding == NULL) {
        return out_of_memory();
    }
    for (size_t i = 0; i < count; i++) {
        size_t place = places != NULL ? places[i] : i;
        owners[place] = front->owners[parents[i]];
        padding[place] = front->padding[parents[i]];
        if (kept > 0) {
            memcpy(tokens + place * kept, front->tokens + parents[i] * kept, kept * sizeof *tokens);
        }
    }
    front->owners_changed |=
        count != front->rows || memcmp(owners, front->owners, count * sizeof *owners) != 0;
    front->rows = count;
    front->owners = owners;
    front->padding = padding;
    front->tokens = tokens;
    return WEFT_OK;
}

weft_status front_join(step_front *front, const step_front *other)
{
    const size_t rows = front->rows + other->rows;
    size_t *padding = scratch_swap(front->padding_room, rows, sizeof *padding);
    front->owners = scratch_swap(front->owner_room, rows, sizeof *front->owners);
    if (padding == NULL || front->owners == NULL) {
        return out_of_memory();
    }
    const size_t own = front_length(front);
    const size_t added = front_length(other);
    const size_t length = own > added ? own : added;
    for (size_t row = 0; row < front->rows; row++) {
        padding[row] = front->padding[row] + length - own;
    }
    for (size_t row = 0; row < other->rows; row++) {
        padding[front->rows + row] = other->padding[row] + length - added;
    }
    front->rows = rows;
    front->padding = padding;
    front->seen = length;
    front->width = 0;
    return WEFT_OK;
}

size_t front_trim(step_front *front)
{
    size_t common = front_length(front);
    for (size_t row = 0; row < front->rows; row++) {
        common = front->padding[row] < common ? front->padding[row] : common;
    }
    for (size_t row = 0; row < front->rows; row++) {
        front->padding[row] -= common;
    }
    front->seen = front_length(front) - common;
    front->width = 0;
    return common;
}

static weft_status extend_history(step_front *front, const int64_t *added)
{
    size_t kept = front->width;
    int64_t *tokens = scratch_swap(front->token_room, front->rows, (kept + 1) * sizeof *tokens);
    if (tokens == NULL) {
        return out_of_memory();
    }
    for (size_t row = 0; row < front->rows; row++) {
        memcpy(tokens + row * (kept + 1), front->tokens + row * kept, kept * sizeof *tokens);
        tokens[row * (kept + 1) + kept] = added[row];
    }
    front->tokens = tokens;
    front->width = kept + 1;
    front->stride = kept + 1;
    return WEFT_OK;
}

weft_status front_advance(step_front *front, const member_rows *rows)
{
    front->timestep++;
    front->scores = rows->scores;
    if (front->keeps_history) {
        return extend_history(front, rows->tokens);
    }
    if (rows->count != front->rows) {
        front->rows = rows->count;
        front->owners = scratch_swap(front->owner_room, rows->count, sizeof *front->owners);
        front->padding = scratch_swap(front->padding_room, rows->count, sizeof *front->padding);
        front->owners_changed = true;
    }
    front->seen += front->width;
    front->tokens = rows->tokens;
    front->width = 1;
    front->stride = 1;
    return front->owners != NULL && front->padding != NULL ? WEFT_OK : out_of_memory();
}
