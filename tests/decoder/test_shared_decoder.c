/* Eight threads use one decoder from its first run on. ThreadSanitizer looks for the races. */
#include <math.h>

#include "tests/core/crowd.h"
#include "tests/decoder/visits.h"

enum {
    RATE = 16000, /* not the model's, so that each thread resamples */
    KINDS = 4
};

typedef struct shared_decoder {
    weft_decoder *decoder;
    weft_request requests[KINDS];
    weft_result *alone[KINDS];
} shared_decoder;

/* Frees `found`. */
static bool is_same(weft_result *found, const weft_result *alone)
{
    bool same = found != NULL && found->hypothesis_count == 1 &&
                strcmp(found->hypotheses[0]->text, alone->hypotheses[0]->text) == 0 &&
                found->hypotheses[0]->score == alone->hypotheses[0]->score;
    weft_result_free(found);
    return same;
}

/* One request alone, and then two as a batch. */
static bool decode_some(void *user, size_t number)
{
    const shared_decoder *shared = user;
    const size_t kinds[] = {number % KINDS, (number + 1) % KINDS, (number + 2) % KINDS};
    const weft_request *batch[] = {&shared->requests[kinds[1]], &shared->requests[kinds[2]]};
    weft_result *found[3] = {0};
    (void)weft_decoder_run(shared->decoder, &shared->requests[kinds[0]], &found[0]);
    (void)weft_decoder_run_batch(shared->decoder, batch, 2, &found[1]);
    bool is_right = true;
    for (size_t i = 0; i < 3; i++) {
        is_right &= is_same(found[i], shared->alone[kinds[i]]);
    }
    return is_right;
}

static void share(const char *name, shared_decoder *shared)
{
    weft_decoder *unshared = OPEN_EXPORT(name, "threads", "1", "max_new_tokens", "5");
    for (size_t i = 0; i < KINDS; i++) {
        shared->requests[i].size = sizeof(weft_request);
        shared->alone[i] = run_alone(unshared, shared->requests[i]);
    }
    weft_decoder_free(unshared);

    shared->decoder = OPEN_EXPORT(name, "threads", "3", "max_new_tokens", "5");
    expect_of_a_crowd(decode_some, shared);
    weft_decoder_free(shared->decoder);
    for (size_t i = 0; i < KINDS; i++) {
        weft_result_free(shared->alone[i]);
    }
}

static void models_of_text(void **state)
{
    (void)state;
    static const int64_t some_ids[] = {250, 17, 99, 140};
    shared_decoder shared = {
        .requests = {
            {.text = "good morning"},
            {.text = "the weft", .beams = 3},
            {.text = "the warp", .beams = 2, .shortlist = some_ids, .shortlist_count = 4},
            {.text = "a", SETTINGS("temperature", "3", "seed", "1")},
        }};
    share("gpt2-torchscript", &shared);
    share("t5-dynamo", &shared);
}

static void a_model_of_speech(void **state)
{
    (void)state;
    static float samples[RATE / 2];
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        samples[i] = (float)(0.5 * sin((double)(i * i) * 3e-5));
    }
    shared_decoder shared = {0};
    for (size_t i = 0; i < KINDS; i++) {
        shared.requests[i] = (weft_request){.samples = samples,
                                            .sample_count = COUNT_OF(samples) / (1 + i),
                                            .sample_rate = RATE,
                                            .beams = 1 + i % 2};
    }
    share("whisper-dynamo", &shared);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(models_of_text),
        cmocka_unit_test(a_model_of_speech),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
