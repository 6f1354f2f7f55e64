/* Where a text ends and why, and what a result says of its input. */
#include <stdio.h>

#include "tests/decoder/visits.h"

#define PROMPT "the weft"

/* Whole words and letters only, so that any stretch of a text is valid UTF-8. */
static int open_gpt2(void **state)
{
    char shortlist[512] = "";
    weft_decoder *plain = OPEN_EXPORT("gpt2-torchscript", NULL);
    weft_request words = {
        .text = "a", .prefix = " good morning thank you the loom", .max_new_tokens = 1};
    weft_result *result = run_alone(plain, words);
    for (size_t i = 0; i + 1 < result->hypotheses[0]->token_count; i++) {
        const size_t length = strlen(shortlist);
        (void)snprintf(shortlist + length, sizeof shortlist - length, "%d,",
                       (int)result->hypotheses[0]->tokens[i]);
    }
    weft_result_free(result);
    weft_decoder_free(plain);
    *state = OPEN_EXPORT("gpt2-torchscript", "shortlist", shortlist, "min_new_tokens", "12",
                         "max_new_tokens", "12", "no_repeat_ngram_size", "2");
    return 0;
}

static int close_decoder(void **state)
{
    weft_decoder_free(*state);
    return 0;
}

/* How many tokens of the free continuation it takes to write `stop`. */
static size_t tokens_until(weft_decoder *decoder, const char *stop)
{
    for (size_t count = 1;; count++) {
        weft_result *result =
            run_alone(decoder, (weft_request){.text = PROMPT, .max_new_tokens = count});
        const bool found = strstr(result->hypotheses[0]->text, stop) != NULL;
        weft_result_free(result);
        if (found) {
            return count;
        }
    }
}

static void a_text_and_its_stream_end_before_a_stop_wherever_it_lies(void **state)
{
    weft_result *free_run = run_alone(*state, (weft_request){.text = PROMPT});
    const char *whole = free_run->hypotheses[0]->text;
    expect(strlen(whole) > 12);
    for (size_t i = 0; i + 4 <= strlen(whole); i++) {
        char stop[5];
        (void)snprintf(stop, sizeof stop, "%.*s", 1 + (int)(i % 4), whole + i);
        visit guest = {.request = {.text = PROMPT, STOPS("never", stop)}};
        serve_visits(*state, &guest, 1);
        const weft_hypothesis *best = guest.result->hypotheses[0];
        assert_int_equal(best->ending, WEFT_ENDED_BY_STOP);
        assert_int_equal(strlen(best->text), strstr(whole, stop) - whole);
        assert_memory_equal(best->text, whole, strlen(best->text));
        assert_int_equal(best->token_count, tokens_until(*state, stop));
        expect_as_alone(*state, &guest);
    }
    weft_result_free(free_run);
}

static void the_beginning_of_a_stop_is_streamed_in_the_end(void **state)
{
    weft_result *free_run = run_alone(*state, (weft_request){.text = PROMPT});
    char stop[256];
    (void)snprintf(stop, sizeof stop, "%s?", free_run->hypotheses[0]->text + 3);
    visit guest = {.request = {.text = PROMPT, STOPS(stop)}};
    serve_visits(*state, &guest, 1);
    expect_outcome(&guest, free_run, 0);
    weft_result_free(free_run);
}

static void a_stop_ends_every_beam_and_sample_but_no_prefix(void **state)
{
    visit visits[] = {
        {.request = {.text = PROMPT, .prefix = " loom", .n_best = 3, STOPS("o"), .beams = 3}},
        {.request = {.text = PROMPT,
                     .prefix = " loom",
                     .n_best = 3,
                     STOPS("o"),
                     SETTINGS("temperature", "5", "seed", "1")}},
    };
    serve_visits(*state, visits, 2);
    for (visit *guest = visits; guest < visits + 2; guest++) {
        size_t stopped = 0;
        for (size_t i = 0; i < guest->result->hypothesis_count; i++) {
            const weft_hypothesis *found = guest->result->hypotheses[i];
            expect(strncmp(found->text, " loom", 5) == 0 && strchr(found->text + 5, 'o') == NULL);
            stopped += found->ending == WEFT_ENDED_BY_STOP;
        }
        expect(stopped > 1);
        expect_as_alone(*state, guest);
    }
}

static weft_ending ending_of(weft_decoder *decoder, weft_request request)
{
    weft_result *result = run_alone(decoder, request);
    const weft_ending ending = result->hypotheses[0]->ending;
    weft_result_free(result);
    return ending;
}

static void only_an_end_token_that_was_chosen_is_the_ending_of_the_model(void **state)
{
    weft_request request = {.text = PROMPT};
    weft_result *free_run = run_alone(*state, request);
    assert_int_equal(free_run->hypotheses[0]->ending, WEFT_ENDED_BY_LENGTH);
    char third[24];
    (void)snprintf(third, sizeof third, "%d", (int)free_run->hypotheses[0]->tokens[2]);
    weft_result_free(free_run);

    request.settings = (const char *const[]){"end_id", third, "min_new_tokens", "0", NULL};
    assert_int_equal(ending_of(*state, request), WEFT_ENDED_BY_MODEL);
    request.settings = (const char *const[]){"forced_last_id", "2", NULL};
    assert_int_equal(ending_of(*state, request), WEFT_ENDED_BY_LENGTH);
}

static void the_input_is_counted_without_the_prefix(void **state)
{
    weft_result *result = run_alone(
        *state, (weft_request){.ids = (int64_t[]){7, 8, 9}, .id_count = 3, .prefix = "a"});
    expect(result->input_token_count == 3 && result->duration == 0);
    weft_result_free(result);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_text_and_its_stream_end_before_a_stop_wherever_it_lies),
        cmocka_unit_test(the_beginning_of_a_stop_is_streamed_in_the_end),
        cmocka_unit_test(a_stop_ends_every_beam_and_sample_but_no_prefix),
        cmocka_unit_test(only_an_end_token_that_was_chosen_is_the_ending_of_the_model),
        cmocka_unit_test(the_input_is_counted_without_the_prefix),
    };
    return cmocka_run_group_tests(tests, open_gpt2, close_decoder);
}
