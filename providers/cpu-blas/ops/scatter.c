/* Scatter, ScatterElements and ScatterND. Updates apply in order, so the last one to a place wins.
 */
#include <string.h>

#include "providers/common/shape.h"
#include "providers/cpu-blas/ops/convert.h"
#include "providers/cpu-blas/ops/copy.h"
#include "providers/cpu-blas/ops/indexing.h"
#include "providers/cpu-blas/ops/ops.h"
#include "providers/cpu-blas/ops/row.h"

typedef struct scatter {
    index_rule indexing;
    row_fn *combine; /* NULL to overwrite */
} scatter;

typedef struct scatter_job {
    pick_plan picks;
    row_fn *combine;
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
    job.combine = state->combine;
    job.simd = simd_of(call->instance);
    TRY(plan_picks(&job.picks, &state->indexing, out, call->inputs[1], call->inputs[2]));
    if (out->data != call->inputs[0]->data) {
        copy_tensor(call, out, call->inputs[0]);
    }
    walk_serial(&job.picks.positions, scatter_span, &job);
    return WEFT_OK;
}

static weft_status reshape_scatter(weft_call *call)
{
    const scatter *state = call->state;
    const weft_tensor *updates = call->inputs[2];
    weft_tensor wanted;
    TRY(picked_shape(&state->indexing, call->inputs[0], call->inputs[1], &wanted));
    if (updates->rank != wanted.rank ||
        memcmp(updates->dims, wanted.dims, (size_t)wanted.rank * sizeof(int64_t)) != 0) {
        return host->fail(WEFT_ERROR_ARGUMENT,
                          "the updates have shape %s, but the indices call for %s",
                          shown(updates).text, shown(&wanted).text);
    }
    copy_shape(call->outputs[0], call->inputs[0]);
    return WEFT_OK;
}

/* NULL, or why the node's reduction cannot be done. */
static const char *find_reduction(const weft_node *node, row_fn **combine)
{
    static const struct {
        const char *name;
        const formula_rows *formula;
    } reductions[] = {
        {"add", &formula_add},
        {"mul", &formula_mul},
        {"min", &formula_min},
        {"max", &formula_max},
    };
    const char *name = host->attribute_string(node, "reduction", "none");
    weft_type type = host->input_type(node, 0);
    *combine = NULL;
    for (size_t i = 0; i < COUNT_OF(reductions); i++) {
        if (strcmp(name, reductions[i].name) == 0) {
            *combine = formula_row(reductions[i].formula, wide_type(type));
        }
    }
    if (*combine == NULL && strcmp(name, "none") != 0) {
        return host->reason("there is no reduction \"%s\" for %s", name, host->type_name(type));
    }
    return NULL;
}

static const char *supports_scatter(const weft_setup *setup)
{
    const char *reason = check_types(setup, "AiA>A");
    row_fn *combine;
    return reason != NULL ? reason : find_reduction(setup->node, &combine);
}

static weft_status prepare_scatter(weft_setup *setup)
{
    scatter state = {.indexing = *(const index_rule *)setup->data};
    if (state.indexing.kind == INDEX_ELEMENTS) {
        state.indexing.axis = host->attribute_int(setup->node, "axis", 0);
    }
    find_reduction(setup->node, &state.combine);
    return keep_state(setup, &state, sizeof state);
}

#define SCATTERS(how)                                                                              \
    .data = &(const index_rule){.kind = (how)}, .required_inputs = 3, .max_inputs = 3,             \
    .max_outputs = 1, .strided_inputs = WEFT_INPUT(0), .in_place_inputs = WEFT_INPUT(0),           \
    .supports = supports_scatter, .prepare = prepare_scatter, .reshape = reshape_scatter,          \
    .run = run_scatter

static const weft_kernel kernels[] = {
    {.op = "Scatter", SCATTERS(INDEX_ELEMENTS)},
    {.op = "ScatterElements", SCATTERS(INDEX_ELEMENTS)},
    {.op = "ScatterND", SCATTERS(INDEX_TUPLES)},
};

weft_status register_scatter(weft_registry *registry)
{
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
