/* The public interface, on the shipped example. The pronunciations are CMUdict's. */
#include <stdbool.h>
#include <stdio.h>

#include <weft/decoder.h>

#include "tests/core/crowd.h"

#define WORLD "W ER L D"

static weft_options *example_options(void)
{
    const char *source = getenv("WEFT_SOURCE_DIR");
    char path[4096];
    expect(source != NULL && snprintf(path, sizeof path, "%s/examples/g2p", source) > 0);
    weft_options *options = NULL;
    expect_ok(weft_decoder_read_options(path, &options));
    return options;
}

static int open_example(void **state)
{
    weft_options *options = example_options();
    weft_decoder *decoder = NULL;
    expect_ok(weft_decoder_open(options, &decoder));
    weft_options_free(options);
    *state = decoder;
    return 0;
}

static int close_example(void **state)
{
    weft_decoder_free(*state);
    return 0;
}

static bool pronounces(weft_decoder *decoder, const weft_request *request, const char *expected)
{
    weft_result *result = NULL;
    bool right = weft_decoder_run(decoder, request, &result) == WEFT_OK &&
                 result->hypothesis_count == 1 &&
                 strcmp(result->hypotheses[0]->text, expected) == 0;
    weft_result_free(result);
    return right;
}

static void ids_stand_for_text(void **state)
{
    int64_t ids[5];
    for (size_t i = 0; i < 5; i++) {
        ids[i] = 2 + "world"[i] - 'a';
    }
    weft_request request = {.size = sizeof request, .ids = ids, .id_count = 5};
    expect(pronounces(*state, &request, WORLD));

    weft_result *result = NULL;
    ids[2] = 28;
    expect_error(weft_decoder_run(*state, &request, &result), WEFT_ERROR_ARGUMENT, "id 28");
    request.text = "world";
    expect_error(weft_decoder_run(*state, &request, &result), WEFT_ERROR_ARGUMENT, "either");
    expect(result == NULL);
}

static void a_request_overrides_the_settings(void **state)
{
    weft_request request = {.size = sizeof request, .text = "world", .beams = 9, .n_best = 7};
    request.max_new_tokens = 2;
    request.want_attention = 1;
    weft_result *result = NULL;
    expect_ok(weft_decoder_run(*state, &request, &result));
    expect(result->hypothesis_count == 7);
    const weft_hypothesis *best = result->hypotheses[0];
    assert_string_equal(best->text, "W ER");
    expect(best->token_count == 2 && best->attention_width == 6);
    float sum = 0;
    for (size_t i = 0; i < 12; i++) {
        sum += best->attention[i];
    }
    assert_float_equal(sum, 2, 1e-5);
    weft_result_free(result);
}

static int count_down(void *polls_left)
{
    return --*(size_t *)polls_left == 0;
}

static void a_poll_cancels_at_any_step(void **state)
{
    size_t polls_left = 0;
    weft_request request = {sizeof request, "world", .poll = count_down, .poll_user = &polls_left};
    /* Each of three members runs its encoder, and a step for four phonemes and the end. */
    for (size_t polls = 1; polls <= 3 * 6; polls++) {
        polls_left = polls;
        weft_result *result = NULL;
        expect(weft_decoder_run(*state, &request, &result) == WEFT_ERROR_CANCELLED);
        expect(result == NULL && polls_left == 0);
    }
    polls_left = SIZE_MAX;
    expect(pronounces(*state, &request, WORLD));
}

static void requests_of_other_versions_work(void **state)
{
    weft_request older = {.size = offsetof(weft_request, n_best), .text = "world", .n_best = 3};
    expect(pronounces(*state, &older, WORLD));

    struct {
        weft_request known;
        size_t added;
    } newer = {{.size = sizeof newer, .text = "world"}, 0};
    expect(pronounces(*state, &newer.known, WORLD));
    weft_result *result = NULL;
    newer.added = 1;
    expect_error(weft_decoder_run(*state, &newer.known, &result), WEFT_ERROR_UNSUPPORTED, "field");
    older.size = 0;
    expect_error(weft_decoder_run(*state, &older, &result), WEFT_ERROR_ARGUMENT, "size");
}

static bool pronounce_often(void *decoder, size_t number)
{
    bool right = true;
    for (size_t i = number; i < number + 4 && right; i++) {
        weft_request request = {.size = sizeof request, .beams = 1 + i % 5};
        request.text = i % 2 ? "world" : "weaving";
        right = pronounces(decoder, &request, i % 2 ? WORLD : "W IY V IH NG");
    }
    return right;
}

static void many_threads_share_a_decoder(void **state)
{
    expect_of_a_crowd(pronounce_often, *state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ids_stand_for_text),
        cmocka_unit_test(a_request_overrides_the_settings),
        cmocka_unit_test(a_poll_cancels_at_any_step),
        cmocka_unit_test(requests_of_other_versions_work),
        cmocka_unit_test(many_threads_share_a_decoder),
    };
    return cmocka_run_group_tests(tests, open_example, close_example);
}
