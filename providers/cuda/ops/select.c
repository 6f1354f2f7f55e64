/* weft.Select. Its tables come in host memory, are checked there, and go to the device together. */
#include "providers/cuda/ops/select.h"

#include <string.h>

#include "providers/cuda/ops/ops.h"

/* Gathers small tables that lie side by side in scratch into one upload. */
typedef struct parcel {
    cuda_stream *stream;
    char *to;
    size_t size;
    char bytes[4096];
} parcel;

static weft_status send_parcel(parcel *open)
{
    const size_t size = open->size;
    open->size = 0;
    return size > 0 ? stream_upload(open->stream, open->to, open->bytes, size) : WEFT_OK;
}

/* Each `to` lies after the last. */
static weft_status add_to_parcel(parcel *open, const void *place, const void *from, size_t bytes)
{
    char *to = (char *)place;
    if (open->size > 0 && (size_t)(to - open->to) + bytes > sizeof open->bytes) {
        TRY(send_parcel(open));
    }
    if (bytes > sizeof open->bytes) {
        return stream_upload(open->stream, to, from, bytes);
    }
    if (bytes > 0) {
        open->to = open->size > 0 ? open->to : to;
        memcpy(open->bytes + (to - open->to), from, bytes);
        open->size = (size_t)(to - open->to) + bytes;
    }
    return WEFT_OK;
}

static select_job survey_tables(const weft_call *call)
{
    const int64_t *ends = call->inputs[SELECT_GROUPS]->data;
    const hypothesis_entry *hypotheses = call->inputs[SELECT_HYPOTHESES]->data;
    select_job job = {
        .sizes = *(const select_sizes *)call->inputs[SELECT_SIZES]->data,
        .member_count = call->input_count - SELECT_LOGITS,
        .columns = divisor_of(columns_of(call->inputs[SELECT_LOGITS])),
        .largest_group = 1,
    };
    for (int64_t i = 0; i < job.sizes.groups; i++) {
        const size_t size = (size_t)(ends[i] - (i > 0 ? ends[i - 1] : 0));
        job.largest_group = size > job.largest_group ? size : job.largest_group;
    }
    for (int64_t i = 0; i < job.sizes.hypotheses; i++) {
        job.has_splits |= hypotheses[i].split > 0;
        job.has_totals |= (hypotheses[i].flags & (GIVE_TOTAL | SUBTRACT_TOTAL)) != 0;
        job.edit_count = (size_t)hypotheses[i].edit_end;
    }
    return job;
}

static select_job plan_select(const weft_call *call, scratch_cutter *cutter)
{
    select_job job = survey_tables(call);
    const size_t count = (size_t)job.sizes.hypotheses;
    job.groups = cut_scratch(cutter, (size_t)job.sizes.groups, sizeof *job.groups);
    job.hypotheses = cut_scratch(cutter, count, sizeof *job.hypotheses);
    job.factors = cut_scratch(cutter, count, sizeof *job.factors);
    job.weights = cut_scratch(cutter, job.member_count, sizeof *job.weights);
    job.members = (const float *const *)cut_scratch(cutter, job.member_count, sizeof *job.members);
    job.edits = cut_scratch(cutter, job.edit_count, sizeof *job.edits);

    job.exact_log_sums = cut_scratch(cutter, count, job.member_count * sizeof(double));
    job.standings = cut_scratch(cutter, count, sizeof(standing));
    job.marks = cut_scratch(cutter, job.edit_count > 0 ? count : 0, 2 * job.columns.size);
    job.partials = cut_partials(cutter, count * job.member_count, job.columns.size);
    const size_t length = job.largest_group * job.columns.size;
    job.candidates = cut_candidates(cutter, (size_t)job.sizes.groups, length,
                                    at_most((size_t)job.sizes.k, length));
    return job;
}

static weft_status reshape_with_tables(weft_call *call)
{
    TRY(reshape_select(call));
    TRY(check_select_tables(call));
    scratch_cutter cutter = {0};
    plan_select(call, &cutter);
    call->scratch_size = cutter.used;
    return WEFT_OK;
}

static weft_status upload_tables(const weft_call *call, const select_job *job)
{
    const weft_tensor *const *inputs = call->inputs;
    const size_t count = (size_t)job->sizes.hypotheses;
    parcel open = {.stream = call->stream};
    TRY(add_to_parcel(&open, job->groups, inputs[SELECT_GROUPS]->data,
                      (size_t)job->sizes.groups * sizeof *job->groups));
    TRY(add_to_parcel(&open, job->hypotheses, inputs[SELECT_HYPOTHESES]->data,
                      count * sizeof *job->hypotheses));
    TRY(add_to_parcel(&open, job->factors, inputs[SELECT_FACTORS]->data,
                      count * sizeof *job->factors));
    TRY(add_to_parcel(&open, job->weights, inputs[SELECT_WEIGHTS]->data,
                      job->member_count * sizeof *job->weights));
    for (size_t i = 0; i < job->member_count; i++) {
        TRY(add_to_parcel(&open, (const void *)(job->members + i),
                          (const void *)&inputs[SELECT_LOGITS + i]->data, sizeof(void *)));
    }
    TRY(add_to_parcel(&open, job->edits, inputs[SELECT_EDITS]->data,
                      job->edit_count * sizeof *job->edits));
    return send_parcel(&open);
}

static weft_status run_select(weft_call *call)
{
    select_job job = plan_select(call, &(scratch_cutter){.memory = call->scratch});
    job.scores = call->outputs[SELECT_SCORES]->data;
    job.picks = call->outputs[SELECT_PICKS]->data;
    job.log_sums = call->outputs[SELECT_LOG_SUMS]->data;
    job.totals = call->outputs[SELECT_TOTALS]->data;
    TRY(upload_tables(call, &job));
    return launch_select(call->stream, &job);
}

static const weft_kernel kernels[] = {
    {SELECT_OPERATOR, .shape_inputs = WEFT_INPUT(SELECT_LOGITS) - 1, .reshape = reshape_with_tables,
     .run = run_select},
};

weft_status register_select(weft_registry *registry)
{
    return add_cuda_kernels(registry, kernels, COUNT_OF(kernels));
}
