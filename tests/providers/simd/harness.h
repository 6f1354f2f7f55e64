/* Runs tests of vector kernels on each tier that this machine has, on buffers with guards. */
#ifndef TESTS_PROVIDERS_SIMD_HARNESS_H
#define TESTS_PROVIDERS_SIMD_HARNESS_H

#include <float.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "providers/cpu-blas/simd/simd.h"

/* The tier under test. */
extern simd_table simd;

/* Returns the number of failures. The random numbers start afresh for each tier. */
int run_on_each_tier(const struct CMUnitTest *tests, size_t count);

/* Both ends are included. */
size_t random_size(size_t least, size_t most);
float random_float(float least, float most);

/*
 * `count` random floats between -range and range. A page that cannot be touched follows them, and
 * guard bytes come before.
 */
float *guarded_floats(size_t count, float range);

/* Checks the guards of all buffers, and frees them. */
void release_buffers(void);

/* The spacing of floats at `value`. */
double ulp_at(double value);

/* NaN matches NaN, and an infinity whatever rounds to it. */
void assert_near(float found, double expected, double tolerance);

#endif
