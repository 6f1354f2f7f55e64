/* weft.Select: the best continuations of each group of hypotheses. See docs/core-nodes.md. */
#include <math.h>
#include <string.h>

#include "providers/common/ops/select.h"
#include "providers/cpu-blas/ops/heap.h"
#include "providers/cpu-blas/ops/ops.h"
#include "providers/cpu-blas/ops/token_scores.h"
#include "providers/cpu-blas/simd/denormals.h"

/* Fewer logits than this are read before another thread would wake. */
#define WORTH_THREADS 65536

#define SIGN_BIT ((uint64_t)1 << 63)

typedef struct select_job {
    const weft_call *call;
    weighted_logits logits;
    size_t k;
    token_scores *hypotheses;
    candidate *heaps; /* k for each worker */
} select_job;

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
    float *log_sums = job->call->outputs[SELECT_LOG_SUMS]->data;
    float *totals = job->call->outputs[SELECT_TOTALS]->data;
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
    const int64_t *ends = job->call->inputs[SELECT_GROUPS]->data;
    const candidate none = {key_of(-INFINITY), 0};
    candidate *heap = job->heaps + worker * job->k;
    for (size_t i = 0; i < job->k; i++) {
        heap[i] = none;
    }
    for (int64_t i = group > 0 ? ends[group - 1] : 0; i < ends[group]; i++) {
        offer_hypothesis(job, (size_t)i, heap);
    }
    sort_heap(heap, job->k);

    float *scores = (float *)job->call->outputs[SELECT_SCORES]->data + group * job->k;
    int64_t *picks = (int64_t *)job->call->outputs[SELECT_PICKS]->data + 2 * group * job->k;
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

static weft_status reshape_with_notes(weft_call *call)
{
    TRY(reshape_select(call));
    const select_sizes *sizes = call->inputs[SELECT_SIZES]->data;
    const size_t each = notes_size(columns_of(call->inputs[SELECT_LOGITS])) + sizeof(token_scores);
    TRY(request_scratch(call, (size_t)sizes->hypotheses, each));
    return request_scratch(call, call->scratch_size / 8 + 2 * call->threads * (size_t)sizes->k, 8);
}

static token_scores read_hypothesis(const select_job *job, size_t index)
{
    const weft_tensor *const *inputs = job->call->inputs;
    const hypothesis_entry *entry =
        (const hypothesis_entry *)inputs[SELECT_HYPOTHESES]->data + index;
    const edit_entry *edits = inputs[SELECT_EDITS]->data;
    const int64_t first_edit = index > 0 ? entry[-1].edit_end : 0;
    return (token_scores){
        .logits = &job->logits,
        .hypothesis = *entry,
        .factors = ((const factor_entry *)inputs[SELECT_FACTORS]->data)[index],
        .edits = entry->edit_end > 0 ? edits + first_edit : NULL,
        .edit_count = (size_t)(entry->edit_end - first_edit),
    };
}

static void run_tasks(select_job *job, size_t count, weft_task_fn *task)
{
    if (job->call->inputs[SELECT_LOGITS]->count * job->logits.member_count >= WORTH_THREADS) {
        host->parallel_for(job->call, count, task, job);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        task(job, i, 0);
    }
}

static weft_status run_select(weft_call *call)
{
    const select_sizes *sizes = call->inputs[SELECT_SIZES]->data;
    const size_t count = (size_t)sizes->hypotheses;
    const size_t columns = columns_of(call->inputs[SELECT_LOGITS]);
    char *notes = call->scratch;
    token_scores *hypotheses = (token_scores *)(notes + count * notes_size(columns));
    select_job job = {
        .call = call,
        .logits = {((const cpu_instance *)call->instance)->simd, call->input_count - SELECT_LOGITS,
                   call->inputs + SELECT_LOGITS, call->inputs[SELECT_WEIGHTS]->data, columns},
        .k = (size_t)sizes->k,
        .hypotheses = hypotheses,
        .heaps = (candidate *)(hypotheses + count),
    };
    TRY(check_select_tables(call));
    for (size_t i = 0; i < count; i++, notes += notes_size(columns)) {
        hypotheses[i] = read_hypothesis(&job, i);
        hypotheses[i].bounds = (float *)notes;
        hypotheses[i].marks = (uint8_t *)(hypotheses[i].bounds + score_block_count(columns));
    }
    run_tasks(&job, count, survey_task);
    run_tasks(&job, (size_t)sizes->groups, select_task);
    return WEFT_OK;
}

static const weft_kernel kernels[] = {
    {SELECT_OPERATOR, .shape_inputs = WEFT_INPUT(SELECT_SIZES), .reshape = reshape_with_notes,
     .run = run_select},
};

weft_status register_select(weft_registry *registry)
{
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
