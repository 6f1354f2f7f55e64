#include "core/runtime/check_kernel.h"

#include <math.h>
#include <string.h>

#include "core/base/error.h"
#include "core/base/half.h"
#include "core/graph/place.h"
#include "core/runtime/transfer.h"
#include "core/runtime/trial.h"

/* As a float it is NaN, which spreads to whatever is computed from it. */
#define POISON 0xFF

/* Another layout may round otherwise. This share of the largest result is no longer rounding. */
#define ROUNDING_SHARE 0x1p-6

typedef struct checking {
    weft_context *context;
    const step *self;
    region memory;
    weft_tensor *inputs; /* on the host */
    weft_tensor *first;  /* the outputs of the first trial */
} checking;

/* ---- Elements ---- */

static const unsigned char *element_at(const weft_tensor *tensor, size_t index)
{
    return (const unsigned char *)tensor->data + index * tensor_item_size(tensor);
}

static bool holds_only(const weft_tensor *tensor, size_t index, unsigned char fill)
{
    const unsigned char *element = element_at(tensor, index);
    return element[0] == fill && memcmp(element, element + 1, tensor_item_size(tensor) - 1) == 0;
}

/* NaN for a type that is compared by its bits. */
static double real_at(const weft_tensor *tensor, size_t index)
{
    if (tensor->type == WEFT_FLOAT64) {
        return ((const double *)tensor->data)[index];
    }
    float wide = NAN;
    if (is_float32_or_half(tensor->type)) {
        (void)weft_convert(&wide, WEFT_FLOAT32, element_at(tensor, index), tensor->type, 1,
                           WEFT_ROUND_NEAREST_EVEN);
    }
    return wide;
}

static double rounding_of(const weft_tensor *tensor)
{
    double largest = 0;
    for (size_t i = 0; i < tensor->count; i++) {
        double size = fabs(real_at(tensor, i));
        largest = isfinite(size) && size > largest ? size : largest;
    }
    return largest * ROUNDING_SHARE;
}

static bool is_same_element(const weft_tensor *a, const weft_tensor *b, size_t index, double slack)
{
    if (memcmp(element_at(a, index), element_at(b, index), tensor_item_size(a)) == 0) {
        return true;
    }
    if (a->type == WEFT_STRING) {
        const weft_string *left = (const weft_string *)a->data + index;
        const weft_string *right = (const weft_string *)b->data + index;
        return left->length == right->length &&
               (left->length == 0 || memcmp(left->bytes, right->bytes, left->length) == 0);
    }
    if (a->type != WEFT_FLOAT64 && !is_float32_or_half(a->type)) {
        return false;
    }
    double left = real_at(a, index);
    double right = real_at(b, index);
    return fabs(left - right) <= slack || (isnan(left) && isnan(right));
}

/* The bits that an element of one byte may set. */
static unsigned allowed_bits(weft_type type)
{
    switch (type) {
    case WEFT_BOOL:
        return 0x01;
    case WEFT_INT2:
    case WEFT_UINT2:
        return 0x03;
    case WEFT_INT4:
    case WEFT_UINT4:
    case WEFT_FLOAT4_E2M1:
        return 0x0F;
    default:
        return 0xFF;
    }
}

/* ---- Comparing a trial with the first ---- */

static weft_status compare_shapes(const checking *state, const weft_tensor *outputs)
{
    for (size_t i = 0; i < state->self->output_count; i++) {
        if (outputs[i].rank >= 0 && !tensor_same_shape(&outputs[i], &state->first[i])) {
            return weft_fail(WEFT_ERROR_PROVIDER, "output %zu is %s in place of %s", i,
                             shape_of(&outputs[i]).text, shape_of(&state->first[i]).text);
        }
    }
    return WEFT_OK;
}

static weft_status compare_elements(const checking *state, const weft_tensor *outputs, bool exactly)
{
    for (size_t i = 0; !state->self->is_random && i < state->self->output_count; i++) {
        const weft_tensor *first = &state->first[i];
        if (first->rank < 0 || memcmp(first->data, outputs[i].data, tensor_bytes(first)) == 0) {
            continue;
        }
        double slack = exactly ? 0 : rounding_of(first);
        for (size_t at = 0; at < first->count; at++) {
            if (!is_same_element(first, &outputs[i], at, slack)) {
                return weft_fail(WEFT_ERROR_PROVIDER, "output %zu differs at element %zu of %zu", i,
                                 at, first->count);
            }
        }
    }
    return WEFT_OK;
}

/*
 * Unwritten elements hold the fill of each trial. If others differ too, it is rather that the fill
 * has been read, and has spread.
 */
static weft_status check_written(const weft_tensor *on_poison, const weft_tensor *on_zeros)
{
    size_t unwritten = 0;
    size_t first = 0;
    for (size_t at = on_zeros->count; at-- > 0;) {
        if (holds_only(on_poison, at, POISON) && holds_only(on_zeros, at, 0)) {
            unwritten++;
            first = at;
        } else if (!is_same_element(on_poison, on_zeros, at, 0)) {
            return WEFT_OK;
        }
    }
    return unwritten == 0 ? WEFT_OK
                          : weft_fail(WEFT_ERROR_PROVIDER,
                                      "%zu of %zu elements are unwritten, the first at %zu",
                                      unwritten, on_zeros->count, first);
}

static weft_status check_bits(const weft_tensor *output)
{
    for (size_t at = 0; at < output->count; at++) {
        unsigned byte = *element_at(output, at);
        if ((byte & ~allowed_bits(output->type)) != 0) {
            return weft_fail(WEFT_ERROR_PROVIDER, "element %zu is the byte %u, which is no %s", at,
                             byte, weft_type_name(output->type));
        }
    }
    return WEFT_OK;
}

/* ---- Trials ---- */

static weft_status run_trial(checking *state, const trial_terms *terms, weft_tensor **outputs)
{
    *outputs = region_new(&state->memory, state->self->output_count, sizeof **outputs);
    if (*outputs == NULL) {
        return OUT_OF_MEMORY;
    }
    return trial_run(state->context, state->self, state->inputs, terms, &state->memory, *outputs);
}

/* The kernel has taken these inputs once, so to refuse them now is a breach. */
static weft_status run_again(checking *state, const trial_terms *terms, weft_tensor **outputs)
{
    weft_status status = run_trial(state, terms, outputs);
    if (status == WEFT_OK) {
        return compare_shapes(state, *outputs);
    }
    bool is_excused = status == WEFT_ERROR_MEMORY || status == WEFT_ERROR_CANCELLED;
    return is_excused ? status : WEFT_ERROR_PROVIDER;
}

static weft_status run_and_compare(checking *state, const trial_terms *terms, bool exactly)
{
    weft_tensor *outputs = NULL;
    TRY(run_again(state, terms, &outputs));
    return compare_elements(state, outputs, exactly);
}

static weft_status try_repeating(checking *state)
{
    TRY(error_context(run_and_compare(state, &(trial_terms){.fill = POISON}, true),
                      "on a second run with the same inputs"));
    weft_tensor *on_zeros = NULL;
    TRY(error_context(run_again(state, &(trial_terms){.hides_inputs = true}, &on_zeros),
                      "when reshape sees only the elements of its shape_inputs"));
    for (size_t i = 0; i < state->self->output_count; i++) {
        if (on_zeros[i].rank >= 0) {
            TRY(error_context(check_written(&state->first[i], &on_zeros[i]), "output %zu", i));
            TRY(error_context(check_bits(&on_zeros[i]), "output %zu", i));
        }
    }
    return error_context(compare_elements(state, on_zeros, true),
                         "it reads outputs or scratch before writing them, or past an input");
}

static weft_status try_strides(checking *state)
{
    if (state->self->promised->strided_inputs == 0) {
        return WEFT_OK;
    }
    trial_terms terms = {.fill = POISON, .layout = LAYOUT_PADDED};
    TRY(error_context(run_and_compare(state, &terms, false),
                      "with gaps between the rows of its strided_inputs"));
    terms.layout = LAYOUT_SCATTERED;
    return error_context(run_and_compare(state, &terms, false),
                         "with its strided_inputs transposed and reversed");
}

static bool may_be_reused(const checking *state, size_t index)
{
    const step *self = state->self;
    const weft_tensor *input = &state->inputs[index];
    const weft_tensor *output = &state->first[0];
    return input_in_set(self->promised->in_place_inputs, index) && input->data != NULL &&
           self->inputs[index].fixed == NULL &&
           self->inputs[index].space == self->outputs[0].space && input->type == output->type &&
           tensor_same_shape(input, output);
}

static weft_status try_in_place(checking *state)
{
    for (size_t i = 0; i < state->self->input_count; i++) {
        trial_terms terms = {.fill = POISON, .in_place = true, .reused = i};
        TRY(error_context(may_be_reused(state, i) ? run_and_compare(state, &terms, false) : WEFT_OK,
                          "with output 0 in the place of input %zu", i));
    }
    return WEFT_OK;
}

/* Brings all that a view spans to the host, in one copy. */
static weft_status fetch_input(checking *state, const arena *space, weft_tensor *view)
{
    if (space->device == NULL || view->data == NULL || view->count == 0) {
        return WEFT_OK;
    }
    int64_t item = (int64_t)tensor_item_size(view);
    int64_t before = 0;
    int64_t after = item;
    for (int32_t axis = 0; axis < view->rank; axis++) {
        int64_t reach = (view->dims[axis] - 1) * view->strides[axis] * item;
        before += reach < 0 ? -reach : 0;
        after += reach > 0 ? reach : 0;
    }
    char *copy = region_new(&state->memory, (size_t)(before + after), 1);
    TRY(copy != NULL ? WEFT_OK : OUT_OF_MEMORY);
    TRY(transfer_out(space, NULL, copy, (char *)view->data - before, (size_t)(before + after)));
    view->data = copy + before;
    return transfer_wait(space);
}

static weft_status run_trials(checking *state)
{
    const step *self = state->self;
    state->inputs = region_new(&state->memory, self->input_count, sizeof *state->inputs);
    TRY(state->inputs != NULL ? WEFT_OK : OUT_OF_MEMORY);
    for (size_t i = 0; i < self->input_count; i++) {
        const slot *input = operand_slot(state->context, &self->inputs[i]);
        if (input != NULL) {
            tensor_assign(&state->inputs[i], &input->tensor);
            TRY(fetch_input(state, &state->context->spaces[self->inputs[i].space],
                            &state->inputs[i]));
        }
    }
    TRY(run_trial(state, &(trial_terms){.fill = POISON}, &state->first));
    TRY(try_repeating(state));
    TRY(try_strides(state));
    return try_in_place(state);
}

weft_status check_kernel(weft_context *context, const step *self)
{
    checking state = {.context = context, .self = self};
    weft_status status = run_trials(&state);
    region_free(&state.memory);
    return status == WEFT_ERROR_PROVIDER ? error_context(status, "provider %s", self->runner)
                                         : status;
}
