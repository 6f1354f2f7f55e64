/* weft.Select: the best continuations of each group of hypotheses. See docs/providers.md. */
#include <math.h>
#include <string.h>

#include "providers/common/shape.h"
#include "providers/common/types.h"
#include "providers/cpu-blas/ops/heap.h"
#include "providers/cpu-blas/ops/ops.h"
#include "providers/cpu-blas/ops/token_scores.h"
#include "providers/cpu-blas/simd/denormals.h"

enum {
    SIZES,
    GROUPS,
    HYPOTHESES,
    FACTORS,
    EDITS,
    WEIGHTS,
    LOGITS
};
enum {
    SCORES,
    PICKS,
    LOG_SUMS,
    TOTALS,
    OUTPUT_COUNT
};

/* Fewer logits than this are read before another thread would wake. */
#define WORTH_THREADS 65536

#define SIGN_BIT ((uint64_t)1 << 63)

/* The input `sizes`. */
typedef struct select_sizes {
    int64_t hypotheses;
    int64_t groups;
    int64_t k;
} select_sizes;

typedef struct select_job {
    const weft_call *call;
    weighted_logits logits;
    size_t k;
    token_scores *hypotheses;
    candidate *heaps; /* k for each worker */
} select_job;

/* ---- Checking ---- */

static const char *supports_select(const weft_setup *setup)
{
    static const weft_type types[] = {WEFT_INT64,   WEFT_INT64, WEFT_INT64,
                                      WEFT_FLOAT32, WEFT_INT64, WEFT_FLOAT32};
    const size_t count = host->input_count(setup->node);
    if (count <= LOGITS || host->output_count(setup->node) != OUTPUT_COUNT) {
        return "it needs at least 7 inputs, and 4 outputs";
    }
    for (size_t i = 0; i < count; i++) {
        weft_type wanted = types[at_most(i, WEIGHTS)];
        if (host->input_type(setup->node, i) != wanted) {
            return host->reason("input %zu is not %s", i, host->type_name(wanted));
        }
    }
    return NULL;
}

static void infer_select(const weft_setup *setup, weft_type *types)
{
    for (size_t i = 0; i < host->output_count(setup->node); i++) {
        types[i] = i == PICKS ? WEFT_INT64 : WEFT_FLOAT32;
    }
}

static size_t columns_of(const weft_tensor *logits)
{
    return logits->rank > 0 ? (size_t)logits->dims[logits->rank - 1] : 1;
}

static weft_status check_logits(const weft_call *call)
{
    const weft_tensor *first = call->inputs[LOGITS];
    for (size_t i = LOGITS; i < call->input_count; i++) {
        const weft_tensor *logits = call->inputs[i];
        if (logits->count == 0 || logits->count != first->count ||
            columns_of(logits) != columns_of(first)) {
            return host->fail(WEFT_ERROR_ARGUMENT,
                              "logits of shape %s are empty, or do not match the first, of %s",
                              shown(logits).text, shown(first).text);
        }
    }
    if (call->inputs[WEIGHTS]->count != call->input_count - LOGITS) {
        return host->fail(WEFT_ERROR_ARGUMENT, "there are %zu weights for %zu members",
                          call->inputs[WEIGHTS]->count, call->input_count - LOGITS);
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
    const select_sizes *sizes = call->inputs[SIZES]->data;
    const size_t room = at_most(entries_in(call->inputs[HYPOTHESES], sizeof(hypothesis_entry)),
                                entries_in(call->inputs[FACTORS], sizeof(factor_entry)));
    if (call->inputs[SIZES]->count != 3 || !within(sizes->hypotheses, 1, room) ||
        !within(sizes->groups, 1, call->inputs[GROUPS]->count) || !within(sizes->k, 1, INT32_MAX)) {
        return host->fail(WEFT_ERROR_ARGUMENT,
                          "sizes must be 3 positive numbers: hypotheses (the tables hold %zu), "
                          "groups (they hold %zu) and k",
                          room, call->inputs[GROUPS]->count);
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
    const int64_t *ends = call->inputs[GROUPS]->data;
    for (size_t i = 0; i < (size_t)sizes->groups; i++) {
        if (!within(ends[i], i > 0 ? ends[i - 1] : 0, (size_t)sizes->hypotheses)) {
            return bad_entry("groups", i);
        }
    }
    const float *weights = call->inputs[WEIGHTS]->data;
    for (size_t i = 0; i < call->inputs[WEIGHTS]->count; i++) {
        if (!is_positive(weights[i])) {
            return bad_entry("weights", i);
        }
    }
    return WEFT_OK;
}

static weft_status read_hypothesis(const select_job *job, size_t index, token_scores *scores)
{
    const weft_tensor *const *inputs = job->call->inputs;
    const hypothesis_entry *entry = (const hypothesis_entry *)inputs[HYPOTHESES]->data + index;
    const factor_entry *factors = (const factor_entry *)inputs[FACTORS]->data + index;
    const edit_entry *edits = inputs[EDITS]->data;
    const size_t columns = job->logits.columns;
    const int64_t first_edit = index > 0 ? entry[-1].edit_end : 0;
    if (!within(entry->row, 0, inputs[LOGITS]->count / columns - 1) ||
        !within(entry->edit_end, first_edit, entries_in(inputs[EDITS], sizeof *edits)) ||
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
    *scores = (token_scores){
        .logits = &job->logits,
        .hypothesis = *entry,
        .factors = *factors,
        .edits = entry->edit_end > 0 ? edits + first_edit : NULL,
        .edit_count = (size_t)(entry->edit_end - first_edit),
    };
    return WEFT_OK;
}

/* ---- Selecting ---- */

/* The bits of a number, changed so that they sort as it does. */
static uint64_t key_of(double score)
{
    uint64_t bits = 0;
    memcpy(&bits, &score, sizeof bits);
    return (bits & SIGN_BIT) != 0 ? ~bits : bits | SIGN_BIT;
}

static double score_of(uint64_t key)
{
    uint64_t bits = (key & SIGN_BIT) != 0 ? key & ~SIGN_BIT : ~key;
    double score = 0;
    memcpy(&score, &bits, sizeof score);
    return score;
}

static void survey_task(void *user, size_t index, size_t worker)
{
    (void)worker;
    const select_job *job = user;
    float *log_sums = job->call->outputs[LOG_SUMS]->data;
    float *totals = job->call->outputs[TOTALS]->data;
    float_mode mode = denormals_flush();
    totals[index] =
        token_scores_survey(&job->hypotheses[index], log_sums + index * job->logits.member_count);
    denormals_restore(mode);
}

static void offer_hypothesis(const select_job *job, size_t index, candidate *heap)
{
    const token_scores *scores = &job->hypotheses[index];
    const size_t columns = job->logits.columns;
    double bar = score_of(heap[0].key);
    for (size_t block = scores->first_column / SCORE_BLOCK; block < score_block_count(columns);
         block++) {
        if (!(scores->offset + scores->bounds[block] > bar)) {
            continue;
        }
        float values[SCORE_BLOCK];
        const size_t count = token_scores_block(scores, block, values);
        for (size_t i = 0; i < count; i++) {
            double score = scores->offset + values[i];
            if (score > bar) {
                size_t position = index * columns + block * SCORE_BLOCK + i;
                sift_down(heap, job->k, 0, (candidate){key_of(score), position});
                bar = score_of(heap[0].key);
            }
        }
    }
}

static void select_task(void *user, size_t group, size_t worker)
{
    const select_job *job = user;
    const int64_t *ends = job->call->inputs[GROUPS]->data;
    const candidate none = {key_of(-INFINITY), 0};
    candidate *heap = job->heaps + worker * job->k;
    for (size_t i = 0; i < job->k; i++) {
        heap[i] = none;
    }
    for (int64_t i = group > 0 ? ends[group - 1] : 0; i < ends[group]; i++) {
        offer_hypothesis(job, (size_t)i, heap);
    }
    sort_heap(heap, job->k);

    float *scores = (float *)job->call->outputs[SCORES]->data + group * job->k;
    int64_t *picks = (int64_t *)job->call->outputs[PICKS]->data + 2 * group * job->k;
    for (size_t i = 0; i < job->k; i++) {
        const bool found = heap[i].key != none.key;
        scores[i] = (float)score_of(heap[i].key);
        picks[2 * i] = found ? (int64_t)(heap[i].index / job->logits.columns) : -1;
        picks[2 * i + 1] = found ? (int64_t)(heap[i].index % job->logits.columns) : -1;
    }
}

/* ---- The kernel ---- */

/* A hypothesis's bounds and marks, in whole cache lines so that no two threads write to one. */
static size_t notes_size(size_t columns)
{
    return (score_block_count(columns) * sizeof(float) + columns + 63) / 64 * 64;
}

static void set_shape(weft_tensor *tensor, int32_t rank, int64_t first, int64_t second)
{
    tensor->rank = rank;
    tensor->dims[0] = first;
    tensor->dims[1] = second;
    tensor->dims[2] = 2;
}

static weft_status reshape_select(weft_call *call)
{
    for (size_t i = 0; i < OUTPUT_COUNT; i++) {
        if (call->outputs[i] == NULL) {
            return host->fail(WEFT_ERROR_MODEL, "output %zu is left out", i);
        }
    }
    TRY(check_logits(call));
    TRY(check_sizes(call));
    const select_sizes *sizes = call->inputs[SIZES]->data;
    set_shape(call->outputs[SCORES], 2, sizes->groups, sizes->k);
    set_shape(call->outputs[PICKS], 3, sizes->groups, sizes->k);
    set_shape(call->outputs[LOG_SUMS], 2, sizes->hypotheses, (int64_t)call->inputs[WEIGHTS]->count);
    set_shape(call->outputs[TOTALS], 1, sizes->hypotheses, 0);

    const size_t each = notes_size(columns_of(call->inputs[LOGITS])) + sizeof(token_scores);
    TRY(request_scratch(call, (size_t)sizes->hypotheses, each));
    return request_scratch(call, call->scratch_size / 8 + 2 * call->threads * (size_t)sizes->k, 8);
}

static void run_tasks(select_job *job, size_t count, weft_task_fn *task)
{
    if (job->call->inputs[LOGITS]->count * job->logits.member_count >= WORTH_THREADS) {
        host->parallel_for(job->call, count, task, job);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        task(job, i, 0);
    }
}

static weft_status run_select(weft_call *call)
{
    const select_sizes *sizes = call->inputs[SIZES]->data;
    const size_t count = (size_t)sizes->hypotheses;
    const size_t columns = columns_of(call->inputs[LOGITS]);
    char *notes = call->scratch;
    token_scores *hypotheses = (token_scores *)(notes + count * notes_size(columns));
    select_job job = {
        .call = call,
        .logits = {((const cpu_instance *)call->instance)->simd, call->input_count - LOGITS,
                   call->inputs + LOGITS, call->inputs[WEIGHTS]->data, columns},
        .k = (size_t)sizes->k,
        .hypotheses = hypotheses,
        .heaps = (candidate *)(hypotheses + count),
    };
    TRY(check_groups(call, sizes));
    for (size_t i = 0; i < count; i++, notes += notes_size(columns)) {
        TRY(read_hypothesis(&job, i, &hypotheses[i]));
        hypotheses[i].bounds = (float *)notes;
        hypotheses[i].marks = (uint8_t *)(hypotheses[i].bounds + score_block_count(columns));
    }
    run_tasks(&job, count, survey_task);
    run_tasks(&job, (size_t)sizes->groups, select_task);
    return WEFT_OK;
}

weft_status register_select(weft_registry *registry)
{
    static const weft_kernel kernel = {
        .domain = "weft",
        .op = "Select",
        .last_opset = 1,
        .max_outputs = OUTPUT_COUNT,
        .shape_inputs = WEFT_INPUT(SIZES),
        .supports = supports_select,
        .infer_types = infer_select,
        .reshape = reshape_select,
        .run = run_select,
    };
    return add_kernels(registry, &kernel, 1);
}
