#include "tests/core/state/floats.h"

#define STREAMS 3
#define PAST_THE_TRIAL 6

typedef struct crowd {
    weft_session *session;
    weft_run *run;
    weft_stream *streams[STREAMS];
    const char *counted_op; /* one that the model has once */
    size_t executions;
    size_t warnings;
} crowd;

static void count_execution(void *user, const weft_event *event)
{
    crowd *all = user;
    all->executions += strcmp(event->op, all->counted_op) == 0;
}

static void count_warning(void *user, weft_log_level level, const char *message)
{
    (void)level;
    ((crowd *)user)->warnings += strstr(message, "one at a time") != NULL;
}

static void open_crowd(crowd *all, const char *model, const char *providers, const char *state)
{
    expect_ok(open_with_state(model, providers, state, &all->session));
    expect_ok(weft_run_create(all->session, &all->run));
    weft_run_observe(all->run, count_execution, all);
    weft_set_log(WEFT_LOG_WARNING, count_warning, all);
    for (size_t i = 0; i < STREAMS; i++) {
        expect_ok(weft_stream_open(all->session, &all->streams[i]));
    }
}

static void close_crowd(crowd *all)
{
    for (size_t i = 0; i < STREAMS; i++) {
        weft_stream_free(all->streams[i]);
    }
    weft_set_log(WEFT_LOG_WARNING, NULL, NULL);
    weft_run_free(all->run);
    weft_session_free(all->session);
}

/* Releases the inputs. */
static weft_status feed_all(crowd *all, weft_value **inputs, weft_value **outputs)
{
    all->executions = 0;
    weft_status status = weft_run_feed(all->run, all->streams, STREAMS, inputs, outputs);
    for (size_t i = 0; i < STREAMS * weft_session_signature(all->session)->input_count; i++) {
        weft_value_release(inputs[i]);
    }
    return status;
}

/* Stream i is fed (i, i) at every step, so after n steps both models give it -(n i, n i). */
static void take_steps(crowd *all, int count)
{
    for (int step = 1; step <= count; step++) {
        weft_value *inputs[STREAMS * 2] = {0};
        weft_value *outputs[STREAMS * 2];
        for (size_t i = 0; i < STREAMS; i++) {
            inputs[2 * i] = matrix(1, 2, FLOATS((float)i, (float)i));
        }
        expect_ok(feed_all(all, inputs, outputs));
        for (size_t i = 0; i < STREAMS; i++) {
            float y = -(float)step * (float)i;
            expect_matrix(outputs[2 * i], 1, 2, FLOATS(y, y));
        }
    }
}

static void streams_share_one_execution(void **state)
{
    (void)state;
    crowd all = {.counted_op = "MatMul"};
    open_crowd(&all, "turning", "cpu-blas", "next -> h");
    take_steps(&all, PAST_THE_TRIAL);
    assert_int_equal(all.executions, 1);
    assert_int_equal(all.warnings, 0);
    close_crowd(&all);
}

static void the_trial_of_like_streams_ends_but_clears_no_others(void **state)
{
    (void)state;
    crowd all = {.counted_op = "MatMul"};
    open_crowd(&all, "turning", "cpu-blas", "next -> h");
    for (int step = 0; step < PAST_THE_TRIAL; step++) {
        weft_value *outputs[STREAMS * 2];
        weft_value *inputs[STREAMS * 2] = {matrix(1, 2, NULL), NULL, matrix(1, 2, NULL), NULL,
                                           matrix(1, 2, NULL)};
        expect_ok(feed_all(&all, inputs, outputs));
        for (size_t i = 0; i < STREAMS; i++) {
            expect_matrix(outputs[2 * i], 1, 2, FLOATS(0, 0));
        }
    }
    assert_int_equal(all.executions, 1);
    take_steps(&all, 1);
    assert_true(all.executions > 1);
    close_crowd(&all);
}

static void streams_share_one_on_a_device(void **state)
{
    (void)state;
    crowd all = {.counted_op = "MatMul"};
    open_crowd(&all, "turning", "fake-device", "next -> h");
    take_steps(&all, PAST_THE_TRIAL);
    assert_int_equal(all.executions, 1);
    close_crowd(&all);
}

static void a_model_that_mixes_rows_is_not_batched(void **state)
{
    (void)state;
    crowd all = {.counted_op = "ReduceSum"};
    open_crowd(&all, "mixing", "cpu-blas", "next -> h");
    take_steps(&all, PAST_THE_TRIAL);
    assert_int_equal(all.executions, STREAMS);
    assert_int_equal(all.warnings, 1);
    close_crowd(&all);
}

/* Stream i is fed `frames[i]` frames of i + 1, and returns its running sum times `gains[i]`. */
static void feed_frames(crowd *all, const int64_t *frames, const float *gains, float *sums)
{
    weft_value *inputs[STREAMS * 3] = {0};
    weft_value *outputs[STREAMS * 2];
    for (size_t i = 0; i < STREAMS; i++) {
        float x = (float)i + 1;
        inputs[3 * i] = matrix(frames[i], 1, FLOATS(x, x, x));
        expect_ok(weft_value_create(WEFT_FLOAT32, 0, NULL, &gains[i], &inputs[3 * i + 1]));
    }
    expect_ok(feed_all(all, inputs, outputs));
    for (size_t i = 0; i < STREAMS; i++) {
        float y[3];
        for (int64_t frame = 0; frame < frames[i]; frame++) {
            sums[i] += (float)i + 1;
            y[frame] = sums[i] * gains[i];
        }
        expect_matrix(outputs[2 * i], frames[i], 1, y);
    }
}

static void streams_are_grouped_by_shape_and_by_inputs_with_no_rows(void **state)
{
    (void)state;
    crowd all = {.counted_op = "CumSum"};
    open_crowd(&all, "running", "cpu-blas", "last -> sum");
    float sums[STREAMS] = {0};

    /* y is [3,3], and nothing declares which axis holds the streams. */
    for (int i = 0; i < PAST_THE_TRIAL; i++) {
        feed_frames(&all, (int64_t[]){3, 3, 3}, FLOATS(1, 1, 1), sums);
    }
    assert_int_equal(all.executions, 1);
    feed_frames(&all, (int64_t[]){1, 2, 1}, FLOATS(1, 1, 1), sums);
    assert_int_equal(all.executions, 2);
    feed_frames(&all, (int64_t[]){1, 1, 1}, FLOATS(1, 2, 2), sums);
    assert_int_equal(all.executions, 2);
    assert_int_equal(all.warnings, 0);
    close_crowd(&all);
}

static void rows_are_found_behind_the_time_and_empty_chunks_do_no_harm(void **state)
{
    (void)state;
    for (int64_t frames = 1; frames <= 2; frames++) {
        crowd all = {.counted_op = "CumSum"};
        open_crowd(&all, "unnamed", "cpu-blas", "last -> sum");
        float sums[STREAMS] = {0};
        feed_frames(&all, (int64_t[]){0, 0, 0}, FLOATS(1, 1, 1), sums);
        for (int i = 0; i < PAST_THE_TRIAL; i++) {
            feed_frames(&all, (int64_t[]){frames, frames, frames}, FLOATS(1, 1, 1), sums);
        }
        assert_int_equal(all.executions, 1);
        assert_int_equal(all.warnings, 0);
        close_crowd(&all);
    }
}

static void one_bad_stream_stops_all_and_is_named(void **state)
{
    (void)state;
    crowd all = {.counted_op = "MatMul"};
    open_crowd(&all, "turning", "cpu-blas", "next -> h");
    weft_value *tall = matrix(3, 2, NULL);
    expect_ok(weft_stream_set(all.streams[2], 1, tall));
    weft_value_release(tall);
    weft_value *inputs[STREAMS * 2] = {matrix(2, 2, NULL), NULL, matrix(2, 2, NULL), NULL,
                                       matrix(2, 2, NULL)};
    weft_value *outputs[STREAMS * 2];
    expect_error(feed_all(&all, inputs, outputs), WEFT_ERROR_ARGUMENT, "stream 2");
    assert_null(outputs[0]);
    assert_null(state_of(all.streams[0], 1));

    weft_value *x = matrix(1, 2, NULL);
    weft_value *twice[] = {x, NULL, x, NULL};
    expect_error(weft_run_feed(all.run, (weft_stream *[]){all.streams[0], all.streams[0]}, 2, twice,
                               outputs),
                 WEFT_ERROR_ARGUMENT, "twice");
    weft_run_cancel(all.run);
    expect(weft_run_feed(all.run, all.streams, 2, twice, outputs) == WEFT_ERROR_CANCELLED);
    weft_value_release(x);

    weft_stream_reset(all.streams[2]);
    take_steps(&all, PAST_THE_TRIAL);
    assert_int_equal(all.executions, 1);
    close_crowd(&all);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(streams_share_one_execution),
        cmocka_unit_test(the_trial_of_like_streams_ends_but_clears_no_others),
        cmocka_unit_test(streams_share_one_on_a_device),
        cmocka_unit_test(a_model_that_mixes_rows_is_not_batched),
        cmocka_unit_test(streams_are_grouped_by_shape_and_by_inputs_with_no_rows),
        cmocka_unit_test(rows_are_found_behind_the_time_and_empty_chunks_do_no_harm),
        cmocka_unit_test(one_bad_stream_stops_all_and_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
