#include "core/runtime/waiting.h"

#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/base/clock.h"

#define POLLS_PER_CLOCK 16

/* All that a wait can waste when the awaited thread needs this very processor. */
#define YIELD_AFTER_NS 3000

static void relax_processor(void)
{
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

void spinner_pause(spinner *wait)
{
    if (wait->yielding) {
        sched_yield();
    } else {
        relax_processor();
        if (++wait->polls % POLLS_PER_CLOCK != 0) {
            return;
        }
    }
    int64_t now = clock_ns(CLOCK_MONOTONIC);
    if (wait->start_ns == 0) {
        wait->start_ns = now;
    }
    wait->waited_ns = now - wait->start_ns;
    wait->yielding = wait->waited_ns > YIELD_AFTER_NS;
}

void futex_sleep(atomic_uint *word, unsigned expected)
{
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, expected, NULL, NULL, 0);
}

void futex_wake_all(atomic_uint *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}
