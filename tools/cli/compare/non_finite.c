/*
 * Models mask scores with infinities, or with numbers so low that adding to them or narrowing them
 * overflows. Such an infinity is no fault. It is known by descent: it goes back to a constant or an
 * input that holds a mask's number, through values that all hold one.
 */
#include "tools/cli/compare/non_finite.h"

#include <math.h>

#include "tools/cli/numbers.h"

typedef struct census {
    size_t nans;
    size_t infinities;
    size_t zeros;
    size_t count;
    double lowest;
    double highest;
} census;

static census take_census(const weft_value *elements)
{
    census found = {0};
    if (elements == NULL || floats_in(weft_value_type(elements)) == 0) {
        return found;
    }
    double numbers[NUMBER_BLOCK];
    while (found.count < count_numbers(elements)) {
        size_t count = read_numbers(elements, found.count, numbers);
        for (size_t i = 0; i < count; i++) {
            found.nans += isnan(numbers[i]) != 0;
            found.infinities += isinf(numbers[i]) != 0;
            found.zeros += numbers[i] == 0;
            found.lowest = numbers[i] < found.lowest ? numbers[i] : found.lowest;
            found.highest = numbers[i] > found.highest ? numbers[i] : found.highest;
        }
        found.count += count;
    }
    return found;
}

/* A weight that has overflowed is positive infinity too, so that is a mask only where it is placed.
 */
static weft_status masks_given(const weft_event *event, const traced *made, size_t input,
                               unsigned *holds)
{
    weft_value *elements = NULL;
    TRY(event->inputs[input][0] != '\0' ? weft_event_get(event, event->inputs[input], &elements)
                                        : WEFT_OK);
    census given = take_census(elements);
    weft_value_release(elements);
    if (given.lowest == HALF_MASK || given.lowest <= WIDE_MASK) {
        *holds |= HOLDS_LOW_MASK;
    }
    if (isinf(given.highest) && is_among(made->op, " Where Pad Expand Concat ")) {
        *holds |= HOLDS_HIGH_MASK;
    }
    return WEFT_OK;
}

/* A step that Weft has added is part of the node that reads it, and so is a fault that it makes. */
static unsigned held_by_sources(const traced *made)
{
    unsigned holds = 0;
    for (size_t i = 0; i < made->source_count; i++) {
        const traced *source = made->sources[i];
        if (source != NULL) {
            holds |= source->is_shown ? source->holds & ~(unsigned)MAKES_FAULT : source->holds;
        }
    }
    return holds;
}

static unsigned masks_made(const traced *made, const census *found, unsigned given)
{
    bool is_signless = is_among(made->op, " ConstantOfShape ") ||
                       (is_among(made->op, " Neg Sub ") && (given & HOLDS_HIGH_MASK) != 0) ||
                       (is_among(made->op, " Neg ") && (given & HOLDS_LOW_MASK) != 0);
    if (is_signless) {
        return HOLDS_LOW_MASK | HOLDS_HIGH_MASK;
    }
    bool is_log_of_flags =
        is_among(made->op, " Log ") && found->zeros + found->infinities == found->count;
    return is_log_of_flags ? HOLDS_LOW_MASK : 0;
}

/* Models replace the NaNs of a row that is all masked, and T5 takes the logarithm of distance 0. */
static bool may_be_intended(const traced *made, const census *found, unsigned given)
{
    return (is_among(made->op, " Softmax ") && (given & HOLDS_LOW_MASK) != 0) ||
           (is_among(made->op, " Log ") && found->nans == 0);
}

static void note_fault(traced *made, const census *found, unsigned given)
{
    made->holds |= HOLDS_FAULT | (given & HOLDS_DOUBT);
    if ((given & HOLDS_FAULT) != 0 && (given & MAKES_FAULT) == 0) {
        return;
    }
    bool is_doubtful = may_be_intended(made, found, given);
    made->holds |= is_doubtful ? MAKES_FAULT | HOLDS_DOUBT : MAKES_FAULT;
    if (made->is_shown && made->first_fault.run == 0) {
        made->first_fault = (fault){made->runs,        made->moment, found->nans,
                                    found->infinities, found->count, is_doubtful};
    }
}

weft_status look_for_fault(const weft_event *event, traced *made, const weft_value *elements)
{
    unsigned given = held_by_sources(made);
    made->holds = elements == NULL ? given & ~(unsigned)MAKES_FAULT : 0;
    census found = take_census(elements);
    if (found.nans + found.infinities == 0 && found.lowest > HALF_MASK) {
        return WEFT_OK;
    }
    for (size_t i = 0; i < made->source_count; i++) {
        TRY(made->sources[i] == NULL ? masks_given(event, made, i, &given) : WEFT_OK);
    }
    made->holds = (given & (HOLDS_LOW_MASK | HOLDS_HIGH_MASK)) | masks_made(made, &found, given);
    if (found.nans > 0 || (isinf(found.lowest) && (made->holds & HOLDS_LOW_MASK) == 0) ||
        (isinf(found.highest) && (made->holds & HOLDS_HIGH_MASK) == 0)) {
        note_fault(made, &found, given);
    }
    return WEFT_OK;
}

/* ---- Choosing among faults ---- */

static bool doubt_reaches_outputs(const trace *steps)
{
    for (size_t i = 0; i < steps->count; i++) {
        if (steps->values[i]->is_output && (steps->values[i]->holds & HOLDS_DOUBT) != 0) {
            return true;
        }
    }
    return false;
}

static bool is_sound_in(const trace *reference, const char *name)
{
    const traced *twin = reference != NULL ? trace_find(reference, name) : NULL;
    return twin != NULL && twin->first_fault.run == 0;
}

const traced *find_culprit(trace *steps, const trace *reference)
{
    const traced *culprit = NULL;
    int best = -1;
    bool is_harmful = doubt_reaches_outputs(steps);
    for (size_t i = 0; i < steps->count; i++) {
        fault *found = &steps->values[i]->first_fault;
        if (found->run == 0) {
            continue;
        }
        bool is_own = is_sound_in(reference, steps->values[i]->name);
        found->may_be_intended &= !is_harmful && !is_own;
        int rank = is_own + !found->may_be_intended;
        if (culprit == NULL || rank > best ||
            (rank == best && found->moment < culprit->first_fault.moment)) {
            culprit = steps->values[i];
            best = rank;
        }
    }
    return culprit;
}
