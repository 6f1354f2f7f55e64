/* In turning.onnx, each row of the state h becomes (h1, h0) + x, and y is its negative. */
#include "tests/core/state/floats.h"

#include <math.h>

#include "tests/plugins/fake_device.h"

#define STATE_INPUT 1

typedef struct opened {
    weft_session *session;
    weft_stream *stream;
} opened;

static opened open_stream(const char *model, const char *providers, const char *state)
{
    opened both = {0};
    expect_ok(open_with_state(model, providers, state, &both.session));
    expect_ok(weft_stream_open(both.session, &both.stream));
    return both;
}

static void close_stream(opened both)
{
    weft_stream_free(both.stream);
    weft_session_free(both.session);
}

/* Releases `x`. */
static weft_status try_feed(weft_stream *stream, weft_value *x, weft_value **y)
{
    weft_value *outputs[2];
    weft_status status = weft_stream_feed(stream, (weft_value *[]){x, NULL}, 2, outputs, 2);
    weft_value_release(x);
    assert_null(outputs[1]);
    *y = outputs[0];
    return status;
}

static weft_value *feed(weft_stream *stream, int64_t rows, const float *x)
{
    weft_value *y = NULL;
    expect_ok(try_feed(stream, matrix(rows, 2, x), &y));
    return y;
}

static void a_state_starts_as_zeros_with_the_rows_of_the_input(void **state)
{
    (void)state;
    opened it = open_stream("turning", "cpu-blas", "next -> h");
    assert_null(state_of(it.stream, STATE_INPUT));
    expect_matrix(feed(it.stream, 2, FLOATS(1, 2, 3, 4)), 2, 2, FLOATS(-1, -2, -3, -4));
    expect_matrix(feed(it.stream, 2, FLOATS(10, 0, 0, 10)), 2, 2, FLOATS(-12, -1, -4, -13));
    weft_stream_reset(it.stream);
    expect_matrix(feed(it.stream, 1, FLOATS(5, 6)), 1, 2, FLOATS(-5, -6));
    close_stream(it);
}

static void the_rows_of_a_stream_that_joins_come_last(void **state)
{
    (void)state;
    opened it = open_stream("turning", "cpu-blas", "next -> h");
    weft_stream *other = NULL;
    expect_ok(weft_stream_open(it.session, &other));
    weft_value_release(feed(it.stream, 1, FLOATS(1, 2)));
    weft_value_release(feed(other, 2, FLOATS(3, 4, 5, 6)));
    expect_ok(weft_stream_join(it.stream, other));
    expect_matrix(state_of(it.stream, STATE_INPUT), 3, 2, FLOATS(1, 2, 3, 4, 5, 6));
    weft_stream_free(other);
    close_stream(it);
}

static void the_key_can_give_a_shape_and_a_value(void **state)
{
    (void)state;
    opened it = open_stream("turning", "cpu-blas", "next->h\u00a0Value = 0.5 \t shape=2X2");
    expect_matrix(feed(it.stream, 1, FLOATS(1, 2)), 2, 2, FLOATS(-1.5F, -2.5F, -1.5F, -2.5F));
    close_stream(it);

    it = open_stream("running", "cpu-blas", "last -> sum value=-inf");
    weft_value *inputs[3] = {matrix(1, 1, NULL)};
    weft_value *outputs[2];
    expect_ok(weft_value_create(WEFT_FLOAT32, 0, NULL, FLOATS(2), &inputs[1]));
    expect_ok(weft_stream_feed(it.stream, inputs, 3, outputs, 2));
    assert_true(*(float *)weft_value_data(outputs[0]) == -INFINITY);
    weft_value_release(outputs[0]);
    weft_value_release(inputs[0]);
    weft_value_release(inputs[1]);
    close_stream(it);
}

static void a_wrong_key_is_an_error_that_names_the_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"next", "OUTPUT -> INPUT"},
        {"h -> next", "no input is called \"next\"; the model has \"x\", \"h\""},
        {"nxet -> h", "no output is called \"nxet\""},
        {"next -> h, y -> h", "state \"y -> h\": \"h\" is in another state"},
        {"next -> h, next -> x", "\"next\" is in another state"},
        {"next -> h shape=1x3", "has shape [1,3], but the model takes [batch,2]"},
        {"next -> h shape=1xx2", "each size in a shape"},
        {"next -> h shape=-1x2", "each size in a shape"},
        {"next -> h value=zero", "value"},
        {"next -> h value=", "value"},
        {"next -> h value=1 value=2", "two values"},
        {"next -> h; y -> x", "separated by commas"},
        {"next -> h append=2", "\"h\" has rank 2"},
        {"next -> h append=1 fixed", "only one of"},
    };
    weft_session *session = NULL;
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        expect_error(open_with_state("turning", "cpu-blas", cases[i][0], &session),
                     WEFT_ERROR_CONFIG, cases[i][1]);
    }
    expect_error(open_with_state("layers", "cpu-blas", "y -> trips", &session), WEFT_ERROR_CONFIG,
                 "the output is float32, but the input is int64");
    expect_error(open_with_state("containers", "cpu-blas", "given -> items", &session),
                 WEFT_ERROR_CONFIG, "not a tensor of numbers");
}

static void a_failed_call_changes_nothing(void **state)
{
    (void)state;
    opened it = open_stream("turning", "cpu-blas", "next -> h");
    weft_value *outputs[2];
    expect_error(try_feed(it.stream, matrix(2, 3, NULL), outputs), WEFT_ERROR_ARGUMENT, "[2,3]");
    weft_value_release(feed(it.stream, 3, FLOATS(1, 2, 3, 4, 5, 6)));
    expect_error(try_feed(it.stream, matrix(2, 2, NULL), outputs), WEFT_ERROR_ARGUMENT, "Add");
    expect_error(try_feed(it.stream, NULL, outputs), WEFT_ERROR_ARGUMENT, "\"x\" is missing");

    weft_value *wide = matrix(1, 3, NULL);
    expect_error(weft_stream_feed(it.stream, (weft_value *[]){wide, wide}, 2, outputs, 2),
                 WEFT_ERROR_ARGUMENT, "\"h\" is a state");
    expect_error(weft_stream_set(it.stream, STATE_INPUT, wide), WEFT_ERROR_ARGUMENT, "[1,3]");
    expect_error(weft_stream_set(it.stream, 0, wide), WEFT_ERROR_ARGUMENT, "\"x\" is not named");
    expect_error(weft_stream_set(it.stream, 2, wide), WEFT_ERROR_ARGUMENT, "no input 2");
    weft_value_release(wide);
    expect_matrix(state_of(it.stream, STATE_INPUT), 3, 2, FLOATS(1, 2, 3, 4, 5, 6));
    close_stream(it);
}

static void an_output_that_cannot_be_fed_back_is_refused(void **state)
{
    (void)state;
    opened it = open_stream("running", "cpu-blas", "y -> sum");
    weft_value *inputs[3] = {matrix(2, 1, NULL)};
    weft_value *outputs[2];
    expect_ok(weft_value_create(WEFT_FLOAT32, 0, NULL, NULL, &inputs[1]));
    expect_error(weft_stream_feed(it.stream, inputs, 3, outputs, 2), WEFT_ERROR_ARGUMENT,
                 "output \"y\" cannot feed the next step");
    assert_null(state_of(it.stream, 2));
    weft_value_release(inputs[0]);
    weft_value_release(inputs[1]);
    close_stream(it);
}

static void a_copy_and_a_given_value_share_nothing(void **state)
{
    (void)state;
    opened it = open_stream("turning", "cpu-blas", "next -> h");
    weft_value *given = matrix(1, 2, FLOATS(1, 2));
    expect_ok(weft_stream_set(it.stream, STATE_INPUT, given));
    *(float *)weft_value_data(given) = 99;
    weft_value_release(given);
    weft_stream *copy = NULL;
    expect_ok(weft_stream_copy(it.stream, &copy));
    expect_matrix(feed(it.stream, 1, FLOATS(10, 10)), 1, 2, FLOATS(-12, -11));
    expect_matrix(feed(copy, 1, FLOATS(20, 20)), 1, 2, FLOATS(-22, -21));
    weft_stream_free(copy);
    close_stream(it);
}

/* h = [[1, 2]] in version 1, written out from the format. Every later version must read it. */
static const char saved[] = "WEFTSTAT\1\0\0\0\0\0\0\0\1\0\0\0\0\0\0\0"
                            "\1\0\0\0\0\0\0\0h"
                            "\x10\0\0\0\0\0\0\0\x08\1\x08\2\x10\1\x4a\x08\0\0\x80\x3f\0\0\0\x40"
                            "\xe1\xbb\xde\x79\x92\x2c\xfa\x17";

static void saved_state_goes_on_where_it_stopped(void **state)
{
    (void)state;
    opened it = open_stream("turning", "cpu-blas", "next -> h");
    void *unstarted = NULL;
    size_t unstarted_size = 0;
    expect_ok(weft_stream_save(it.stream, &unstarted, &unstarted_size));
    expect_ok(weft_stream_restore(it.stream, saved, sizeof saved - 1));
    expect_matrix(feed(it.stream, 1, FLOATS(10, 10)), 1, 2, FLOATS(-12, -11));

    void *bytes = NULL;
    size_t size = 0;
    expect_ok(weft_stream_save(it.stream, &bytes, &size));
    expect_ok(weft_stream_restore(it.stream, unstarted, unstarted_size));
    assert_null(state_of(it.stream, STATE_INPUT));
    expect_ok(weft_stream_restore(it.stream, bytes, size));
    expect_matrix(feed(it.stream, 1, FLOATS(0, 0)), 1, 2, FLOATS(-11, -12));
    free(bytes);
    free(unstarted);
    close_stream(it);
}

static void damaged_or_newer_state_is_refused(void **state)
{
    (void)state;
    opened it = open_stream("turning", "cpu-blas", "next -> h");
    weft_value_release(feed(it.stream, 1, FLOATS(7, 8)));
    char changed[sizeof saved - 1];
    for (size_t i = 0; i < sizeof changed; i++) {
        memcpy(changed, saved, sizeof changed);
        changed[i] ^= 4;
        expect(weft_stream_restore(it.stream, changed, sizeof changed) != WEFT_OK);
        expect_error(weft_stream_restore(it.stream, saved, i), WEFT_ERROR_ARGUMENT, "saved state");
    }
    memcpy(changed, saved, sizeof changed);
    changed[8] = 2;
    expect_error(weft_stream_restore(it.stream, changed, sizeof changed), WEFT_ERROR_UNSUPPORTED,
                 "version 2");
    expect_matrix(state_of(it.stream, STATE_INPUT), 1, 2, FLOATS(7, 8));
    close_stream(it);
}

static void state_is_refused_by_a_model_that_it_does_not_fit(void **state)
{
    (void)state;
    opened other = open_stream("running", "cpu-blas", "last -> sum");
    expect_error(weft_stream_restore(other.stream, saved, sizeof saved - 1), WEFT_ERROR_ARGUMENT,
                 "no state \"sum\"");
    close_stream(other);
    other = open_stream("turning", "cpu-blas", "next -> h, y -> x");
    expect_error(weft_stream_restore(other.stream, saved, sizeof saved - 1), WEFT_ERROR_ARGUMENT,
                 "has 2");
    close_stream(other);
}

static void a_state_stays_on_its_device(void **state)
{
    fake_device_counters *count = *state;
    opened it = open_stream("turning", "fake-device", "next -> h");
    weft_value_release(feed(it.stream, 1, FLOATS(1, 2)));
    size_t up = count->copies[WEFT_TO_DEVICE];
    size_t down = count->copies[WEFT_TO_HOST];
    size_t within = count->copies[WEFT_WITHIN_DEVICE];
    expect_matrix(feed(it.stream, 1, FLOATS(10, 10)), 1, 2, FLOATS(-12, -11));
    assert_int_equal(count->copies[WEFT_TO_DEVICE] - up, 1);
    assert_int_equal(count->copies[WEFT_TO_HOST] - down, 1);
    assert_int_equal(count->copies[WEFT_WITHIN_DEVICE] - within, 0);
    expect_matrix(state_of(it.stream, STATE_INPUT), 1, 2, FLOATS(12, 11));
    close_stream(it);
    assert_int_equal(count->live_allocations, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_state_starts_as_zeros_with_the_rows_of_the_input),
        cmocka_unit_test(the_rows_of_a_stream_that_joins_come_last),
        cmocka_unit_test(the_key_can_give_a_shape_and_a_value),
        cmocka_unit_test(a_wrong_key_is_an_error_that_names_the_cause),
        cmocka_unit_test(a_failed_call_changes_nothing),
        cmocka_unit_test(an_output_that_cannot_be_fed_back_is_refused),
        cmocka_unit_test(a_copy_and_a_given_value_share_nothing),
        cmocka_unit_test(saved_state_goes_on_where_it_stopped),
        cmocka_unit_test(damaged_or_newer_state_is_refused),
        cmocka_unit_test(state_is_refused_by_a_model_that_it_does_not_fit),
        cmocka_unit_test(a_state_stays_on_its_device),
    };
    return cmocka_run_group_tests(tests, find_device_counters, NULL);
}
