#include "tools/daemon/metrics.h"

#include <inttypes.h>

#include "tools/daemon/http/reply.h"

#define DURATION "request_duration_seconds"

static void print_family(FILE *stream, const char *name, const char *type, const char *help)
{
    (void)fprintf(stream, "# HELP weftd_%s %s\n# TYPE weftd_%s %s\n", name, help, name, type);
}

/* Leaves the braces open for more labels. Only configured names get here, never a client's text. */
static void begin_sample(FILE *stream, const char *name, const char *model_name)
{
    (void)fprintf(stream, "weftd_%s{model=\"", name);
    for (const char *at = model_name; *at != '\0'; at++) {
        if (*at == '"' || *at == '\\') {
            (void)fputc('\\', stream);
        }
        (void)fputc(*at, stream);
    }
    (void)fputc('"', stream);
}

/* ---- Requests ---- */

static void print_codes(FILE *stream, const char *model_name, const request_counts *counts)
{
    for (unsigned code = 0; code < CODE_LIMIT; code++) {
        uint64_t count = counts->by_code[code];
        if (count > 0 || code == 200) {
            begin_sample(stream, "requests_total", model_name);
            (void)fprintf(stream, ",code=\"%u\"} %" PRIu64 "\n", code, count);
        }
    }
}

static void print_durations(FILE *stream, const char *model_name, const request_counts *counts)
{
    uint64_t count = 0;
    for (size_t i = 0; i < BUCKET_COUNT; i++) {
        count += counts->by_duration[i];
        begin_sample(stream, DURATION "_bucket", model_name);
        (void)fprintf(stream, ",le=\"%g\"} %" PRIu64 "\n", bucket_bounds[i], count);
    }
    count += counts->by_duration[BUCKET_COUNT];
    begin_sample(stream, DURATION "_bucket", model_name);
    (void)fprintf(stream, ",le=\"+Inf\"} %" PRIu64 "\n", count);
    begin_sample(stream, DURATION "_count", model_name);
    (void)fprintf(stream, "} %" PRIu64 "\n", count);
    begin_sample(stream, DURATION "_sum", model_name);
    (void)fprintf(stream, "} %.9f\n",
                  (double)(counts->success_nanoseconds + counts->failure_nanoseconds) / 1e9);
}

static void print_requests(FILE *stream, const exchange *request)
{
    const setup *current = request->setup;
    print_family(stream, "requests_total", "counter",
                 "Requests by HTTP status. Those that ask no model to run have an empty model.");
    print_codes(stream, "", &request->server->other_requests);
    for (size_t i = 0; i < current->count; i++) {
        print_codes(stream, current->listings[i].name, &current->listings[i].record->requests);
    }
    print_family(stream, DURATION, "histogram", "From a request's headers to its answer.");
    for (size_t i = 0; i < current->count; i++) {
        print_durations(stream, current->listings[i].name, &current->listings[i].record->requests);
    }
}

/* ---- One number for each model ---- */

enum {
    PENDING,
    RUNS,
    RUN_REQUESTS,
    STREAMS,
    EXPIRED_STREAMS,
    TOKENS,
    FIGURE_COUNT
};

static const struct {
    const char *name;
    const char *type;
    const char *help;
    const model_kind *kind; /* NULL for both */
} figures[FIGURE_COUNT] = {
    [PENDING] = {"pending_requests", "gauge", "Requests that are waiting or running.", NULL},
    [RUNS] = {"batches_total", "counter", "Runs of a session.", &session_kind},
    [RUN_REQUESTS] = {"batched_requests_total", "counter", "Requests in those runs.",
                      &session_kind},
    [STREAMS] = {"streams", "gauge", "Streams that are open.", &session_kind},
    [EXPIRED_STREAMS] = {"expired_streams_total", "counter", "Streams that were idle too long.",
                         &session_kind},
    [TOKENS] = {"generated_tokens_total", "counter", "Tokens in a decoder's answers.",
                &decoder_kind},
};

static uint64_t figure_of(const record *kept, size_t figure)
{
    const uint64_t values[FIGURE_COUNT] = {
        [PENDING] = kept->pending,
        [RUNS] = kept->runs,
        [RUN_REQUESTS] = kept->run_requests,
        [STREAMS] = kept->streams.count,
        [EXPIRED_STREAMS] = kept->streams.expired,
        [TOKENS] = kept->tokens,
    };
    return values[figure];
}

static void print_figure(FILE *stream, const setup *current, size_t figure)
{
    print_family(stream, figures[figure].name, figures[figure].type, figures[figure].help);
    for (size_t i = 0; i < current->count; i++) {
        const listing *listed = &current->listings[i];
        if (figures[figure].kind == NULL || figures[figure].kind == listed->model->kind) {
            begin_sample(stream, figures[figure].name, listed->name);
            (void)fprintf(stream, "} %" PRIu64 "\n", figure_of(listed->record, figure));
        }
    }
}

/* ---- The page ---- */

static void print_single(FILE *stream, const char *name, const char *type, const char *help,
                         uint64_t value)
{
    print_family(stream, name, type, help);
    (void)fprintf(stream, "weftd_%s %" PRIu64 "\n", name, value);
}

static weft_status write_metrics(draft *answer, const void *user)
{
    const exchange *request = user;
    const server *owner = request->server;
    FILE *stream = answer->stream;
    print_requests(stream, request);
    for (size_t i = 0; i < FIGURE_COUNT; i++) {
        print_figure(stream, request->setup, i);
    }
    print_single(stream, "connections", "gauge", "Clients that are connected.", owner->connections);
    print_single(stream, "reloads_total", "counter", "Reloads that succeeded.", owner->reloads);
    print_single(stream, "failed_reloads_total", "counter",
                 "Reloads that kept the old configuration.", owner->failed_reloads);
    return WEFT_OK;
}

weft_status serve_metrics(exchange *request)
{
    return reply_written(request, "text/plain; version=0.0.4; charset=utf-8", write_metrics,
                         request);
}
