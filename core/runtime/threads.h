/* The process's one pool of worker threads. */
#ifndef CORE_RUNTIME_THREADS_H
#define CORE_RUNTIME_THREADS_H

#include <stdatomic.h>

#include <weft/provider.h>

/* How many threads the affinity mask and the cgroup quota allow this process, at least 1. */
size_t threads_available(void);

/* Bracket a run that may use the pool. Workers spin briefly within one, and sleep otherwise. */
void threads_begin_run(void);
void threads_end_run(void);

/*
 * Runs the tasks on the caller and at most `threads` - 1 idle workers, which are started when first
 * needed. It never waits for a worker that is busy elsewhere, and cannot fail.
 */
void threads_for(size_t threads, size_t count, weft_task_fn *task, void *user);

typedef struct thread_barrier {
    size_t members;
    atomic_uint arrived;
    atomic_uint generation;
    atomic_uint sleepers;
} thread_barrier;

/* Runs `body` on the caller and at most `most` - 1 idle workers, with `barrier` set up for them. */
void threads_team(size_t most, thread_barrier *barrier, weft_team_fn *body, void *user);
void threads_meet(thread_barrier *barrier);

#endif
