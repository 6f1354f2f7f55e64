/* TensorScatter: writes new positions into each row of a cache, in place where it can. */
#include "providers/common/shape.h"
#include "providers/cpu-blas/ops/copy.h"
#include "providers/cpu-blas/ops/ops.h"

typedef struct cache_update {
    int64_t axis;
    size_t is_circular;
} cache_update;

static weft_status prepare_tensor_scatter(weft_setup *setup)
{
    cache_update state = {.axis = host->attribute_int(setup->node, "axis", -2)};
    TRY(read_choice(setup->node, "mode", "linear|circular", &state.is_circular));
    return keep_state(setup, &state, sizeof state);
}

static weft_status reshape_tensor_scatter(weft_call *call)
{
    const cache_update *state = call->state;
    const weft_tensor *cache = call->inputs[0];
    const weft_tensor *update = call->inputs[1];
    const weft_tensor *starts = call->inputs[2];
    TRY(check_axis(state->axis, cache->rank));
    const int32_t axis = from_front(state->axis, cache->rank);
    bool fits = axis > 0 && update->rank == cache->rank;
    for (int32_t i = 0; fits && i < cache->rank; i++) {
        fits = i == axis ? update->dims[i] <= cache->dims[i] : update->dims[i] == cache->dims[i];
    }
    if (!fits) {
        return host->fail(WEFT_ERROR_ARGUMENT,
                          "an update of %s does not fit into a cache of %s along axis %d",
                          shown(update).text, shown(cache).text, axis);
    }
    if (starts != NULL && starts->count != (size_t)cache->dims[0]) {
        return host->fail(WEFT_ERROR_ARGUMENT, "write_indices is %s, but the cache is %s",
                          shown(starts).text, shown(cache).text);
    }
    copy_shape(call->outputs[0], cache);
    return WEFT_OK;
}

static void write_positions(const weft_call *call, int32_t axis, int64_t row, int64_t to_first,
                            int64_t from_first, int64_t count)
{
    weft_tensor to = *call->outputs[0];
    weft_tensor from = *call->inputs[1];
    if (count > 0) {
        narrow_view(&to, 0, row, 1);
        narrow_view(&from, 0, row, 1);
        narrow_view(&to, axis, to_first, count);
        narrow_view(&from, axis, from_first, count);
        copy_tensor(call, &to, &from);
    }
}

static int64_t start_of(const weft_call *call, int64_t row)
{
    return call->inputs[2] != NULL ? integer_at(call->inputs[2], (size_t)row) : 0;
}

static weft_status run_tensor_scatter(weft_call *call)
{
    const cache_update *state = call->state;
    const weft_tensor *out = call->outputs[0];
    const int32_t axis = from_front(state->axis, out->rank);
    const int64_t room = out->dims[axis];
    const int64_t count = call->inputs[1]->dims[axis];
    for (int64_t row = 0; row < out->dims[0]; row++) {
        const int64_t start = start_of(call, row);
        if (start < 0 || (!state->is_circular && start > room - count)) {
            return host->fail(WEFT_ERROR_ARGUMENT,
                              "write_indices[%" PRId64 "] is %" PRId64 ", but %" PRId64
                              " positions must fit into %" PRId64,
                              row, start, count, room);
        }
    }
    if (out->data != call->inputs[0]->data) {
        copy_tensor(call, out, call->inputs[0]);
    }
    for (int64_t row = 0; row < out->dims[0]; row++) {
        const int64_t start = start_of(call, row) % room;
        const int64_t before_end = count < room - start ? count : room - start;
        write_positions(call, axis, row, start, 0, before_end);
        write_positions(call, axis, row, 0, before_end, count - before_end);
    }
    return WEFT_OK;
}

weft_status register_tensor_scatter(weft_registry *registry)
{
    static const weft_kernel kernel = {
        .op = "TensorScatter",
        ARITY(2, 3, 1),
        SIGNATURE("AAi>A"),
        .strided_inputs = WEFT_INPUT(0) | WEFT_INPUT(1),
        .in_place_inputs = WEFT_INPUT(0),
        .prepare = prepare_tensor_scatter,
        .reshape = reshape_tensor_scatter,
        .run = run_tensor_scatter,
    };
    return add_kernels(registry, &kernel, 1);
}
