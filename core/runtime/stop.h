/* The ways in which a run ends early: cancellation, a deadline and the caller's poll. */
#ifndef CORE_RUNTIME_STOP_H
#define CORE_RUNTIME_STOP_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include <weft/weft.h>

/* A zeroed one stops nothing. */
typedef struct stopper {
    atomic_int reason;           /* WEFT_OK, or the status that the execution is to end with */
    _Atomic int64_t deadline_ns; /* 0 for none */
    weft_poll_fn *poll;
    void *poll_user;
    pthread_t runner;
    int64_t next_poll_ns;
} stopper;

void stopper_set_deadline(stopper *stop, double seconds);

/* Bracket an execution. The second gives the status and the message that it ends with. */
void stopper_begin(stopper *stop);
weft_status stopper_end(stopper *stop, weft_status status);

bool stopper_check_clocks(stopper *stop);

/* From any thread that works for the execution. Once true, it stays so to the end. */
static inline bool should_stop(stopper *stop)
{
    if (atomic_load_explicit(&stop->reason, memory_order_relaxed) != WEFT_OK) {
        return true;
    }
    bool timed =
        stop->poll != NULL || atomic_load_explicit(&stop->deadline_ns, memory_order_relaxed) != 0;
    return timed && stopper_check_clocks(stop);
}

#endif
