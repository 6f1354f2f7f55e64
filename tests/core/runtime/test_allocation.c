/* Linked with --wrap, so that each allocation of the core and its providers passes through here. */
#include "tests/core/runtime/layers.h"

#include <string.h>

#include "tests/core/allocations.h"

/* How many allocations a run makes. */
static size_t count_run(weft_session *session, int64_t rows)
{
    layers_call call = layers_begin(rows, 3);
    size_t before = allocations;
    expect_ok(layers_run(session, &call));
    size_t made = allocations - before;
    assert_true(layers_check(&call));
    layers_end(&call);
    return made;
}

static void a_steady_run_allocates_nothing(void **state)
{
    (void)state;
    weft_session *session = NULL;
    expect_ok(open_fixture("layers", "cpu-blas", &session));
    assert_true(count_run(session, 30000) > 0);
    count_run(session, 30000);
    for (int i = 0; i < 5; i++) {
        assert_int_equal(count_run(session, 30000 - i), 0);
    }
    weft_session_trim(session);
    assert_true(count_run(session, 30000) > 0);
    weft_session_free(session);
}

static void memory_levels_off_under_varied_lengths(void **state)
{
    (void)state;
    weft_session *session = NULL;
    expect_ok(open_fixture("layers", "cpu-blas", &session));
    count_run(session, 500000);
    for (int round = 0; round < 3; round++) {
        size_t made = 0;
        for (int64_t i = 0; i < 200; i++) {
            made += count_run(session, i * 37 % 1999);
        }
        assert_true(round < 2 || made == 0);
    }
    weft_session_free(session);
}

static weft_status open_and_run(const char *providers, layers_call *call)
{
    weft_session *session = NULL;
    weft_status status = open_fixture("layers", providers, &session);
    if (status == WEFT_OK) {
        status = layers_run(session, call);
        assert_true(status != WEFT_OK || layers_check(call));

        /* A session that has opened survives a run that failed. */
        failing_allocation = 0;
        expect_ok(layers_run(session, call));
        assert_true(layers_check(call));
    }
    weft_session_free(session);
    return status;
}

/* The sanitizers look for the leaks. */
static void fail_each_allocation(const char *providers)
{
    layers_call call = layers_begin(100, 3);
    expect_ok(open_and_run(providers, &call));
    size_t before = allocations;
    expect_ok(open_and_run(providers, &call));
    size_t total = allocations - before;
    size_t refusals = 0;
    for (size_t i = 1; i <= total; i++) {
        failing_allocation = allocations + i;
        weft_status status = open_and_run(providers, &call);
        failing_allocation = 0;
        if (status != WEFT_OK) {
            assert_int_equal(status, WEFT_ERROR_MEMORY);
            assert_non_null(strstr(weft_last_error(), "memory"));
            refusals++;
        }
    }
    assert_true(refusals > total / 2);
    layers_end(&call);
}

static void any_allocation_may_fail(void **state)
{
    (void)state;
    fail_each_allocation("cpu-blas");
}

static void any_allocation_may_fail_with_a_device(void **state)
{
    (void)state;
    fail_each_allocation("fake-device, cpu-blas");
}

static weft_status open_and_run_rewritten(weft_value *x)
{
    weft_session *session = NULL;
    weft_value *text = NULL;
    weft_status status = open_fixture("rewritten", "cpu-blas", &session);
    if (status == WEFT_OK) {
        status = weft_session_run(session, &x, 1, &text, 1);
    }
    weft_session_free(session);
    if (status == WEFT_OK) {
        assert_string_equal(((const weft_string *)weft_value_data(text))->bytes, "3!");
    }
    weft_value_release(text);
    return status;
}

static void any_allocation_may_fail_in_functions_rules_and_strings(void **state)
{
    (void)state;
    weft_value *x = NULL;
    const int64_t dims[] = {1, 1, 2, 2};
    expect_ok(weft_value_create(WEFT_FLOAT32, 4, dims, (float[]){1, 2, 3, 6}, &x));
    const size_t before = allocations;
    expect_ok(open_and_run_rewritten(x));
    const size_t total = allocations - before;
    size_t refusals = 0;
    for (size_t i = 1; i <= total; i++) {
        failing_allocation = allocations + i;
        const weft_status status = open_and_run_rewritten(x);
        failing_allocation = 0;
        expect(status == WEFT_OK || status == WEFT_ERROR_MEMORY);
        refusals += status != WEFT_OK;
    }
    assert_true(refusals > total / 2);
    weft_value_release(x);
}

/* Two streams take three steps together, and a copy of one goes through its saved state. */
static weft_status use_streams(weft_run *run, weft_stream **streams, weft_value *x, bool saving)
{
    weft_status status = WEFT_OK;
    weft_value *outputs[4];
    for (int i = 0; i < 3 && status == WEFT_OK; i++) {
        status = weft_run_feed(run, streams, 2, (weft_value *[]){x, NULL, x, NULL}, outputs);
        weft_value_release(outputs[0]);
        weft_value_release(outputs[2]);
    }
    if (status == WEFT_OK) {
        status = weft_stream_feed(streams[0], (weft_value *[]){x, NULL}, 2, outputs, 2);
        weft_value_release(outputs[0]);
    }
    void *bytes = NULL;
    size_t size = 0;
    if (status == WEFT_OK && saving) {
        status = weft_stream_save(streams[0], &bytes, &size);
    }
    if (status == WEFT_OK && saving) {
        status = weft_stream_restore(streams[1], bytes, size);
    }
    free(bytes);
    return status;
}

static void streams_survive_failed_allocations_and_then_make_none(void **state)
{
    (void)state;
    weft_session *session = NULL;
    weft_run *run = NULL;
    weft_stream *streams[2];
    weft_value *x = NULL;
    expect_ok(open_with_state("turning", "cpu-blas", "next -> h", &session));
    expect_ok(weft_stream_open(session, &streams[0]));
    expect_ok(weft_stream_open(session, &streams[1]));
    expect_ok(weft_value_create(WEFT_FLOAT32, 2, (int64_t[]){100, 2}, NULL, &x));

    size_t refusals = 0;
    for (size_t i = 1, made = 1; i <= made + 1; i++) {
        weft_run_free(run);
        expect_ok(weft_run_create(session, &run));
        weft_stream_reset(streams[0]);
        weft_stream_reset(streams[1]);
        weft_session_trim(session);
        size_t start = allocations;
        failing_allocation = start + i;
        weft_status status = use_streams(run, streams, x, true);
        failing_allocation = 0;
        made = allocations - start;
        expect(status == WEFT_OK || status == WEFT_ERROR_MEMORY);
        refusals += status != WEFT_OK;
    }
    assert_true(refusals > 10);

    expect_ok(use_streams(run, streams, x, false));
    size_t before = allocations;
    expect_ok(use_streams(run, streams, x, false));
    weft_stream_reset(streams[0]);
    expect_ok(use_streams(run, streams, x, false));
    assert_int_equal(allocations - before, 0);

    weft_value_release(x);
    weft_stream_free(streams[0]);
    weft_stream_free(streams[1]);
    weft_run_free(run);
    weft_session_free(session);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_steady_run_allocates_nothing),
        cmocka_unit_test(memory_levels_off_under_varied_lengths),
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(any_allocation_may_fail_with_a_device),
        cmocka_unit_test(any_allocation_may_fail_in_functions_rules_and_strings),
        cmocka_unit_test(streams_survive_failed_allocations_and_then_make_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
