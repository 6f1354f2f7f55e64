#include "tests/core/runtime/layers.h"

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int open_layers(void **state)
{
    return open_fixture("layers", "cpu-blas", (weft_session **)state) == WEFT_OK ? 0 : -1;
}

static int free_layers(void **state)
{
    weft_session_free(*state);
    return 0;
}

static void expect_right_run(weft_session *session, int64_t rows, int64_t trips)
{
    layers_call call = layers_begin(rows, trips);
    expect_ok(layers_run(session, &call));
    assert_true(layers_check(&call));
    layers_end(&call);
}

static void shapes_may_change_from_run_to_run(void **state)
{
    static const int64_t rows[] = {3, 0, 70000, 1, 60, 9};
    for (int64_t i = 0; i < 6; i++) {
        expect_right_run(*state, rows[i], i);
    }
}

static void outputs_outlive_later_runs_their_inputs_and_the_session(void **state)
{
    layers_call early = layers_begin(60, 1);
    expect_ok(layers_run(*state, &early));
    assert_ptr_not_equal(weft_value_data(early.outputs[0]), weft_value_data(early.outputs[1]));
    layers_end(&early);
    expect_right_run(*state, 60, 5);
    free_layers(state);
    *state = NULL;
    assert_true(layers_check(&early));
}

static void a_session_needs_its_bytes_only_while_it_opens(void **state)
{
    (void)state;
    char bytes[4096];
    FILE *file = fopen(fixture_path("layers"), "rb");
    assert_non_null(file);
    size_t size = fread(bytes, 1, sizeof bytes, file);
    assert_int_equal(fclose(file), 0);

    weft_session *session = NULL;
    expect_ok(weft_session_open_bytes(bytes, size, NULL, &session));
    memset(bytes, 0, sizeof bytes);
    assert_string_equal(weft_session_signature(session)->inputs[0]->dim_names[0], "rows");
    expect_right_run(session, 60, 2);
    weft_session_free(session);
}

static void a_refused_call_names_its_cause_and_leaves_the_session_usable(void **state)
{
    layers_call call = layers_begin(2, 1);
    weft_value *swapped[] = {call.inputs[1], call.inputs[0]};
    weft_value *missing[] = {call.inputs[0], NULL};
    assert_int_equal(weft_session_run(*state, swapped, 2, call.outputs, 2), WEFT_ERROR_ARGUMENT);
    assert_non_null(strstr(weft_last_error(), "\"x\" is int64, but the model takes float32"));
    assert_int_equal(weft_session_run(*state, missing, 2, call.outputs, 2), WEFT_ERROR_ARGUMENT);
    assert_non_null(strstr(weft_last_error(), "input \"trips\" is missing"));
    assert_int_equal(weft_session_run(*state, missing, 1, call.outputs, 2), WEFT_ERROR_ARGUMENT);
    assert_null(call.outputs[0]);
    layers_end(&call);
    expect_right_run(*state, 2, 1);
}

static void count_node(void *count, const weft_event *event)
{
    (void)event;
    ++*(size_t *)count;
}

/* Only the last node of the model reads `trips`. */
static void a_missing_input_is_named_before_any_node_runs(void **state)
{
    layers_call call = layers_begin(2, 1);
    weft_run *run = NULL;
    size_t nodes = 0;
    expect_ok(weft_run_create(*state, &run));
    weft_run_observe(run, count_node, &nodes);
    expect_ok(weft_run_bind_input(run, 0, call.inputs[0]));
    expect_error(weft_run_execute(run), WEFT_ERROR_ARGUMENT, "input \"trips\" is missing");
    expect(nodes == 0);
    expect_ok(weft_run_bind_input(run, 1, call.inputs[1]));
    expect(weft_run_execute(run) == WEFT_OK && nodes > 0);
    weft_run_free(run);
    layers_end(&call);
}

static void a_forked_child_runs_and_frees_the_session(void **state)
{
    layers_call call = layers_begin(200000, 2);
    expect_ok(layers_run(*state, &call));
    assert_true(layers_check(&call));
    pid_t child = fork();
    if (child == 0) {
        bool right = layers_run(*state, &call) == WEFT_OK && layers_check(&call);
        weft_session_free(*state);
        _exit(right ? 0 : 1);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    layers_end(&call);
}

#define SESSION_TEST(name) cmocka_unit_test_setup_teardown(name, open_layers, free_layers)

int main(void)
{
    const struct CMUnitTest tests[] = {
        SESSION_TEST(shapes_may_change_from_run_to_run),
        SESSION_TEST(outputs_outlive_later_runs_their_inputs_and_the_session),
        cmocka_unit_test(a_session_needs_its_bytes_only_while_it_opens),
        SESSION_TEST(a_refused_call_names_its_cause_and_leaves_the_session_usable),
        SESSION_TEST(a_missing_input_is_named_before_any_node_runs),
        SESSION_TEST(a_forked_child_runs_and_frees_the_session),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
