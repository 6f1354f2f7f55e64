/* DFT. The last axis holds a real part, and may hold an imaginary one. */
#include "providers/common/shape.h"
#include "providers/cpu-blas/linear/product.h"
#include "providers/cpu-blas/signal/fft.h"

#define LONGEST ((int64_t)1 << 40)

enum {
    ELEMENT_COST = 512 /* in multiplications */
};

typedef struct dft_state {
    bool is_inverse;
    bool is_onesided; /* the spectrum is, and so the signal is real */
    int64_t axis;
} dft_state;

typedef struct dft_job {
    const weft_call *call;
    int32_t axis;
    fft_plan plan;
    phasor *work;
} dft_job;

static weft_status prepare_dft(weft_setup *setup)
{
    const weft_node *node = setup->node;
    const dft_state state = {
        host->attribute_int(node, "inverse", 0) != 0,
        host->attribute_int(node, "onesided", 0) != 0,
        host->attribute_int(node, "axis", host->node_opset(node) < 20 ? 1 : -2),
    };
    return keep_state(setup, &state, sizeof state);
}

static weft_status read_scalar(const weft_tensor *given, const char *name, int64_t *number)
{
    if (given != NULL) {
        TRY(check_scalar(given, name));
        *number = integer_at(given, 0);
    }
    return WEFT_OK;
}

static weft_status place_dft(const weft_call *call, dft_job *job)
{
    const dft_state *state = call->state;
    const weft_tensor *in = call->inputs[0];
    int64_t axis = state->axis;
    TRY(read_scalar(call->inputs[2], "axis", &axis));
    TRY(check_axis(axis, in->rank));
    job->call = call;
    job->axis = from_front(axis, in->rank);
    const int64_t parts = in->dims[in->rank - 1];
    if (job->axis == in->rank - 1 || parts < 1 || parts > 2) {
        return host->fail(WEFT_ERROR_ARGUMENT,
                          "the input is %s, but needs a last axis of size 1 or 2 after axis %d",
                          shown(in).text, job->axis);
    }
    int64_t length = in->dims[job->axis];
    if (state->is_inverse && state->is_onesided && length <= LONGEST) {
        length = 2 * (length - 1);
    }
    TRY(read_scalar(call->inputs[1], "dft_length", &length));
    if (length < 1 || length > LONGEST) {
        return host->fail(WEFT_ERROR_ARGUMENT, "the length is %" PRId64 ", but must be 1 to 2^40",
                          length);
    }
    job->plan = fft_sizes((size_t)length);
    return WEFT_OK;
}

static weft_status reshape_dft(weft_call *call)
{
    const dft_state *state = call->state;
    weft_tensor *out = call->outputs[0];
    dft_job job = {0};
    TRY(place_dft(call, &job));
    const int64_t length = (int64_t)job.plan.length;
    copy_shape(out, call->inputs[0]);
    out->dims[job.axis] = state->is_onesided && !state->is_inverse ? length / 2 + 1 : length;
    out->dims[out->rank - 1] = state->is_onesided && state->is_inverse ? 1 : 2;
    return request_scratch(call, job.plan.size, (3 + 2 * call->threads) * sizeof(phasor));
}

/* Where the index-th signal begins. */
static size_t place_in(const weft_tensor *tensor, int32_t axis, size_t index)
{
    const size_t inner = count_between(tensor, axis + 1, tensor->rank - 1);
    return (index / inner * (size_t)tensor->dims[axis] * inner + index % inner) *
           (size_t)tensor->dims[tensor->rank - 1];
}

/* The inverse is the conjugate of the transform of the conjugate. */
static void transform_signal(void *user, size_t index, size_t worker)
{
    const dft_job *job = user;
    const dft_state *state = job->call->state;
    const weft_tensor *in = job->call->inputs[0];
    const weft_tensor *out = job->call->outputs[0];
    const size_t length = job->plan.length;
    const bool mirrors = state->is_inverse && state->is_onesided;
    const double sign = state->is_inverse ? -1 : 1;
    phasor *data = job->work + worker * 2 * job->plan.size;

    const size_t given = at_most((size_t)in->dims[job->axis], mirrors ? length / 2 + 1 : length);
    size_t at = place_in(in, job->axis, index);
    for (size_t i = 0; i < length; i++, at += (size_t)in->strides[job->axis]) {
        if (i < given) {
            const bool is_complex = in->dims[in->rank - 1] == 2;
            data[i] = (phasor){real_at(in, at), is_complex ? sign * real_at(in, at + 1) : 0};
        } else if (mirrors && length - i < given) {
            data[i] = (phasor){data[length - i].real, -data[length - i].imaginary};
        } else {
            data[i] = (phasor){0, 0};
        }
    }
    const phasor *result = fft_forward(&job->plan, data);
    const double scale = state->is_inverse ? 1 / (double)length : 1;
    at = place_in(out, job->axis, index);
    for (int64_t i = 0; i < out->dims[job->axis]; i++, at += (size_t)out->strides[job->axis]) {
        set_real(out, at, scale * result[i].real);
        if (!mirrors) {
            set_real(out, at + 1, sign * scale * result[i].imaginary);
        }
    }
}

static weft_status run_dft(weft_call *call)
{
    const weft_tensor *out = call->outputs[0];
    dft_job job = {0};
    TRY(place_dft(call, &job));
    job.work = (phasor *)call->scratch + 3 * job.plan.size;
    fft_prepare(&job.plan, call->scratch, job.work);
    const size_t signals = count_between(out, 0, out->rank - 1) / (size_t)out->dims[job.axis];
    const double cost = (double)signals * (double)job.plan.size * ELEMENT_COST;
    run_tasks(call, threads_for_cost(call, cost), signals, transform_signal, &job);
    return WEFT_OK;
}

weft_status register_signal(weft_registry *registry)
{
    static const weft_kernel kernel = {
        .op = "DFT",
        ARITY(1, 3, 1),
        WIDE_SIGNATURE("Fi>F"),
        .shape_inputs = WEFT_INPUT(1) | WEFT_INPUT(2),
        .prepare = prepare_dft,
        .reshape = reshape_dft,
        .run = run_dft,
    };
    return add_kernels(registry, &kernel, 1);
}
