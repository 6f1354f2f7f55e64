/* One request for a transcript, as the two kinds of speech model are given it. */
#ifndef DECODER_SPEECH_JOB_H
#define DECODER_SPEECH_JOB_H

#include "decoder/audio/preprocessor.h"
#include "decoder/audio/recording.h"
#include "decoder/decoder.h"
#include "decoder/speech/reporter.h"

/* The keys of these names. */
typedef struct speech_choices {
    const char *language; /* this and `task` are NULL if not given */
    const char *task;
    bool timestamps;
} speech_choices;

typedef struct speech_job {
    const weft_decoder *decoder;
    const weft_request *request;
    const search_settings *settings;
    speech_choices choices;
    const audio_preprocessor *preprocessor;
    audio_recording *recording; /* NULL if the request brings features */
    token_reporter *reporter;
} speech_job;

#endif
