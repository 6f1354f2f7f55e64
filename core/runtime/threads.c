/*
 * There is no queue. A caller claims workers that nobody else has, offers each its job, and gives
 * them back when the job is done. It waits only for workers that it holds, so runs cannot deadlock,
 * and it withdraws an offer that has not been taken up, so a slow worker costs it nothing.
 */
#include "core/runtime/threads.h"

#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>

#include "core/base/lock.h"
#include "core/base/memory.h"
#include "core/runtime/quotas.h"
#include "core/runtime/waiting.h"

#define MAX_WORKERS 511
#define CACHE_LINE 64

/* How long a thread stays awake: for a partner, or for the next job of a run in progress. */
#define PATIENCE_NS 400000

/* And after the last run: enough for the next step of a decoder, and no more. */
#define LINGER_NS 20000

/* Only the holder moves a worker to OFFERED, AWAITED and STOPPED. */
enum {
    WORKER_IDLE,
    WORKER_ASLEEP,
    WORKER_OFFERED,
    WORKER_BUSY,
    WORKER_AWAITED, /* busy, and its holder sleeps until it is done */
    WORKER_STOPPED
};

/* Either tasks or a team's body. */
typedef struct job {
    alignas(CACHE_LINE) atomic_size_t next_task;
    size_t count; /* of tasks or members */
    weft_task_fn *task;
    weft_team_fn *body;
    void *user;
} job;

typedef struct worker {
    alignas(CACHE_LINE) atomic_uint state;
    job *work;
    size_t number; /* within the job, where the caller is 0 */

    /* Apart from the line that the worker polls. */
    alignas(CACHE_LINE) atomic_bool claimed;
    struct worker *next_held;
    pthread_t thread;
} worker;

static struct {
    alignas(CACHE_LINE) atomic_int runs;
    alignas(CACHE_LINE) atomic_size_t started;
    atomic_size_t natural_size; /* of the pool with its caller; 0 until it is first needed */
    atomic_bool closed;         /* no more workers can be started */
    worker workers[MAX_WORKERS];
} pool;

size_t threads_available(void)
{
    cpu_set_t allowed[8]; /* room for the 8192 processors that Linux can have */
    size_t count = 1;
    if (sched_getaffinity(0, sizeof allowed, allowed) == 0) {
        count = (size_t)CPU_COUNT_S(sizeof allowed, allowed);
    }
    size_t quota = cpu_quota("");
    return quota < count ? quota : count;
}

void threads_begin_run(void)
{
    atomic_fetch_add_explicit(&pool.runs, 1, memory_order_relaxed);
}

void threads_end_run(void)
{
    atomic_fetch_sub_explicit(&pool.runs, 1, memory_order_relaxed);
}

static void take_part(job *work, size_t number)
{
    if (work->body != NULL) {
        work->body(work->user, number, work->count);
        return;
    }
    for (;;) {
        size_t index = atomic_fetch_add_explicit(&work->next_task, 1, memory_order_relaxed);
        if (index >= work->count) {
            return;
        }
        work->task(work->user, index, number);
    }
}

static bool change_state(worker *member, unsigned from, unsigned to)
{
    return atomic_compare_exchange_strong(&member->state, &from, to);
}

/* ---- A worker's side ---- */

/* False if the worker is to stop. */
static bool accept_job(worker *self)
{
    spinner wait = {0};
    for (;;) {
        unsigned state = atomic_load_explicit(&self->state, memory_order_acquire);
        if (state == WORKER_STOPPED) {
            return false;
        }
        if (state == WORKER_OFFERED && change_state(self, WORKER_OFFERED, WORKER_BUSY)) {
            return true;
        }
        if (wait.waited_ns < LINGER_NS ||
            (wait.waited_ns < PATIENCE_NS &&
             atomic_load_explicit(&pool.runs, memory_order_relaxed) > 0)) {
            spinner_pause(&wait);
        } else if (state == WORKER_ASLEEP || change_state(self, WORKER_IDLE, WORKER_ASLEEP)) {
            futex_sleep(&self->state, WORKER_ASLEEP);
            wait = (spinner){0};
        }
    }
}

static void *work_until_stopped(void *argument)
{
    worker *self = argument;
    pthread_setname_np(pthread_self(), "weft-worker");
    (void)fesetenv(FE_DFL_ENV); /* the thread that started this one may be flushing denormals */
    while (accept_job(self)) {
        take_part(self->work, self->number);
        if (atomic_exchange(&self->state, WORKER_IDLE) == WORKER_AWAITED) {
            futex_wake_all(&self->state);
        }
    }
    return NULL;
}

/* ---- Starting and stopping ---- */

/* Signals are for the program's own threads, except those that a fault raises. */
static bool start_thread(worker *member)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    sigset_t blocked;
    sigset_t previous;
    sigfillset(&blocked);
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        sigdelset(&blocked, faults[i]);
    }
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    bool started = pthread_create(&member->thread, NULL, work_until_stopped, member) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return started;
}

/* Concurrent runs may fill the machine, and one that asks for more threads gets them. */
static bool may_grow(size_t threads)
{
    if (pool.natural_size == 0) {
        pool.natural_size = threads_available();
    }
    size_t size = pool.started + 1;
    return (size < threads || size < pool.natural_size) && size <= MAX_WORKERS && !pool.closed;
}

/* A new worker, already claimed, or NULL. */
static worker *start_worker(size_t threads)
{
    if (!may_grow(threads)) {
        return NULL;
    }
    worker *member = NULL;
    lock_acquire(LOCK_THREAD_POOL);
    if (may_grow(threads)) {
        member = &pool.workers[pool.started];
        member->state = WORKER_IDLE;
        member->claimed = true;
        if (start_thread(member)) {
            pool.started++;
        } else {
            member = NULL;
        }
    }
    lock_release(LOCK_THREAD_POOL);
    return member;
}

static bool try_claim(worker *member)
{
    return !atomic_load_explicit(&member->claimed, memory_order_relaxed) &&
           !atomic_exchange_explicit(&member->claimed, true, memory_order_acquire);
}

static void signal_worker(worker *member, unsigned state)
{
    if (atomic_exchange(&member->state, state) == WORKER_ASLEEP) {
        futex_wake_all(&member->state);
    }
}

/* The workers were not copied into the child, which starts its own when it needs them. */
static void forget_workers(void)
{
    pool.runs = 0;
    pool.started = 0;
    pool.natural_size = 0;
}

__attribute__((constructor)) static void prepare_for_forks(void)
{
    pthread_atfork(NULL, NULL, forget_workers);
}

/* A worker that another thread's run still holds is left to it, and ends with the process. */
__attribute__((destructor)) static void stop_workers(void)
{
    pool.closed = true;
    for (size_t i = 0; i < pool.started; i++) {
        worker *member = &pool.workers[i];
        if (try_claim(member)) {
            signal_worker(member, WORKER_STOPPED);
            pthread_join(member->thread, NULL);
        }
    }
}

/* ---- A caller's side ---- */

/* Claims up to `threads` - 1 workers as a list, and numbers them from 1. The first has the last. */
static worker *claim_workers(size_t threads)
{
    worker *held = NULL;
    size_t started = atomic_load_explicit(&pool.started, memory_order_acquire);
    size_t next = 0;
    for (size_t number = 1; number < threads; number++) {
        while (next < started && !try_claim(&pool.workers[next])) {
            next++;
        }
        worker *member = next < started ? &pool.workers[next++] : start_worker(threads);
        if (member == NULL) {
            break;
        }
        member->number = number;
        member->next_held = held;
        held = member;
    }
    return held;
}

static void await_worker(worker *member)
{
    spinner wait = {0};
    for (;;) {
        unsigned state = atomic_load_explicit(&member->state, memory_order_acquire);
        if (state != WORKER_BUSY && state != WORKER_AWAITED) {
            return;
        }
        if (wait.waited_ns < PATIENCE_NS) {
            spinner_pause(&wait);
        } else if (state == WORKER_AWAITED || change_state(member, WORKER_BUSY, WORKER_AWAITED)) {
            futex_sleep(&member->state, WORKER_AWAITED);
        }
    }
}

static void run_job(job *work, worker *held)
{
    for (worker *member = held; member != NULL; member = member->next_held) {
        member->work = work;
        signal_worker(member, WORKER_OFFERED);
    }
    take_part(work, 0);
    while (held != NULL) {
        worker *member = held;
        held = member->next_held;
        if (!change_state(member, WORKER_OFFERED, WORKER_IDLE)) {
            await_worker(member);
        } else if (work->body != NULL) {
            /* The caller is done and this member has not begun, so the team never meets. */
            take_part(work, member->number);
        }
        atomic_store_explicit(&member->claimed, false, memory_order_release);
    }
}

void threads_for(size_t threads, size_t count, weft_task_fn *task, void *user)
{
    worker *held = claim_workers(threads < count ? threads : count);
    if (held == NULL) {
        for (size_t index = 0; index < count; index++) {
            task(user, index, 0);
        }
        return;
    }
    job work = {.count = count, .task = task, .user = user};
    run_job(&work, held);
}

void threads_team(size_t most, thread_barrier *barrier, weft_team_fn *body, void *user)
{
    worker *held = claim_workers(most);
    job work = {.count = held != NULL ? held->number + 1 : 1, .body = body, .user = user};
    *barrier = (thread_barrier){.members = work.count};
    run_job(&work, held);
}

void threads_meet(thread_barrier *barrier)
{
    if (barrier->members <= 1) {
        return;
    }
    unsigned generation = atomic_load_explicit(&barrier->generation, memory_order_relaxed);
    if (atomic_fetch_add(&barrier->arrived, 1) + 1 == barrier->members) {
        atomic_store_explicit(&barrier->arrived, 0, memory_order_relaxed);
        atomic_store(&barrier->generation, generation + 1);
        if (atomic_load(&barrier->sleepers) > 0) {
            futex_wake_all(&barrier->generation);
        }
        return;
    }
    spinner wait = {0};
    while (atomic_load_explicit(&barrier->generation, memory_order_acquire) == generation) {
        if (wait.waited_ns < PATIENCE_NS) {
            spinner_pause(&wait);
        } else {
            atomic_fetch_add(&barrier->sleepers, 1);
            futex_sleep(&barrier->generation, generation);
            atomic_fetch_sub(&barrier->sleepers, 1);
        }
    }
}
