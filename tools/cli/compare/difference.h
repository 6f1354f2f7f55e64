/* How far values lie from those that were expected. */
#ifndef TOOLS_CLI_COMPARE_DIFFERENCE_H
#define TOOLS_CLI_COMPARE_DIFFERENCE_H

#include "tools/cli/cli.h"

/* The lowest float16, and a bound on what wider types use to mask a score. */
#define HALF_MASK (-65504.0)
#define WIDE_MASK (-1e8)

/* Sums over any number of pairs of values. A zeroed one has seen none. */
typedef struct difference {
    size_t pairs;
    bool is_float;
    size_t count;     /* of numbers */
    size_t differing; /* of those that are compared exactly */
    double error_squares;
    double expected_squares;
    double largest;    /* of the absolute errors */
    bool is_unbounded; /* a shape differs, or one number is finite and the other is not */
} difference;

/*
 * The types may differ, and either value may be a sequence or NULL. Masked scores, which are far
 * below zero on both sides, are left out: their size would hide every error beside them.
 */
difference difference_of(const weft_value *found, const weft_value *expected);
void difference_add(difference *sum, const difference *more);

/* For floats |found - expected| / |expected| in the 2-norm, else the share that differs. */
double relative_error(const difference *sum);

#endif
