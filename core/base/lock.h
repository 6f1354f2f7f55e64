/* The library's process-wide locks. No thread holds one across a fork, so a child can take them. */
#ifndef CORE_BASE_LOCK_H
#define CORE_BASE_LOCK_H

/* While holding one, take only those that come later. */
typedef enum lock_id {
    LOCK_PLUGINS,
    LOCK_LIBARCHIVE,
    LOCK_PACK_CACHE,
    LOCK_THREAD_POOL,
    LOCK_OBJECTS, /* the first of those that lock_for_object() deals out */
    LOCK_COUNT = LOCK_OBJECTS + 32
} lock_id;

/* A lock for a new object. Others may share it, so its holder takes no lock and calls nothing. */
lock_id lock_for_object(void);

void lock_acquire(lock_id lock);
void lock_release(lock_id lock);

#endif
