/* Opens and runs the models in tests/fixtures/runtime. */
#ifndef TESTS_RUNTIME_LAYERS_H
#define TESTS_RUNTIME_LAYERS_H

#include <stdbool.h>

#include "tests/core/expect.h"

/* Valid until the next call. */
const char *fixture_path(const char *name);

weft_status open_fixture(const char *name, const char *providers, weft_session **session);
weft_status open_with_state(const char *name, const char *providers, const char *state,
                            weft_session **session);

/* A cmocka setup that gives the tests the test device's fake_device_counters. */
int find_device_counters(void **counters);

/* The inputs of layers.onnx, in which row r of x is (r, 1). */
typedef struct layers_call {
    int64_t rows;
    int64_t trips;
    weft_value *inputs[2];
    weft_value *outputs[2];
} layers_call;

layers_call layers_begin(int64_t rows, int64_t trips);
weft_status layers_run(weft_session *session, layers_call *call);

/* Whether the outputs are right. It releases them, and any thread may call it. */
bool layers_check(layers_call *call);
void layers_end(layers_call *call);

#endif
