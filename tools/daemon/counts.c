#include "tools/daemon/counts.h"

#include <stddef.h>

const double bucket_bounds[BUCKET_COUNT] = {0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1,
                                            0.3,    1,      3,     10,    30,   100,  300};

void count_request(request_counts *counts, unsigned code, double seconds)
{
    size_t bucket = 0;
    while (bucket < BUCKET_COUNT && seconds > bucket_bounds[bucket]) {
        bucket++;
    }
    counts->by_code[code]++;
    counts->by_duration[bucket]++;
    counter *total = code == 200 ? &counts->success_nanoseconds : &counts->failure_nanoseconds;
    *total += (uint64_t)(seconds * 1e9);
}

uint64_t count_failures(const request_counts *counts)
{
    uint64_t sum = 0;
    for (size_t code = 400; code < CODE_LIMIT; code++) {
        sum += counts->by_code[code];
    }
    return sum;
}
