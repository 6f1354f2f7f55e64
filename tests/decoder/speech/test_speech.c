/* Speech through the public interface: a caller's samples, callbacks, threads and failures. */
#include <math.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>

#include "tests/core/allocations.h"
#include "tests/decoder/visits.h"

enum {
    RATE = 8000,
    SAMPLES = 20000, /* several windows or chunks of both models */
    MOST_TOKENS = 4096
};

static float samples[SAMPLES];

static weft_options *options_of(const char *variable, const char *path)
{
    weft_options *options = NULL;
    enter_folder(variable);
    expect_ok(weft_decoder_read_options(path, &options));
    expect_ok(weft_options_set(options, "threads", "1"));
    return options;
}

static int read_whisper(void **state)
{
    *state = options_of("WEFT_BUILD_DIR", "tests/decoder/exports/whisper-torchscript");
    expect_ok(weft_options_set(*state, "max_new_tokens", "7"));
    return 0;
}

static int read_ctc(void **state)
{
    *state = options_of("WEFT_SOURCE_DIR", "tests/fixtures/speech/frames.ini");
    return 0;
}

static int free_options(void **state)
{
    weft_options_free(*state);
    return 0;
}

static weft_decoder *open_decoder(void **state)
{
    weft_decoder *decoder = NULL;
    expect_ok(weft_decoder_open(*state, &decoder));
    return decoder;
}

static weft_request request_for(size_t count, size_t beams)
{
    return (weft_request){
        .size = sizeof(weft_request),
        .samples = samples,
        .sample_count = count,
        .sample_rate = RATE,
        .beams = beams,
    };
}

typedef struct listener {
    size_t calls;
    size_t cancelling_call; /* 0 for none */
    size_t count;
    int64_t ids[MOST_TOKENS];
    char text[8 * MOST_TOKENS];
    double progress;
    bool was_halfway; /* a token came before the end */
} listener;

static int poll_listener(void *user)
{
    listener *heard = user;
    return ++heard->calls == heard->cancelling_call;
}

static int hear_token(void *user, const weft_token *token)
{
    listener *heard = user;
    expect(token->progress >= heard->progress && token->progress <= 1);
    heard->progress = token->progress;
    if (token->id >= 0) {
        expect(heard->count < MOST_TOKENS);
        heard->ids[heard->count++] = token->id;
        heard->was_halfway |= token->progress > 0 && token->progress < 1;
    }
    size_t length = strlen(heard->text);
    expect(snprintf(heard->text + length, sizeof heard->text - length, "%s", token->text) >= 0);
    return poll_listener(heard);
}

static void expect_streamed(weft_decoder *decoder, weft_request request)
{
    listener heard = {0};
    request.on_token = hear_token;
    request.token_user = &heard;
    weft_result *result = NULL;
    expect_ok(weft_decoder_run(decoder, &request, &result));
    const weft_hypothesis *best = result->hypotheses[0];
    expect(best->token_count > 0 && heard.count == best->token_count);
    assert_memory_equal(heard.ids, best->tokens, heard.count * sizeof(int64_t));
    assert_string_equal(heard.text, best->text);
    expect(heard.progress == 1 && (heard.was_halfway || request.sample_count < SAMPLES));
    weft_result_free(result);
}

static void the_callback_gets_the_tokens_and_text_of_the_result(void **state)
{
    weft_decoder *decoder = open_decoder(state);
    for (size_t beams = 1; beams <= 3; beams += 2) {
        expect_streamed(decoder, request_for(RATE / 2, beams));
        expect_streamed(decoder, request_for(SAMPLES, beams));
    }
    weft_decoder_free(decoder);
}

static void a_prefix_begins_the_transcript(void **state)
{
    weft_decoder *decoder = open_decoder(state);
    weft_request request = request_for(RATE / 2, 1);
    weft_result *free_run = NULL;
    expect_ok(weft_decoder_run(decoder, &request, &free_run));
    const weft_hypothesis *unforced = free_run->hypotheses[0];
    expect(unforced->token_count > 3);

    /* Greedy search goes on from its own beginning as it did before. */
    request.prefix_ids = unforced->tokens;
    request.prefix_count = 3;
    request.max_new_tokens = unforced->token_count - 3;
    weft_result *forced = NULL;
    expect_ok(weft_decoder_run(decoder, &request, &forced));
    expect(forced->hypotheses[0]->token_count == unforced->token_count);
    assert_memory_equal(forced->hypotheses[0]->tokens, unforced->tokens,
                        unforced->token_count * sizeof(int64_t));
    request.sample_count = SAMPLES;
    expect_streamed(decoder, request);
    weft_result_free(forced);
    weft_result_free(free_run);
    weft_decoder_free(decoder);
}

static void each_callback_can_cancel(void **state)
{
    weft_decoder *decoder = open_decoder(state);
    weft_status status = WEFT_ERROR_CANCELLED;
    size_t call = 1;
    for (; status != WEFT_OK; call += 1 + call / 16) {
        listener heard = {.cancelling_call = call};
        weft_request request = request_for(SAMPLES, 2);
        request.on_token = hear_token;
        request.poll = poll_listener;
        request.token_user = request.poll_user = &heard;
        weft_result *result = NULL;
        status = weft_decoder_run(decoder, &request, &result);
        expect(heard.calls < call ? status == WEFT_OK
                                  : status == WEFT_ERROR_CANCELLED && heard.calls == call);
        expect((status == WEFT_OK) == (result != NULL));
        weft_result_free(result);
    }
    expect(call > 10);
    weft_decoder_free(decoder);
}

static void settings_change_one_request(void **state)
{
    weft_decoder *decoder = open_decoder(state);
    weft_request request = request_for(SAMPLES, 1);
    weft_result *result = NULL;
    request.settings = (const char *const[]){"timestamps", "Yes", "language", "auto", NULL};
    expect_ok(weft_decoder_run(decoder, &request, &result));
    expect(result->hypotheses[0]->segment_count > 0);
    weft_result_free(result);

    request.settings = NULL;
    expect_ok(weft_decoder_run(decoder, &request, &result));
    expect(result->hypotheses[0]->segment_count == 0);
    weft_result_free(result);

    request.settings = (const char *const[]){"timestamps", "words", NULL};
    expect_error(weft_decoder_run(decoder, &request, &result), WEFT_ERROR_ARGUMENT,
                 "true or false");
    request.settings = (const char *const[]){"task", "summarize", NULL};
    expect_error(weft_decoder_run(decoder, &request, &result), WEFT_ERROR_ARGUMENT, "task");
    weft_decoder_free(decoder);
}

static void wrong_samples_are_named(void **state)
{
    weft_decoder *decoder = open_decoder(state);
    weft_result *result = NULL;
    weft_request request = request_for(0, 1);
    expect_error(weft_decoder_run(decoder, &request, &result), WEFT_ERROR_ARGUMENT, "no samples");
    request = request_for(RATE, 1);
    request.sample_rate = 0;
    expect_error(weft_decoder_run(decoder, &request, &result), WEFT_ERROR_ARGUMENT, "rate is 0");
    request.audio_path = "also.wav";
    expect(weft_decoder_run(decoder, &request, &result) == WEFT_ERROR_ARGUMENT);
    weft_decoder_free(decoder);
}

/* A WAV file of the samples as float32, on a little-endian machine. */
typedef struct wav_file {
    char riff[4];
    uint32_t size;
    char wave_fmt[8];
    uint32_t format_size;
    uint16_t format;
    uint16_t channels;
    uint32_t rate;
    uint32_t byte_rate;
    uint16_t frame_size;
    uint16_t bits;
    char data[4];
    uint32_t data_size;
    float samples[SAMPLES];
} wav_file;

static weft_request request_for_file(void)
{
    static wav_file file = {"RIFF", sizeof file - 8, "WAVEfmt ",    16, 3, 1, RATE, 4 * RATE, 4, 32,
                            "data", sizeof samples,  .samples = {0}};
    memcpy(file.samples, samples, sizeof samples);
    return (weft_request){.size = sizeof(weft_request), .audio = &file, .audio_size = sizeof file};
}

static void a_file_in_memory_gives_what_its_samples_give(void **state)
{
    weft_decoder *decoder = open_decoder(state);
    assert_int_equal(weft_decoder_takes(decoder), WEFT_TAKES_AUDIO);
    weft_result *expected = run_alone(decoder, request_for(SAMPLES, 0));
    expect(expected->duration == (double)SAMPLES / RATE && expected->input_token_count == 0);
    visit guest = {.request = request_for_file()};
    serve_visits(decoder, &guest, 1);
    expect_outcome(&guest, expected, 0);
    weft_result_free(expected);
    weft_decoder_free(decoder);
}

static void a_recording_may_be_too_long(void **state)
{
    expect_ok(weft_options_set(*state, "max_audio_seconds", "2"));
    weft_decoder *decoder = open_decoder(state);
    weft_result_free(run_alone(decoder, request_for((size_t)2 * RATE, 1)));
    weft_result *result = NULL;
    const weft_request request = request_for_file();
    expect_error(weft_decoder_run(decoder, &request, &result), WEFT_ERROR_ARGUMENT,
                 "longer than max_audio_seconds, which is 2");
    weft_decoder_free(decoder);
}

static void recordings_take_turns_and_fail_alone(void **state)
{
    weft_decoder *decoder = open_decoder(state);
    visit visits[] = {
        {.request = request_for(SAMPLES, 2)},
        {.request = request_for(SAMPLES, 1), .last_poll = 2},
        {.request = {.audio = "no sound", .audio_size = 8}},
        {.request = {.audio = "", .audio_size = 0}},
        {.request = {.samples = samples, .sample_count = RATE, .sample_rate = RATE, STOPS("a")}},
        {.request = request_for(RATE / 2, 1), .round = 1},
    };
    serve_visits(decoder, visits, COUNT_OF(visits));
    expect(visits[5].rank < visits[0].rank);
    expect_as_alone(decoder, &visits[0]);
    expect_failed(&visits[1], WEFT_ERROR_CANCELLED, "cancelled");
    expect_failed(&visits[2], WEFT_ERROR_ARGUMENT, "ormat");
    expect_failed(&visits[3], WEFT_ERROR_ARGUMENT, "empty");
    expect_failed(&visits[4], WEFT_ERROR_UNSUPPORTED, "takes no stop");
    expect_as_alone(decoder, &visits[5]);
    weft_decoder_free(decoder);
}

static void a_window_that_is_cut_short_ends_by_length(void **state)
{
    weft_decoder *decoder = open_decoder(state);
    weft_request request = request_for(RATE / 2, 1);
    request.settings = (const char *const[]){"min_new_tokens", "7", NULL};
    weft_result *result = run_alone(decoder, request);
    assert_int_equal(result->hypotheses[0]->ending, WEFT_ENDED_BY_LENGTH);
    weft_result_free(result);
    weft_decoder_free(decoder);
}

static void a_model_without_a_preprocessor_takes_features(void **state)
{
    expect_ok(weft_options_set(*state, "preprocessor", ""));
    weft_decoder *decoder = open_decoder(state);
    assert_int_equal(weft_decoder_takes(decoder), WEFT_TAKES_FEATURES);
    weft_decoder_free(decoder);
}

static void *transcribe(void *decoder)
{
    const weft_request request = request_for(SAMPLES, 2);
    weft_result *result = NULL;
    (void)weft_decoder_run(decoder, &request, &result);
    return result;
}

static void many_threads_share_a_decoder(void **state)
{
    weft_decoder *decoder = open_decoder(state);
    weft_result *alone = transcribe(decoder);
    pthread_t threads[4];
    for (size_t i = 0; i < 4; i++) {
        expect(pthread_create(&threads[i], NULL, transcribe, decoder) == 0);
    }
    for (size_t i = 0; i < 4; i++) {
        void *returned = NULL;
        expect(pthread_join(threads[i], &returned) == 0 && returned != NULL && alone != NULL);
        weft_result *result = returned;
        assert_string_equal(result->hypotheses[0]->text, alone->hypotheses[0]->text);
        weft_result_free(result);
    }
    weft_result_free(alone);
    weft_decoder_free(decoder);
}

static void each_failed_allocation_is_reported(void **state)
{
    weft_decoder *decoder = open_decoder(state);
    visit guest = {.request = request_for(RATE + RATE / 5, 2)};
    guest.request.max_new_tokens = 4;
    guest.request.settings = (const char *const[]){"timestamps", "true", NULL};
    weft_result *usual = run_alone(decoder, guest.request);
    while (fail_next_allocation(EACH_ALLOCATION)) {
        serve_visits(decoder, &guest, 1);
        if (guest.status == WEFT_OK) {
            expect_outcome(&guest, usual, 0);
        } else {
            expect_failed(&guest, WEFT_ERROR_MEMORY, "memory");
        }
    }
    weft_result_free(usual);
    weft_decoder_free(decoder);
}

#define FOR_BOTH(test)                                                                             \
    {#test " with Whisper", test, read_whisper, free_options, NULL},                               \
    {                                                                                              \
#test " with CTC", test, read_ctc, free_options, NULL                                      \
    }

int main(void)
{
    for (size_t i = 0; i < SAMPLES; i++) {
        samples[i] = (float)(0.5 * sin((double)(i * i) * 3e-5));
    }
    const struct CMUnitTest tests[] = {
        FOR_BOTH(the_callback_gets_the_tokens_and_text_of_the_result),
        cmocka_unit_test_setup_teardown(a_prefix_begins_the_transcript, read_whisper, free_options),
        FOR_BOTH(each_callback_can_cancel),
        FOR_BOTH(settings_change_one_request),
        FOR_BOTH(wrong_samples_are_named),
        FOR_BOTH(a_file_in_memory_gives_what_its_samples_give),
        FOR_BOTH(a_recording_may_be_too_long),
        FOR_BOTH(recordings_take_turns_and_fail_alone),
        cmocka_unit_test_setup_teardown(a_window_that_is_cut_short_ends_by_length, read_whisper,
                                        free_options),
        cmocka_unit_test_setup_teardown(a_model_without_a_preprocessor_takes_features, read_ctc,
                                        free_options),
        FOR_BOTH(many_threads_share_a_decoder),
        FOR_BOTH(each_failed_allocation_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
