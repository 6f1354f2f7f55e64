/* Scatter, ScatterElements and ScatterND. Updates apply in order, so the last one to a place wins.
 */
#include "providers/cpu-blas/ops/convert.h"
#include "providers/cpu-blas/ops/copy.h"
#include "providers/cpu-blas/ops/elementwise.h"
#include "providers/cpu-blas/ops/indexing.h"
#include "providers/cpu-blas/ops/ops.h"

typedef struct scatter_job {
    pick_plan picks;
    row_fn *combine; /* NULL to overwrite */
    const simd_table *simd;
} scatter_job;

static void combine_block(const scatter_job *job, strip place, strip update)
{
    const weft_type type = wide_type(place.type);
    const size_t total = job->picks.block.count;
    chunk spares[2];
    for (size_t done = 0; done < total; done += CHUNK) {
        strip to = strip_from(place, done);
        row_args row = {.count = at_most(total - done, CHUNK), .simd = job->simd};
        row.in[0] = load_chunk(&spares[0], type, to, row.count);
        row.in[1] = load_chunk(&spares[1], type, strip_from(update, done), row.count);
        row.out = type == to.type ? to.data : &spares[0];
        job->combine(&row);
        if (type != to.type) {
            convert_elements(to, (strip){row.out, type, 1}, row.count);
        }
    }
}

/* The output and the updates are dense, so their blocks are contiguous. */
static void scatter_span(const void *user, const walk_span *span)
{
    const scatter_job *job = user;
    const weft_type type = job->picks.data->type;
    ptrdiff_t offsets[PICKS_AT_ONCE];
    for (size_t i = 0; i < span->count; i++) {
        if (i % PICKS_AT_ONCE == 0) {
            find_blocks(&job->picks, span, i, offsets);
        }
        strip place = {element_at(span->data[DATA], offsets[i % PICKS_AT_ONCE], type), type, 1};
        strip update = {span_at(span, PICKED, i, type), type, 1};
        if (job->combine != NULL) {
            combine_block(job, place, update);
        } else {
            copy_elements(place.data, 1, update.data, 1, job->picks.block.count,
                          element_size(type));
        }
    }
}

static weft_status run_scatter(weft_call *call)
{
    const scatter *state = call->state;
    const weft_tensor *out = call->outputs[0];
    scatter_job job;
    job.combine = state->combine != OP_COPY
                      ? formula_row(rows_of(state->combine), wide_type(out->type))
                      : NULL;
    job.simd = simd_of(call->instance);
    TRY(plan_picks(&job.picks, &state->indexing, out, call->inputs[1], call->inputs[2]));
    if (out->data != call->inputs[0]->data) {
        copy_tensor(call, out, call->inputs[0]);
    }
    walk_serial(&job.picks.positions, scatter_span, &job);
    return WEFT_OK;
}

#define SCATTERS                                                                                   \
    .strided_inputs = WEFT_INPUT(0), .in_place_inputs = WEFT_INPUT(0), .reshape = reshape_scatter, \
    .run = run_scatter

static const weft_kernel kernels[] = {
    {SCATTER_OPERATOR("Scatter", INDEX_ELEMENTS), SCATTERS},
    {SCATTER_OPERATOR("ScatterElements", INDEX_ELEMENTS), SCATTERS},
    {SCATTER_OPERATOR("ScatterND", INDEX_TUPLES), SCATTERS},
};

weft_status register_scatter(weft_registry *registry)
{
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
