#include "decoder/search/selector.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "decoder/decoder.h"
#include "decoder/status.h"
#include "decoder/step/reals.h"
#include "decoder/step/rows.h"

/* A hypothesis's flags. */
enum {
    PENALIZE_LOGITS = 1,
    GIVE_TOTAL = 2,
    SUBTRACT_TOTAL = 4
};

static const struct table_form {
    weft_type type;
    int64_t width;
    int64_t first_room;
} forms[SELECT_LOGITS] = {
    [SELECT_SIZES] = {WEFT_INT64, 3, 1},       [SELECT_GROUPS] = {WEFT_INT64, 1, 16},
    [SELECT_HYPOTHESES] = {WEFT_INT64, 4, 16}, [SELECT_FACTORS] = {WEFT_FLOAT32, 3, 16},
    [SELECT_EDITS] = {WEFT_INT64, 3, 512},     [SELECT_WEIGHTS] = {WEFT_FLOAT32, 1, 0},
};

/* ---- Tables ---- */

static size_t entry_size(size_t table)
{
    return (size_t)forms[table].width * weft_type_size(forms[table].type);
}

static weft_status create_table(size_t table, int64_t room, weft_value **value)
{
    return weft_value_create(forms[table].type, 2, (int64_t[]){room, forms[table].width}, NULL,
                             value);
}

static weft_status append(token_selector *selector, size_t table, const void *entry)
{
    weft_value **value = &selector->inputs[table];
    const size_t count = selector->entries[table];
    const size_t size = entry_size(table);
    if ((int64_t)count == weft_value_dims(*value)[0]) {
        weft_value *larger = NULL;
        TRY(create_table(table, 2 * (int64_t)count, &larger));
        memcpy(weft_value_data(larger), weft_value_data(*value), count * size);
        weft_value_release(*value);
        *value = larger;
    }
    memcpy((char *)weft_value_data(*value) + count * size, entry, size);
    selector->entries[table]++;
    return WEFT_OK;
}

weft_status selector_init(token_selector *selector, const weft_decoder *decoder)
{
    *selector = (token_selector){.decoder = decoder};
    selector->inputs = calloc(SELECT_LOGITS + decoder->member_count, sizeof(weft_value *));
    if (selector->inputs == NULL) {
        return out_of_memory();
    }
    for (size_t table = 0; table < SELECT_LOGITS; table++) {
        int64_t room =
            table == SELECT_WEIGHTS ? (int64_t)decoder->member_count : forms[table].first_room;
        TRY(create_table(table, room, &selector->inputs[table]));
    }
    for (size_t i = 0; i < decoder->member_count; i++) {
        float weight = fmaxf((float)member_about(decoder->members[i])->weight, 1e-30F);
        TRY(append(selector, SELECT_WEIGHTS, &weight));
    }
    return WEFT_OK;
}

static void empty_tables(token_selector *selector)
{
    for (size_t table = 0; table < SELECT_WEIGHTS; table++) {
        selector->entries[table] = 0;
    }
}

static void release_outputs(token_selector *selector)
{
    for (size_t i = 0; i < SELECT_OUTPUT_COUNT; i++) {
        weft_value_release(selector->outputs[i]);
        selector->outputs[i] = NULL;
    }
}

void selector_clear(token_selector *selector)
{
    for (size_t table = 0; selector->inputs != NULL && table < SELECT_LOGITS; table++) {
        weft_value_release(selector->inputs[table]);
    }
    release_outputs(selector);
    free(selector->inputs);
    free(selector->ids);
    free(selector->by_id);
    *selector = (token_selector){0};
}

/* ---- The members' logits ---- */

static const char *member_path(const token_selector *selector, size_t member)
{
    return member_about(selector->decoder->members[member])->path;
}

static weft_status take_logits(token_selector *selector, size_t member, weft_value *logits,
                               size_t rows)
{
    const size_t rank = weft_value_rank(logits);
    const size_t count = weft_value_count(logits);
    const size_t found = rank > 0 ? (size_t)weft_value_dims(logits)[rank - 1] : 1;
    if (!is_real(weft_value_type(logits)) || count == 0 || count / found != rows) {
        return weft_fail(WEFT_ERROR_MODEL,
                         "the logits are %zu of %s in rows of %zu, but should be float32 with one "
                         "row for each of %zu hypotheses",
                         count, weft_type_name(weft_value_type(logits)), found, rows);
    }
    if (selector->columns != 0 && found != selector->columns) {
        return weft_fail(WEFT_ERROR_MODEL,
                         "the logits have %zu columns, but those of %s have %zu; all members must "
                         "share one vocabulary",
                         found, member_path(selector, 0), selector->columns);
    }
    selector->columns = found;
    selector->inputs[SELECT_LOGITS + member] = logits;
    return WEFT_OK;
}

static int compare_listed(const void *first, const void *second)
{
    const listed_token *a = first;
    const listed_token *b = second;
    return (a->id > b->id) - (a->id < b->id);
}

/* The columns are those of the request's shortlist or, if `own` is not NULL, of the encoder's. */
static weft_status index_columns(token_selector *selector, id_list asked, const weft_value *own)
{
    const size_t columns = selector->columns;
    selector->ids = calloc(columns, sizeof *selector->ids);
    selector->by_id = calloc(columns, sizeof *selector->by_id);
    if (selector->ids == NULL || selector->by_id == NULL) {
        return out_of_memory();
    }
    for (size_t i = 0; i < columns; i++) {
        selector->ids[i] = own != NULL ? integer_at(own, i) : asked.ids[i];
        selector->by_id[i] = (listed_token){selector->ids[i], (int64_t)i};
    }
    qsort(selector->by_id, columns, sizeof *selector->by_id, compare_listed);
    return WEFT_OK;
}

static weft_status take_shortlist(token_selector *selector, size_t member, id_list asked,
                                  const weft_value *own)
{
    if (own != NULL) {
        TRY(failing_in("the shortlist", integers_check(own)));
    }
    const size_t count = own != NULL ? weft_value_count(own) : asked.count;
    const bool listed = own != NULL || asked.count > 0;
    if (listed && count != selector->columns) {
        return weft_fail(WEFT_ERROR_MODEL, "the logits have %zu columns, but the shortlist %zu",
                         selector->columns, count);
    }
    if (member == 0) {
        return listed ? index_columns(selector, asked, own) : WEFT_OK;
    }
    bool same = listed == (selector->ids != NULL);
    for (size_t i = 0; same && own != NULL && i < count; i++) {
        same = integer_at(own, i) == selector->ids[i];
    }
    if (!same) {
        return weft_fail(WEFT_ERROR_MODEL, "the shortlist differs from that of %s",
                         member_path(selector, 0));
    }
    return WEFT_OK;
}

weft_status selector_take_logits(token_selector *selector, member_run *const *runs, size_t rows,
                                 id_list shortlist)
{
    const bool is_first = selector->columns == 0;
    empty_tables(selector);
    for (size_t i = 0; i < selector->decoder->member_count; i++) {
        weft_status status = take_logits(selector, i, member_output(runs[i], ROLE_LOGITS), rows);
        if (status == WEFT_OK && is_first) {
            status = take_shortlist(selector, i, shortlist, member_output(runs[i], ROLE_SHORTLIST));
        }
        TRY(failing_in(member_path(selector, i), status));
    }
    return WEFT_OK;
}

int64_t selector_token(const token_selector *selector, int64_t column)
{
    return selector->ids != NULL ? selector->ids[column] : column;
}

/* ---- Asking ---- */

/* How many columns have an id below this one. */
static int64_t columns_below(const token_selector *selector, int64_t id)
{
    int64_t low = 0;
    int64_t high = (int64_t)selector->columns;
    if (selector->by_id == NULL) {
        return id < low ? low : id > high ? high : id;
    }
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (selector->by_id[middle].id < id) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static weft_status add_edits(token_selector *selector, id_range range, bool penalizes)
{
    const int64_t first = columns_below(selector, range.first);
    const int64_t end = columns_below(selector, range.end);
    if (selector->by_id == NULL && first < end) {
        return append(selector, SELECT_EDITS, (int64_t[]){first, end, penalizes});
    }
    for (int64_t i = first; selector->by_id != NULL && i < end; i++) {
        const int64_t column = selector->by_id[i].column;
        TRY(append(selector, SELECT_EDITS, (int64_t[]){column, column + 1, penalizes}));
    }
    return WEFT_OK;
}

static id_range only(int64_t id)
{
    return (id_range){id, id < INT64_MAX ? id + 1 : id};
}

weft_status selector_mask(token_selector *selector, id_range range)
{
    return add_edits(selector, range, false);
}

weft_status selector_mask_id(token_selector *selector, int64_t id)
{
    return add_edits(selector, only(id), false);
}

weft_status selector_penalize(token_selector *selector, int64_t id)
{
    return add_edits(selector, only(id), true);
}

weft_status selector_add(token_selector *selector, const select_hypothesis *hypothesis)
{
    const int64_t split = hypothesis->split > 0 ? columns_below(selector, hypothesis->split) : 0;
    const int64_t entry[] = {
        (int64_t)hypothesis->place,
        (int64_t)selector->entries[SELECT_EDITS],
        split < (int64_t)selector->columns ? split : 0,
        (hypothesis->penalizes_logits ? PENALIZE_LOGITS : 0) |
            (hypothesis->wants_total ? GIVE_TOTAL : 0) |
            (hypothesis->renormalizes ? SUBTRACT_TOTAL : 0),
    };
    TRY(append(selector, SELECT_HYPOTHESES, entry));
    return append(selector, SELECT_FACTORS,
                  (float[]){hypothesis->score, hypothesis->penalty, hypothesis->temperature});
}

weft_status selector_group(token_selector *selector)
{
    const int64_t end = (int64_t)selector->entries[SELECT_HYPOTHESES];
    return append(selector, SELECT_GROUPS, &end);
}

/* ---- The answers ---- */

static weft_status check_log_sums(const token_selector *selector)
{
    const size_t members = selector->decoder->member_count;
    const float *log_sums = weft_value_data(selector->outputs[SELECT_LOG_SUMS]);
    const int64_t *hypotheses = weft_value_data(selector->inputs[SELECT_HYPOTHESES]);
    for (size_t i = 0; i < selector->entries[SELECT_HYPOTHESES] * members; i++) {
        if (isnan(log_sums[i])) {
            return weft_fail(WEFT_ERROR_MODEL,
                             "%s: row %" PRId64 " of the logits holds NaN or +infinity",
                             member_path(selector, i % members),
                             hypotheses[i / members * (size_t)forms[SELECT_HYPOTHESES].width]);
        }
    }
    return WEFT_OK;
}

weft_status selector_run(token_selector *selector, size_t k)
{
    const int64_t sizes[] = {(int64_t)selector->entries[SELECT_HYPOTHESES],
                             (int64_t)selector->entries[SELECT_GROUPS], (int64_t)k};
    memcpy(weft_value_data(selector->inputs[SELECT_SIZES]), sizes, sizeof sizes);
    selector->k = k;
    release_outputs(selector);
    TRY(runner_run(selector->decoder->selector, (search_poll){0}, selector->inputs,
                   selector->outputs));
    TRY(check_log_sums(selector));
    empty_tables(selector);
    return WEFT_OK;
}

candidate_list selector_candidates(const token_selector *selector, size_t group)
{
    const size_t k = selector->k;
    candidate_list list = {
        .scores = (const float *)weft_value_data(selector->outputs[SELECT_SCORES]) + group * k,
        .picks = (const int64_t *)weft_value_data(selector->outputs[SELECT_PICKS]) + 2 * group * k,
    };
    while (list.count < k && list.scores[list.count] > -INFINITY) {
        list.count++;
    }
    list.complete = list.count < k || k >= selector->columns;
    return list;
}

float selector_total(const token_selector *selector, size_t hypothesis)
{
    return ((const float *)weft_value_data(selector->outputs[SELECT_TOTALS]))[hypothesis];
}
