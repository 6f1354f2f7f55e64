#include "tests/core/runtime/layers.h"

#include <stdlib.h>

#include "tests/plugins/fake_device.h"

static void a_run_copies_its_input_and_output_and_no_weights(void **state)
{
    fake_device_counters *count = *state;
    weft_session *session = NULL;
    expect_ok(open_fixture("device", "fake-device", &session));
    weft_value *x = NULL;
    expect_ok(weft_value_create(WEFT_FLOAT32, 2, (int64_t[]){1, 2}, (float[]){1, 10}, &x));
    for (int i = 0; i < 3; i++) {
        size_t up = count->copies[WEFT_TO_DEVICE];
        size_t down = count->copies[WEFT_TO_HOST];
        weft_value *y = NULL;
        expect_ok(weft_session_run(session, &x, 1, &y, 1));
        assert_memory_equal(weft_value_data(y), ((float[]){-62, -84}), 2 * sizeof(float));
        assert_int_equal(count->copies[WEFT_TO_DEVICE] - up, 1);
        assert_int_equal(count->copies[WEFT_TO_HOST] - down, 1);
        weft_value_release(y);
    }
    weft_value_release(x);
    weft_session_free(session);
    assert_int_equal(count->live_allocations, 0);
    assert_int_equal(count->live_streams, 0);
}

static void equal_weights_of_two_models_are_packed_once(void **state)
{
    fake_device_counters *count = *state;
    size_t packs = count->packs;
    weft_session *first = NULL;
    weft_session *second = NULL;
    expect_ok(open_fixture("device", "fake-device, cpu-blas", &first));
    expect_ok(open_fixture("layers", "fake-device, cpu-blas", &second));
    assert_int_equal(count->packs - packs, 1);
    weft_session_free(first);

    layers_call call = layers_begin(60, 3);
    expect_ok(layers_run(second, &call));
    weft_session_free(second);
    assert_true(layers_check(&call));
    layers_end(&call);
    assert_int_equal(count->live_allocations, 0);
}

static size_t all_copies(const fake_device_counters *count)
{
    return count->copies[WEFT_TO_DEVICE] + count->copies[WEFT_TO_HOST] +
           count->copies[WEFT_WITHIN_DEVICE];
}

static weft_value *pair_in(weft_memory *memory, float first, float second)
{
    weft_value *host_value = NULL;
    weft_value *moved = NULL;
    expect_ok(weft_value_create(WEFT_FLOAT32, 2, (int64_t[]){1, 2}, (float[]){first, second},
                                &host_value));
    expect_ok(weft_value_clone(host_value, memory, &moved));
    weft_value_release(host_value);
    return moved;
}

static void expect_pair(const weft_value *found, float first, float second)
{
    weft_value *host_value = NULL;
    expect_ok(weft_value_clone(found, NULL, &host_value));
    assert_memory_equal(weft_value_data(host_value), ((float[]){first, second}), 2 * sizeof(float));
    weft_value_release(host_value);
}

static void values_that_stay_on_the_device_are_never_copied(void **state)
{
    fake_device_counters *count = *state;
    weft_memory *memory = NULL;
    weft_session *session = NULL;
    weft_run *run = NULL;
    expect_ok(weft_memory_open("fake-device", NULL, &memory));
    expect_ok(open_fixture("device", "fake-device", &session));
    expect_ok(weft_run_create(session, &run));
    weft_value *x = pair_in(memory, 1, 0);
    weft_value *y = pair_in(memory, 0, 0);

    /* Into a bound value, and from that into a new one. */
    size_t before = all_copies(count);
    expect_ok(weft_run_bind_input(run, 0, x));
    expect_ok(weft_run_bind_output(run, 0, y));
    expect_ok(weft_run_execute(run));
    expect_ok(weft_run_bind_input(run, 0, y));
    expect_ok(weft_run_place_output(run, 0, memory));
    expect_ok(weft_run_execute(run));
    assert_int_equal(all_copies(count), before);

    weft_value *z = weft_value_retain(weft_run_output(run, 0));
    weft_run_free(run);
    weft_session_free(session);
    weft_memory_release(memory);
    assert_string_equal(weft_memory_provider(weft_value_memory(z)), "fake-device");
    expect_pair(y, -2, -4);
    expect_pair(z, 28, 40);
    weft_value_release(x);
    weft_value_release(y);
    weft_value_release(z);
    assert_int_equal(count->live_allocations, 0);
}

/* With other options, the provider's memory counts as another device's. */
static void any_session_takes_and_gives_values_in_any_memory(void **state)
{
    fake_device_counters *count = *state;
    weft_options *options = NULL;
    weft_memory *memories[3] = {NULL};
    expect_ok(weft_options_open(NULL, &options));
    expect_ok(weft_memory_open("fake-device", options, &memories[1]));
    expect_ok(weft_options_set(options, "fake-device.largest", "99999"));
    expect_ok(weft_memory_open("fake-device", options, &memories[2]));
    weft_options_free(options);

    for (int i = 0; i < 2 * 3 * 3; i++) {
        weft_session *session = NULL;
        weft_run *run = NULL;
        expect_ok(open_fixture("device", i < 9 ? "fake-device" : "cpu-blas", &session));
        expect_ok(weft_run_create(session, &run));
        weft_value *x = pair_in(memories[i % 3], 1, 10);
        weft_value *y = pair_in(memories[i / 3 % 3], 0, 0);
        expect_ok(weft_run_bind_input(run, 0, x));
        expect_ok(weft_run_bind_output(run, 0, y));
        expect_ok(weft_run_execute(run));
        expect_pair(y, -62, -84);

        expect_ok(weft_value_update(x, y));
        expect_ok(weft_run_place_output(run, 0, memories[i / 3 % 3]));
        expect_ok(weft_run_execute(run));
        expect((weft_value_memory(weft_run_output(run, 0)) == NULL) == (i / 3 % 3 == 0));
        expect_pair(weft_run_output(run, 0), 628, 920);
        weft_value_release(x);
        weft_value_release(y);
        weft_run_free(run);
        weft_session_free(session);
    }
    weft_memory_release(memories[1]);
    weft_memory_release(memories[2]);
    assert_int_equal(count->live_allocations, 0);
    expect_error(weft_memory_open("cpu-blas", NULL, memories), WEFT_ERROR_ARGUMENT, "no memory");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_copies_its_input_and_output_and_no_weights),
        cmocka_unit_test(equal_weights_of_two_models_are_packed_once),
        cmocka_unit_test(values_that_stay_on_the_device_are_never_copied),
        cmocka_unit_test(any_session_takes_and_gives_values_in_any_memory),
    };
    return cmocka_run_group_tests(tests, find_device_counters, NULL);
}
