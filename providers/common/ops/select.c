#include "providers/common/ops/select.h"

#include <math.h>

const char *supports_select(const weft_setup *setup)
{
    static const weft_type types[] = {WEFT_INT64,   WEFT_INT64, WEFT_INT64,
                                      WEFT_FLOAT32, WEFT_INT64, WEFT_FLOAT32};
    const size_t count = host->input_count(setup->node);
    if (count <= SELECT_LOGITS || host->output_count(setup->node) != SELECT_OUTPUTS) {
        return "it needs at least 7 inputs, and 4 outputs";
    }
    for (size_t i = 0; i < count; i++) {
        weft_type wanted = types[at_most(i, SELECT_WEIGHTS)];
        if (host->input_type(setup->node, i) != wanted) {
            return host->reason("input %zu is not %s", i, host->type_name(wanted));
        }
    }
    return NULL;
}

void infer_select(const weft_setup *setup, weft_type *types)
{
    for (size_t i = 0; i < host->output_count(setup->node); i++) {
        types[i] = i == SELECT_PICKS ? WEFT_INT64 : WEFT_FLOAT32;
    }
}

static weft_status check_logits(const weft_call *call)
{
    const weft_tensor *first = call->inputs[SELECT_LOGITS];
    for (size_t i = SELECT_LOGITS; i < call->input_count; i++) {
        const weft_tensor *logits = call->inputs[i];
        if (logits->count == 0 || logits->count != first->count ||
            columns_of(logits) != columns_of(first)) {
            return host->fail(WEFT_ERROR_ARGUMENT,
                              "logits of shape %s are empty, or do not match the first, of %s",
                              shown(logits).text, shown(first).text);
        }
    }
    if (call->inputs[SELECT_WEIGHTS]->count != call->input_count - SELECT_LOGITS) {
        return host->fail(WEFT_ERROR_ARGUMENT, "there are %zu weights for %zu members",
                          call->inputs[SELECT_WEIGHTS]->count, call->input_count - SELECT_LOGITS);
    }
    return WEFT_OK;
}

/* Whether `number` is from `least` to `most`. */
static bool within(int64_t number, int64_t least, size_t most)
{
    return number >= least && number <= (int64_t)most;
}

static size_t entries_in(const weft_tensor *table, size_t entry_size)
{
    return table->count * element_size(table->type) / entry_size;
}

static weft_status check_sizes(const weft_call *call)
{
    const select_sizes *sizes = call->inputs[SELECT_SIZES]->data;
    const size_t room =
        at_most(entries_in(call->inputs[SELECT_HYPOTHESES], sizeof(hypothesis_entry)),
                entries_in(call->inputs[SELECT_FACTORS], sizeof(factor_entry)));
    if (call->inputs[SELECT_SIZES]->count != 3 || !within(sizes->hypotheses, 1, room) ||
        !within(sizes->groups, 1, call->inputs[SELECT_GROUPS]->count) ||
        !within(sizes->k, 1, INT32_MAX)) {
        return host->fail(WEFT_ERROR_ARGUMENT,
                          "sizes must be 3 positive numbers: hypotheses (the tables hold %zu), "
                          "groups (they hold %zu) and k",
                          room, call->inputs[SELECT_GROUPS]->count);
    }
    return WEFT_OK;
}

static weft_status bad_entry(const char *table, size_t index)
{
    return host->fail(WEFT_ERROR_ARGUMENT, "%s[%zu] is out of range or out of order", table, index);
}

static bool is_positive(float number)
{
    return number > 0 && number < INFINITY;
}

static weft_status check_groups(const weft_call *call, const select_sizes *sizes)
{
    const int64_t *ends = call->inputs[SELECT_GROUPS]->data;
    for (size_t i = 0; i < (size_t)sizes->groups; i++) {
        if (!within(ends[i], i > 0 ? ends[i - 1] : 0, (size_t)sizes->hypotheses)) {
            return bad_entry("groups", i);
        }
    }
    const float *weights = call->inputs[SELECT_WEIGHTS]->data;
    for (size_t i = 0; i < call->inputs[SELECT_WEIGHTS]->count; i++) {
        if (!is_positive(weights[i])) {
            return bad_entry("weights", i);
        }
    }
    return WEFT_OK;
}

static weft_status check_hypothesis(const weft_call *call, size_t index)
{
    const weft_tensor *const *inputs = call->inputs;
    const hypothesis_entry *entry =
        (const hypothesis_entry *)inputs[SELECT_HYPOTHESES]->data + index;
    const factor_entry *factors = (const factor_entry *)inputs[SELECT_FACTORS]->data + index;
    const edit_entry *edits = inputs[SELECT_EDITS]->data;
    const size_t columns = columns_of(inputs[SELECT_LOGITS]);
    const int64_t first_edit = index > 0 ? entry[-1].edit_end : 0;
    if (!within(entry->row, 0, inputs[SELECT_LOGITS]->count / columns - 1) ||
        !within(entry->edit_end, first_edit, entries_in(inputs[SELECT_EDITS], sizeof *edits)) ||
        !within(entry->split, 0, columns - 1)) {
        return bad_entry("hypotheses", index);
    }
    if (!is_positive(factors->penalty) || !is_positive(factors->temperature)) {
        return bad_entry("factors", index);
    }
    for (int64_t i = first_edit; i < entry->edit_end; i++) {
        if (edits[i].first < 0 || !within(edits[i].end, edits[i].first, columns)) {
            return bad_entry("edits", (size_t)i);
        }
    }
    return WEFT_OK;
}

weft_status check_select_tables(const weft_call *call)
{
    const select_sizes *sizes = call->inputs[SELECT_SIZES]->data;
    TRY(check_groups(call, sizes));
    for (size_t i = 0; i < (size_t)sizes->hypotheses; i++) {
        TRY(check_hypothesis(call, i));
    }
    return WEFT_OK;
}

static void set_shape(weft_tensor *tensor, int32_t rank, int64_t first, int64_t second)
{
    tensor->rank = rank;
    tensor->dims[0] = first;
    tensor->dims[1] = second;
    tensor->dims[2] = 2;
}

weft_status reshape_select(weft_call *call)
{
    for (size_t i = 0; i < SELECT_OUTPUTS; i++) {
        if (call->outputs[i] == NULL) {
            return host->fail(WEFT_ERROR_MODEL, "output %zu is left out", i);
        }
    }
    TRY(check_logits(call));
    TRY(check_sizes(call));
    const select_sizes *sizes = call->inputs[SELECT_SIZES]->data;
    set_shape(call->outputs[SELECT_SCORES], 2, sizes->groups, sizes->k);
    set_shape(call->outputs[SELECT_PICKS], 3, sizes->groups, sizes->k);
    set_shape(call->outputs[SELECT_LOG_SUMS], 2, sizes->hypotheses,
              (int64_t)call->inputs[SELECT_WEIGHTS]->count);
    set_shape(call->outputs[SELECT_TOTALS], 1, sizes->hypotheses, 0);
    return WEFT_OK;
}
