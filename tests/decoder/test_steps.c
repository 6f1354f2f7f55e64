/* What the steps over an export allocate, in the decoder and in the core. */
#include <stdbool.h>
#include <stdio.h>

#include <weft/decoder.h>

#include "tests/core/allocations.h"
#include "tests/core/expect.h"

#define WARM_STEPS 8

typedef struct tally {
    size_t polls;
    size_t last_count;
    size_t allocating_steps;
} tally;

static weft_decoder *open_export(const char *name)
{
    const char *build = getenv("WEFT_BUILD_DIR");
    char path[4096];
    expect(build != NULL &&
           snprintf(path, sizeof path, "%s/tests/decoder/exports/%s", build, name) > 0);
    weft_options *options = NULL;
    weft_decoder *decoder = NULL;
    expect_ok(weft_decoder_read_options(path, &options));
    expect_ok(weft_options_set(options, "min_new_tokens", "40"));
    expect_ok(weft_decoder_open(options, &decoder));
    weft_options_free(options);
    return decoder;
}

/* Called before each model runs. */
static int note_step(void *user)
{
    tally *steps = user;
    steps->allocating_steps += ++steps->polls > WARM_STEPS && allocations != steps->last_count;
    steps->last_count = allocations;
    return 0;
}

static void a_steady_step_allocates_nothing(void **state)
{
    (void)state;
    const char *names[] = {"llama-torchscript", "gpt2-torchscript", "t5-torchscript", "t5-dynamo"};
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++) {
        weft_decoder *decoder = open_export(names[i]);
        tally steps = {0};
        weft_request request = {sizeof request,       "the weft",        .beams = 3,
                                .max_new_tokens = 40, .poll = note_step, .poll_user = &steps};
        for (size_t round = 0; round < 3; round++) {
            weft_result *result = NULL;
            steps = (tally){0};
            expect_ok(weft_decoder_run(decoder, &request, &result));
            weft_result_free(result);
        }
        expect(steps.polls >= 40);
        assert_int_equal(steps.allocating_steps, 0);
        weft_decoder_free(decoder);
    }
}

static void any_allocation_of_a_batch_may_fail(void **state)
{
    (void)state;
    const char *names[] = {"gpt2-torchscript", "t5-dynamo"};
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++) {
        weft_decoder *decoder = open_export(names[i]);
        weft_request longer = {sizeof longer, "good morning", .beams = 2, .max_new_tokens = 3};
        weft_request shorter = longer;
        shorter.text = "a";
        const weft_request *requests[] = {&longer, &shorter};
        size_t failures = 0;
        for (bool failed = true; failed; failures += failed) {
            weft_result *results[2];
            failing_allocation = allocations + failures + 1;
            weft_status status = weft_decoder_run_batch(decoder, requests, 2, results);
            failed = allocations >= failing_allocation;
            failing_allocation = 0;
            /* A pool that cannot grow is no failure. */
            expect(status == WEFT_OK || (failed && status == WEFT_ERROR_MEMORY));
            expect((status == WEFT_OK) == (results[1] != NULL));
            weft_result_free(results[0]);
            weft_result_free(results[1]);
        }
        expect(failures > 20);
        weft_decoder_free(decoder);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_steady_step_allocates_nothing),
        cmocka_unit_test(any_allocation_of_a_batch_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
