/* Requests of text that arrive while others run. */
#include "tests/core/allocations.h"
#include "tests/decoder/visits.h"

/* A request of exactly so many tokens, so that steps can be counted. */
#define GREEDY(count) .max_new_tokens = (count), SETTINGS("min_new_tokens", #count)
#define IDS(first, count) .ids = ids + (first), .id_count = (count)

static const int64_t ids[] = {250, 17,  99, 140, 41, 200, 63,  8,  271, 33, 120, 77,
                              5,   180, 91, 222, 14, 56,  290, 37, 101, 66, 199, 23};

static visit mixed[] = {
    {.request = {.text = "good morning", .beams = 3, .n_best = 2}},
    {.request = {.text = "a", .max_new_tokens = 3}},
    {.request = {.text = " "}},
    {.request = {IDS(0, 21)}},
    {.request = {.text = "the loom",
                 .n_best = 3,
                 SETTINGS("temperature", "3", "top_k", "0", "seed", "1")}},
    {.request = {.text = "the weft", .beams = 2, .prefix = " thank"}},
    {.request = {.text = "the warp", .beams = 2, .shortlist = ids, .shortlist_count = 6}},
    {.request = {.text = "the weaver", .shortlist = ids, .shortlist_count = 6}},
    {.request = {.text = "a thread", .beams = 2, STOPS("e", "t")}},
    {.request = {IDS(3, 4), .beams = 4, .max_new_tokens = 7,
                 SETTINGS("forced_last_id", "2", "repetition_penalty", "2", "bad_word_ids",
                          "9 9, 8")}},
};

static void serve_mixed(weft_decoder *decoder, size_t gap, double tolerance)
{
    for (size_t i = 0; i < COUNT_OF(mixed); i++) {
        mixed[i].round = i * gap;
    }
    serve_visits(decoder, mixed, COUNT_OF(mixed));
    for (size_t i = 0; i < COUNT_OF(mixed); i++) {
        weft_result *alone = run_alone(decoder, mixed[i].request);
        expect_outcome(&mixed[i], alone, tolerance);
        weft_result_free(alone);
    }
}

static void each_gets_the_bits_that_it_would_alone(void **state)
{
    (void)state;
    const char *names[] = {"gpt2-torchscript", "gpt2-dynamo",    "llama-torchscript",
                           "llama-dynamo",     "t5-torchscript", "bart-dynamo"};
    for (size_t model = 0; model < COUNT_OF(names); model++) {
        weft_decoder *decoder = OPEN_EXPORT(names[model], "max_new_tokens", "12");
        for (size_t gap = 0; gap < 4; gap++) {
            serve_mixed(decoder, gap, 0);
        }
        weft_decoder_free(decoder);
    }
}

static void the_members_of_an_ensemble_join_together(void **state)
{
    (void)state;
    weft_decoder *decoder = OPEN_EXPORT("gpt2-torchscript", "model",
                                        "gpt2-torchscript, llama-dynamo", "max_new_tokens", "12");
    serve_mixed(decoder, 2, 0);
    weft_decoder_free(decoder);
}

static void requests_join_on_a_device(void **state)
{
    (void)state;
    weft_decoder *decoder = OPEN_EXPORT("llama-torchscript", "providers", "cuda", "provider_path",
                                        "../../stand-in/provider/.libs", "max_new_tokens", "6");
    serve_mixed(decoder, 1, 1e-4);
    weft_decoder_free(decoder);
}

static size_t count_steps(weft_decoder *decoder, visit *visits, size_t count)
{
    const service_log log = serve_visits(decoder, visits, count);
    for (size_t i = 0; i < count; i++) {
        expect_as_alone(decoder, &visits[i]);
    }
    return log.steps;
}

static void a_late_request_takes_only_its_first_step_apart(void **state)
{
    (void)state;
    weft_decoder *decoder = OPEN_EXPORT("gpt2-torchscript", NULL);
    visit visits[] = {
        {.request = {IDS(0, 5), GREEDY(20)}},
        {.request = {IDS(1, 1), GREEDY(10)}, .round = 3},
        {.request = {IDS(2, 22), GREEDY(4)}, .round = 5},
    };
    assert_int_equal(count_steps(decoder, visits, 3), 20 + 1 + 1);
    expect(visits[2].rank == 1 && visits[1].rank == 2);
    weft_decoder_free(decoder);
}

static void without_positions_only_equal_lengths_join(void **state)
{
    (void)state;
    weft_decoder *decoder =
        OPEN_EXPORT("gpt2-torchscript", "model", "gpt2-torchscript/model.onnx", "step_inputs",
                    "tokens, cache*, step_mask, segments", "step_outputs", "logits, cache*",
                    "end_id", "2", "beams", "1");
    visit visits[] = {{.request = {IDS(0, 5), GREEDY(20)}},
                      {.request = {IDS(1, 8), GREEDY(10)}, .round = 3}};
    assert_int_equal(count_steps(decoder, visits, 2), 20 + 1);

    visits[1].request.id_count = 7;
    assert_int_equal(count_steps(decoder, visits, 2), 20 + 10);
    assert_int_equal(visits[1].rank, 1);
    weft_decoder_free(decoder);
}

static void with_an_encoder_two_take_turns_and_later_ones_begin_together(void **state)
{
    (void)state;
    weft_decoder *decoder = OPEN_EXPORT("t5-torchscript", NULL);
    visit visits[] = {
        {.request = {IDS(0, 5), GREEDY(8)}},
        {.request = {IDS(1, 3), GREEDY(8)}, .round = 1},
        {.request = {IDS(2, 9), GREEDY(8)}, .round = 2},
        {.request = {IDS(3, 2), GREEDY(8)}, .round = 4},
    };
    assert_int_equal(count_steps(decoder, visits, 4), 3 * 8);
    weft_decoder_free(decoder);
}

/* The model has 48 positions, and each request runs up to the last. */
static void shared_steps_outlast_the_positions_of_the_model(void **state)
{
    (void)state;
    weft_decoder *decoder = OPEN_EXPORT("gpt2-torchscript", "min_new_tokens", "48");
    static visit visits[12];
    for (size_t i = 0; i < COUNT_OF(visits); i++) {
        visits[i] = (visit){.request = {IDS(i, 1 + i * 5 % 12)}, .round = 17 * i};
    }
    const size_t rounds = visits[11].round + 48 - visits[11].request.id_count;
    assert_int_equal(count_steps(decoder, visits, COUNT_OF(visits)), rounds + 11);
    weft_decoder_free(decoder);
}

static void no_more_than_batch_size_are_in_progress(void **state)
{
    (void)state;
    weft_decoder *decoder = OPEN_EXPORT("llama-dynamo", "batch_size", "3");
    static visit visits[8];
    for (size_t i = 0; i < COUNT_OF(visits); i++) {
        visits[i] = (visit){.request = {IDS(i, 1 + i), .max_new_tokens = 9 - i}};
    }
    assert_int_equal(serve_visits(decoder, visits, COUNT_OF(visits)).most_in_progress, 3);
    for (size_t i = 0; i < COUNT_OF(visits); i++) {
        expect_as_alone(decoder, &visits[i]);
    }
    weft_decoder_free(decoder);
}

static void a_bad_request_ends_alone(void **state)
{
    (void)state;
    weft_decoder *decoder = OPEN_EXPORT("gpt2-torchscript", "max_new_tokens", "8");
    visit visits[] = {
        {.request = {IDS(0, 4)}},
        {.request = {IDS(1, 4),
                     .want_attention = 1}}, /* these two fail in a step that they share */
        {.request = {IDS(2, 4), SETTINGS("forced_last_id", "300")}},
        {.request = {IDS(3, 4), .beams = 2}},
        {.request = {.text = "a", .n_best = 2}, .round = 2},
        {.request = {.ids = (int64_t[]){300}, .id_count = 1}, .round = 2},
        {.request = {.audio = "RIFF", .audio_size = 4}, .round = 3},
        {.request = {.text = "a"}, .round = 3},
    };
    serve_visits(decoder, visits, COUNT_OF(visits));
    expect_failed(&visits[1], WEFT_ERROR_ARGUMENT, "the model gives none");
    expect_failed(&visits[2], WEFT_ERROR_CONFIG, "forced_last_id is 300");
    expect_failed(&visits[4], WEFT_ERROR_ARGUMENT, "n_best is 2");
    expect_failed(&visits[5], WEFT_ERROR_ARGUMENT, "300");
    expect_failed(&visits[6], WEFT_ERROR_ARGUMENT, "this decoder takes text");
    expect_as_alone(decoder, &visits[0]);
    expect_as_alone(decoder, &visits[3]);
    expect_as_alone(decoder, &visits[7]);
    weft_decoder_free(decoder);
}

/* Cancels one of three at its n-th callback, for each n until it is done before that. */
static void cancel_at_each_call(weft_decoder *decoder, size_t victim, bool by_poll)
{
    visit visits[] = {
        {.request = {IDS(0, 9), GREEDY(6)}},
        {.request = {IDS(1, 2), GREEDY(5), .beams = 2}},
        {.request = {IDS(2, 5), GREEDY(6)}, .round = 2},
    };
    size_t *last = by_poll ? &visits[victim].last_poll : &visits[victim].last_token;
    do {
        ++*last;
        serve_visits(decoder, visits, 3);
        for (size_t i = 0; i < 3; i++) {
            if (i == victim && (by_poll ? visits[i].polls : visits[i].tokens) == *last) {
                expect_failed(&visits[i], WEFT_ERROR_CANCELLED, "cancelled");
            } else {
                expect_as_alone(decoder, &visits[i]);
            }
        }
    } while (visits[victim].status != WEFT_OK);
    expect(*last > 5);
}

static void a_cancelled_request_ends_alone(void **state)
{
    (void)state;
    const char *names[] = {"llama-torchscript", "t5-torchscript"};
    for (size_t model = 0; model < COUNT_OF(names); model++) {
        weft_decoder *decoder = OPEN_EXPORT(names[model], NULL);
        for (size_t victim = 0; victim < 3; victim++) {
            cancel_at_each_call(decoder, victim, true);
            cancel_at_each_call(decoder, victim, false);
        }
        weft_decoder_free(decoder);
    }
}

static void a_failed_allocation_ends_one_request_at_most(void **state)
{
    (void)state;
    weft_decoder *decoder = OPEN_EXPORT("gpt2-torchscript", NULL);
    visit visits[] = {
        {.request = {IDS(0, 7), GREEDY(3)}},
        {.request = {.text = "a", GREEDY(6), STOPS("never")}},
        {.request = {IDS(2, 12), GREEDY(3), .beams = 2}, .round = 1},
    };
    weft_result *alone[3];
    for (size_t i = 0; i < 3; i++) {
        alone[i] = run_alone(decoder, visits[i].request);
    }
    count_steps(decoder, visits, 3);
    const size_t usual_polls = visits[1].polls;
    bool began_again = false; /* after it had streamed tokens */
    while (fail_next_allocation(EACH_ALLOCATION)) {
        serve_visits(decoder, visits, 3);
        size_t ended = 0;
        for (size_t i = 0; i < 3; i++) {
            if (visits[i].status == WEFT_OK) {
                expect_outcome(&visits[i], alone[i], 0);
            } else {
                expect_failed(&visits[i], WEFT_ERROR_MEMORY, "memory");
                ended++;
            }
        }
        expect(ended <= allocation_has_failed());
        began_again |= ended == 0 && visits[1].polls > usual_polls + 2;
    }
    expect(began_again);
    for (size_t i = 0; i < 3; i++) {
        weft_result_free(alone[i]);
    }
    weft_decoder_free(decoder);
}

static void serving_ends_when_nothing_comes(void **state)
{
    (void)state;
    weft_decoder *decoder = OPEN_EXPORT("gpt2-torchscript", NULL);
    assert_int_equal(weft_decoder_takes(decoder), WEFT_TAKES_TEXT);
    assert_int_equal(serve_visits(decoder, mixed, 0).round, 1);
    expect_error(weft_decoder_serve(decoder, NULL, NULL, NULL), WEFT_ERROR_ARGUMENT, "NULL");
    weft_decoder_free(decoder);
}

static void the_extent_is_that_of_the_request_over_the_decoder(void **state)
{
    (void)state;
    weft_decoder *decoder = OPEN_EXPORT("gpt2-torchscript", "beams", "3", "max_length", "20");
    struct {
        weft_request request;
        size_t extent[3];
    } cases[] = {
        {{0}, {3, 1, 19}},
        {{.beams = 6, .n_best = 2, .max_new_tokens = 7}, {6, 2, 7}},
        {{SETTINGS("top_p", "0.9", "n_best", "4")}, {1, 4, 19}},
    };
    size_t found[3];
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cases[i].request.size = sizeof(weft_request);
        expect_ok(weft_decoder_extent(decoder, &cases[i].request, found, found + 1, found + 2));
        assert_memory_equal(found, cases[i].extent, sizeof found);
    }
    const weft_request bad = {.size = sizeof bad, SETTINGS("beams", "many")};
    expect_error(weft_decoder_extent(decoder, &bad, found, found + 1, found + 2),
                 WEFT_ERROR_ARGUMENT, "beams");
    weft_decoder_free(decoder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_gets_the_bits_that_it_would_alone),
        cmocka_unit_test(the_members_of_an_ensemble_join_together),
        cmocka_unit_test(requests_join_on_a_device),
        cmocka_unit_test(a_late_request_takes_only_its_first_step_apart),
        cmocka_unit_test(without_positions_only_equal_lengths_join),
        cmocka_unit_test(with_an_encoder_two_take_turns_and_later_ones_begin_together),
        cmocka_unit_test(shared_steps_outlast_the_positions_of_the_model),
        cmocka_unit_test(no_more_than_batch_size_are_in_progress),
        cmocka_unit_test(a_bad_request_ends_alone),
        cmocka_unit_test(a_cancelled_request_ends_alone),
        cmocka_unit_test(a_failed_allocation_ends_one_request_at_most),
        cmocka_unit_test(serving_ends_when_nothing_comes),
        cmocka_unit_test(the_extent_is_that_of_the_request_over_the_decoder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
