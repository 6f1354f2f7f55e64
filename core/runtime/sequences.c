#include "core/runtime/sequences.h"

#include <inttypes.h>
#include <string.h>

#include "core/base/error.h"
#include "core/runtime/execute.h"
#include "core/runtime/operands.h"
#include "core/runtime/transfer.h"

/* ---- Lists ---- */

typedef struct list_item {
    slot tensor;
    size_t space;
} list_item;

typedef struct item_list {
    size_t used;
    size_t capacity;
    list_item items[];
} item_list;

static item_list *list_of(const block *memory)
{
    return (item_list *)(void *)memory->data;
}

static void empty_items(block *memory)
{
    item_list *list = list_of(memory);
    for (size_t i = 0; i < list->used; i++) {
        slot_empty(&list->items[i].tensor);
    }
}

void sequence_begin(slot *sequence, weft_type type)
{
    sequence->tensor.type = type;
    sequence->tensor.rank = RANK_SEQUENCE;
    sequence->tensor.count = 0;
}

slot *sequence_item(const slot *sequence, size_t index)
{
    return &list_of(sequence->memory)->items[index].tensor;
}

size_t sequence_item_space(const slot *sequence, size_t index)
{
    return list_of(sequence->memory)->items[index].space;
}

/* Gives the sequence a list of its own, with room to grow. */
static weft_status move_to_new_list(weft_context *context, slot *sequence)
{
    size_t count = sequence->tensor.count;
    size_t capacity = 2 * count + 4;
    block *memory = NULL;
    TRY(arena_take(&context->spaces[0], sizeof(item_list) + capacity * sizeof(list_item), &memory));
    memory->finish = empty_items;
    item_list *list = list_of(memory);
    list->used = count;
    list->capacity = capacity;
    for (size_t i = 0; i < count; i++) {
        slot_share(&list->items[i].tensor, sequence_item(sequence, i));
        list->items[i].space = sequence_item_space(sequence, i);
    }
    slot_empty(sequence);
    sequence->memory = memory;
    return WEFT_OK;
}

weft_status sequence_extend(weft_context *context, slot *sequence, size_t space, slot **item)
{
    const item_list *old = sequence->memory != NULL ? list_of(sequence->memory) : NULL;
    if (old == NULL || old->used != sequence->tensor.count || old->used == old->capacity) {
        TRY(move_to_new_list(context, sequence));
    }
    item_list *list = list_of(sequence->memory);
    list->items[list->used].space = space;
    *item = &list->items[list->used++].tensor;
    (*item)->memory = NULL;
    sequence->tensor.count++;
    return WEFT_OK;
}

static weft_status append(weft_context *context, slot *sequence, const slot *tensor, size_t space)
{
    slot *item = NULL;
    TRY(sequence_extend(context, sequence, space, &item));
    slot_share(item, tensor);
    return WEFT_OK;
}

/* Into a view of the item's shape. */
static weft_status copy_item(const weft_context *context, const slot *sequence, size_t index,
                             size_t space, const weft_tensor *to)
{
    const arena *source = &context->spaces[sequence_item_space(sequence, index)];
    if (source != &context->spaces[space]) {
        TRY(transfer_wait(source));
    }
    return transfer_view(&context->spaces[space], to, source->device,
                         &sequence_item(sequence, index)->tensor);
}

/* ---- Arguments ---- */

static slot *new_sequence(const weft_context *context, const step *self)
{
    slot *output = target_slot(context, &self->outputs[0]);
    sequence_begin(output, self->outputs[0].type);
    return output;
}

static weft_status present_input(const weft_context *context, const step *self, const slot **input)
{
    *input = operand_slot(context, &self->inputs[0]);
    if ((*input)->tensor.rank == RANK_ABSENT) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "its optional input is absent");
    }
    return WEFT_OK;
}

/* A position from the start, which must be below `limit`. With none given it is the last. */
static weft_status read_position(const weft_tensor *given, size_t length, size_t limit,
                                 size_t *position)
{
    int64_t index = (int64_t)limit - 1;
    if (given != NULL) {
        TRY(check_integers(given, "position"));
        if (given->count != 1) {
            return weft_fail(WEFT_ERROR_ARGUMENT, "position has shape %s, but must be one element",
                             shape_of(given).text);
        }
        index = integer_at(given, 0);
    }
    if (index < -(int64_t)length || index >= (int64_t)limit) {
        return weft_fail(WEFT_ERROR_ARGUMENT,
                         "position %" PRId64 " is out of range for a sequence of %zu", index,
                         length);
    }
    *position = (size_t)(index < 0 ? index + (int64_t)length : index);
    return WEFT_OK;
}

/* ---- Building and reading ---- */

weft_status run_sequence_construct(weft_context *context, const step *self)
{
    slot *output = new_sequence(context, self);
    for (size_t i = 0; i < self->input_count && step_input(context, self, i) != NULL; i++) {
        TRY(append(context, output, operand_slot(context, &self->inputs[i]),
                   self->inputs[i].space));
    }
    return WEFT_OK;
}

/* Output 0 is the first `kept` items, then `inserted` if any, then the items from `resume` on. */
static weft_status splice(weft_context *context, const step *self, size_t kept,
                          const operand *inserted, size_t resume)
{
    const slot *input = operand_slot(context, &self->inputs[0]);
    slot *output = target_slot(context, &self->outputs[0]);
    slot_share(output, input);
    output->tensor.count = kept;
    if (inserted != NULL) {
        TRY(append(context, output, operand_slot(context, inserted), inserted->space));
    }
    for (size_t i = resume; i < input->tensor.count; i++) {
        TRY(append(context, output, sequence_item(input, i), sequence_item_space(input, i)));
    }
    return WEFT_OK;
}

weft_status run_sequence_insert(weft_context *context, const step *self)
{
    const slot *input = NULL;
    size_t at = 0;
    TRY(present_input(context, self, &input));
    size_t length = input->tensor.count;
    TRY(read_position(step_input(context, self, 2), length, length + 1, &at));
    return splice(context, self, at, &self->inputs[1], at);
}

static weft_status find_item(const weft_context *context, const step *self, size_t *at)
{
    const slot *input = NULL;
    TRY(present_input(context, self, &input));
    size_t length = input->tensor.count;
    return read_position(step_input(context, self, 1), length, length, at);
}

weft_status run_sequence_erase(weft_context *context, const step *self)
{
    size_t at = 0;
    TRY(find_item(context, self, &at));
    return splice(context, self, at, NULL, at + 1);
}

weft_status run_sequence_at(weft_context *context, const step *self)
{
    size_t at = 0;
    TRY(find_item(context, self, &at));
    const slot *input = operand_slot(context, &self->inputs[0]);
    slot *output = target_slot(context, &self->outputs[0]);
    if (sequence_item_space(input, at) == self->outputs[0].space) {
        slot_share(output, sequence_item(input, at));
        return WEFT_OK;
    }
    tensor_assign(&output->tensor, &sequence_item(input, at)->tensor);
    TRY(allocate_target(context, &self->outputs[0]));
    return copy_item(context, input, at, self->outputs[0].space, &output->tensor);
}

weft_status run_sequence_length(weft_context *context, const step *self)
{
    const slot *input = NULL;
    TRY(present_input(context, self, &input));
    int64_t length = (int64_t)input->tensor.count;
    return write_scalar(context, &self->outputs[0], &length);
}

/* ---- Splitting and joining ---- */

static weft_status append_part(weft_context *context, slot *sequence, const operand *whole,
                               int32_t axis, int64_t start, int64_t count, bool keep_axis)
{
    arena *space = &context->spaces[whole->space];
    slot part = *operand_slot(context, whole);
    narrow(&part.tensor, axis, start, count, 1);
    TRY(append(context, sequence, &part, whole->space));
    slot *item = sequence_item(sequence, sequence->tensor.count - 1);
    weft_tensor *tensor = &item->tensor;
    if (!tensor_is_dense(tensor)) {
        slot_empty(item);
        TRY(arena_take(space, tensor_bytes(tensor), &item->memory));
        tensor->data = item->memory->data;
        TRY(transfer_dense(space, tensor->data, &part.tensor));
    }
    if (!keep_axis) {
        tensor->rank--;
        memmove(&tensor->dims[axis], &tensor->dims[axis + 1],
                (size_t)(tensor->rank - axis) * sizeof tensor->dims[0]);
    }
    return tensor_finish(tensor);
}

weft_status run_split_to_sequence(weft_context *context, const step *self)
{
    const slot *whole = operand_slot(context, &self->inputs[0]);
    const weft_tensor *split = step_input(context, self, 1);
    int32_t axis = 0;
    TRY(check_axis(self->numbers[0], whole->tensor.rank, &axis));
    TRY(split != NULL ? check_integers(split, "split") : WEFT_OK);
    bool listed = split != NULL && split->rank > 0;
    int64_t even = split != NULL && !listed ? integer_at(split, 0) : 1;
    bool keep_axis = split != NULL || self->numbers[1] != 0;

    slot *output = new_sequence(context, self);
    int64_t size = whole->tensor.dims[axis];
    int64_t start = 0;
    bool fits = even > 0;
    for (size_t i = 0; fits && (listed ? i < split->count : start < size); i++) {
        int64_t left = size - start;
        int64_t count = listed ? integer_at(split, i) : (even < left ? even : left);
        fits = count >= 0 && count <= left;
        if (fits) {
            TRY(append_part(context, output, &self->inputs[0], axis, start, count, keep_axis));
            start += count;
        }
    }
    if (!fits || start != size) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "its parts do not add up to axis %d of %s", axis,
                         shape_of(&whole->tensor).text);
    }
    return WEFT_OK;
}

/* The shape of the items joined along `axis`, which is a new one if they are `stacked`. */
static weft_status joined_shape(const slot *sequence, int32_t axis, bool stacked,
                                weft_tensor *joined)
{
    const weft_tensor *first = &sequence_item(sequence, 0)->tensor;
    joined->rank = first->rank + stacked;
    for (int32_t from = 0; from < first->rank; from++) {
        joined->dims[from + (stacked && from >= axis)] = first->dims[from];
    }
    joined->dims[axis] = 0;
    for (size_t i = 0; i < sequence->tensor.count; i++) {
        const weft_tensor *item = &sequence_item(sequence, i)->tensor;
        bool fits = item->rank == first->rank;
        for (int32_t other = 0; fits && other < item->rank; other++) {
            fits = item->dims[other] == first->dims[other] || (!stacked && other == axis);
        }
        if (!fits || __builtin_add_overflow(joined->dims[axis], stacked ? 1 : item->dims[axis],
                                            &joined->dims[axis])) {
            return weft_fail(WEFT_ERROR_ARGUMENT, "item %zu has shape %s, but item 0 has %s", i,
                             shape_of(item).text, shape_of(first).text);
        }
    }
    return WEFT_OK;
}

weft_status run_concat_from_sequence(weft_context *context, const step *self)
{
    const slot *input = NULL;
    TRY(present_input(context, self, &input));
    if (input->tensor.count == 0) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "the sequence is empty, so the result has no shape");
    }
    bool stacked = self->numbers[1] != 0;
    int32_t rank = sequence_item(input, 0)->tensor.rank + stacked;
    int32_t axis = 0;
    TRY(tensor_check_rank((size_t)rank));
    TRY(check_axis(self->numbers[0], rank, &axis));
    weft_tensor *joined = &target_slot(context, &self->outputs[0])->tensor;
    TRY(joined_shape(input, axis, stacked, joined));
    TRY(allocate_target(context, &self->outputs[0]));
    if (joined->count == 0) {
        return WEFT_OK;
    }

    int64_t start = 0;
    for (size_t i = 0; i < input->tensor.count; i++) {
        weft_tensor place = sequence_item(input, i)->tensor;
        for (int32_t own = 0; own < place.rank; own++) {
            place.strides[own] = joined->strides[own + (stacked && own >= axis)];
        }
        place.data = (char *)joined->data +
                     start * joined->strides[axis] * (int64_t)tensor_item_size(joined);
        TRY(copy_item(context, input, i, self->outputs[0].space, &place));
        start += stacked ? 1 : place.dims[axis];
    }
    return WEFT_OK;
}

/* ---- Optional values ---- */

weft_status run_optional(weft_context *context, const step *self)
{
    const slot *input = operand_slot(context, &self->inputs[0]);
    slot *output = target_slot(context, &self->outputs[0]);
    if (input != NULL) {
        slot_share(output, input);
    } else {
        output->tensor.rank = RANK_ABSENT;
    }
    return WEFT_OK;
}

weft_status run_optional_has_element(weft_context *context, const step *self)
{
    const weft_tensor *input = step_input(context, self, 0);
    uint8_t present = input != NULL && input->rank != RANK_ABSENT;
    return write_scalar(context, &self->outputs[0], &present);
}

weft_status run_optional_get_element(weft_context *context, const step *self)
{
    const slot *input = NULL;
    TRY(present_input(context, self, &input));
    return run_optional(context, self);
}
