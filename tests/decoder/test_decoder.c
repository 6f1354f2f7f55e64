/* The public interface, on the shipped example. The pronunciations are CMUdict's. */
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>

#include <weft/decoder.h>

#include "decoder/text/tokenizer.h"
#include "tests/core/expect.h"

#define WORLD "W ER L D"

/* The linker sends the decoder's own allocations here. The one that finds a count of 1 fails. */
static size_t allocations_left;

static bool allocation_fails(void)
{
    return allocations_left > 0 && --allocations_left == 0;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
void *__real_calloc(size_t count, size_t size);
WEFT_EXPORT void *__wrap_calloc(size_t count, size_t size);
void *__real_malloc(size_t size);
WEFT_EXPORT void *__wrap_malloc(size_t size);
void *__real_reallocarray(void *old, size_t count, size_t size);
WEFT_EXPORT void *__wrap_reallocarray(void *old, size_t count, size_t size);

void *__wrap_calloc(size_t count, size_t size)
{
    return allocation_fails() ? NULL : __real_calloc(count, size);
}

void *__wrap_malloc(size_t size)
{
    return allocation_fails() ? NULL : __real_malloc(size);
}

void *__wrap_reallocarray(void *old, size_t count, size_t size)
{
    return allocation_fails() ? NULL : __real_reallocarray(old, count, size);
}
// NOLINTEND(bugprone-reserved-identifier)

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

/* Returns the decoder if every answer was right. */
static void *pronounce_often(void *decoder)
{
    bool right = true;
    for (size_t i = 0; i < 10 && right; i++) {
        weft_request request = {.size = sizeof request, .beams = 1 + i % 5};
        request.text = i % 2 ? "world" : "weaving";
        right = pronounces(decoder, &request, i % 2 ? WORLD : "W IY V IH NG");
    }
    return right ? decoder : NULL;
}

static void many_threads_share_a_decoder(void **state)
{
    pthread_t threads[4];
    for (size_t i = 0; i < 4; i++) {
        expect(pthread_create(&threads[i], NULL, pronounce_often, *state) == 0);
    }
    for (size_t i = 0; i < 4; i++) {
        void *outcome = NULL;
        expect(pthread_join(threads[i], &outcome) == 0 && outcome == *state);
    }
}

static void each_failed_allocation_is_reported(void **state)
{
    (void)state;
    weft_options *options = example_options();
    expect_ok(weft_options_set(options, "ensemble_weights", "0, 1, 0"));
    weft_request request = {.size = sizeof request, .text = "world", .want_attention = 1};
    size_t failures = 0;
    for (bool failed = true; failed; failures += failed) {
        weft_decoder *decoder = NULL;
        weft_result *result = NULL;
        allocations_left = failures + 1;
        weft_status status = weft_decoder_open(options, &decoder);
        if (status == WEFT_OK) {
            status = weft_decoder_run(decoder, &request, &result);
        }
        failed = allocations_left == 0;
        allocations_left = 0;
        expect(status == (failed ? WEFT_ERROR_MEMORY : WEFT_OK) && failed == (result == NULL));
        weft_decoder_free(decoder);
        weft_result_free(result);
    }
    expect(failures > 20);
    weft_options_free(options);
}

static weft_status use_tokenizer(const char *path)
{
    text_tokenizer *tokenizer = NULL;
    int64_t *ids = NULL;
    size_t count = 0;
    char *text = NULL;
    weft_status status = tokenizer_open(&(tokenizer_source){.path = path}, &tokenizer);
    if (status == WEFT_OK) {
        status = tokenizer_encode(tokenizer, "aa a<s>a", WITH_SPECIAL, &ids, &count);
    }
    if (status == WEFT_OK) {
        status = tokenizer_decode(tokenizer, ids, count, WITHOUT_SPECIAL, &text);
    }
    expect(status != WEFT_OK || strcmp(text, "aa a a") == 0);
    free(text);
    free(ids);
    tokenizer_free(tokenizer);
    return status;
}

static void each_failed_allocation_of_a_tokenizer_is_reported(void **state)
{
    (void)state;
    const char *models[] = {
        "\"vocab\": {\"_\": 0, \"\\u0061\": 1, \"aa\": 2}, \"merges\": [[\"a\", \"\\u0061\"]]",
        "\"vocab\": [[\"_\", -1], [\"a\", -1], [\"aa\", -1.5]], \"unk_id\": null",
    };
    for (size_t i = 0; i < sizeof models / sizeof *models; i++) {
        char path[] = "/tmp/weft-XXXXXX.json";
        int file = mkstemps(path, strlen(".json"));
        expect(dprintf(file,
                       "{\"model\": {%s}, \"normalizer\": {\"type\": \"NFC\"},"
                       "\"added_tokens\": [{\"content\": \"<s>\", \"special\": true}],"
                       "\"pre_tokenizer\": {\"type\": \"Metaspace\", \"replacement\": \"_\"},"
                       "\"decoder\": {\"type\": \"Metaspace\", \"replacement\": \"_\"}}",
                       models[i]) > 0 &&
               close(file) == 0);
        size_t failures = 0;
        for (bool failed = true; failed; failures += failed) {
            allocations_left = failures + 1;
            weft_status status = use_tokenizer(path);
            failed = allocations_left == 0;
            allocations_left = 0;
            expect(status == (failed ? WEFT_ERROR_MEMORY : WEFT_OK));
        }
        expect(unlink(path) == 0 && failures > 20);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ids_stand_for_text),
        cmocka_unit_test(a_request_overrides_the_settings),
        cmocka_unit_test(a_poll_cancels_at_any_step),
        cmocka_unit_test(requests_of_other_versions_work),
        cmocka_unit_test(many_threads_share_a_decoder),
        cmocka_unit_test(each_failed_allocation_is_reported),
        cmocka_unit_test(each_failed_allocation_of_a_tokenizer_is_reported),
    };
    return cmocka_run_group_tests(tests, open_example, close_example);
}
