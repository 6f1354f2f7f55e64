/* Does one piece of work on eight threads at once. */
#ifndef TESTS_CORE_CROWD_H
#define TESTS_CORE_CROWD_H

#include <pthread.h>
#include <stdbool.h>

#include "tests/core/expect.h"

#define CROWD_SIZE 8

/* Whether all went right for the thread of this number. */
typedef bool crowd_fn(void *shared, size_t number);

typedef struct crowd_member {
    pthread_t thread;
    pthread_barrier_t *start;
    crowd_fn *work;
    void *shared;
    size_t number;
    bool is_right;
} crowd_member;

static inline void *crowd_work(void *user)
{
    crowd_member *self = user;
    pthread_barrier_wait(self->start);
    self->is_right = self->work(self->shared, self->number);
    return NULL;
}

static inline void expect_of_a_crowd(crowd_fn *work, void *shared)
{
    pthread_barrier_t start;
    crowd_member members[CROWD_SIZE];
    expect(pthread_barrier_init(&start, NULL, CROWD_SIZE) == 0);
    for (size_t i = 0; i < CROWD_SIZE; i++) {
        members[i] = (crowd_member){.start = &start, .work = work, .shared = shared, .number = i};
        expect(pthread_create(&members[i].thread, NULL, crowd_work, &members[i]) == 0);
    }
    size_t right = 0;
    for (size_t i = 0; i < CROWD_SIZE; i++) {
        right += pthread_join(members[i].thread, NULL) == 0 && members[i].is_right;
    }
    pthread_barrier_destroy(&start);
    assert_int_equal(right, CROWD_SIZE);
}

#endif
