/* The core's Attention node, as docs/providers.md defines it. */
#include "providers/common/shape.h"
#include "providers/cpu-blas/attention/scores.h"

enum {
    QUERIES,
    KEYS,
    VALUES,
    BIAS,
    MASK,
    LATE_BIAS,
    FACTOR,
    OTHER_FACTOR,
    DIVISOR,
    KEY_SHAPE,
    VALUE_SHAPE,
    UNFOLDED_SHAPE,
    FOLDED_SHAPE,
    KEY_ROWS,
    VALUE_ROWS,
    INPUTS
};

typedef struct attention_state {
    multiplier multiplier;
    float scale;
    float fill;
    bool fills_where_true;
    bool transposed_keys;
    bool zeroes_nan;
    int64_t allows_zero; /* a bit for each of the shapes */
    size_t order_count;  /* of the output's axes; 0 to leave them as they are */
    int32_t order[WEFT_MAX_RANK];
} attention_state;

static const char *supports_attention(const weft_setup *setup)
{
    const char *mismatch = check_types(setup, "FFFFbFFFFl>F");
    if (mismatch == NULL && host->input_type(setup->node, QUERIES) != WEFT_FLOAT32) {
        return "there is a kernel for float32 only";
    }
    return mismatch;
}

static weft_status read_order(const weft_node *node, attention_state *state)
{
    const int64_t *axes = host->attribute_ints(node, "perm", &state->order_count);
    TRY(check_result_rank(state->order_count));
    uint32_t used = 0;
    for (size_t i = 0; i < state->order_count; i++) {
        if (axes[i] < 0 || (size_t)axes[i] >= state->order_count || (used >> axes[i] & 1) != 0) {
            return host->fail(WEFT_ERROR_MODEL, "perm must name each of its %zu axes once",
                              state->order_count);
        }
        used |= 1U << axes[i];
        state->order[i] = (int32_t)axes[i];
    }
    return WEFT_OK;
}

static weft_status prepare_attention(weft_setup *setup)
{
    const weft_node *node = setup->node;
    attention_state state = {
        .scale = host->attribute_float(node, "scale", 1.0F),
        .fill = host->attribute_float(node, "fill", 0.0F),
        .fills_where_true = host->attribute_int(node, "fill_where", 0) != 0,
        .transposed_keys = host->attribute_int(node, "transposed_keys", 0) != 0,
        .zeroes_nan = host->attribute_int(node, "zero_nan", 0) != 0,
        .allows_zero = host->attribute_int(node, "allowzero", 0),
    };
    TRY(read_order(node, &state));
    TRY(choose_multiplier(&state.multiplier, setup->instance, WEFT_FLOAT32));
    return keep_state(setup, &state, sizeof state);
}

/* ---- Shapes ---- */

static weft_status cannot_attend(const attention *job, const char *why)
{
    return host->fail(WEFT_ERROR_ARGUMENT,
                      "the queries are %s, the %skeys %s and the values %s: %s",
                      shown(&job->queries.shape).text, job->transposed_keys ? "transposed " : "",
                      shown(&job->keys.shape).text, shown(&job->values.shape).text, why);
}

static weft_status shape_scores(attention *job, weft_tensor *scores)
{
    const weft_tensor *queries = &job->queries.shape;
    const weft_tensor *keys = &job->keys.shape;
    if (queries->rank < 2 || keys->rank < 2 || job->values.shape.rank < 2) {
        return cannot_attend(job, "each needs at least two axes");
    }
    job->depth = (size_t)size_from_back(queries, 1);
    if (size_from_back(keys, job->transposed_keys ? 2 : 1) != (int64_t)job->depth) {
        return cannot_attend(job, "a key must be as long as a query");
    }
    *scores = *queries;
    scores->dims[scores->rank - 1] = size_from_back(keys, job->transposed_keys ? 1 : 2);
    if (!broadcast_axes(scores, keys, 2)) {
        return cannot_attend(job, "their leading axes must be equal or 1");
    }
    return WEFT_OK;
}

static shape_request request_in(const weft_call *call, size_t input)
{
    const uint64_t bits = (uint64_t)((const attention_state *)call->state)->allows_zero;
    return (shape_request){call->inputs[input], (bits >> (input - KEY_SHAPE) & 1) != 0};
}

static weft_status add_edits(const weft_call *call, attention *job, weft_tensor *scores)
{
    const attention_state *state = call->state;
    const weft_tensor *const *inputs = call->inputs;
    if (inputs[BIAS] != NULL && (inputs[UNFOLDED_SHAPE] != NULL || inputs[FOLDED_SHAPE] != NULL)) {
        TRY(add_folded_bias(job, scores, inputs[BIAS], request_in(call, UNFOLDED_SHAPE),
                            request_in(call, FOLDED_SHAPE)));
    } else {
        TRY(add_edit(job, scores, inputs[BIAS], EDIT_ADD, 0.0F));
    }
    TRY(add_edit(job, scores, inputs[MASK],
                 state->fills_where_true ? EDIT_FILL_WHERE : EDIT_FILL_UNLESS, state->fill));
    return add_edit(job, scores, inputs[LATE_BIAS], EDIT_ADD, 0.0F);
}

static weft_status shape_result(attention *job, const weft_tensor *scores)
{
    const weft_tensor *values = &job->values.shape;
    job->query_count = (size_t)size_from_back(scores, 2);
    job->key_count = (size_t)size_from_back(scores, 1);
    job->width = (size_t)size_from_back(values, 1);
    if (size_from_back(values, 2) != (int64_t)job->key_count) {
        return cannot_attend(job, "there must be a value for each key");
    }
    job->out = plain_stack(scores);
    job->out.shape.dims[scores->rank - 1] = (int64_t)job->width;
    if (!broadcast_axes(&job->out.shape, values, 2)) {
        return cannot_attend(job, "their leading axes must be equal or 1");
    }
    return WEFT_OK;
}

/* Fills in all but the scale and where the output lies. */
static weft_status describe_job(const weft_call *call, attention *job)
{
    const attention_state *state = call->state;
    const weft_tensor *const *inputs = call->inputs;
    job->multiplier = &state->multiplier;
    job->transposed_keys = state->transposed_keys;
    job->zeroes_nan = state->zeroes_nan;
    job->edit_count = 0;
    job->has_whole_scores = false;
    job->queries = plain_stack(inputs[QUERIES]);
    TRY(open_stack(&job->keys, inputs[KEYS], inputs[KEY_ROWS], request_in(call, KEY_SHAPE)));
    TRY(open_stack(&job->values, inputs[VALUES], inputs[VALUE_ROWS],
                   request_in(call, VALUE_SHAPE)));

    weft_tensor scores = {0};
    TRY(shape_scores(job, &scores));
    TRY(add_edits(call, job, &scores));
    return shape_result(job, &scores);
}

/* The axis of the result that becomes the output's `axis`. */
static int32_t source_axis(const attention_state *state, int32_t axis)
{
    return state->order_count > 0 ? state->order[axis] : axis;
}

static weft_status reshape_attention(weft_call *call)
{
    const attention_state *state = call->state;
    for (size_t i = FACTOR; i <= DIVISOR; i++) {
        TRY(call->inputs[i] != NULL ? check_scalar(call->inputs[i], "a scale") : WEFT_OK);
    }
    attention job;
    TRY(describe_job(call, &job));
    const weft_tensor *result = &job.out.shape;
    if (state->order_count > 0 && state->order_count != (size_t)result->rank) {
        return host->fail(WEFT_ERROR_ARGUMENT, "perm has %zu axes, but the result's shape is %s",
                          state->order_count, shown(result).text);
    }
    bool empty = false;
    call->outputs[0]->rank = result->rank;
    for (int32_t axis = 0; axis < result->rank; axis++) {
        call->outputs[0]->dims[axis] = result->dims[source_axis(state, axis)];
        empty |= result->dims[axis] == 0;
    }
    if (empty) {
        return WEFT_OK;
    }
    size_t floats = attention_floats(&job, call->threads);
    reserve_floats(&floats, 1, operand_floats(&job));
    return request_scratch(call, floats, sizeof(float));
}

/* ---- Running ---- */

static double number_or_one(const weft_tensor *scalar)
{
    return scalar != NULL ? *(const float *)scalar->data : 1.0;
}

static weft_status run_attention(weft_call *call)
{
    const attention_state *state = call->state;
    const weft_tensor *out = call->outputs[0];
    attention job;
    TRY(describe_job(call, &job));
    job.scale =
        (float)(state->scale * number_or_one(call->inputs[FACTOR]) *
                number_or_one(call->inputs[OTHER_FACTOR]) / number_or_one(call->inputs[DIVISOR]));
    job.out.stored = *out;
    for (int32_t axis = 0; axis < out->rank; axis++) {
        job.out.stored.dims[source_axis(state, axis)] = out->dims[axis];
        job.out.stored.strides[source_axis(state, axis)] = out->strides[axis];
    }

    settle_operands(call, &job, (float *)call->scratch + attention_floats(&job, call->threads));
    return attend(call, &job, call->scratch);
}

weft_status register_attention(weft_registry *registry)
{
    static const weft_kernel kernel = {
        .domain = "weft",
        .op = "Attention",
        .last_opset = 1,
        .required_inputs = VALUES + 1,
        .max_inputs = INPUTS,
        .max_outputs = 1,
        .shape_inputs = WEFT_INPUT(INPUTS) - WEFT_INPUT(KEY_SHAPE),
        .strided_inputs = WEFT_INPUT(LATE_BIAS + 1) - 1,
        .supports = supports_attention,
        .prepare = prepare_attention,
        .reshape = reshape_attention,
        .run = run_attention,
    };
    TRY(add_kernels(registry, &kernel, 1));
    return register_rotary(registry);
}
