/* weft bench */
#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "tools/cli/made_up_inputs.h"
#include "tools/cli/profile.h"
#include "tools/cli/staged_files.h"

#define MOST_RUNS 10000000
#define DEFAULT_WARMUP 3

/* Without --runs: for this long, within these bounds. */
#define DEFAULT_MILLISECONDS 2000.0
#define DEFAULT_LEAST_RUNS 5
#define DEFAULT_MOST_RUNS 100000

/* Watching costs time, so operators are timed apart, in a tenth as many runs. */
#define RUNS_PER_PROFILED_RUN 10

static const struct {
    const char *name;
    size_t percent;
} percentiles[] = {{"min", 0}, {"p50", 50}, {"p90", 90}, {"p99", 99}, {"max", 100}};

#define PERCENTILE_COUNT (sizeof percentiles / sizeof *percentiles)

typedef struct benchmark {
    job work;
    int64_t warmup;
    int64_t wanted_runs; /* 0 to go by time */
    size_t runs;
    double *latencies; /* in milliseconds, sorted */
    double total;
    profile times;
} benchmark;

static double milliseconds_now(void)
{
    struct timespec now = {0};
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static int ascending(const void *first, const void *second)
{
    double left = *(const double *)first;
    double right = *(const double *)second;
    return (left > right) - (left < right);
}

static weft_status measure(benchmark *bench)
{
    size_t least = bench->wanted_runs > 0 ? (size_t)bench->wanted_runs : DEFAULT_LEAST_RUNS;
    size_t most = bench->wanted_runs > 0 ? least : DEFAULT_MOST_RUNS;
    bench->latencies = calloc(most, sizeof *bench->latencies);
    if (bench->latencies == NULL) {
        return out_of_memory();
    }
    for (int64_t i = 0; i < bench->warmup; i++) {
        TRY(job_execute(&bench->work));
    }
    while (bench->runs < least || (bench->runs < most && bench->total < DEFAULT_MILLISECONDS)) {
        double start = milliseconds_now();
        TRY(job_execute(&bench->work));
        bench->latencies[bench->runs] = milliseconds_now() - start;
        bench->total += bench->latencies[bench->runs++];
    }
    qsort(bench->latencies, bench->runs, sizeof *bench->latencies, ascending);
    while (bench->times.runs * RUNS_PER_PROFILED_RUN < bench->runs) {
        TRY(profile_run(&bench->times, &bench->work));
    }
    return WEFT_OK;
}

/* By nearest rank, so it is always a time that was measured. */
static double latency_at(const benchmark *bench, size_t percent)
{
    size_t rank = (percent * bench->runs + 99) / 100;
    return bench->latencies[rank > 0 ? rank - 1 : 0];
}

static double per_run(const profile *times, double sum)
{
    return sum / (double)times->runs;
}

static void print_results(const benchmark *bench)
{
    printf("Latency in ms, over %zu run%s\n", bench->runs, bench->runs == 1 ? "" : "s");
    for (size_t i = 0; i < PERCENTILE_COUNT; i++) {
        printf("  %s %.4f", percentiles[i].name, latency_at(bench, percentiles[i].percent));
    }
    printf("  mean %.4f\n\nTime by operator, for one run\n", bench->total / (double)bench->runs);
    printf("%12s %7s %8s  %s\n", "ms", "share", "calls", "operator");
    const profile *times = &bench->times;
    for (size_t i = 0; i < times->operator_count; i++) {
        const operator_time *row = &times->operators[i];
        printf("%12.4f %6.1f%% %8.10g  ", per_run(times, (double)row->nanoseconds / 1e6),
               100 * (double)row->nanoseconds / fmax((double)times->nanoseconds, 1),
               round(per_run(times, (double)row->calls)));
        print_text(stdout, row->op);
        printf(" (");
        print_text(stdout, row->provider);
        printf(")\n");
    }
}

static json_t *results_json(const benchmark *bench)
{
    json_t *latency = json_pack("{sf}", "mean", bench->total / (double)bench->runs);
    for (size_t i = 0; i < PERCENTILE_COUNT; i++) {
        json_t *time = json_real(latency_at(bench, percentiles[i].percent));
        if (json_object_set_new(latency, percentiles[i].name, time) != 0) {
            json_decref(latency);
            return NULL;
        }
    }
    const profile *times = &bench->times;
    json_t *operators = json_array();
    for (size_t i = 0; i < times->operator_count; i++) {
        const operator_time *row = &times->operators[i];
        append_or_drop(&operators, json_pack("{so so sf sf}", "op", text_to_json(row->op),
                                             "provider", text_to_json(row->provider), "calls",
                                             per_run(times, (double)row->calls), "ms",
                                             per_run(times, (double)row->nanoseconds / 1e6)));
    }
    return json_pack("{sI so so}", "runs", (json_int_t)bench->runs, "latency_ms", latency,
                     "operators", operators);
}

static weft_status run_benchmark(cli_arguments *arguments, benchmark *bench)
{
    TRY(cli_integer(arguments, "runs", 1, MOST_RUNS, &bench->wanted_runs));
    TRY(cli_integer(arguments, "warmup", 0, MOST_RUNS, &bench->warmup));
    TRY(job_open_with_inputs(arguments, &bench->work));
    TRY(make_up_inputs(arguments, &bench->work));
    TRY(measure(bench));

    /* The results come first, so that a trace that cannot be written does not lose them. */
    if (cli_value(arguments, "json") != NULL) {
        TRY(cli_print_json(results_json(bench)));
    } else {
        print_results(bench);
        TRY(cli_flush());
    }
    const char *trace = cli_value(arguments, "profile");
    if (trace == NULL) {
        return WEFT_OK;
    }
    staged_files files = {0};
    return staged_files_finish(&files,
                               staged_files_add(&files, trace, profile_write_trace, &bench->times));
}

static weft_status bench_model(cli_arguments *arguments)
{
    benchmark bench = {.warmup = DEFAULT_WARMUP};
    weft_status status = run_benchmark(arguments, &bench);
    free(bench.latencies);
    profile_free(&bench.times);
    job_close(&bench.work);
    return status;
}

static const cli_flag flags[] = {
    JOB_INPUT_FLAG,
    MADE_UP_INPUT_FLAGS,
    {"runs", "N", "timed runs (default: as many as fit in 2 seconds)", NULL},
    {"warmup", "N", "runs before those (default: 3)", NULL},
    {"profile", "FILE", "write one run as a Chrome trace, for Perfetto", NULL},
    {"json", NULL, "print JSON", NULL},
    {0},
};

const cli_command cli_bench_command = {
    .name = "bench",
    .usage = "MODEL [--input NAME=FILE...] [--profile FILE] [OPTIONS]",
    .summary = "time a model, and each kind of operator in it",
    .description =
        "Prints latency percentiles and the time of each kind of operator. Inputs that\n"
        "are not given are made up: floats are noise within -1 and 1, and integers and\n"
        "booleans are 1. Give real files where the work depends on values, as on lengths.\n\n"
        "  weft bench bert.onnx --dim sequence_length=128 --threads 1\n",
    .scope = CLI_SESSION,
    .flags = flags,
    .run = bench_model,
};
