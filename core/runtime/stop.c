#include "core/runtime/stop.h"

#include "core/base/clock.h"

#define POLL_INTERVAL_NS 50000000
#define LONGEST_WAIT_SECONDS 1e9

void stopper_set_deadline(stopper *stop, double seconds)
{
    bool finite = seconds >= 0 && seconds < LONGEST_WAIT_SECONDS;
    atomic_store_explicit(&stop->deadline_ns,
                          finite ? clock_ns(CLOCK_MONOTONIC) + (int64_t)(seconds * 1e9) : 0,
                          memory_order_relaxed);
}

void stopper_begin(stopper *stop)
{
    stop->runner = pthread_self();
    stop->next_poll_ns = 0;
}

/* The coarse clock is cheap enough to read at every node. */
static bool poll_says_stop(stopper *stop)
{
    if (stop->poll == NULL || !pthread_equal(pthread_self(), stop->runner)) {
        return false;
    }
    int64_t now = clock_ns(CLOCK_MONOTONIC_COARSE);
    if (now < stop->next_poll_ns) {
        return false;
    }
    bool first = stop->next_poll_ns == 0;
    stop->next_poll_ns = now + POLL_INTERVAL_NS;
    return !first && stop->poll(stop->poll_user) != 0;
}

bool stopper_check_clocks(stopper *stop)
{
    int64_t deadline = atomic_load_explicit(&stop->deadline_ns, memory_order_relaxed);
    if (deadline != 0 && clock_ns(CLOCK_MONOTONIC) >= deadline) {
        atomic_store(&stop->reason, WEFT_ERROR_DEADLINE);
        return true;
    }
    if (poll_says_stop(stop)) {
        atomic_store(&stop->reason, WEFT_ERROR_CANCELLED);
        return true;
    }
    return false;
}

/* A cancellation that comes too late for a successful execution is left for the next. */
weft_status stopper_end(stopper *stop, weft_status status)
{
    if (status == WEFT_OK) {
        return status;
    }
    int reason = atomic_exchange(&stop->reason, WEFT_OK);
    if (status != WEFT_ERROR_CANCELLED) {
        return status;
    }
    return reason == WEFT_ERROR_DEADLINE ? weft_fail(reason, "the run passed its deadline")
                                         : weft_fail(status, "the run was cancelled");
}
