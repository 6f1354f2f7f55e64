#include "tools/cli/profile.h"

#include <stdlib.h>
#include <string.h>

/* This runs between nodes, so it only stores. */
static void record(void *user, const weft_event *event)
{
    profile *times = user;
    if (times->event_count == times->event_capacity) {
        size_t capacity = times->event_capacity * 2 + 1024;
        weft_event *larger = reallocarray(times->events, capacity, sizeof *larger);
        if (larger == NULL) {
            times->out_of_memory = true;
            return;
        }
        times->events = larger;
        times->event_capacity = capacity;
    }
    times->events[times->event_count++] = *event;
}

static operator_time *row_for(profile *times, const weft_event *event)
{
    for (size_t i = 0; i < times->operator_count; i++) {
        operator_time *row = &times->operators[i];
        if (strcmp(row->op, event->op) == 0 && strcmp(row->provider, event->provider) == 0) {
            return row;
        }
    }
    operator_time *rows = reallocarray(times->operators, times->operator_count + 1, sizeof *rows);
    if (rows == NULL) {
        return NULL;
    }
    times->operators = rows;
    rows[times->operator_count] = (operator_time){.op = event->op, .provider = event->provider};
    return &rows[times->operator_count++];
}

/* The nodes of a body are reported just before the node that holds it. */
static int64_t own_time(const weft_event *events, size_t index)
{
    int64_t time = events[index].end_ns - events[index].start_ns;
    for (size_t i = index; i-- > 0 && events[i].depth > events[index].depth;) {
        if (events[i].depth == events[index].depth + 1) {
            time -= events[i].end_ns - events[i].start_ns;
        }
    }
    return time;
}

static int slowest_first(const void *first, const void *second)
{
    int64_t left = ((const operator_time *)first)->nanoseconds;
    int64_t right = ((const operator_time *)second)->nanoseconds;
    return (left < right) - (left > right);
}

weft_status profile_run(profile *times, job *work)
{
    times->event_count = 0;
    weft_run_observe(work->run, record, times);
    weft_status status = job_execute(work);
    weft_run_observe(work->run, NULL, NULL);
    TRY(status);
    if (times->out_of_memory) {
        return out_of_memory();
    }
    for (size_t i = 0; i < times->event_count; i++) {
        operator_time *row = row_for(times, &times->events[i]);
        if (row == NULL) {
            return out_of_memory();
        }
        int64_t time = own_time(times->events, i);
        row->calls++;
        row->nanoseconds += time;
        times->nanoseconds += time;
    }
    if (times->operator_count > 0) {
        qsort(times->operators, times->operator_count, sizeof *times->operators, slowest_first);
    }
    times->runs++;
    return WEFT_OK;
}

/* A complete event, in microseconds from `origin`. */
static json_t *trace_event(const weft_event *event, int64_t origin)
{
    /* clang-format off */
    return json_pack("{so so ss sf sf si si s{so}}",
                     "name", text_to_json(event->op),
                     "cat", text_to_json(event->provider),
                     "ph", "X",
                     "ts", (double)(event->start_ns - origin) / 1e3,
                     "dur", (double)(event->end_ns - event->start_ns) / 1e3,
                     "pid", 1,
                     "tid", 1,
                     "args", "node", text_to_json(event->name));
    /* clang-format on */
}

weft_status profile_write_trace(const void *content, FILE *stream)
{
    const profile *times = content;
    int64_t origin = INT64_MAX;
    for (size_t i = 0; i < times->event_count; i++) {
        origin = times->events[i].start_ns < origin ? times->events[i].start_ns : origin;
    }
    /* Event by event, since a long Loop has millions. */
    (void)fputs("{\"traceEvents\":[", stream);
    for (size_t i = 0; i < times->event_count; i++) {
        json_t *event = trace_event(&times->events[i], origin);
        char *line =
            event != NULL ? json_dumps(event, JSON_COMPACT | JSON_REAL_PRECISION(15)) : NULL;
        json_decref(event);
        if (line == NULL) {
            return out_of_memory();
        }
        (void)fprintf(stream, "%s\n%s", i > 0 ? "," : "", line);
        free(line);
    }
    (void)fputs("\n]}\n", stream);
    return WEFT_OK;
}

void profile_free(profile *times)
{
    free(times->operators);
    free(times->events);
    *times = (profile){0};
}
