/*
 * Measures errors in three runs. The tested side's values go to a spool. The reference is then
 * compared with them twice: once as it is, and once with each of its values replaced by the tested
 * side's as soon as it has been compared. In that run every node has the same inputs on both sides,
 * so its error is what it adds and not what it inherits.
 */
#include <malloc.h>
#include <math.h>

#include "tools/cli/compare/comparison.h"
#include "tools/cli/compare/spool.h"
#include "tools/cli/numbers.h"

weft_status compare_outputs(const side *tested, const side *reference, difference *each,
                            double *error)
{
    const named_values *expected = &reference->outputs;
    double squares = 0;
    for (size_t i = 0; i < expected->count; i++) {
        weft_value *const *found = named_value(&tested->outputs, expected->names[i]);
        if (found == NULL) {
            return weft_fail(
                WEFT_ERROR_ARGUMENT,
                "only the reference has an output \"%s\"; the models' names must agree",
                expected->names[i]);
        }
        difference sum = difference_of(*found, expected->values[i]);
        squares += pow(relative_error(&sum), 2);
        if (each != NULL) {
            each[i] = sum;
        }
    }
    *error = squares > 0 ? sqrt(squares / (double)expected->count) : 0;
    return WEFT_OK;
}

typedef struct measuring {
    comparison *whole;
    spool store;
} measuring;

/* The caller releases `*elements`, also after a failure. */
static weft_status follow(side *runner, const weft_event *event, size_t index, traced **made,
                          weft_value **elements)
{
    TRY(trace_note(&runner->steps, event, index, made));
    TRY(weft_event_get(event, event->outputs[index], elements));
    return look_for_fault(event, *made, *elements);
}

/* ---- The tested side ---- */

static weft_status put_by(spool *store, traced *made, const weft_value *elements)
{
    off_t *places = with_room(made->places, made->place_count, sizeof *places);
    if (places == NULL) {
        return out_of_memory();
    }
    made->places = places;
    return spool_write(store, elements, &places[made->place_count++]);
}

static weft_status record(void *user, const weft_event *event, size_t index)
{
    measuring *self = user;
    traced *made = NULL;
    weft_value *elements = NULL;
    weft_status status = follow(&self->whole->tested, event, index, &made, &elements);
    if (status == WEFT_OK && made->is_shown && elements != NULL) {
        status = put_by(&self->store, made, elements);
    }
    weft_value_release(elements);
    return status;
}

/* ---- The reference ---- */

/* Of the tested side's values with this name, the one whose next run came first; or NULL. */
static traced *next_to_read(const trace *steps, const char *name)
{
    traced *first = trace_find(steps, name);
    traced *next = NULL;
    for (traced *value = first; value != NULL;) {
        if (value->places_read < value->place_count &&
            (next == NULL || value->places[value->places_read] < next->places[next->places_read])) {
            next = value;
        }
        value = value->namesake != first ? value->namesake : NULL;
    }
    return next;
}

/* Leaves both NULL if the tested side has no counterpart. */
static weft_status fetch(measuring *self, const weft_event *event, size_t index, traced **twin,
                         weft_value **found)
{
    if (!is_handed_on(event, index)) {
        *twin = next_to_read(&self->whole->tested.steps, event->outputs[index]);
    }
    return *twin != NULL ? spool_read(&self->store, (*twin)->places[(*twin)->places_read++], found)
                         : WEFT_OK;
}

static void note_total(comparison *whole, traced *twin, difference now)
{
    difference_add(&twin->total, &now);
    if (whole->divergence.value == NULL && relative_error(&now) > whole->tolerance) {
        whole->divergence = (sighting){twin, twin->places_read};
        whole->divergence_error = relative_error(&now);
    }
}

static weft_status measure_total(void *user, const weft_event *event, size_t index)
{
    measuring *self = user;
    traced *made = NULL;
    traced *twin = NULL;
    weft_value *expected = NULL;
    weft_value *found = NULL;
    weft_status status = follow(&self->whole->reference, event, index, &made, &expected);
    if (status == WEFT_OK && expected != NULL) {
        status = fetch(self, event, index, &twin, &found);
    }
    if (found != NULL) {
        note_total(self->whole, twin, difference_of(found, expected));
    }
    weft_value_release(expected);
    weft_value_release(found);
    return status;
}

/* A view is refused, and needs no replacing. One of another shape is too, and has diverged. */
static weft_status replace(const weft_event *event, size_t index, weft_value *found, weft_type type)
{
    weft_value *converted = NULL;
    weft_status status = convert_value(found, type, &converted);
    if (status == WEFT_OK) {
        status = weft_event_set(event, event->outputs[index], converted);
    }
    weft_value_release(converted);
    return status == WEFT_ERROR_UNSUPPORTED || status == WEFT_ERROR_ARGUMENT ? WEFT_OK : status;
}

static weft_status measure_added(void *user, const weft_event *event, size_t index)
{
    traced *twin = NULL;
    weft_value *expected = NULL;
    weft_value *found = NULL;
    TRY(weft_event_get(event, event->outputs[index], &expected));
    weft_status status = expected != NULL ? fetch(user, event, index, &twin, &found) : WEFT_OK;
    if (found != NULL) {
        difference now = difference_of(found, expected);
        difference_add(&twin->added, &now);
        status = replace(event, index, found, weft_value_type(expected));
    }
    weft_value_release(expected);
    weft_value_release(found);
    return status;
}

static weft_status measure(measuring *self)
{
    side *tested = &self->whole->tested;
    side *reference = &self->whole->reference;
    TRY(spool_open(&self->store));
    TRY(trace_open(tested->model, tested->options, &tested->steps));
    TRY(trace_open(reference->model, reference->options, &reference->steps));
    TRY(side_watch(tested, record, self));
    TRY(side_watch(reference, measure_total, self));
    bool differs = false;
    for (size_t i = 0; i < tested->steps.count; i++) {
        tested->steps.values[i]->places_read = 0;
        differs |= relative_error(&tested->steps.values[i]->total) > 0;
    }
    return differs ? side_watch(reference, measure_added, self) : WEFT_OK;
}

/* Left to itself, glibc reuses few of the large aligned copies, and holds as much as the spool. */
static void give_large_blocks_back(void)
{
#ifdef M_MMAP_THRESHOLD
    (void)mallopt(M_MMAP_THRESHOLD, 1 << 18);
#endif
}

weft_status compare_nodes(comparison *self)
{
    give_large_blocks_back();
    measuring state = {.whole = self};
    weft_status status = measure(&state);
    spool_close(&state.store);
    trace_mark_outputs(&self->tested.steps);
    trace_mark_outputs(&self->reference.steps);
    self->tested.culprit = find_culprit(&self->tested.steps, &self->reference.steps);
    self->reference.culprit = find_culprit(&self->reference.steps, NULL);
    return status;
}
