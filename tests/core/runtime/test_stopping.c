/* Each test starts a loop that would never end. */
#include "tests/core/runtime/layers.h"

#include <pthread.h>

typedef struct endless {
    weft_session *session;
    weft_run *run;
    layers_call call;
    int calls;
} endless;

static void bind_call(weft_run *run, const layers_call *call)
{
    expect_ok(weft_run_bind_input(run, 0, call->inputs[0]));
    expect_ok(weft_run_bind_input(run, 1, call->inputs[1]));
}

static int begin(void **state)
{
    static endless self;
    self = (endless){.call = layers_begin(100, INT64_MAX)};
    expect_ok(open_fixture("layers", "cpu-blas", &self.session));
    expect_ok(weft_run_create(self.session, &self.run));
    bind_call(self.run, &self.call);
    *state = &self;
    return 0;
}

/* However it was stopped, the run works again. */
static int end(void **state)
{
    endless *self = *state;
    assert_null(weft_run_output(self->run, 0));
    layers_call call = layers_begin(100, 2);
    bind_call(self->run, &call);
    expect_ok(weft_run_execute(self->run));
    call.outputs[0] = weft_value_retain(weft_run_output(self->run, 0));
    call.outputs[1] = weft_value_retain(weft_run_output(self->run, 1));
    assert_true(layers_check(&call));
    layers_end(&call);
    layers_end(&self->call);
    weft_run_free(self->run);
    weft_session_free(self->session);
    return 0;
}

static void cancel_at_third_branch(void *user, const weft_event *event)
{
    endless *self = user;
    assert_true(event->end_ns >= event->start_ns);
    if (strcmp(event->op, "If") == 0) {
        assert_int_equal(event->depth, 1);
        assert_string_equal(event->provider, "core");
        if (++self->calls == 3) {
            weft_run_cancel(self->run);
        }
    }
}

static void a_cancelled_run_starts_no_further_node(void **state)
{
    endless *self = *state;
    weft_run_observe(self->run, cancel_at_third_branch, self);
    expect_error(weft_run_execute(self->run), WEFT_ERROR_CANCELLED, "was cancelled");
    assert_int_equal(self->calls, 3);
}

static void *cancel(void *run)
{
    weft_run_cancel(run);
    return NULL;
}

static void *set_deadline(void *run)
{
    weft_run_set_deadline(run, 0.02);
    return NULL;
}

static weft_status execute_beside(weft_run *run, void *(*other)(void *))
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, other, run), 0);
    weft_status status = weft_run_execute(run);
    assert_int_equal(pthread_join(thread, NULL), 0);
    return status;
}

static void another_thread_may_cancel(void **state)
{
    endless *self = *state;
    expect_error(execute_beside(self->run, cancel), WEFT_ERROR_CANCELLED, "was cancelled");
}

static void another_thread_may_set_a_deadline_that_holds_until_it_is_removed(void **state)
{
    endless *self = *state;
    expect_error(execute_beside(self->run, set_deadline), WEFT_ERROR_DEADLINE, "deadline");
    expect_error(weft_run_execute(self->run), WEFT_ERROR_DEADLINE, "deadline");
    weft_run_set_deadline(self->run, -1);
}

static void a_reset_drops_a_cancellation_a_deadline_and_the_bindings(void **state)
{
    endless *self = *state;
    weft_run_cancel(self->run);
    weft_run_set_deadline(self->run, 0);
    weft_run_reset(self->run);
    expect_error(weft_run_execute(self->run), WEFT_ERROR_ARGUMENT, "are missing");
}

static int stop_at_second_poll(void *user)
{
    endless *self = user;
    return ++self->calls == 2;
}

static void the_poll_may_cancel(void **state)
{
    endless *self = *state;
    weft_run_poll(self->run, stop_at_second_poll, self);
    expect_error(weft_run_execute(self->run), WEFT_ERROR_CANCELLED, "was cancelled");
    assert_int_equal(self->calls, 2);
}

#define ENDLESS_TEST(name) cmocka_unit_test_setup_teardown(name, begin, end)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ENDLESS_TEST(a_cancelled_run_starts_no_further_node),
        ENDLESS_TEST(another_thread_may_cancel),
        ENDLESS_TEST(another_thread_may_set_a_deadline_that_holds_until_it_is_removed),
        ENDLESS_TEST(a_reset_drops_a_cancellation_a_deadline_and_the_bindings),
        ENDLESS_TEST(the_poll_may_cancel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
