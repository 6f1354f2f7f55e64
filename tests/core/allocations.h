/*
 * Takes the place of the C library's allocator in a test program, to count allocations and to make
 * them fail: those of Weft, of its providers and of every library below them.
 *
 *     while (fail_next_allocation(EACH_ALLOCATION)) {
 *         expect_recovery(weft_session_open(path, NULL, &session));
 *         ...
 *     }
 *
 * Each round must allocate as the one before did. The sanitizers look for the leaks. With
 * $WEFT_TEST_EACH_ALLOCATION set, EACH_NEW_CALLER means EACH_ALLOCATION, which takes minutes.
 */
#ifndef TESTS_CORE_ALLOCATIONS_H
#define TESTS_CORE_ALLOCATIONS_H

#include <stdatomic.h>
#include <stdbool.h>

#include "tests/core/expect.h"

/* How many have been made, on all threads. */
extern atomic_size_t allocations;

typedef enum allocation_choice {
    EACH_ALLOCATION,
    EACH_NEW_CALLER /* for long work: those whose chain of calls has not yet seen a failure */
} allocation_choice;

/* Under AddressSanitizer each piece of a region is an allocation, so loading makes many more. */
#ifdef __SANITIZE_ADDRESS__
#define EACH_OF_A_LOAD EACH_NEW_CALLER
#else
#define EACH_OF_A_LOAD EACH_ALLOCATION
#endif

/* Begins a round in which this thread's next allocation in turn fails. False after the last. */
bool fail_next_allocation(allocation_choice choice);

/* Begins one such round, for the allocation of this number, counted from 1. */
void fail_allocation(size_t number);

/* While false, the round's allocations neither count nor fail. Each round begins with true. */
void allocations_may_fail(bool may_fail);

/* Whether this round's allocation has failed yet. */
bool allocation_has_failed(void);

/* Whether the status is WEFT_OK. Any other must rightly report the failed allocation. */
bool went_through(weft_status status);

/* The call succeeds, at the latest when it is repeated after reporting the failed allocation. */
#define expect_recovery(call) expect(went_through(call) || (call) == WEFT_OK)

#endif
