/* Shapes and strides. */
#ifndef CORE_BASE_TENSOR_H
#define CORE_BASE_TENSOR_H

#include <stdbool.h>

#include <weft/provider.h>
#include <weft/weft.h>

weft_status tensor_check_rank(size_t rank);

/* Checks type, rank and dims, and derives `count` and dense strides from them. */
weft_status tensor_finish(weft_tensor *tensor);

/* A dense tensor of this type and shape, with no data. */
weft_status tensor_init(weft_tensor *tensor, weft_type type, size_t rank, const int64_t *dims);

size_t tensor_item_size(const weft_tensor *tensor);
size_t tensor_bytes(const weft_tensor *tensor);

/* A copy of a dense host tensor's elements that stands alone: strings' bytes follow the elements.
 */
weft_status tensor_stored_bytes(const weft_tensor *tensor, size_t *bytes);
void tensor_store(const weft_tensor *tensor, void *to);

bool tensor_is_dense(const weft_tensor *tensor);
bool tensor_same_shape(const weft_tensor *a, const weft_tensor *b);

/* Everything but `size`, and of the arrays only what the rank uses. */
static inline void tensor_assign(weft_tensor *to, const weft_tensor *from)
{
    to->type = from->type;
    to->rank = from->rank;
    to->data = from->data;
    to->count = from->count;
    for (int32_t axis = 0; axis < from->rank; axis++) {
        to->dims[axis] = from->dims[axis];
        to->strides[axis] = from->strides[axis];
    }
}

/* "[2,3]", for messages. Lives to the end of the full expression: shape_of(tensor).text */
typedef struct shape_text {
    char text[WEFT_MAX_RANK * 21 + 3];
} shape_text;

shape_text shape_of(const weft_tensor *tensor);

#endif
