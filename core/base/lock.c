#include "core/base/lock.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>

#define CACHE_LINE 64

static struct {
    alignas(CACHE_LINE) pthread_mutex_t mutex;
} locks[LOCK_COUNT];

lock_id lock_for_object(void)
{
    static atomic_uint dealt;
    return (lock_id)(LOCK_OBJECTS + dealt++ % (LOCK_COUNT - LOCK_OBJECTS));
}

void lock_acquire(lock_id lock)
{
    pthread_mutex_lock(&locks[lock].mutex);
}

void lock_release(lock_id lock)
{
    pthread_mutex_unlock(&locks[lock].mutex);
}

static void acquire_all(void)
{
    for (lock_id lock = 0; lock < LOCK_COUNT; lock++) {
        lock_acquire(lock);
    }
}

static void release_all(void)
{
    for (lock_id lock = 0; lock < LOCK_COUNT; lock++) {
        lock_release(lock);
    }
}

__attribute__((constructor)) static void prepare_locks(void)
{
    for (lock_id lock = 0; lock < LOCK_COUNT; lock++) {
        pthread_mutex_init(&locks[lock].mutex, NULL);
    }
    pthread_atfork(acquire_all, release_all, release_all);
}
