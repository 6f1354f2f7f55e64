/* Unique, of the elements or of the slices along an axis. All NaNs count as one value. */
#include <string.h>

#include "providers/common/ops/subsets.h"
#include "providers/cpu-blas/ops/copy.h"
#include "providers/cpu-blas/ops/ops.h"
#include "providers/cpu-blas/ops/sort_key.h"

/* An item_axis, and what its items are compared by. */
typedef struct item_list {
    size_t outer;
    size_t count;
    size_t inner;
    uint64_t *keys; /* one for each element */
} item_list;

static item_list items_of(const weft_call *call)
{
    const unique_state *state = call->state;
    const item_axis items = find_items(call->inputs[0], state->axis);
    return (item_list){items.outer, items.count, items.inner, call->scratch};
}

static int compare_items(const item_list *items, size_t a, size_t b)
{
    for (size_t outer = 0; outer < items->outer; outer++) {
        const uint64_t *left = items->keys + (outer * items->count + a) * items->inner;
        const uint64_t *right = items->keys + (outer * items->count + b) * items->inner;
        for (size_t i = 0; i < items->inner; i++) {
            if (left[i] != right[i]) {
                return left[i] < right[i] ? -1 : 1;
            }
        }
    }
    return 0;
}

/* A stable merge sort of item numbers. qsort() may allocate, and takes no context. */
static void sort_items(const item_list *items, size_t *order, size_t count, size_t *spare)
{
    for (size_t width = 1; width < count; width *= 2) {
        for (size_t start = 0; start + width < count; start += 2 * width) {
            memcpy(spare, order + start, width * sizeof *spare);
            size_t end = at_most(start + 2 * width, count);
            size_t left = 0;
            size_t right = start + width;
            for (size_t place = start; left < width; place++) {
                bool takes_right =
                    right < end && compare_items(items, order[right], spare[left]) < 0;
                order[place] = takes_right ? order[right++] : spare[left++];
            }
        }
    }
}

/*
 * Sets each item's leader, which is the first item that equals it. Lists the leaders in `order`,
 * as they go in the output, and returns their number.
 */
static size_t find_leaders(const item_list *items, bool sorted, size_t *order, size_t *leaders)
{
    for (size_t i = 0; i < items->count; i++) {
        order[i] = i;
    }
    sort_items(items, order, items->count, leaders);
    size_t distinct = 0;
    for (size_t i = 0; i < items->count; i++) {
        size_t item = order[i];
        if (distinct == 0 || compare_items(items, item, order[distinct - 1]) != 0) {
            order[distinct++] = item;
        }
        leaders[item] = order[distinct - 1];
    }
    for (size_t i = 0, listed = 0; !sorted && i < items->count; i++) {
        if (leaders[i] == i) {
            order[listed++] = i;
        }
    }
    return distinct;
}

static void copy_items(const weft_call *call, const item_list *items, const size_t *order,
                       size_t distinct)
{
    const size_t bytes = items->inner * element_size(call->inputs[0]->type);
    const char *in = call->inputs[0]->data;
    char *out = call->outputs[UNIQUE_VALUES]->data;
    for (size_t outer = 0; outer < items->outer; outer++) {
        for (size_t i = 0; i < distinct; i++) {
            memcpy(out + (outer * distinct + i) * bytes,
                   in + (outer * items->count + order[i]) * bytes, bytes);
        }
    }
}

static int64_t *integers_of(const weft_call *call, size_t output)
{
    return call->outputs[output] != NULL ? call->outputs[output]->data : NULL;
}

static weft_status run_unique(weft_call *call)
{
    const unique_state *state = call->state;
    const weft_tensor *in = call->inputs[0];
    const item_list items = items_of(call);
    if (items.count == 0) {
        return allocate_unique(call, 0, 0);
    }
    size_t *order = (size_t *)(items.keys + in->count);
    size_t *leaders = order + items.count;
    size_t *places = leaders + items.count; /* of each leader in the output */
    make_sort_keys(items.keys, (strip){in->data, in->type, 1}, in->count);
    size_t distinct = find_leaders(&items, state->sorted, order, leaders);
    TRY(allocate_unique(call, items.count, distinct));

    if (call->outputs[UNIQUE_VALUES] != NULL) {
        copy_items(call, &items, order, distinct);
    }
    int64_t *firsts = integers_of(call, UNIQUE_FIRSTS);
    int64_t *inverse = integers_of(call, UNIQUE_INVERSE);
    int64_t *counts = integers_of(call, UNIQUE_COUNTS);
    for (size_t i = 0; i < distinct; i++) {
        places[order[i]] = i;
        if (firsts != NULL) {
            firsts[i] = (int64_t)order[i];
        }
        if (counts != NULL) {
            counts[i] = 0;
        }
    }
    for (size_t i = 0; i < items.count; i++) {
        if (inverse != NULL) {
            inverse[i] = (int64_t)places[leaders[i]];
        }
        if (counts != NULL) {
            counts[places[leaders[i]]]++;
        }
    }
    return WEFT_OK;
}

static weft_status reshape_with_keys(weft_call *call)
{
    const weft_tensor *in = call->inputs[0];
    TRY(reshape_unique(call));
    size_t longest = in->count > 0 ? in->count : items_of(call).count;
    return request_scratch(call, longest, sizeof(uint64_t) + 3 * sizeof(size_t));
}

static const weft_kernel kernels[] = {
    {UNIQUE_OPERATOR, .reshape = reshape_with_keys, .run = run_unique},
};

weft_status register_unique(weft_registry *registry)
{
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
