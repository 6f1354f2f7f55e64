#include "providers/cpu-blas/ops/walk.h"

#include <string.h>

#include "providers/common/shape.h"

enum {
    TASK_COST = 32768,    /* several microseconds; less does not repay waking a thread */
    TASKS_PER_THREAD = 2, /* lets one thread take over from another that is held up */
};

void walk_tensors(tensor_walk *walk, const weft_tensor *const *tensors, size_t count)
{
    walk_start(walk);
    for (size_t i = 0; i < count; i++) {
        walk_set(walk, i, tensors[i]);
    }
    for (int32_t back = tensors[0]->rank; back > 0; back--) {
        walk_axis axis = {.size = (size_t)tensors[0]->dims[tensors[0]->rank - back]};
        if (axis.size == 1) {
            continue;
        }
        for (size_t i = 0; i < count; i++) {
            int32_t own = tensors[i]->rank - back;
            if (own >= 0 && tensors[i]->dims[own] != 1) {
                axis.steps[i] = tensors[i]->strides[own];
            }
        }
        walk_add(walk, axis);
    }
}

void walk_lanes(tensor_walk *walk, const weft_tensor *const *tensors, size_t count, int32_t axis)
{
    walk_start(walk);
    walk_set(walk, 0, tensors[0]);
    for (size_t i = 1; i < count; i++) {
        if (tensors[i] != NULL) {
            walk_set(walk, i, tensors[i]);
        }
    }
    for (int32_t other = 0; other < tensors[0]->rank; other++) {
        walk_axis across = {.size = other == axis ? 1 : (size_t)tensors[0]->dims[other]};
        across.steps[0] = tensors[0]->strides[other];
        for (size_t i = 1; i < count; i++) {
            across.steps[i] = tensors[i] != NULL ? tensors[i]->strides[other] : 0;
        }
        walk_add(walk, across);
    }
}

void walk_at(tensor_walk *copy, const tensor_walk *pattern, void *first, void *second)
{
    memcpy(copy, pattern, offsetof(tensor_walk, axes) + (size_t)pattern->rank * sizeof(walk_axis));
    copy->data[0] = first;
    copy->data[1] = second;
}

typedef struct walk_cursor {
    size_t index[WALK_MAX_RANK];
    ptrdiff_t offsets[WALK_OPERANDS];
} walk_cursor;

static void cursor_move(walk_cursor *cursor, const tensor_walk *walk, int32_t axis, size_t index)
{
    ptrdiff_t distance = (ptrdiff_t)index - (ptrdiff_t)cursor->index[axis];
    for (size_t i = 0; i < WALK_OPERANDS; i++) {
        cursor->offsets[i] += distance * walk->axes[axis].steps[i];
    }
    cursor->index[axis] = index;
}

void walk_part(const tensor_walk *walk, size_t first, size_t count, size_t worker, span_fn *visit,
               const void *user)
{
    const int32_t inner = walk->rank - 1;
    size_t position = first;
    size_t left = count;

    walk_cursor cursor;
    for (size_t i = 0; i < WALK_OPERANDS; i++) {
        cursor.offsets[i] = 0;
    }
    for (int32_t axis = inner; axis >= 0; axis--) {
        cursor.index[axis] = 0;
        if (position > 0) {
            cursor_move(&cursor, walk, axis, position % walk->axes[axis].size);
            position /= walk->axes[axis].size;
        }
    }

    walk_span span = {.steps = walk->axes[inner].steps, .worker = worker};
    for (;;) {
        for (size_t i = 0; i < WALK_OPERANDS; i++) {
            if (walk->data[i] != NULL) {
                span.data[i] = (char *)walk->data[i] + cursor.offsets[i] * walk->element_sizes[i];
            }
        }
        span.count = at_most(walk->axes[inner].size - cursor.index[inner], left);
        visit(user, &span);
        left -= span.count;
        if (left == 0) {
            return;
        }
        int32_t axis = inner;
        do {
            if (cursor.index[axis] > 0) {
                cursor_move(&cursor, walk, axis, 0);
            }
            axis--;
        } while (cursor.index[axis] + 1 == walk->axes[axis].size);
        cursor_move(&cursor, walk, axis, cursor.index[axis] + 1);
    }
}

void walk_serial(const tensor_walk *walk, span_fn *visit, const void *user)
{
    if (walk->count == 0) {
        return;
    }
    if (walk->rank > 1) {
        walk_part(walk, 0, walk->count, 0, visit, user);
        return;
    }
    walk_span whole = {.steps = walk->axes[0].steps, .count = walk->count};
    for (size_t i = 0; i < WALK_OPERANDS; i++) {
        whole.data[i] = walk->data[i];
    }
    visit(user, &whole);
}

typedef struct walk_job {
    const tensor_walk *walk;
    span_fn *visit;
    const void *user;
    size_t share; /* positions a task */
} walk_job;

static void visit_share(void *user, size_t task, size_t worker)
{
    const walk_job *job = user;
    size_t first = task * job->share;
    size_t count = at_most(job->share, job->walk->count - first);
    walk_part(job->walk, first, count, worker, job->visit, job->user);
}

void walk_parallel(const weft_call *call, const tensor_walk *walk, size_t cost, span_fn *visit,
                   const void *user)
{
    size_t work;
    if (__builtin_mul_overflow(walk->count, cost, &work)) {
        work = SIZE_MAX;
    }
    size_t tasks = at_most(work / TASK_COST, walk->count);
    if (tasks < 2 || call->threads < 2) {
        walk_serial(walk, visit, user);
        return;
    }
    tasks = at_most(tasks, call->threads * TASKS_PER_THREAD);
    walk_job job = {walk, visit, user, (walk->count + tasks - 1) / tasks};
    host->parallel_for(call, (walk->count + job.share - 1) / job.share, visit_share, &job);
}
