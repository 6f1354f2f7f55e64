/* Eight threads use one session. ThreadSanitizer looks for the races. */
#include "core/base/error.h"
#include "tests/core/crowd.h"
#include "tests/core/state/floats.h"

#define ROUNDS 12

/* A run of this many rows is shared out among the pool's workers. */
#define MANY_ROWS 40000

static bool run_layers(weft_session *session, int64_t rows, int64_t trips, size_t rounds)
{
    layers_call call = layers_begin(rows, trips);
    bool is_right = true;
    for (size_t round = 0; round < rounds && is_right; round++) {
        is_right = layers_run(session, &call) == WEFT_OK;
        if (round % 3 == 1) {
            weft_session_trim(session);
        }
        is_right = is_right && layers_check(&call);
    }
    layers_end(&call);
    return is_right;
}

static bool run_few_rows(void *session, size_t number)
{
    return run_layers(session, 1 + 30 * (int64_t)number, (int64_t)number, ROUNDS);
}

static bool run_many_rows(void *session, size_t number)
{
    return run_layers(session, MANY_ROWS + (int64_t)number, 1, 3);
}

/* Sessions share their packed weights, and each thread has its own message. */
static bool open_another_or_fail(void *session, size_t number)
{
    if (number == 0) {
        weft_session *other = NULL;
        bool is_right = open_fixture("layers", "cpu-blas", &other) == WEFT_OK &&
                        run_layers(other, 60, 2, ROUNDS);
        weft_session_free(other);
        return is_right;
    }
    const char name[] = {'n', (char)('0' + number), '\0'};
    size_t index = 0;
    return weft_session_find_input(session, name, &index) == WEFT_ERROR_ARGUMENT &&
           strstr(weft_last_error(), name) != NULL && run_few_rows(session, number);
}

static void runs_and_trims(void **state)
{
    (void)state;
    crowd_fn *const works[] = {run_few_rows, run_many_rows, open_another_or_fail};
    for (size_t i = 0; i < sizeof works / sizeof *works; i++) {
        weft_session *session = NULL;
        expect_ok(open_fixture("layers", "cpu-blas", &session));
        expect_of_a_crowd(works[i], session);
        weft_session_free(session);
    }
}

/* Two steps of both streams at once. Then the second goes on from the first's saved state. */
static weft_status step_twice(weft_run *run, weft_stream **streams, weft_value *x, float *last)
{
    for (size_t step = 0; step < 2; step++) {
        weft_value *outputs[4];
        TRY(weft_run_feed(run, streams, 2, (weft_value *[]){x, NULL, x, NULL}, outputs));
        *last = *(float *)weft_value_data(outputs[2]);
        weft_value_release(outputs[0]);
        weft_value_release(outputs[2]);
    }
    void *bytes = NULL;
    size_t size = 0;
    TRY(weft_stream_save(streams[0], &bytes, &size));
    weft_status status = weft_stream_restore(streams[1], bytes, size);
    free(bytes);
    return status;
}

/* Each two steps of turning.onnx add the sum of x to both halves of the state. */
static bool feed_streams(void *session, size_t number)
{
    weft_value *x = matrix(1, 2, FLOATS((float)number, 1));
    weft_run *run = NULL;
    weft_stream *streams[2] = {0};
    bool is_right = weft_run_create(session, &run) == WEFT_OK &&
                    weft_stream_open(session, &streams[0]) == WEFT_OK &&
                    weft_stream_open(session, &streams[1]) == WEFT_OK;
    for (size_t round = 1; round <= ROUNDS && is_right; round++) {
        float y = 0;
        is_right =
            step_twice(run, streams, x, &y) == WEFT_OK && -y == (float)(round * (number + 1));
        weft_session_trim(session);
    }
    weft_stream_free(streams[0]);
    weft_stream_free(streams[1]);
    weft_run_free(run);
    weft_value_release(x);
    return is_right;
}

static void streams_and_trims(void **state)
{
    (void)state;
    weft_session *session = NULL;
    expect_ok(open_with_state("turning", "cpu-blas", "next -> h", &session));
    expect_of_a_crowd(feed_streams, session);
    weft_session_free(session);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runs_and_trims),
        cmocka_unit_test(streams_and_trims),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
