/* Serves a list of requests, each from a given round on, and checks the rules of the callbacks. */
#ifndef TESTS_DECODER_VISITS_H
#define TESTS_DECODER_VISITS_H

#include <stdbool.h>

#include <weft/decoder.h>

#include "tests/core/expect.h"

#define SETTINGS(...) .settings = ((const char *const[]){__VA_ARGS__, NULL})
#define STOPS(...) .stop = ((const char *const[]){__VA_ARGS__, NULL})
#define COUNT_OF(array) (sizeof(array) / sizeof(array)[0])

typedef struct visit {
    weft_request request; /* its size and callbacks are filled in */
    size_t round;         /* it comes earlier if nothing is in progress */
    size_t last_poll;     /* the one that cancels it; 0 for none */
    size_t last_token;    /* likewise */

    /* What became of it. */
    size_t polls;
    size_t tokens;
    char streamed[4096];
    size_t rank; /* among those that are done, from 1 */
    weft_status status;
    weft_result *result;
    char message[256];
    struct service_log *log;
} visit;

typedef struct service_log {
    size_t steps; /* runs of tokens with no poll between them */
    size_t most_in_progress;

    visit *visits;
    size_t count;
    size_t given;
    size_t done;
    size_t round;
    bool was_polled;
} service_log;

service_log serve_visits(weft_decoder *decoder, visit *visits, size_t count);

/* A decoder from tests/decoder/exports. `keys` has keys and values in turn, and ends with NULL. */
weft_decoder *open_with_keys(const char *name, const char *const *keys);
#define OPEN_EXPORT(name, ...) open_with_keys(name, (const char *const[]){__VA_ARGS__, NULL})

/* What weft_decoder_run() gives. */
weft_result *run_alone(weft_decoder *decoder, weft_request request);

/* It has succeeded with this result, and its stream adds up to that. Frees its own result. */
void expect_outcome(visit *served, const weft_result *expected, double tolerance);

/* The same for the result that it gets alone, with scores of the same bits. */
void expect_as_alone(weft_decoder *decoder, visit *served);

void expect_failed(const visit *served, weft_status status, const char *text);

#endif
