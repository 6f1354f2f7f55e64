#include "decoder/speech/whisper.h"

#include <math.h>
#include <stdlib.h>

#include "decoder/audio/log_mel.h"
#include "decoder/result.h"
#include "decoder/speech/given_features.h"
#include "decoder/speech/timestamps.h"
#include "decoder/speech/transcript.h"
#include "decoder/speech/whisper_window.h"
#include "decoder/status.h"

struct whisper_run {
    const speech_job *job;
    timestamp_rules rules;
    bool is_timed;  /* the model writes timestamps, whether or not the result has segments */
    id_list prefix; /* of the first window */

    log_mel *mel; /* NULL if the request brings features */
    whisper_window window;
    size_t frames; /* that have sound */
    size_t seek;   /* the window's first frame */
    search_outcome outcome;

    speech_transcript transcript;
    id_buffer pending; /* the window's certain tokens, while it is searched */
    size_t told;       /* how many of them the callback has */
    double sum;        /* of the scores of all windows' tokens */
    size_t scored;
};

static bool is_timestamp(const whisper_run *run, int64_t id)
{
    return id >= run->rules.first;
}

static bool is_end(const whisper_run *run, int64_t id)
{
    return id_list_has(run->job->settings->end_id, id);
}

static bool is_written(const whisper_run *run, int64_t id)
{
    return !is_timestamp(run, id) && !is_end(run, id);
}

static double seconds_at(const whisper_run *run, size_t frame)
{
    const audio_preprocessor *preprocessor = run->job->preprocessor;
    return (double)(frame * preprocessor->hop) / (double)preprocessor->rate;
}

static size_t frame_at(const whisper_run *run, int64_t tick)
{
    return run->seek + (size_t)tick * FRAMES_PER_TICK;
}

static weft_status tell(whisper_run *run, int64_t id)
{
    size_t frame = run->seek;
    if (is_end(run, id)) {
        frame = run->frames;
    } else if (run->is_timed && is_timestamp(run, id)) {
        frame = frame_at(run, id - run->rules.first);
    }
    return report_token(run->job->reporter, id, is_written(run, id),
                        (double)frame / (double)run->frames);
}

/* Tells of a window's tokens before position `end`, from where the last call left off. */
static weft_status tell_up_to(whisper_run *run, const int64_t *ids, size_t end)
{
    while (run->told < end) {
        TRY(tell(run, ids[run->told++]));
    }
    return WEFT_OK;
}

/* A segment that the window cuts short is dropped, so timed tokens wait for a border. */
static weft_status on_token(void *user, int64_t id)
{
    whisper_run *run = user;
    id_buffer *pending = &run->pending;
    if (is_end(run, id)) {
        return WEFT_OK;
    }
    id_buffer_add(pending, id);
    if (pending->failed) {
        return out_of_memory();
    }
    bool is_border = pending->count > 1 && is_timestamp(run, id) &&
                     is_timestamp(run, pending->ids[pending->count - 2]);
    return is_border || !run->is_timed ? tell_up_to(run, pending->ids, pending->count) : WEFT_OK;
}

static void on_mask(void *user, const int64_t *generated, size_t count, token_mask *mask)
{
    timestamps_mask(&((const whisper_run *)user)->rules, generated, count, mask);
}

static weft_status search_window(whisper_run *run)
{
    if (run->mel != NULL) {
        TRY(log_mel_window(run->mel, run->seek, weft_value_data(run->window.features)));
    }
    search_outcome_clear(&run->outcome);
    run->pending.count = 0;
    run->told = 0;
    run->window.prefix = run->seek == 0 ? run->prefix : (id_list){0};
    run->window.task = (search_task){
        .settings = run->job->settings,
        .mask = run->is_timed ? on_mask : NULL,
        .on_token = run->job->request->on_token != NULL ? on_token : NULL,
        .user = run,
    };
    return whisper_search(&run->window, &run->outcome);
}

static weft_status add_tokens(const whisper_run *run, speech_transcript *transcript,
                              const int64_t *ids, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        TRY(transcript_add(transcript, ids[i], is_written(run, ids[i])));
    }
    return WEFT_OK;
}

/* Keeps the whole segments among a window's tokens, and gives the frame that they reach. */
static weft_status keep_segments(whisper_run *run, id_list tokens, size_t *reached)
{
    const size_t window_end = run->seek + run->job->preprocessor->window_frames;
    const size_t sound_end = window_end < run->frames ? window_end : run->frames;
    window_segment segment = {.end = tokens.count, .is_last = true, .ends_window = true};
    size_t start = 0;
    do {
        if (run->is_timed) {
            segment = timestamps_segment(&run->rules, tokens, start);
        }
        TRY(add_tokens(run, &run->transcript, tokens.ids, start, segment.end));
        if (run->job->choices.timestamps) {
            size_t end = segment.end_tick < 0 ? sound_end : frame_at(run, segment.end_tick);
            TRY(transcript_close_segment(&run->transcript,
                                         seconds_at(run, frame_at(run, segment.start_tick)),
                                         seconds_at(run, end)));
        }
        start = segment.end;
    } while (!segment.is_last);
    bool stops_short = !segment.ends_window && segment.end_tick > 0;
    *reached = stops_short ? frame_at(run, segment.end_tick) : window_end;
    return tell_up_to(run, tokens.ids, segment.end);
}

static weft_status transcribe_window(whisper_run *run)
{
    TRY(search_window(run));
    const search_hypothesis *best = run->outcome.hypotheses;
    const id_list spoken = {best->tokens.count - best->ended, best->tokens.ids};
    size_t reached = 0;
    TRY(keep_segments(run, spoken, &reached));
    run->sum += best->sum;
    run->scored += best->tokens.count;
    run->seek = reached;
    run->transcript.ending = best->ending;
    if (run->seek < run->frames) {
        return report_progress(run->job->reporter, (double)run->seek / (double)run->frames);
    }
    if (!best->ended) {
        return WEFT_OK;
    }
    TRY(transcript_add(&run->transcript, best->tokens.ids[spoken.count], false));
    return tell(run, best->tokens.ids[spoken.count]);
}

/* The hypotheses after the best, which only a search of one window has. */
static weft_status publish_others(const whisper_run *run, size_t count, weft_result *result)
{
    weft_status status = WEFT_OK;
    for (size_t i = 1; status == WEFT_OK && i < count; i++) {
        const search_hypothesis *other = &run->outcome.hypotheses[i];
        speech_transcript transcript = {.tokenizer = run->transcript.tokenizer,
                                        .ending = other->ending};
        status = add_tokens(run, &transcript, run->prefix.ids, 0, run->prefix.count);
        if (status == WEFT_OK) {
            status = add_tokens(run, &transcript, other->tokens.ids, 0, other->tokens.count);
        }
        if (status == WEFT_OK) {
            status = transcript_publish(&transcript, other->score, result);
        }
        transcript_clear(&transcript);
    }
    return status;
}

static weft_status open_features(whisper_run *run)
{
    const speech_job *job = run->job;
    const audio_preprocessor *preprocessor = job->preprocessor;
    if (job->recording == NULL) {
        run->frames = preprocessor->window_frames;
        return features_view(job->request->features, 3, 0, &run->window.features);
    }
    const size_t frames = recording_length(job->recording) / preprocessor->hop;
    run->frames = frames > 0 ? frames : 1;
    TRY(log_mel_open(preprocessor, job->recording, &run->mel));
    const int64_t dims[] = {1, (int64_t)preprocessor->bins, (int64_t)preprocessor->window_frames};
    return weft_value_create(WEFT_FLOAT32, 3, dims, NULL, &run->window.features);
}

static weft_status read_prefix(whisper_run *run)
{
    const weft_request *request = run->job->request;
    id_list *prefix = &run->prefix;
    if (request->prefix != NULL) {
        return tokenizer_encode(run->transcript.tokenizer, request->prefix, WITHOUT_SPECIAL,
                                &prefix->ids, &prefix->count);
    }
    for (size_t i = 0; i < request->prefix_count; i++) {
        TRY(tokenizer_check(run->transcript.tokenizer, request->prefix_ids[i]));
    }
    return id_list_append(prefix, request->prefix_ids, request->prefix_count);
}

static bool is_long(const whisper_run *run)
{
    return run->frames > run->job->preprocessor->window_frames;
}

static weft_status prepare(whisper_run *run)
{
    TRY(open_features(run));
    speech_choices choices = run->job->choices;
    choices.timestamps |= is_long(run) && run->window.tokens->no_timestamps != NO_ID;
    run->is_timed = choices.timestamps;
    TRY(whisper_prompt_for(run->window.tokens, choices, &run->window.prompt));

    TRY(failing_in("the prefix", read_prefix(run)));
    TRY(add_tokens(run, &run->transcript, run->prefix.ids, 0, run->prefix.count));
    return tell_up_to(run, run->prefix.ids, run->prefix.count);
}

weft_status whisper_start(const whisper_tokens *tokens, const speech_job *job, whisper_run **run)
{
    *run = malloc(sizeof **run);
    if (*run == NULL) {
        return out_of_memory();
    }
    const id_list ends = job->settings->end_id;
    **run = (whisper_run){
        .window = {.tokens = tokens, .job = job},
        .job = job,
        .rules.first = tokens->no_timestamps != NO_ID ? tokens->no_timestamps + 1 : INT64_MAX,
        .rules.end_id = ends.count > 0 ? ends.ids[0] : tokens->no_timestamps,
        .rules.latest_first_tick = tokens->latest_first_tick,
        .transcript.tokenizer = job->decoder->target,
    };
    return prepare(*run);
}

weft_status whisper_advance(whisper_run *run, weft_result **result)
{
    TRY(transcribe_window(run));
    if (run->seek < run->frames) {
        return WEFT_OK;
    }
    const search_settings *settings = run->job->settings;
    const size_t found = is_long(run) || run->is_timed ? 1 : run->outcome.count;
    const size_t count = found < settings->n_best ? found : settings->n_best;
    const double score = run->sum / pow((double)run->scored, settings->length_penalty);
    TRY(result_create(count, whisper_prompt_language(run->window.tokens, &run->window.prompt),
                      result));
    TRY(transcript_publish(&run->transcript, score, *result));
    return publish_others(run, count, *result);
}

void whisper_close(whisper_run *run)
{
    if (run == NULL) {
        return;
    }
    search_outcome_clear(&run->outcome);
    transcript_clear(&run->transcript);
    weft_value_release(run->window.features);
    log_mel_free(run->mel);
    free(run->pending.ids);
    free(run->prefix.ids);
    free(run);
}
