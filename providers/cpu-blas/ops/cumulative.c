/* CumSum and CumProd. Floats accumulate in float64, as they do in PyTorch. */
#include "providers/common/ops/cumulative.h"
#include "providers/cpu-blas/ops/convert.h"
#include "providers/cpu-blas/ops/ops.h"
#include "providers/cpu-blas/ops/walk.h"

enum {
    ELEMENT_COST = 8
};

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

static void scan_span(const void *user, const walk_span *span)
{
    const weft_call *call = user;
    const cumulation *state = call->state;
    const weft_tensor *in = call->inputs[0];
    const int32_t axis = cumulative_axis(call);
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
    tensor_walk lanes;
    walk_lanes(&lanes, (const weft_tensor *[]){call->outputs[0], in}, 2, cumulative_axis(call));
    walk_parallel(call, &lanes, ELEMENT_COST * (size_t)in->dims[cumulative_axis(call)], scan_span,
                  call);
    return WEFT_OK;
}

#define ACCUMULATES                                                                                \
    .strided_inputs = WEFT_INPUT(0), .reshape = reshape_cumulative, .run = run_cumulative

static const weft_kernel kernels[] = {
    {CUMULATIVE_OPERATOR("CumSum"), ACCUMULATES},
    {CUMULATIVE_OPERATOR("CumProd"), ACCUMULATES},
};

weft_status register_cumulative(weft_registry *registry)
{
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
