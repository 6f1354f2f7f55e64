#include "tests/core/expect.h"

#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/memory.h"
#include "core/runtime/quotas.h"
#include "core/runtime/threads.h"

#define MOST_THREADS 6
#define MOST_TASKS 50
#define TEAM_ROUNDS 20

/* Only `broken` is atomic, so that ThreadSanitizer checks the ordering that the pool promises. */
typedef struct tally {
    size_t threads;
    int visits[MOST_TASKS];
    int tasks_of_worker[MOST_THREADS];
    atomic_bool broken;
} tally;

static void visit(void *user, size_t index, size_t worker)
{
    tally *counts = user;
    if (worker >= counts->threads) {
        counts->broken = true;
        return;
    }
    counts->visits[index]++;
    counts->tasks_of_worker[worker]++;
    if (index % 16 == 0) {
        sched_yield();
    }
}

static bool tasks_run_once(size_t threads, size_t count)
{
    tally counts = {.threads = threads};
    threads_for(threads, count, visit, &counts);
    size_t total = 0;
    for (size_t worker = 0; worker < MOST_THREADS; worker++) {
        total += (size_t)counts.tasks_of_worker[worker];
    }
    for (size_t index = 0; index < MOST_TASKS; index++) {
        if (counts.visits[index] != (index < count)) {
            return false;
        }
    }
    return total == count && !counts.broken;
}

typedef struct relay {
    thread_barrier barrier;
    size_t members;
    useconds_t delay; /* of member 1 in the first round */
    int round_of[MOST_THREADS];
    atomic_bool broken;
} relay;

static void keep_in_step(void *user, size_t member, size_t members)
{
    relay *team = user;
    if (member == 0) {
        team->members = members;
    } else if (member == 1 && team->delay > 0) {
        usleep(team->delay);
    }
    for (int round = 1; round <= TEAM_ROUNDS; round++) {
        team->round_of[member] = round;
        threads_meet(&team->barrier);
        if (team->round_of[(member + 1) % members] != round) {
            team->broken = true;
        }
        threads_meet(&team->barrier);
    }
}

/* The size of a team that kept in step, or 0. */
static size_t team_in_step(size_t most, useconds_t delay)
{
    relay team = {.delay = delay};
    threads_team(most, &team.barrier, keep_in_step, &team);
    return team.broken ? 0 : team.members;
}

static void every_task_runs_once(void **state)
{
    (void)state;
    threads_begin_run();
    for (size_t threads = 1; threads <= MOST_THREADS; threads++) {
        for (size_t count = 0; count <= MOST_TASKS; count++) {
            expect(tasks_run_once(threads, count));
        }
    }
    threads_end_run();
}

static void a_team_gets_all_that_it_asks_of_an_idle_pool(void **state)
{
    (void)state;
    for (size_t most = 1; most <= MOST_THREADS; most++) {
        assert_int_equal(team_in_step(most, 0), most);
    }
}

static void members_asleep_at_the_barrier_are_woken(void **state)
{
    (void)state;
    assert_int_equal(team_in_step(3, 20000), 3);
}

static void mark_member(void *user, size_t member, size_t members)
{
    ((size_t *)user)[member] += members;
}

static void every_member_of_a_team_that_never_meets_runs(void **state)
{
    (void)state;
    for (int i = 0; i < 200; i++) {
        size_t marks[3] = {0};
        thread_barrier barrier;
        threads_team(3, &barrier, mark_member, marks);
        expect(marks[0] == 3 && marks[1] == 3 && marks[2] == 3);
    }
}

typedef struct rendezvous {
    pthread_barrier_t both;
    bool finished[2];
} rendezvous;

/* Neither task gets past the barrier unless a worker takes one. Then the worker is slow. */
static void finish_late(void *user, size_t index, size_t worker)
{
    rendezvous *meeting = user;
    pthread_barrier_wait(&meeting->both);
    usleep(worker > 0 ? 20000 : 0);
    meeting->finished[index] = true;
}

static void the_caller_waits_for_a_slow_task(void **state)
{
    (void)state;
    rendezvous meeting = {0};
    pthread_barrier_init(&meeting.both, NULL, 2);
    threads_for(2, 2, finish_late, &meeting);
    expect(meeting.finished[0] && meeting.finished[1]);
    pthread_barrier_destroy(&meeting.both);
}

static void *run_mixed_jobs(void *sound)
{
    for (size_t i = 0; i < 40; i++) {
        threads_begin_run();
        *(bool *)sound &= tasks_run_once(3, i) && team_in_step(MOST_THREADS, 0) > 0;
        threads_end_run();
    }
    return NULL;
}

static void concurrent_runs_share_the_workers(void **state)
{
    (void)state;
    pthread_t callers[4];
    bool sound[4] = {true, true, true, true};
    for (size_t i = 0; i < COUNT_OF(callers); i++) {
        expect(pthread_create(&callers[i], NULL, run_mixed_jobs, &sound[i]) == 0);
    }
    for (size_t i = 0; i < COUNT_OF(callers); i++) {
        pthread_join(callers[i], NULL);
        assert_true(sound[i]);
    }
}

typedef struct worker_facts {
    thread_barrier barrier;
    pid_t id;
    sigset_t blocked;
    int rounding;
} worker_facts;

static void note_facts(void *user, size_t member, size_t members)
{
    (void)members;
    worker_facts *facts = user;
    if (member == 1) {
        facts->id = gettid();
        facts->rounding = fegetround();
        pthread_sigmask(SIG_BLOCK, NULL, &facts->blocked);
    }
    threads_meet(&facts->barrier);
}

/* This comes first, so that the worker is started here. */
static void a_worker_takes_neither_signals_nor_its_starters_rounding(void **state)
{
    (void)state;
    worker_facts facts = {0};
    expect(fesetround(FE_UPWARD) == 0);
    threads_team(2, &facts.barrier, note_facts, &facts);
    expect(fesetround(FE_TONEAREST) == 0);
    assert_int_equal(facts.rounding, FE_TONEAREST);
    expect(sigismember(&facts.blocked, SIGINT) && sigismember(&facts.blocked, SIGTERM));

    pthread_sigmask(SIG_BLOCK, NULL, &facts.blocked);
    assert_false(sigismember(&facts.blocked, SIGINT));
}

static bool is_asleep(pid_t thread)
{
    char text[256];
    (void)snprintf(text, sizeof text, "/proc/self/task/%d/stat", thread);
    FILE *file = fopen(text, "r");
    expect(file != NULL && fgets(text, sizeof text, file) != NULL && fclose(file) == 0);
    return strstr(text, ") S ") != NULL;
}

/* The alarm in main() ends the wait if it never does. */
static void an_idle_worker_goes_to_sleep_and_wakes_for_work(void **state)
{
    (void)state;
    worker_facts facts = {0};
    threads_begin_run();
    threads_team(2, &facts.barrier, note_facts, &facts);
    threads_end_run();
    while (!is_asleep(facts.id)) {
        usleep(1000);
    }
    assert_int_equal(team_in_step(2, 0), 2);
}

static void a_forked_child_has_a_pool_and_exits(void **state)
{
    (void)state;
#ifdef __SANITIZE_THREAD__
    skip(); /* ThreadSanitizer cannot follow new threads after such a fork */
#endif
    assert_int_equal(team_in_step(3, 0), 3);
    expect(fflush(NULL) == 0);
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        exit(team_in_step(3, 0) == 3 && tasks_run_once(3, MOST_TASKS) ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    assert_int_equal(team_in_step(3, 0), 3);
}

static void one_allowed_processor_means_one_thread(void **state)
{
    (void)state;
    cpu_set_t allowed;
    expect(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
    assert_in_range(threads_available(), 1, CPU_COUNT(&allowed));

    cpu_set_t one = {0};
    CPU_SET(sched_getcpu(), &one);
    expect(sched_setaffinity(0, sizeof one, &one) == 0);
    assert_int_equal(threads_available(), 1);
    expect(sched_setaffinity(0, sizeof allowed, &allowed) == 0);
}

/* The program is linked with --wrap, so that a test can set a quota. 0 leaves the machine's. */
static size_t made_up_quota;

// NOLINTBEGIN(bugprone-reserved-identifier)
__typeof__(cpu_quota) __real_cpu_quota, __wrap_cpu_quota;

size_t __wrap_cpu_quota(const char *root)
{
    return made_up_quota > 0 ? made_up_quota : __real_cpu_quota(root);
}
// NOLINTEND(bugprone-reserved-identifier)

static void a_quota_counts_where_it_is_tighter_than_the_processors(void **state)
{
    (void)state;
    cpu_set_t allowed;
    expect(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
    made_up_quota = 1;
    assert_int_equal(threads_available(), 1);
    made_up_quota = SIZE_MAX;
    assert_int_equal(threads_available(), CPU_COUNT(&allowed));
    made_up_quota = 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_worker_takes_neither_signals_nor_its_starters_rounding),
        cmocka_unit_test(every_task_runs_once),
        cmocka_unit_test(a_team_gets_all_that_it_asks_of_an_idle_pool),
        cmocka_unit_test(members_asleep_at_the_barrier_are_woken),
        cmocka_unit_test(every_member_of_a_team_that_never_meets_runs),
        cmocka_unit_test(the_caller_waits_for_a_slow_task),
        cmocka_unit_test(concurrent_runs_share_the_workers),
        cmocka_unit_test(an_idle_worker_goes_to_sleep_and_wakes_for_work),
        cmocka_unit_test(a_forked_child_has_a_pool_and_exits),
        cmocka_unit_test(one_allowed_processor_means_one_thread),
        cmocka_unit_test(a_quota_counts_where_it_is_tighter_than_the_processors),
    };
    alarm(300); /* a deadlock must fail, not hang */
    return cmocka_run_group_tests(tests, NULL, NULL);
}
