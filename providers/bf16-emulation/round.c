#include "providers/bf16-emulation/round.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "providers/common/shape.h"

#define BFLOAT16_MAX 0x1.fep127F

enum {
    CHUNK = 1024,     /* elements that go to bfloat16 and back while they are in the cache */
    TASK = 16 * CHUNK /* and those that are worth a thread */
};

typedef struct rounding_job {
    weft_rounding rounding;
    bool of_constants;
    float *to;
    const float *from;
    size_t count;
} rounding_job;

static void replace_limits(float *to, const float *from, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        to[i] = fabsf(from[i]) == FLT_MAX ? copysignf(BFLOAT16_MAX, from[i]) : from[i];
    }
}

static void round_range(const rounding_job *job, size_t first, size_t end)
{
    uint16_t narrow[CHUNK];
    for (; first < end; first += CHUNK) {
        const size_t count = at_most(end - first, CHUNK);
        const float *from = job->from + first;
        float *to = job->to + first;
        if (job->of_constants) {
            replace_limits(to, from, count);
            from = to;
        }
        host->convert(narrow, WEFT_BFLOAT16, from, WEFT_FLOAT32, count, job->rounding);
        host->convert(to, WEFT_FLOAT32, narrow, WEFT_BFLOAT16, count, job->rounding);
    }
}

void round_constant(void *instance, void *elements, size_t count)
{
    const emulation *options = instance;
    round_range(&(rounding_job){options->rounding, true, elements, elements, count}, 0, count);
}

static void round_task(void *user, size_t index, size_t worker)
{
    (void)worker;
    const rounding_job *job = user;
    round_range(job, index * TASK, at_most((index + 1) * TASK, job->count));
}

static void round_elements(const weft_call *call, float *to, const float *from, size_t count,
                           bool of_constants)
{
    const emulation *options = call->instance;
    rounding_job job = {options->rounding, of_constants, NULL, from, count};
    job.to = to;
    if (count > TASK && call->threads > 1) {
        host->parallel_for(call, (count + TASK - 1) / TASK, round_task, &job);
    } else {
        round_range(&job, 0, count);
    }
}

void round_dense(const weft_call *call, weft_tensor *tensor, bool of_constants)
{
    round_elements(call, tensor->data, tensor->data, tensor->count, of_constants);
}

/* ---- Views ---- */

static bool moves_along(const weft_tensor *tensor, int32_t axis)
{
    return tensor->dims[axis] > 1 && tensor->strides[axis] != 0;
}

size_t distinct_count(const weft_tensor *tensor)
{
    size_t count = tensor->count > 0;
    for (int32_t axis = 0; axis < tensor->rank; axis++) {
        count *= moves_along(tensor, axis) ? (size_t)tensor->dims[axis] : 1;
    }
    return count;
}

/* Lists the axes along which a tensor moves, from the shortest stride to the longest. */
static size_t order_axes(const weft_tensor *tensor, int32_t *order)
{
    size_t count = 0;
    for (int32_t axis = 0; axis < tensor->rank; axis++) {
        if (!moves_along(tensor, axis)) {
            continue;
        }
        size_t place = count++;
        for (; place > 0 &&
               imaxabs(tensor->strides[order[place - 1]]) >= imaxabs(tensor->strides[axis]);
             place--) {
            order[place] = order[place - 1];
        }
        order[place] = axis;
    }
    return count;
}

/* Copies what the first `depth` of the ordered axes span, and returns the end of the copy. */
static float *gather(float *to, const float *from, const weft_tensor *tensor, const int32_t *order,
                     size_t depth)
{
    const int64_t size = tensor->dims[order[depth - 1]];
    const int64_t stride = tensor->strides[order[depth - 1]];
    if (depth == 1 && stride == 1) {
        memcpy(to, from, (size_t)size * sizeof *to);
        return to + size;
    }
    for (int64_t i = 0; i < size; i++) {
        if (depth == 1) {
            *to++ = from[i * stride];
        } else {
            to = gather(to, from + i * stride, tensor, order, depth - 1);
        }
    }
    return to;
}

void round_copy(const weft_call *call, weft_tensor *tensor, float *memory, bool of_constants)
{
    if (tensor->count == 0) {
        return;
    }
    int32_t order[WEFT_MAX_RANK];
    const size_t depth = order_axes(tensor, order);
    weft_tensor view = *tensor;
    int64_t count = 1;
    bool has_gaps = false;
    for (size_t i = 0; i < depth; i++) {
        has_gaps |= view.strides[order[i]] != count;
        tensor->strides[order[i]] = count;
        count *= view.dims[order[i]];
    }
    if (has_gaps) {
        gather(memory, view.data, &view, order, depth);
    }
    round_elements(call, memory, has_gaps ? memory : view.data, (size_t)count, of_constants);
    tensor->data = memory;
}
