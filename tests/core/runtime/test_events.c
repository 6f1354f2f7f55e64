/* An observer reads and replaces the values of y = -(x w) * 2, with w = [[1, 2], [3, 4]]. */
#include <string.h>

#include "tests/core/runtime/layers.h"

static weft_value *pair(float first, float second)
{
    weft_value *made = NULL;
    expect_ok(
        weft_value_create(WEFT_FLOAT32, 2, (int64_t[]){1, 2}, (float[]){first, second}, &made));
    return made;
}

static bool is_pair(const weft_value *found, float first, float second)
{
    const float *numbers = weft_value_data(found);
    return weft_value_memory(found) == NULL && weft_value_count(found) == 2 &&
           numbers[0] == first && numbers[1] == second;
}

/* Runs on x = [1, 1]. */
static void observe(const char *providers, weft_event_fn *callback, float first, float second)
{
    weft_session *session = NULL;
    weft_run *run = NULL;
    expect_ok(open_fixture("device", providers, &session));
    expect_ok(weft_run_create(session, &run));
    weft_value *x = pair(1, 1);
    expect_ok(weft_run_bind_input(run, 0, x));
    int products = 0;
    weft_run_observe(run, callback, &products);
    expect_ok(weft_run_execute(run));
    assert_int_equal(products, 1);
    expect(is_pair(weft_run_output(run, 0), first, second));
    weft_value_release(x);
    weft_run_free(run);
    weft_session_free(session);
}

static bool count_product(void *user, const weft_event *event)
{
    bool is_product = strcmp(event->op, "MatMul") == 0;
    *(int *)user += is_product;
    return is_product;
}

static void read_and_replace(void *user, const weft_event *event)
{
    if (!count_product(user, event)) {
        return;
    }
    assert_int_equal(event->input_count, 2);
    assert_int_equal(event->output_count, 1);
    assert_string_equal(event->outputs[0], "p");
    weft_value *x = NULL;
    weft_value *p = NULL;
    expect_ok(weft_event_get(event, event->inputs[0], &x));
    expect_ok(weft_event_get(event, "p", &p));
    weft_value *other = pair(10, 20);
    expect_ok(weft_event_set(event, "p", other));
    expect(is_pair(x, 1, 1) && is_pair(p, 4, 6));
    weft_value_release(x);
    weft_value_release(p);
    weft_value_release(other);
}

static void values_are_read_and_replaced_in_any_memory(void **state)
{
    (void)state;
    observe("cpu-blas", read_and_replace, -20, -40);
    observe("fake-device,cpu-blas", read_and_replace, -20, -40);
}

static void ask_for_too_much(void *user, const weft_event *event)
{
    weft_value *found = NULL;
    if (!count_product(user, event)) {
        return;
    }
    expect_ok(weft_event_get(event, "w", &found));
    assert_null(found); /* packed */
    assert_int_equal(weft_event_get(event, "y", &found), WEFT_ERROR_ARGUMENT);
    assert_non_null(strstr(weft_last_error(), "neither reads nor writes \"y\""));

    weft_value *longer = NULL;
    expect_ok(weft_value_create(WEFT_FLOAT32, 2, (int64_t[]){1, 3}, NULL, &longer));
    assert_int_equal(weft_event_set(event, "p", longer), WEFT_ERROR_ARGUMENT);
    assert_non_null(strstr(weft_last_error(), "float32 [1,2]"));
    assert_int_equal(weft_event_set(event, "x", longer), WEFT_ERROR_ARGUMENT);
    weft_value_release(longer);
}

static void what_cannot_be_had_changes_nothing(void **state)
{
    (void)state;
    observe("cpu-blas", ask_for_too_much, -8, -12);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_read_and_replaced_in_any_memory),
        cmocka_unit_test(what_cannot_be_had_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
