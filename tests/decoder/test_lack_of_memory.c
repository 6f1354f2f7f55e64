/* Decoders of each kind are opened and run while allocations fail, in libraries too. */
#include <math.h>
#include <stdio.h>

#include <sndfile.h>

#include "decoder/contract/folder.h"
#include "tests/core/allocations.h"
#include "tests/decoder/visits.h"

#define EXPORTS "tests/decoder/exports/"
#define BUNDLE "tests/decoder/starved.weft"

enum {
    RATE = 8000,
    SAMPLES = 4000
};

static float samples[SAMPLES];

/* libsndfile forgets a FLAC decoder that fails to start. */
// NOLINTBEGIN(bugprone-reserved-identifier)
WEFT_EXPORT const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
    return "leak:FLAC__stream_decoder_new";
}
// NOLINTEND(bugprone-reserved-identifier)

static weft_options *options_of(const char *path)
{
    weft_options *options = NULL;
    expect_recovery(weft_decoder_read_options(path, &options));
    expect_recovery(weft_options_set(options, "threads", "1"));
    expect_recovery(weft_options_set(options, "max_new_tokens", "3"));
    return options;
}

/* NULL if memory ran out. */
static weft_decoder *open_at(const char *path)
{
    weft_options *options = options_of(path);
    weft_decoder *decoder = NULL;
    const bool is_open = went_through(weft_decoder_open(options, &decoder));
    expect(is_open == (decoder != NULL));
    weft_options_free(options);
    return decoder;
}

static weft_result *decode(weft_decoder *decoder, weft_request request)
{
    weft_result *result = NULL;
    request.size = sizeof request;
    expect_recovery(weft_decoder_run(decoder, &request, &result));
    return result;
}

/* Frees `found`. */
static void expect_same(weft_result *found, const weft_result *usual)
{
    expect(found->hypothesis_count == 1 && usual->hypothesis_count == 1);
    assert_string_equal(found->hypotheses[0]->text, usual->hypotheses[0]->text);
    expect(found->hypotheses[0]->score == usual->hypotheses[0]->score);
    expect(found->duration == usual->duration);
    weft_result_free(found);
}

static void starve(allocation_choice choice, const char *path, weft_request request)
{
    weft_decoder *decoder = open_at(path);
    weft_result *usual = decode(decoder, request);
    weft_decoder_free(decoder);
    while (fail_next_allocation(choice)) {
        decoder = open_at(path);
        if (decoder != NULL) {
            expect_same(decode(decoder, request), usual);
        }
        weft_decoder_free(decoder);
    }
    weft_result_free(usual);
}

static weft_request recording(void)
{
    return (weft_request){.samples = samples, .sample_count = SAMPLES, .sample_rate = RATE};
}

static void a_bundle(void **state)
{
    (void)state;
    enter_folder("WEFT_SOURCE_DIR");
    starve(EACH_OF_A_LOAD, "tests/fixtures/bundle/version1.weft", (weft_request){.text = "one"});
}

static void a_ctc_model(void **state)
{
    (void)state;
    enter_folder("WEFT_SOURCE_DIR");
    starve(EACH_OF_A_LOAD, "tests/fixtures/speech/frames.ini", recording());
}

static void ensembles(void **state)
{
    (void)state;
    enter_folder("WEFT_SOURCE_DIR");
    starve(EACH_NEW_CALLER, "examples/g2p", (weft_request){.text = "we", .want_attention = 1});
    starve(EACH_NEW_CALLER, "tests/fixtures/ensemble/shortlist", (weft_request){.text = "5 6 7"});
}

static void exports_of_text_models(void **state)
{
    (void)state;
    enter_folder("WEFT_BUILD_DIR");
    const char *paths[] = {EXPORTS "gpt2-dynamo", EXPORTS "gpt2-torchscript", EXPORTS "t5-dynamo"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        starve(EACH_NEW_CALLER, paths[i], (weft_request){.text = "the weft", .beams = 2});
    }
}

static void an_export_of_whisper(void **state)
{
    (void)state;
    enter_folder("WEFT_BUILD_DIR");
    starve(EACH_NEW_CALLER, EXPORTS "whisper-dynamo", recording());
}

static void starve_batch(weft_decoder *decoder)
{
    const weft_request longer = {sizeof longer, .text = "good morning"};
    const weft_request shorter = {sizeof shorter, .text = "a"};
    const weft_request *requests[] = {&longer, &shorter};
    weft_result *usual[2];
    expect_ok(weft_decoder_run_batch(decoder, requests, 2, usual));
    while (fail_next_allocation(EACH_ALLOCATION)) {
        weft_result *found[2];
        expect_recovery(weft_decoder_run_batch(decoder, requests, 2, found));
        expect_same(found[0], usual[0]);
        expect_same(found[1], usual[1]);
    }
    weft_result_free(usual[0]);
    weft_result_free(usual[1]);
}

static void a_batch_of_two_lengths(void **state)
{
    (void)state;
    const char *names[] = {"gpt2-torchscript", "t5-dynamo"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        weft_decoder *decoder = OPEN_EXPORT(names[i], "beams", "2", "max_new_tokens", "3");
        starve_batch(decoder);
        weft_decoder_free(decoder);
    }
}

static void write_recording(const char *path, int format, int rate)
{
    SNDFILE *file =
        sf_open(path, SFM_WRITE, &(SF_INFO){.samplerate = rate, .channels = 1, .format = format});
    expect(file != NULL && sf_writef_float(file, samples, SAMPLES) == SAMPLES);
    expect(sf_close(file) == 0);
}

static void audio_files(void **state)
{
    (void)state;
    enter_folder("WEFT_SOURCE_DIR");
    weft_decoder *decoder = open_at("tests/fixtures/speech/frames.ini");
    enter_folder("WEFT_BUILD_DIR");
    const weft_request request = {.audio_path = "tests/decoder/starved.audio"};
    const int formats[] = {SF_FORMAT_WAV | SF_FORMAT_PCM_16, SF_FORMAT_FLAC | SF_FORMAT_PCM_16};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        write_recording(request.audio_path, formats[i], i == 0 ? 2 * RATE : RATE);
        weft_result *usual = decode(decoder, request);
        while (fail_next_allocation(EACH_ALLOCATION)) {
            expect_same(decode(decoder, request), usual);
        }
        weft_result_free(usual);
    }
    expect(unlink(request.audio_path) == 0);
    weft_decoder_free(decoder);
}

/* Its configuration is longer than the first buffer of a stream in memory. */
static void saving_a_bundle(void **state)
{
    (void)state;
    static char stop[3 * BUFSIZ];
    memset(stop, 'x', sizeof stop - 1);
    enter_folder("WEFT_SOURCE_DIR");
    weft_options *options = options_of("tests/fixtures/bundle/version1.weft");
    expect_ok(weft_options_set(options, "stop", stop));
    enter_folder("WEFT_BUILD_DIR");
    char *usual = NULL;
    size_t usual_size = 0;
    expect_ok(weft_decoder_bundle(options, BUNDLE));
    expect_ok(weft_file_read(BUNDLE, &usual, &usual_size));
    while (fail_next_allocation(EACH_NEW_CALLER)) {
        char *found = NULL;
        size_t size = 0;
        expect(unlink(BUNDLE) == 0);
        expect_recovery(weft_decoder_bundle(options, BUNDLE));
        expect_recovery(weft_file_read(BUNDLE, &found, &size));
        expect(size == usual_size && memcmp(found, usual, size) == 0);
        free(found);
    }
    expect(unlink(BUNDLE) == 0);
    free(usual);
    weft_options_free(options);
}

/* To look for a file takes memory there, and one that is overlooked would quietly be left out. */
static void an_export_in_a_bundle(void **state)
{
    (void)state;
    enter_folder("WEFT_BUILD_DIR");
    weft_options *options = options_of(EXPORTS "gpt2-dynamo");
    expect_ok(weft_decoder_bundle(options, BUNDLE));
    weft_options_free(options);
    while (fail_next_allocation(EACH_OF_A_LOAD)) {
        export_folder folder;
        if (went_through(folder_read(BUNDLE "/1", &folder))) {
            expect(folder.tokenizer != NULL && folder.models[MODEL_STEP] != NULL);
            expect(json_object_get(folder.generation, "architectures") == NULL);
        }
        folder_clear(&folder);
    }
    expect(unlink(BUNDLE) == 0);
}

int main(void)
{
    for (size_t i = 0; i < SAMPLES; i++) {
        samples[i] = (float)(0.5 * sin((double)(i * i) * 3e-5));
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bundle),
        cmocka_unit_test(a_ctc_model),
        cmocka_unit_test(saving_a_bundle),
        cmocka_unit_test(an_export_in_a_bundle),
        cmocka_unit_test(audio_files),
        cmocka_unit_test(ensembles),
        cmocka_unit_test(exports_of_text_models),
        cmocka_unit_test(an_export_of_whisper),
        cmocka_unit_test(a_batch_of_two_lengths),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
