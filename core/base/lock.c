#include "core/base/lock.h"

#include <pthread.h>

static pthread_mutex_t locks[LOCK_COUNT] = {
    [LOCK_PLUGINS] = PTHREAD_MUTEX_INITIALIZER,
    [LOCK_PACK_CACHE] = PTHREAD_MUTEX_INITIALIZER,
    [LOCK_THREAD_POOL] = PTHREAD_MUTEX_INITIALIZER,
};

void lock_acquire(lock_id lock)
{
    pthread_mutex_lock(&locks[lock]);
}

void lock_release(lock_id lock)
{
    pthread_mutex_unlock(&locks[lock]);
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

__attribute__((constructor)) static void guard_forks(void)
{
    pthread_atfork(acquire_all, release_all, release_all);
}
