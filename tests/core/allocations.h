/* Counts the allocations of a test that is linked with $(COUNTING_WRAPS), and makes one fail. */
#ifndef TESTS_CORE_ALLOCATIONS_H
#define TESTS_CORE_ALLOCATIONS_H

#include <stdatomic.h>

extern atomic_size_t allocations;
extern atomic_size_t failing_allocation; /* its number in that count; 0 for none */

#endif
