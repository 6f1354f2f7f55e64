#include "decoder/speech/ctc.h"

#include <math.h>
#include <stdlib.h>

#include "decoder/result.h"
#include "decoder/search/ranking.h"
#include "decoder/speech/ctc_segments.h"
#include "decoder/status.h"

/* This part of a chunk, at each end that has a neighbour, is only context for the rest. */
#define CHUNK_MARGINS 6

/* Chunks start at multiples of 40 ms, so that frames of 10, 20 or 40 ms line up across them. */
#define GRAINS_A_SECOND 25

/* What the model is given at a time, in samples. Only frames from `from` to before `to` count. */
typedef struct audio_chunk {
    size_t start;
    size_t count;
    size_t from;
    size_t to;
} audio_chunk;

struct ctc_run {
    ctc_encoder *encoder;
    const speech_job *job;
    ctc_search *search;
    audio_chunk chunk; /* the next one's `start` and `from` */
    double frame_seconds;
    size_t reported; /* tokens */
    ranking best;
};

/* A vocabulary that is one line off would give wrong text and no other sign. */
static weft_status check_classes(const ctc_run *run, size_t classes)
{
    const text_tokenizer *tokenizer = run->job->decoder->target;
    const size_t last = classes - 1;
    const size_t needed = last == run->encoder->blank && last > 0 ? last - 1 : last;
    if (tokenizer_check(tokenizer, (int64_t)needed) != WEFT_OK) {
        return weft_fail(WEFT_ERROR_CONFIG, "%s gives %zu classes, and blank_id is %zu: %s",
                         run->encoder->path, classes, run->encoder->blank, weft_last_error());
    }
    return WEFT_OK;
}

/* `chunk` is NULL for a request's own features, whose frames all count and have no time. */
static weft_status search_frames(ctc_run *run, const weft_value *logits, const audio_chunk *chunk)
{
    const size_t classes = (size_t)weft_value_dims(logits)[weft_value_rank(logits) - 1];
    const size_t frames = weft_value_count(logits) / classes;
    const float *rows = weft_value_data(logits);
    TRY(check_classes(run, classes));
    for (size_t frame = 0; frame < frames; frame++) {
        double time = 0;
        if (chunk != NULL) {
            const double rate = (double)run->job->preprocessor->rate;
            const size_t sample = chunk->start + frame * chunk->count / frames;
            if (sample < chunk->from || sample >= chunk->to) {
                continue;
            }
            run->frame_seconds = (double)chunk->count / (double)frames / rate;
            time = (double)sample / rate;
        }
        TRY(failing_in(run->encoder->path,
                       ctc_search_advance(run->search, rows + frame * classes, classes, time)));
    }
    return WEFT_OK;
}

static weft_status recognize(ctc_run *run, const weft_value *features, const audio_chunk *chunk)
{
    const weft_request *request = run->job->request;
    const search_poll poll = {request->poll, request->poll_user};
    const bool is_waveform = run->job->preprocessor->kind == FEATURES_WAVEFORM;
    weft_value *logits = NULL;
    TRY(ctc_encode(run->encoder, features, is_waveform, poll, &logits));
    weft_status status = search_frames(run, logits, chunk);
    weft_value_release(logits);
    return status;
}

/* The caller frees `*labels`. */
static weft_status trace(const ctc_run *run, size_t rank, size_t first, ctc_label **labels)
{
    *labels = calloc(ctc_search_length(run->search, rank) - first + 1, sizeof **labels);
    if (*labels == NULL) {
        return out_of_memory();
    }
    ctc_search_trace(run->search, rank, first, *labels);
    return WEFT_OK;
}

/* Tells of a labelling's tokens up to position `end`, from where the last call left off. */
static weft_status report(ctc_run *run, size_t rank, size_t end, double progress)
{
    ctc_label *labels = NULL;
    TRY(trace(run, rank, run->reported, &labels));
    weft_status status = WEFT_OK;
    for (size_t i = 0; status == WEFT_OK && run->reported < end; i++, run->reported++) {
        status = report_token(run->job->reporter, labels[i].id, true, progress);
    }
    free(labels);
    return status;
}

static weft_status recognize_chunk(ctc_run *run, const audio_chunk *chunk)
{
    const int64_t dims[] = {1, (int64_t)chunk->count};
    weft_value *waveform = NULL;
    TRY(weft_value_create(WEFT_FLOAT32, 2, dims, NULL, &waveform));
    float *samples = weft_value_data(waveform);
    weft_status status = recording_read(run->job->recording, chunk->start, chunk->count, samples);
    if (status == WEFT_OK) {
        if (run->job->preprocessor->normalize) {
            waveform_normalize(samples, chunk->count);
        }
        status = recognize(run, waveform, chunk);
    }
    weft_value_release(waveform);
    if (status == WEFT_ERROR_ARGUMENT) {
        return weft_fail(status, "the model cannot take %.3g s of audio: %s",
                         (double)chunk->count / (double)run->job->preprocessor->rate,
                         weft_last_error());
    }
    return status;
}

static weft_status recognize_next(ctc_run *run, bool *is_last)
{
    const size_t length = recording_length(run->job->recording);
    const size_t most = run->encoder->chunk_seconds * run->job->preprocessor->rate;
    const size_t grain = run->job->preprocessor->rate / GRAINS_A_SECOND;
    const size_t margin = most / CHUNK_MARGINS / grain * grain;
    audio_chunk *chunk = &run->chunk;
    *is_last = most == 0 || length - chunk->start <= most;
    chunk->count = *is_last ? length - chunk->start : most;
    chunk->to = *is_last ? length : chunk->start + most - margin;
    TRY(recognize_chunk(run, chunk));
    if (*is_last) {
        return WEFT_OK;
    }
    chunk->from = chunk->to;
    chunk->start = chunk->from - margin;
    const double progress = (double)chunk->to / (double)length;
    TRY(report(run, 0, ctc_search_settled(run->search), progress));
    return report_progress(run->job->reporter, progress);
}

static weft_status publish(const ctc_run *run, ranked chosen, weft_result *result)
{
    const size_t length = ctc_search_length(run->search, chosen.index);
    ctc_label *labels = NULL;
    TRY(trace(run, chosen.index, 0, &labels));
    speech_transcript transcript = {.tokenizer = run->job->decoder->target,
                                    .special = WITH_SPECIAL};
    weft_status status = WEFT_OK;
    if (run->job->choices.timestamps) {
        status = ctc_add_segments(&transcript, labels, length, run->frame_seconds);
    } else {
        for (size_t i = 0; status == WEFT_OK && i < length; i++) {
            status = transcript_add(&transcript, labels[i].id, true);
        }
    }
    if (status == WEFT_OK) {
        status = transcript_publish(&transcript, chosen.score, result);
    }
    transcript_clear(&transcript);
    free(labels);
    return status;
}

weft_status ctc_advance(ctc_run *run, weft_result **result)
{
    const speech_job *job = run->job;
    bool is_last = true;
    TRY(job->recording != NULL ? recognize_next(run, &is_last)
                               : recognize(run, job->request->features, NULL));
    if (!is_last) {
        return WEFT_OK;
    }
    ranking *best = &run->best;
    for (size_t rank = 0; rank < ctc_search_count(run->search); rank++) {
        double length = fmax(1, (double)ctc_search_length(run->search, rank));
        double score = ctc_search_score(run->search, rank);
        ranking_offer(best, score / pow(length, job->settings->length_penalty), rank);
    }
    const size_t first = best->items[0].index;
    TRY(report(run, first, ctc_search_length(run->search, first), 1));
    TRY(result_create(best->count, NULL, result));
    for (size_t i = 0; i < best->count; i++) {
        TRY(publish(run, best->items[i], *result));
    }
    return WEFT_OK;
}

static weft_status check_job(const speech_job *job, size_t beams)
{
    const weft_request *request = job->request;
    if (request->prefix != NULL || request->prefix_count > 0 ||
        job->settings->shortlist.count > 0) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED, "a CTC model takes no prefix and no shortlist");
    }
    if (job->settings->sample) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED, "a CTC model does not sample");
    }
    if (job->settings->n_best > beams) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "n_best is %zu, but there are only %zu beams",
                         job->settings->n_best, beams);
    }
    return WEFT_OK;
}

weft_status ctc_start(ctc_encoder *encoder, const speech_job *job, ctc_run **run)
{
    const size_t wanted = job->settings->n_best;
    const size_t beams = job->settings->beams > 0 ? job->settings->beams : wanted;
    TRY(check_job(job, beams));
    *run = calloc(1, sizeof **run + wanted * sizeof(ranked));
    if (*run == NULL) {
        return out_of_memory();
    }
    **run = (ctc_run){
        .encoder = encoder,
        .job = job,
        .best = {.capacity = wanted, .items = (ranked *)(*run + 1)},
    };
    return ctc_search_open(beams, encoder->blank, &(*run)->search);
}

void ctc_close(ctc_run *run)
{
    if (run != NULL) {
        ctc_search_free(run->search);
        free(run);
    }
}
