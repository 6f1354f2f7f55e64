/* How threads wait for each other: spin, then yield, then sleep on a futex. */
#ifndef CORE_RUNTIME_WAITING_H
#define CORE_RUNTIME_WAITING_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* One wait. Start from a zeroed one. */
typedef struct spinner {
    unsigned polls;
    bool yielding;
    int64_t start_ns;
    int64_t waited_ns; /* as of the last look at the clock */
} spinner;

/* Lets a moment pass. Past the first microseconds, it offers the processor to other threads. */
void spinner_pause(spinner *wait);

/* Sleeps if `word` still holds `expected`. It may also return for no reason. */
void futex_sleep(atomic_uint *word, unsigned expected);
void futex_wake_all(atomic_uint *word);

#endif
