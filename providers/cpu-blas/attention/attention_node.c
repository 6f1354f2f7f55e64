/* The core's Attention node, as docs/core-nodes.md defines it. */
#include "providers/common/shape.h"
#include "providers/cpu-blas/attention/scores.h"

typedef struct attention_state {
    attention_attributes attributes;
    multiplier multiplier;
} attention_state;

static const char *supports_attention(const weft_setup *setup)
{
    const char *mismatch = check_types(setup, ATTENTION_TYPES);
    if (mismatch == NULL && host->input_type(setup->node, ATTENTION_QUERIES) != WEFT_FLOAT32) {
        return "there is a kernel for float32 only";
    }
    return mismatch;
}

static weft_status prepare_attention(weft_setup *setup)
{
    attention_state state;
    TRY(read_attention(setup->node, &state.attributes));
    TRY(choose_multiplier(&state.multiplier, setup->instance, WEFT_FLOAT32));
    return keep_state(setup, &state, sizeof state);
}

static weft_status reshape_attention(weft_call *call)
{
    const multiplier *by = &((const attention_state *)call->state)->multiplier;
    attention job;
    TRY(shape_attention(call, &job));
    TRY(check_rows(&job.keys));
    TRY(check_rows(&job.values));
    const size_t count = count_elements(&job.out.shape);
    if (count == 0 || count == SIZE_MAX) { /* the core reports one that is too large */
        return WEFT_OK;
    }
    size_t floats = attention_floats(&job, by, call->threads);
    reserve_floats(&floats, 1, operand_floats(&job, by));
    return request_scratch(call, floats, sizeof(float));
}

static weft_status run_attention(weft_call *call)
{
    const attention_state *state = call->state;
    const multiplier *by = &state->multiplier;
    attention job;
    TRY(open_attention(call, &job));
    settle_operands(call, &job, by,
                    (float *)call->scratch + attention_floats(&job, by, call->threads));
    return attend(call, &job, by, call->scratch);
}

weft_status register_attention(weft_registry *registry)
{
    static const weft_kernel kernel = {
        ATTENTION_NODE,
        .shape_inputs = ATTENTION_HOST_INPUTS | WEFT_INPUT(ATTENTION_KEY_ROWS) |
                        WEFT_INPUT(ATTENTION_VALUE_ROWS),
        .supports = supports_attention,
        .prepare = prepare_attention,
        .reshape = reshape_attention,
        .run = run_attention,
    };
    TRY(add_kernels(registry, &kernel, 1));
    return register_rotary(registry);
}
