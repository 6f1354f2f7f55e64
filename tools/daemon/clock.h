#ifndef TOOLS_DAEMON_CLOCK_H
#define TOOLS_DAEMON_CLOCK_H

#include <time.h>

/* On the monotonic clock. */
static inline double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

#endif
