#include "tests/core/runtime/layers.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/plugins/fake_device.h"

static int find_counters(void **state)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/tests/plugins/.libs/fake-device.so",
                   getenv("WEFT_BUILD_DIR"));
    void *module = dlopen(path, RTLD_NOW);
    *state = module != NULL ? dlsym(module, "fake_device_count") : NULL;
    return *state != NULL ? 0 : -1;
}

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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_copies_its_input_and_output_and_no_weights),
        cmocka_unit_test(equal_weights_of_two_models_are_packed_once),
    };
    return cmocka_run_group_tests(tests, find_counters, NULL);
}
