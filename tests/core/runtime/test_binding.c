#include "tests/core/runtime/layers.h"

#define WIDTH 40

typedef struct bound_run {
    weft_session *session;
    weft_run *run;
} bound_run;

static bound_run open_run(const char *model)
{
    bound_run opened = {0};
    expect_ok(open_fixture(model, "cpu-blas", &opened.session));
    expect_ok(weft_run_create(opened.session, &opened.run));
    return opened;
}

static void close_run(bound_run opened)
{
    weft_run_free(opened.run);
    weft_session_free(opened.session);
}

typedef weft_status bind_fn(weft_run *run, size_t index, weft_value *value);

/* The run holds the only reference. */
static void bind_memory(bind_fn *bind, weft_run *run, size_t index, weft_type type, size_t rank,
                        const int64_t *dims, void *data)
{
    weft_value *wrapped = NULL;
    expect_ok(weft_value_wrap(NULL, type, rank, dims, data, NULL, NULL, &wrapped));
    expect_ok(bind(run, index, wrapped));
    weft_value_release(wrapped);
}

static void bind_vector(bind_fn *bind, weft_run *run, size_t index, float *data)
{
    bind_memory(bind, run, index, WEFT_FLOAT32, 1, (int64_t[]){WIDTH}, data);
}

typedef struct witness {
    const float *output;
    float after_last_kernel;
} witness;

static void look_at_output(void *user, const weft_event *event)
{
    (void)event;
    witness *self = user;
    self->after_last_kernel = self->output[0];
}

static void the_last_kernel_writes_into_the_callers_memory(void **state)
{
    (void)state;
    bound_run device = open_run("device");
    float x[2] = {0};
    float y[2] = {0};
    witness seen = {y, 0};
    bind_memory(weft_run_bind_input, device.run, 0, WEFT_FLOAT32, 2, (int64_t[]){1, 2}, x);
    bind_memory(weft_run_bind_output, device.run, 0, WEFT_FLOAT32, 2, (int64_t[]){1, 2}, y);
    weft_run_observe(device.run, look_at_output, &seen);
    for (int i = 1; i < 4; i++) {
        x[0] = (float)i;
        expect_ok(weft_run_execute(device.run));
        expect(y[0] == -2 * x[0] && y[1] == -4 * x[0]);
        expect(seen.after_last_kernel == y[0]);
        assert_ptr_equal(weft_value_data(weft_run_output(device.run, 0)), y);
    }
    close_run(device);
}

static void a_bound_output_must_fit(void **state)
{
    (void)state;
    bound_run device = open_run("device");
    float x[4] = {0};
    float y[4] = {0};
    bind_memory(weft_run_bind_input, device.run, 0, WEFT_FLOAT32, 2, (int64_t[]){2, 2}, x);
    bind_memory(weft_run_bind_output, device.run, 0, WEFT_FLOAT32, 2, (int64_t[]){1, 2}, y);
    expect_error(weft_run_execute(device.run), WEFT_ERROR_ARGUMENT,
                 "output \"y\": it is float32 [2,2], but the bound value is float32 [1,2]");
    bind_memory(weft_run_bind_output, device.run, 0, WEFT_INT32, 2, (int64_t[]){2, 2}, y);
    expect_error(weft_run_execute(device.run), WEFT_ERROR_ARGUMENT, "bound value is int32 [2,2]");
    expect_error(weft_run_bind_output(device.run, 1, NULL), WEFT_ERROR_ARGUMENT, "no output 1");

    expect_ok(weft_run_bind_output(device.run, 0, NULL));
    expect_ok(weft_run_execute(device.run));
    assert_int_equal(weft_value_count(weft_run_output(device.run, 0)), 4);
    close_run(device);
}

/* With `aliased`, the first two outputs go over the inputs, crosswise. */
static void check_swap(int64_t trips, bool aliased)
{
    bound_run swap = open_run("swap");
    float buffers[5][WIDTH];
    for (int i = 0; i < WIDTH; i++) {
        buffers[0][i] = 1;
        buffers[1][i] = 10;
    }
    float *outputs[3] = {buffers[aliased ? 1 : 2], buffers[aliased ? 0 : 3], buffers[4]};
    bind_vector(weft_run_bind_input, swap.run, 0, buffers[0]);
    bind_vector(weft_run_bind_input, swap.run, 1, buffers[1]);
    bind_memory(weft_run_bind_input, swap.run, 2, WEFT_INT64, 0, NULL, &trips);
    for (size_t i = 0; i < 3; i++) {
        bind_vector(weft_run_bind_output, swap.run, i, outputs[i]);
    }
    expect_ok(weft_run_execute(swap.run));

    static const float sums[] = {10, 1, 11, 12, 23, 35, 58, 93};
    for (int i = 0; i < WIDTH; i++) {
        expect(outputs[0][i] == sums[trips + 1] && outputs[1][i] == sums[trips]);
        expect(outputs[2][i] == 1);
    }
    close_run(swap);
}

static void outputs_may_overlap_inputs_and_pass_through_each_others_memory(void **state)
{
    (void)state;
    for (int64_t trips = 0; trips < 7; trips++) {
        check_swap(trips, false);
        check_swap(trips, true);
    }
}

static void a_retained_output_is_not_reused(void **state)
{
    (void)state;
    bound_run device = open_run("device");
    float x[2] = {1, 0};
    bind_memory(weft_run_bind_input, device.run, 0, WEFT_FLOAT32, 2, (int64_t[]){1, 2}, x);
    expect_ok(weft_run_execute(device.run));
    weft_value *first = weft_value_retain(weft_run_output(device.run, 0));
    expect_ok(weft_run_bind_input(device.run, 0, first));
    expect_ok(weft_run_execute(device.run));
    assert_memory_equal(weft_value_data(weft_run_output(device.run, 0)), ((float[]){28, 40}), 8);
    close_run(device);
    assert_memory_equal(weft_value_data(first), ((float[]){-2, -4}), 8);
    weft_value_release(first);
}

static void sequences_optionals_and_strings_go_in_and_out(void **state)
{
    (void)state;
    bound_run containers = open_run("containers");
    weft_run *run = containers.run;
    float item = 5;
    char letters[] = "ab\0c";
    weft_string words[] = {{letters, 1}, {NULL, 0}, {letters + 1, 3}};
    bind_memory(weft_run_bind_input, run, 1, WEFT_FLOAT32, 0, NULL, &item);
    bind_memory(weft_run_bind_input, run, 2, WEFT_STRING, 1, (int64_t[]){3}, words);
    for (size_t length = 1; length < 12; length++) {
        item = (float)length;
        expect_ok(weft_run_execute(run));
        expect((weft_run_output(run, 1) == NULL) == (length == 1));
        weft_value *longer = weft_run_output(run, 0);
        assert_int_equal(weft_value_count(longer), length);
        for (size_t i = 0; i < length; i++) {
            expect(*(float *)weft_value_data(weft_value_items(longer)[i]) == (float)(i + 1));
        }
        expect_ok(weft_run_bind_input(run, 0, longer));
    }
    memset(letters, 'x', sizeof letters);
    const weft_string *reversed = weft_value_data(weft_run_output(run, 2));
    expect(reversed[0].length == 3 && memcmp(reversed[0].bytes, "b\0c", 3) == 0);
    expect(reversed[1].length == 0 && reversed[2].length == 1 && reversed[2].bytes[0] == 'a');

    expect_error(weft_run_bind_output(run, 0, weft_run_output(run, 0)), WEFT_ERROR_ARGUMENT,
                 "come as new values");
    expect_ok(weft_run_bind_input(run, 1, weft_run_output(run, 0)));
    expect_error(weft_run_execute(run), WEFT_ERROR_ARGUMENT,
                 "input \"item\" is a sequence, but the model takes a tensor");
    close_run(containers);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_last_kernel_writes_into_the_callers_memory),
        cmocka_unit_test(a_bound_output_must_fit),
        cmocka_unit_test(outputs_may_overlap_inputs_and_pass_through_each_others_memory),
        cmocka_unit_test(a_retained_output_is_not_reused),
        cmocka_unit_test(sequences_optionals_and_strings_go_in_and_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
