/* Requests that differ in their settings, in one call. */
#include <math.h>
#include <stdbool.h>

#include <weft/decoder.h>

#include "tests/core/allocations.h"
#include "tests/core/expect.h"

#define SETTINGS(...) .settings = ((const char *const[]){__VA_ARGS__, NULL})
#define REQUEST(...) (&(const weft_request){.size = sizeof(weft_request), __VA_ARGS__})
#define COUNT (sizeof mixed / sizeof mixed[0])

static int keep_going(void *user, const weft_token *token)
{
    (void)user;
    return token->text == NULL;
}

static const int64_t some_ids[] = {250, 17, 99, 140, 41, 200};

static const weft_request *const mixed[] = {
    REQUEST(.text = "good morning", .beams = 3, .n_best = 2),
    REQUEST(.text = "a", .max_new_tokens = 3, .on_token = keep_going),
    REQUEST(.text = " "),
    REQUEST(.text = "the loom", .n_best = 3,
            SETTINGS("temperature", "3", "top_k", "0", "seed", "1")),
    REQUEST(.text = "the weft", .beams = 2, .prefix = " thank"),
    REQUEST(.text = "the warp", .beams = 2, .shortlist = some_ids, .shortlist_count = 6),
    REQUEST(.text = "the weaver", .beams = 2, .shortlist = some_ids, .shortlist_count = 3),
    REQUEST(.ids = some_ids, .id_count = 4, .beams = 4, .max_new_tokens = 4,
            SETTINGS("forced_last_id", "2", "repetition_penalty", "2", "bad_word_ids", "9 9, 8")),
};

static weft_decoder *open_export(const char *name)
{
    weft_options *options = NULL;
    weft_decoder *decoder = NULL;
    enter_folder("WEFT_BUILD_DIR");
    expect(chdir("tests/decoder/exports") == 0);
    expect_ok(weft_decoder_read_options(name, &options));
    expect_ok(weft_options_set(options, "max_new_tokens", "6"));
    expect_ok(weft_decoder_open(options, &decoder));
    weft_options_free(options);
    return decoder;
}

static void expect_same(const weft_result *found, const weft_result *expected)
{
    expect(found->hypothesis_count == expected->hypothesis_count);
    for (size_t i = 0; i < found->hypothesis_count; i++) {
        const weft_hypothesis *a = found->hypotheses[i];
        const weft_hypothesis *b = expected->hypotheses[i];
        expect(a->token_count == b->token_count && fabs(a->score - b->score) < 1e-4);
        assert_memory_equal(a->tokens, b->tokens, a->token_count * sizeof(int64_t));
        assert_string_equal(a->text, b->text);
    }
}

static void each_gets_what_it_would_alone(void **state)
{
    (void)state;
    const char *names[] = {"gpt2-torchscript", "t5-torchscript"};
    for (size_t model = 0; model < 2; model++) {
        weft_decoder *decoder = open_export(names[model]);
        weft_result *together[COUNT];
        expect_ok(weft_decoder_run_batch(decoder, mixed, COUNT, together));
        for (size_t i = 0; i < COUNT; i++) {
            weft_result *alone = NULL;
            expect_ok(weft_decoder_run(decoder, mixed[i], &alone));
            expect_same(together[i], alone);
            weft_result_free(alone);
            weft_result_free(together[i]);
        }
        weft_decoder_free(decoder);
    }
}

static int count_poll(void *polls)
{
    ++*(size_t *)polls;
    return 0;
}

static void a_failure_names_its_request_before_anything_runs(void **state)
{
    (void)state;
    weft_decoder *decoder = open_export("gpt2-torchscript");
    size_t polls = 0;
    const weft_request *requests[] = {REQUEST(.text = "a", .poll = count_poll, .poll_user = &polls),
                                      NULL};
    const struct {
        const weft_request *request;
        const char *message;
    } failures[] = {
        {NULL, "request 2: it is NULL"},
        {REQUEST(.text = "a", .n_best = 2), "request 2: n_best is 2"},
        {REQUEST(.text = "a", SETTINGS("seed")), "request 2: the setting \"seed\" has no value"},
        {REQUEST(.text = "a", .prefix_count = 1), "request 2: a request has either prefix"},
        {REQUEST(.text = "a", .shortlist_count = 1), "but no shortlist"},
        {REQUEST(.audio_path = "a.wav"), "this decoder takes text"},
    };
    for (size_t i = 0; i < sizeof failures / sizeof failures[0]; i++) {
        weft_result *results[2];
        requests[1] = failures[i].request;
        expect_error(weft_decoder_run_batch(decoder, requests, 2, results), WEFT_ERROR_ARGUMENT,
                     failures[i].message);
        expect(results[0] == NULL && results[1] == NULL && polls == 0);
    }
    expect_ok(weft_decoder_run_batch(decoder, NULL, 0, NULL));
    weft_decoder_free(decoder);
}

static void any_allocation_may_fail(void **state)
{
    (void)state;
    weft_decoder *decoder = open_export("gpt2-torchscript");
    for (size_t i = 1; i < COUNT; i++) {
        while (fail_next_allocation(EACH_ALLOCATION)) {
            weft_result *result = NULL;
            expect(went_through(weft_decoder_run(decoder, mixed[i], &result)) == (result != NULL));
            weft_result_free(result);
        }
    }
    weft_decoder_free(decoder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_gets_what_it_would_alone),
        cmocka_unit_test(a_failure_names_its_request_before_anything_runs),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
