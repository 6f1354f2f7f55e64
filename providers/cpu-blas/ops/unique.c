/* Unique, of the elements or of the slices along an axis. All NaNs count as one value. */
#include <string.h>

#include "providers/common/shape.h"
#include "providers/cpu-blas/ops/copy.h"
#include "providers/cpu-blas/ops/ops.h"
#include "providers/cpu-blas/ops/sort_key.h"

#define NO_AXIS INT64_MIN
enum {
    VALUES,
    FIRSTS,
    INVERSE,
    COUNTS,
    OUTPUTS
};

typedef struct unique_state {
    int64_t axis;
    bool sorted;
} unique_state;

/* The input as [outer, count, inner], where each position on the middle axis is an item. */
typedef struct item_list {
    size_t outer;
    size_t count;
    size_t inner;
    uint64_t *keys; /* one for each element */
} item_list;

static item_list items_of(const weft_call *call)
{
    const unique_state *state = call->state;
    const weft_tensor *in = call->inputs[0];
    if (state->axis == NO_AXIS) {
        return (item_list){1, in->count, 1, call->scratch};
    }
    int32_t axis = from_front(state->axis, in->rank);
    size_t outer = in->count > 0 ? count_between(in, 0, axis) : 0;
    return (item_list){outer, (size_t)in->dims[axis], count_between(in, axis + 1, in->rank),
                       call->scratch};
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

static weft_status allocate_outputs(weft_call *call, size_t count, size_t distinct)
{
    const unique_state *state = call->state;
    for (size_t i = 0; i < OUTPUTS; i++) {
        weft_tensor *out = call->outputs[i];
        if (out == NULL) {
            continue;
        }
        int32_t axis = 0;
        out->rank = 1;
        if (i == VALUES && state->axis != NO_AXIS) {
            copy_shape(out, call->inputs[0]);
            axis = from_front(state->axis, out->rank);
        }
        out->dims[axis] = (int64_t)(i == INVERSE ? count : distinct);
        TRY(host->allocate_output(call, i));
    }
    return WEFT_OK;
}

static void copy_items(const weft_call *call, const item_list *items, const size_t *order,
                       size_t distinct)
{
    const size_t bytes = items->inner * element_size(call->inputs[0]->type);
    const char *in = call->inputs[0]->data;
    char *out = call->outputs[VALUES]->data;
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
        return allocate_outputs(call, 0, 0);
    }
    size_t *order = (size_t *)(items.keys + in->count);
    size_t *leaders = order + items.count;
    size_t *places = leaders + items.count; /* of each leader in the output */
    make_sort_keys(items.keys, (strip){in->data, in->type, 1}, in->count);
    size_t distinct = find_leaders(&items, state->sorted, order, leaders);
    TRY(allocate_outputs(call, items.count, distinct));

    if (call->outputs[VALUES] != NULL) {
        copy_items(call, &items, order, distinct);
    }
    int64_t *firsts = integers_of(call, FIRSTS);
    int64_t *inverse = integers_of(call, INVERSE);
    int64_t *counts = integers_of(call, COUNTS);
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

static weft_status prepare_unique(weft_setup *setup)
{
    unique_state state = {
        .axis = host->attribute_int(setup->node, "axis", NO_AXIS),
        .sorted = host->attribute_int(setup->node, "sorted", 1) != 0,
    };
    return keep_state(setup, &state, sizeof state);
}

static weft_status reshape_unique(weft_call *call)
{
    const unique_state *state = call->state;
    const weft_tensor *in = call->inputs[0];
    if (state->axis != NO_AXIS) {
        TRY(check_axis(state->axis, in->rank));
    }
    for (size_t i = 0; i < OUTPUTS; i++) {
        if (call->outputs[i] != NULL) {
            call->outputs[i]->rank = WEFT_UNKNOWN_RANK;
        }
    }
    size_t longest = in->count > 0 ? in->count : items_of(call).count;
    return request_scratch(call, longest, sizeof(uint64_t) + 3 * sizeof(size_t));
}

weft_status register_unique(weft_registry *registry)
{
    static const weft_kernel kernel = {
        .op = "Unique",
        SIGNATURE("R>Rl"),
        .required_inputs = 1,
        .max_inputs = 1,
        .max_outputs = OUTPUTS,
        .prepare = prepare_unique,
        .reshape = reshape_unique,
        .run = run_unique,
    };
    return add_kernels(registry, &kernel, 1);
}
