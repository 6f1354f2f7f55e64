/* Cast, CastLike, and weft::Dense, which is a cast of a view to its own type. */
#include "providers/common/shape.h"
#include "providers/cpu-blas/ops/copy.h"
#include "providers/cpu-blas/ops/ops.h"
#include "providers/cpu-blas/ops/small_types.h"

/* The state of a cast to or from a small type. The others have none. */
typedef struct small_cast {
    small_rounding rounding;
    scalar values[UINT8_MAX + 1]; /* of each code of a small input */
} small_cast;

static bool involves_small(weft_type from, weft_type to)
{
    return from != to && (is_small(from) || is_small(to));
}

/* The output is dense. */
static void cast_small_chunk(const small_cast *state, strip to, strip from, size_t count)
{
    chunk decoded;
    chunk carried;
    if (is_small(from.type)) {
        const uint8_t *codes = from.data;
        for (size_t i = 0; i < count; i++) {
            decoded.uint64[i] = state->values[codes[(ptrdiff_t)i * from.step]].uint64;
        }
        from = (strip){&decoded, small_carrier(from.type), 1};
    }
    if (is_small(to.type)) {
        convert_elements((strip){&carried, small_carrier(to.type), 1}, from, count);
        small_encode(to.type, state->rounding, &carried, to.data, count);
    } else {
        convert_elements(to, from, count);
    }
}

static void cast_span(const void *user, const walk_span *span)
{
    const weft_call *call = user;
    const strip to = {span->data[0], call->outputs[0]->type, 1};
    const strip from = {span->data[1], call->inputs[0]->type, span->steps[1]};
    if (!involves_small(from.type, to.type)) {
        convert_elements(to, from, span->count);
        return;
    }
    for (size_t done = 0; done < span->count; done += CHUNK) {
        cast_small_chunk(call->state, strip_from(to, done), strip_from(from, done),
                         at_most(span->count - done, CHUNK));
    }
}

static weft_status run_cast(weft_call *call)
{
    tensor_walk walk;
    walk_tensors(&walk, (const weft_tensor *[]){call->outputs[0], call->inputs[0]}, 2);
    if (call->outputs[0]->type == call->inputs[0]->type) {
        copy_walk(call, &walk);
    } else {
        walk_parallel(call, &walk, 2, cast_span, call);
    }
    return WEFT_OK;
}

static weft_status prepare_cast(weft_setup *setup)
{
    const weft_node *node = setup->node;
    const weft_type from = host->input_type(node, 0);
    if (!involves_small(from, host->output_type(node, 0))) {
        return WEFT_OK;
    }
    small_cast state = {.rounding = {
                            .saturates = host->attribute_int(node, "saturate", 1) != 0,
                            .saturates_fnuz_infinity = host->node_opset(node) >= 24,
                            .mode = round_mode_of(node),
                        }};
    for (size_t code = 0; is_small(from) && code < COUNT_OF(state.values); code++) {
        state.values[code] = small_decode(from, (uint8_t)code);
    }
    return keep_state(setup, &state, sizeof state);
}

#define CASTS(inputs)                                                                              \
    .required_inputs = (inputs), .max_inputs = (inputs), .max_outputs = 1,                         \
    .strided_inputs = WEFT_ALL_INPUTS, .supports = supports_cast, .prepare = prepare_cast,         \
    .run = run_cast

static const weft_kernel kernels[] = {
    {.op = "Cast", .first_opset = 6, CASTS(1)},
    {.op = "CastLike", CASTS(2)},
    {.domain = "weft", .op = "Dense", .first_opset = 1, .last_opset = 1, CASTS(1)},
};

weft_status register_cast(weft_registry *registry)
{
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
