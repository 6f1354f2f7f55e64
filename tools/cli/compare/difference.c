#include "tools/cli/compare/difference.h"

#include <math.h>
#include <string.h>

#include "tools/cli/closeness.h"
#include "tools/cli/numbers.h"

static void add_floats(difference *sum, const double *found, const double *expected, size_t count)
{
    double errors = 0;
    double sizes = 0;
    double largest = sum->largest;
    for (size_t i = 0; i < count; i++) {
        bool is_masked = (found[i] <= HALF_MASK && expected[i] <= WIDE_MASK) ||
                         (found[i] <= WIDE_MASK && expected[i] <= HALF_MASK);
        if (is_masked) {
            continue;
        }
        if (!isfinite(found[i]) || !isfinite(expected[i])) {
            sum->is_unbounded |=
                found[i] != expected[i] && !(isnan(found[i]) && isnan(expected[i]));
            continue;
        }
        double error = fabs(found[i] - expected[i]);
        errors += error * error;
        sizes += expected[i] * expected[i];
        largest = error > largest ? error : largest;
    }
    sum->error_squares += errors;
    sum->expected_squares += sizes;
    sum->largest = largest;
}

static bool have_one_shape(const weft_value *found, const weft_value *expected)
{
    size_t rank = weft_value_rank(found);
    return rank == weft_value_rank(expected) && count_numbers(found) == count_numbers(expected) &&
           memcmp(weft_value_dims(found), weft_value_dims(expected), rank * sizeof(int64_t)) == 0;
}

static void add_tensors(difference *sum, const weft_value *found, const weft_value *expected)
{
    if (weft_value_type(found) == WEFT_STRING || weft_value_type(expected) == WEFT_STRING) {
        sum->is_unbounded |= check_close(found, expected, (tolerance){0}) != WEFT_OK;
        return;
    }
    double have[NUMBER_BLOCK];
    double want[NUMBER_BLOCK];
    for (size_t first = 0; first < count_numbers(found); first += NUMBER_BLOCK) {
        (void)read_numbers(expected, first, want);
        size_t count = read_numbers(found, first, have);
        add_floats(sum, have, want, count);
        for (size_t i = 0; !sum->is_float && i < count; i++) {
            sum->differing += have[i] != want[i];
        }
        sum->count += count;
    }
}

static void add_values(difference *sum, const weft_value *found, const weft_value *expected)
{
    if (found == NULL || expected == NULL) {
        sum->is_unbounded |= found != expected;
        return;
    }
    sum->is_float = floats_in(weft_value_type(expected)) > 0;
    weft_value *const *items = weft_value_items(found);
    if ((items == NULL) != (weft_value_items(expected) == NULL) ||
        !have_one_shape(found, expected)) {
        sum->is_unbounded = true;
    } else if (items == NULL) {
        add_tensors(sum, found, expected);
    } else {
        for (size_t i = 0; i < weft_value_count(found); i++) {
            add_values(sum, items[i], weft_value_items(expected)[i]);
        }
    }
}

difference difference_of(const weft_value *found, const weft_value *expected)
{
    difference sum = {.pairs = 1};
    add_values(&sum, found, expected);
    return sum;
}

void difference_add(difference *sum, const difference *more)
{
    sum->pairs += more->pairs;
    sum->is_float |= more->is_float;
    sum->count += more->count;
    sum->differing += more->differing;
    sum->error_squares += more->error_squares;
    sum->expected_squares += more->expected_squares;
    sum->largest = fmax(sum->largest, more->largest);
    sum->is_unbounded |= more->is_unbounded;
}

double relative_error(const difference *sum)
{
    if (sum->is_unbounded || isinf(sum->error_squares)) {
        return INFINITY;
    }
    if (!sum->is_float) {
        return sum->differing > 0 ? (double)sum->differing / (double)sum->count : 0;
    }
    /* Against zeros nothing is relative, so the error is then its root mean square. */
    double scale = sum->expected_squares > 0 ? sum->expected_squares : (double)sum->count;
    return sum->error_squares > 0 ? sqrt(sum->error_squares / scale) : 0;
}
