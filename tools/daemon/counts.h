/* Requests by status and by duration. Any thread may add to them or read them. */
#ifndef TOOLS_DAEMON_COUNTS_H
#define TOOLS_DAEMON_COUNTS_H

#include <stdatomic.h>
#include <stdint.h>

#define CODE_LIMIT 600
#define BUCKET_COUNT 14

typedef _Atomic uint64_t counter;

typedef struct request_counts {
    counter by_code[CODE_LIMIT];
    counter by_duration[BUCKET_COUNT + 1]; /* the last is for those past every bound */
    counter success_nanoseconds;
    counter failure_nanoseconds;
} request_counts;

/* The most seconds of each bucket. */
extern const double bucket_bounds[BUCKET_COUNT];

void count_request(request_counts *counts, unsigned code, double seconds);
uint64_t count_failures(const request_counts *counts);

#endif
