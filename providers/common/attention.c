#include "providers/common/attention.h"

#include <string.h>

static weft_status read_order(const weft_node *node, attention_attributes *attributes)
{
    const int64_t *axes = host->attribute_ints(node, "perm", &attributes->order_count);
    TRY(check_result_rank(attributes->order_count));
    uint32_t used = 0;
    for (size_t i = 0; i < attributes->order_count; i++) {
        if (axes[i] < 0 || (size_t)axes[i] >= attributes->order_count ||
            (used >> axes[i] & 1) != 0) {
            return host->fail(WEFT_ERROR_MODEL, "perm must name each of its %zu axes once",
                              attributes->order_count);
        }
        used |= 1U << axes[i];
        attributes->order[i] = (int32_t)axes[i];
    }
    return WEFT_OK;
}

weft_status read_attention(const weft_node *node, attention_attributes *attributes)
{
    *attributes = (attention_attributes){
        .scale = host->attribute_float(node, "scale", 1.0F),
        .fill = host->attribute_float(node, "fill", 0.0F),
        .fills_where_true = host->attribute_int(node, "fill_where", 0) != 0,
        .transposed_keys = host->attribute_int(node, "transposed_keys", 0) != 0,
        .zeroes_nan = host->attribute_int(node, "zero_nan", 0) != 0,
        .allows_zero = host->attribute_int(node, "allowzero", 0),
    };
    return read_order(node, attributes);
}

/* ---- Biases and masks ---- */

static weft_status broadcast_scores(weft_tensor *scores, const weft_tensor *operand)
{
    const weft_tensor before = *scores;
    if (!broadcast_axes(scores, operand, 0)) {
        return host->fail(WEFT_ERROR_ARGUMENT,
                          "a mask or bias is %s, which does not broadcast with the scores, %s",
                          shown(operand).text, shown(&before).text);
    }
    return WEFT_OK;
}

/* Adds an edit, unless its operand is NULL, and broadcasts the shape `scores` against that. */
static weft_status add_edit(attention *job, weft_tensor *scores, const weft_tensor *operand,
                            score_edit_kind kind, float fill)
{
    if (operand == NULL) {
        return WEFT_OK;
    }
    job->edits[job->edit_count++] = (score_edit){kind, plain_stack(operand), fill};
    return broadcast_scores(scores, operand);
}

/* Adds Reshape(Expand(addend, sum), folded) as an edit. */
static weft_status add_addend(attention *job, const weft_tensor *addend, const weft_tensor *sum,
                              shape_request folded)
{
    const weft_tensor expanded = broadcast_view(addend, sum);
    score_edit *edit = &job->edits[job->edit_count++];
    edit->kind = EDIT_ADD;
    return open_stack(&edit->operand, &expanded, NULL, folded);
}

/*
 * Adds the first edit: Reshape(Reshape(scores, unfolded) + bias, folded), by which models that fold
 * their heads into the batch apply a mask. That nearly always gives back the shape of the scores,
 * and is then a bias like any other. If not, this sets the job's `whole_scores`.
 */
static weft_status add_folded_bias(attention *job, weft_tensor *scores, const weft_tensor *bias,
                                   shape_request unfolded, shape_request folded)
{
    matrix_stack apart;
    TRY(open_stack(&apart, scores, NULL, unfolded));
    weft_tensor sum = apart.shape;
    TRY(broadcast_scores(&sum, bias));
    TRY(add_addend(job, bias, &sum, folded));

    const weft_tensor *after = &job->edits[0].operand.shape;
    if (after->rank == scores->rank &&
        memcmp(after->dims, scores->dims, (size_t)after->rank * sizeof *after->dims) == 0) {
        return WEFT_OK;
    }
    if (after->rank < 2) {
        return host->fail(WEFT_ERROR_ARGUMENT, "the scores need two axes or more, but become %s",
                          shown(after).text);
    }
    job->has_whole_scores = true;
    job->whole_scores = apart.stored;
    const weft_tensor laid_out = dense_view(&apart.shape, NULL);
    copy_shape(scores, after);
    return add_addend(job, &laid_out, &sum, folded);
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
    const uint64_t bits = (uint64_t)((const attention_attributes *)call->state)->allows_zero;
    return (shape_request){call->inputs[input], (bits >> (input - ATTENTION_KEY_SHAPE) & 1) != 0};
}

static weft_status add_edits(const weft_call *call, attention *job, weft_tensor *scores)
{
    const attention_attributes *attributes = call->state;
    const weft_tensor *const *inputs = call->inputs;
    if (inputs[ATTENTION_BIAS] != NULL &&
        (inputs[ATTENTION_UNFOLDED_SHAPE] != NULL || inputs[ATTENTION_FOLDED_SHAPE] != NULL)) {
        TRY(add_folded_bias(job, scores, inputs[ATTENTION_BIAS],
                            request_in(call, ATTENTION_UNFOLDED_SHAPE),
                            request_in(call, ATTENTION_FOLDED_SHAPE)));
    } else {
        TRY(add_edit(job, scores, inputs[ATTENTION_BIAS], EDIT_ADD, 0.0F));
    }
    TRY(add_edit(job, scores, inputs[ATTENTION_MASK],
                 attributes->fills_where_true ? EDIT_FILL_WHERE : EDIT_FILL_UNLESS,
                 attributes->fill));
    return add_edit(job, scores, inputs[ATTENTION_LATE_BIAS], EDIT_ADD, 0.0F);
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

static weft_status describe_attention(const weft_call *call, attention *job)
{
    const attention_attributes *attributes = call->state;
    const weft_tensor *const *inputs = call->inputs;
    job->transposed_keys = attributes->transposed_keys;
    job->zeroes_nan = attributes->zeroes_nan;
    job->edit_count = 0;
    job->has_whole_scores = false;
    job->queries = plain_stack(inputs[ATTENTION_QUERIES]);
    TRY(open_stack(&job->keys, inputs[ATTENTION_KEYS], inputs[ATTENTION_KEY_ROWS],
                   request_in(call, ATTENTION_KEY_SHAPE)));
    TRY(open_stack(&job->values, inputs[ATTENTION_VALUES], inputs[ATTENTION_VALUE_ROWS],
                   request_in(call, ATTENTION_VALUE_SHAPE)));

    weft_tensor scores = {0};
    TRY(shape_scores(job, &scores));
    TRY(add_edits(call, job, &scores));
    return shape_result(job, &scores);
}

/* The axis of the result that becomes the output's `axis`. */
static int32_t source_axis(const attention_attributes *attributes, int32_t axis)
{
    return attributes->order_count > 0 ? attributes->order[axis] : axis;
}

weft_status shape_attention(weft_call *call, attention *job)
{
    const attention_attributes *attributes = call->state;
    for (size_t i = ATTENTION_FACTOR; i <= ATTENTION_DIVISOR; i++) {
        TRY(call->inputs[i] != NULL ? check_scalar(call->inputs[i], "a scale") : WEFT_OK);
    }
    TRY(describe_attention(call, job));
    const weft_tensor *result = &job->out.shape;
    if (attributes->order_count > 0 && attributes->order_count != (size_t)result->rank) {
        return host->fail(WEFT_ERROR_ARGUMENT, "perm has %zu axes, but the result's shape is %s",
                          attributes->order_count, shown(result).text);
    }
    call->outputs[0]->rank = result->rank;
    for (int32_t axis = 0; axis < result->rank; axis++) {
        call->outputs[0]->dims[axis] = result->dims[source_axis(attributes, axis)];
    }
    return WEFT_OK;
}

static weft_status read_scale(const weft_call *call, float *scale)
{
    double product = ((const attention_attributes *)call->state)->scale;
    for (size_t i = ATTENTION_FACTOR; i <= ATTENTION_DIVISOR; i++) {
        const weft_tensor *given = call->inputs[i];
        float number = 1.0F;
        if (given != NULL) {
            TRY(host->convert(&number, WEFT_FLOAT32, given->data, given->type, 1,
                              WEFT_ROUND_NEAREST_EVEN));
        }
        product = i == ATTENTION_DIVISOR ? product / number : product * number;
    }
    *scale = (float)product;
    return WEFT_OK;
}

weft_status open_attention(const weft_call *call, attention *job)
{
    const attention_attributes *attributes = call->state;
    const weft_tensor *out = call->outputs[0];
    TRY(describe_attention(call, job));
    job->out.stored = *out;
    for (int32_t axis = 0; axis < out->rank; axis++) {
        job->out.stored.dims[source_axis(attributes, axis)] = out->dims[axis];
        job->out.stored.strides[source_axis(attributes, axis)] = out->strides[axis];
    }
    return read_scale(call, &job->scale);
}

void use_whole_scores(attention *job, void *scores)
{
    job->edits[1].operand.stored.data = scores;
    job->queries = plain_stack(&(weft_tensor){.type = job->out.shape.type});
    job->keys = job->queries;
    job->depth = 0;
}
