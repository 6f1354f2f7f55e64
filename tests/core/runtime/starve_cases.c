/*
 * `starve_cases FOLDER...` loads and runs cases in the layout of `weft verify` while allocations
 * fail. Each must give the bytes that it gives when none does.
 */
#include <stdio.h>

#include "tests/core/allocations.h"

#define MOST_PORTS 64

typedef struct message {
    void *bytes;
    size_t size;
} message;

static weft_value *read_input(size_t number, const weft_port *port)
{
    char path[64];
    (void)snprintf(path, sizeof path, "test_data_set_0/input_%zu.pb", number);
    char *bytes = NULL;
    size_t size = 0;
    weft_value *value = NULL;
    expect_recovery(weft_file_read(path, &bytes, &size));
    expect_recovery(weft_value_from_proto(bytes, size, port, &value));
    free(bytes);
    return value;
}

/* Returns the number of results. */
static size_t run_case(message *results)
{
    weft_session *session = NULL;
    expect_recovery(weft_session_open("model.onnx", NULL, &session));
    const weft_signature *ports = weft_session_signature(session);
    const size_t count = ports->output_count;
    expect(ports->input_count <= MOST_PORTS && count <= MOST_PORTS);

    weft_value *inputs[MOST_PORTS] = {0};
    weft_value *outputs[MOST_PORTS];
    for (size_t i = 0, files = 0; i < ports->input_count; i++) {
        if (!ports->inputs[i]->has_default) {
            inputs[i] = read_input(files++, ports->inputs[i]);
        }
    }
    expect_recovery(weft_session_run(session, inputs, ports->input_count, outputs, count));
    for (size_t i = 0; i < count; i++) {
        expect_recovery(weft_value_to_proto(outputs[i], ports->outputs[i], &results[i].bytes,
                                            &results[i].size));
        weft_value_release(outputs[i]);
    }
    for (size_t i = 0; i < ports->input_count; i++) {
        weft_value_release(inputs[i]);
    }
    weft_session_free(session);
    return count;
}

static void any_allocation_may_fail(void **folders)
{
    for (char **folder = *folders; *folder != NULL; folder++) {
        expect(puts(*folder) >= 0 && fflush(stdout) == 0 && chdir(*folder) == 0);
        message usual[MOST_PORTS] = {0};
        message found[MOST_PORTS] = {0};
        const size_t count = run_case(usual);
        while (fail_next_allocation(EACH_NEW_CALLER)) {
            assert_int_equal(run_case(found), count);
            for (size_t i = 0; i < count; i++) {
                assert_int_equal(found[i].size, usual[i].size);
                assert_memory_equal(found[i].bytes, usual[i].bytes, usual[i].size);
                free(found[i].bytes);
            }
        }
        for (size_t i = 0; i < count; i++) {
            free(usual[i].bytes);
        }
    }
}

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(any_allocation_may_fail, arguments + 1),
    };
    return count < 2 || cmocka_run_group_tests(tests, NULL, NULL);
}
