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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_steady_step_allocates_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
