#include "tests/core/runtime/layers.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

const char *fixture_path(const char *name)
{
    static char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/tests/fixtures/runtime/%s.onnx",
                   getenv("WEFT_SOURCE_DIR"), name);
    return path;
}

weft_status open_fixture(const char *name, const char *providers, weft_session **session)
{
    return open_with_state(name, providers, "", session);
}

weft_status open_with_state(const char *name, const char *providers, const char *state,
                            weft_session **session)
{
    *session = NULL;
    weft_options *options = NULL;
    weft_status status = weft_options_open(NULL, &options);
    if (status == WEFT_OK) {
        status = weft_options_set(options, "providers", providers);
    }
    if (status == WEFT_OK) {
        status = weft_options_set(options, "threads", "2");
    }
    if (status == WEFT_OK) {
        status = weft_options_set(options, "state", state);
    }
    if (status == WEFT_OK) {
        status = weft_session_open(fixture_path(name), options, session);
    }
    weft_options_free(options);
    return status;
}

int find_device_counters(void **counters)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/tests/plugins/.libs/fake-device.so",
                   getenv("WEFT_BUILD_DIR"));
    void *module = dlopen(path, RTLD_NOW);
    *counters = module != NULL ? dlsym(module, "fake_device_count") : NULL;
    return *counters != NULL ? 0 : -1;
}

layers_call layers_begin(int64_t rows, int64_t trips)
{
    layers_call call = {.rows = rows, .trips = trips};
    expect_ok(weft_value_create(WEFT_FLOAT32, 2, (int64_t[]){rows, 2}, NULL, &call.inputs[0]));
    expect_ok(weft_value_create(WEFT_INT64, 0, NULL, &trips, &call.inputs[1]));
    float *x = weft_value_data(call.inputs[0]);
    for (int64_t row = 0; row < rows; row++) {
        x[2 * row] = (float)row;
        x[2 * row + 1] = 1;
    }
    return call;
}

weft_status layers_run(weft_session *session, layers_call *call)
{
    return weft_session_run(session, call->inputs, 2, call->outputs, 2);
}

static bool is_multiple_of_y(const weft_value *output, int64_t rows, int64_t factor)
{
    const float *found = weft_value_data(output);
    bool right = weft_value_rank(output) == 2 && weft_value_dims(output)[0] == rows;
    for (int64_t row = 0; right && row < rows; row++) {
        right = found[2 * row] == (float)((row + 4) * factor) &&
                found[2 * row + 1] == (float)(row > 48 ? (2 * row - 96) * factor : 0);
    }
    return right;
}

bool layers_check(layers_call *call)
{
    bool right = is_multiple_of_y(call->outputs[0], call->rows, 1) &&
                 is_multiple_of_y(call->outputs[1], call->rows, call->trips);
    weft_value_release(call->outputs[0]);
    weft_value_release(call->outputs[1]);
    return right;
}

void layers_end(layers_call *call)
{
    weft_value_release(call->inputs[0]);
    weft_value_release(call->inputs[1]);
}
