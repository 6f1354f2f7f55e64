/* CumSum and CumProd. Floats accumulate in float64, as they do in PyTorch. */
#include <string.h>

#include "providers/common/shape.h"
#include "providers/cpu-blas/ops/convert.h"
#include "providers/cpu-blas/ops/ops.h"
#include "providers/cpu-blas/ops/walk.h"

enum {
    ELEMENT_COST = 8
};

typedef struct cumulation {
    bool multiplies;
    bool exclusive;
    bool reverse;
} cumulation;

static void scan_floats(const cumulation *state, double *values, size_t count, double *carry)
{
    double total = *carry;
    for (size_t i = 0; i < count; i++) {
        double next = state->multiplies ? total * values[i] : total + values[i];
        values[i] = state->exclusive ? total : next;
        total = next;
    }
    *carry = total;
}

static void scan_integers(const cumulation *state, uint64_t *values, size_t count, uint64_t *carry)
{
    uint64_t total = *carry;
    for (size_t i = 0; i < count; i++) {
        uint64_t next = state->multiplies ? total * values[i] : total + values[i];
        values[i] = state->exclusive ? total : next;
        total = next;
    }
    *carry = total;
}

static void scan_lane(const cumulation *state, strip to, strip from, size_t length)
{
    chunk values;
    const strip wide = {&values, is_floating(from.type) ? WEFT_FLOAT64 : wide_type(from.type), 1};
    double floating_carry = state->multiplies;
    uint64_t integer_carry = state->multiplies;
    for (size_t done = 0; done < length; done += CHUNK) {
        size_t count = at_most(length - done, CHUNK);
        convert_elements(wide, strip_from(from, done), count);
        if (wide.type == WEFT_FLOAT64) {
            scan_floats(state, values.float64, count, &floating_carry);
        } else {
            scan_integers(state, values.uint64, count, &integer_carry);
        }
        convert_elements(strip_from(to, done), wide, count);
    }
}

static int32_t axis_of(const weft_call *call)
{
    return from_front(integer_at(call->inputs[1], 0), call->inputs[0]->rank);
}

static void scan_span(const void *user, const walk_span *span)
{
    const weft_call *call = user;
    const cumulation *state = call->state;
    const weft_tensor *in = call->inputs[0];
    const int32_t axis = axis_of(call);
    const size_t length = (size_t)in->dims[axis];
    for (size_t i = 0; i < span->count; i++) {
        strip to = {span_at(span, 0, i, in->type), in->type, call->outputs[0]->strides[axis]};
        strip from = {span_at(span, 1, i, in->type), in->type, in->strides[axis]};
        if (state->reverse) {
            to = strip_reversed(to, length);
            from = strip_reversed(from, length);
        }
        scan_lane(state, to, from, length);
    }
}

static weft_status run_cumulative(weft_call *call)
{
    const weft_tensor *in = call->inputs[0];
    TRY(check_scalar(call->inputs[1], "axis"));
    TRY(check_axis(integer_at(call->inputs[1], 0), in->rank));
    tensor_walk lanes;
    walk_lanes(&lanes, (const weft_tensor *[]){call->outputs[0], in}, 2, axis_of(call));
    walk_parallel(call, &lanes, ELEMENT_COST * (size_t)in->dims[axis_of(call)], scan_span, call);
    return WEFT_OK;
}

static weft_status prepare_cumulative(weft_setup *setup)
{
    cumulation state = {
        .multiplies = strcmp(host->node_op(setup->node), "CumProd") == 0,
        .exclusive = host->attribute_int(setup->node, "exclusive", 0) != 0,
        .reverse = host->attribute_int(setup->node, "reverse", 0) != 0,
    };
    return keep_state(setup, &state, sizeof state);
}

#define ACCUMULATES                                                                                \
    SIGNATURE("Ni>N"), .required_inputs = 2, .max_inputs = 2, .max_outputs = 1,                    \
                       .strided_inputs = WEFT_ALL_INPUTS, .prepare = prepare_cumulative,           \
                       .run = run_cumulative

static const weft_kernel kernels[] = {
    {.op = "CumSum", ACCUMULATES},
    {.op = "CumProd", ACCUMULATES},
};

weft_status register_cumulative(weft_registry *registry)
{
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
