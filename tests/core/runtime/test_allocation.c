/* How often sessions and streams allocate, and what they do when that fails. */
#include "tests/core/allocations.h"
#include "tests/core/state/floats.h"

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

static void open_and_run(const char *providers, layers_call *call)
{
    weft_session *session = NULL;
    expect_recovery(open_fixture("layers", providers, &session));
    expect_recovery(layers_run(session, call));
    assert_true(layers_check(call));
    weft_session_free(session);
}

static void fail_each_allocation(allocation_choice choice, const char *providers)
{
    layers_call call = layers_begin(100, 3);
    open_and_run(providers, &call);
    while (fail_next_allocation(choice)) {
        open_and_run(providers, &call);
    }
    layers_end(&call);
}

static void any_allocation_may_fail(void **state)
{
    (void)state;
    fail_each_allocation(EACH_ALLOCATION, "cpu-blas");
}

static void any_allocation_may_fail_with_a_device(void **state)
{
    (void)state;
    fail_each_allocation(EACH_OF_A_LOAD, "fake-device, cpu-blas");
}

static void any_allocation_may_fail_in_functions_rules_and_strings(void **state)
{
    (void)state;
    weft_value *x = NULL;
    const int64_t dims[] = {1, 1, 2, 2};
    expect_ok(weft_value_create(WEFT_FLOAT32, 4, dims, (float[]){1, 2, 3, 6}, &x));
    while (fail_next_allocation(EACH_OF_A_LOAD)) {
        weft_session *session = NULL;
        weft_value *text = NULL;
        expect_recovery(open_fixture("rewritten", "cpu-blas", &session));
        expect_recovery(weft_session_run(session, &x, 1, &text, 1));
        weft_session_free(session);
        assert_string_equal(((const weft_string *)weft_value_data(text))->bytes, "3!");
        weft_value_release(text);
    }
    weft_value_release(x);
}

static void count_provider(void *count, const weft_provider_info *info)
{
    *(size_t *)count += info->problem == NULL;
}

static size_t describe_everything(void)
{
    weft_report *report = NULL;
    size_t count = 0;
    expect_recovery(weft_inspect(fixture_path("layers"), NULL, WEFT_STAGE_PLACED, &report));
    expect_recovery((count = 0, weft_list_providers(NULL, count_provider, &count)));
    expect_recovery(weft_describe_core(count_provider, &count));
    count += report->node_count;
    weft_report_free(report);
    return count;
}

static void any_allocation_may_fail_in_reports(void **state)
{
    (void)state;
    const size_t usual = describe_everything();
    while (fail_next_allocation(EACH_NEW_CALLER)) {
        assert_int_equal(describe_everything(), usual);
    }
}

/* Two streams take three steps together, and then one takes a step alone. */
static void feed_streams(weft_run *run, weft_stream **streams, weft_value *x)
{
    weft_value *outputs[4];
    for (int i = 0; i < 3; i++) {
        expect_recovery(
            weft_run_feed(run, streams, 2, (weft_value *[]){x, NULL, x, NULL}, outputs));
        weft_value_release(outputs[0]);
        weft_value_release(outputs[2]);
    }
    expect_recovery(weft_stream_feed(streams[0], (weft_value *[]){x, NULL}, 2, outputs, 2));
    weft_value_release(outputs[0]);
}

typedef struct stream_pair {
    weft_session *session;
    weft_run *run;
    weft_stream *streams[2];
} stream_pair;

static stream_pair open_pair(const char *name, const char *providers, const char *state)
{
    stream_pair pair = {0};
    expect_recovery(open_with_state(name, providers, state, &pair.session));
    expect_recovery(weft_run_create(pair.session, &pair.run));
    expect_recovery(weft_stream_open(pair.session, &pair.streams[0]));
    expect_recovery(weft_stream_open(pair.session, &pair.streams[1]));
    return pair;
}

static void close_pair(const stream_pair *pair)
{
    weft_stream_free(pair->streams[0]);
    weft_stream_free(pair->streams[1]);
    weft_run_free(pair->run);
    weft_session_free(pair->session);
}

/* The state that feeds input 1, after it has been copied, saved and restored. Release it. */
static weft_value *travelled_state(const stream_pair *pair)
{
    weft_stream *copy = NULL;
    void *bytes = NULL;
    size_t size = 0;
    weft_value *found = NULL;
    expect_recovery(weft_stream_copy(pair->streams[0], &copy));
    expect_recovery(weft_stream_save(copy, &bytes, &size));
    expect_recovery(weft_stream_restore(pair->streams[1], bytes, size));
    expect_recovery(weft_stream_get(pair->streams[1], 1, &found));
    free(bytes);
    weft_stream_free(copy);
    return found;
}

static void steady_streams_allocate_nothing(void **state)
{
    (void)state;
    stream_pair pair = open_pair("turning", "cpu-blas", "next -> h");
    weft_value *x = matrix(100, 2, NULL);
    feed_streams(pair.run, pair.streams, x);
    feed_streams(pair.run, pair.streams, x);
    size_t before = allocations;
    feed_streams(pair.run, pair.streams, x);
    weft_stream_reset(pair.streams[0]);
    feed_streams(pair.run, pair.streams, x);
    assert_int_equal(allocations - before, 0);
    weft_value_release(x);
    close_pair(&pair);
}

static const char *const provider_lists[] = {"cpu-blas", "fake-device, cpu-blas"};

/* A call that failed and had moved its stream would be counted twice. */
static void a_failed_allocation_leaves_a_state_as_it_was(void **state)
{
    (void)state;
    weft_value *x = matrix(1, 2, FLOATS(1, 10));
    for (size_t i = 0; i < 2; i++) {
        while (fail_next_allocation(EACH_OF_A_LOAD)) {
            stream_pair pair = open_pair("turning", provider_lists[i], "next -> h");
            expect_recovery(weft_stream_set(pair.streams[0], 1, x));
            feed_streams(pair.run, pair.streams, x);
            expect_matrix(travelled_state(&pair), 1, 2, FLOATS(23, 32));
            close_pair(&pair);
        }
    }
    weft_value_release(x);
}

/* Appends a position to each row of caching.onnx. All of row r's elements are `first` + r. */
static void append(weft_stream *stream, int64_t rows, float first)
{
    weft_value *inputs[3] = {0};
    weft_value *outputs[3];
    expect_recovery(weft_value_create(WEFT_FLOAT32, 4, (int64_t[]){rows, 2, 1, 2}, NULL, inputs));
    expect_recovery(weft_value_create(WEFT_FLOAT32, 2, (int64_t[]){rows, 2}, NULL, &inputs[2]));
    for (int64_t i = 0; i < rows * 4; i++) {
        ((float *)weft_value_data(inputs[0]))[i] = first + (float)(i >> 2);
    }
    expect_recovery(weft_stream_feed(stream, inputs, 3, outputs, 3));
    for (size_t i = 0; i < 3; i++) {
        weft_value_release(inputs[i]);
        weft_value_release(outputs[i]);
    }
}

static void a_failed_allocation_leaves_a_cache_as_it_was(void **state)
{
    (void)state;
    static const float rows[4][2] = {{21, 30}, {20, 31}, {21, 32}, {0, 40}};
    for (size_t i = 0; i < 2; i++) {
        while (fail_next_allocation(EACH_OF_A_LOAD)) {
            stream_pair pair = open_pair("caching", provider_lists[i], "present -> past append=2");
            append(pair.streams[0], 2, 10);
            append(pair.streams[0], 2, 20);
            expect_recovery(weft_stream_reorder(pair.streams[0], (size_t[]){1, 0, 1}, 3, NULL));
            append(pair.streams[0], 3, 30);
            append(pair.streams[1], 1, 40);
            expect_recovery(weft_stream_join(pair.streams[0], pair.streams[1]));
            expect_recovery(weft_stream_forget(pair.streams[0], 1));

            weft_value *cache = travelled_state(&pair);
            assert_int_equal(weft_value_count(cache), 32);
            for (size_t at = 0; at < 32; at++) {
                expect(((float *)weft_value_data(cache))[at] == rows[at / 8][at / 2 % 2]);
            }
            weft_value_release(cache);
            close_pair(&pair);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_steady_run_allocates_nothing),
        cmocka_unit_test(memory_levels_off_under_varied_lengths),
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(any_allocation_may_fail_with_a_device),
        cmocka_unit_test(any_allocation_may_fail_in_functions_rules_and_strings),
        cmocka_unit_test(any_allocation_may_fail_in_reports),
        cmocka_unit_test(steady_streams_allocate_nothing),
        cmocka_unit_test(a_failed_allocation_leaves_a_state_as_it_was),
        cmocka_unit_test(a_failed_allocation_leaves_a_cache_as_it_was),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
