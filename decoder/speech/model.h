/* What a speech_model holds. model.c fills it, and speech.c only reads it. */
#ifndef DECODER_SPEECH_MODEL_H
#define DECODER_SPEECH_MODEL_H

#include "decoder/speech/ctc_encoder.h"
#include "decoder/speech/speech.h"
#include "decoder/speech/whisper_prompt.h"

struct speech_model {
    audio_preprocessor preprocessor;
    speech_choices choices; /* it owns their texts */
    size_t most_seconds;    /* 0 for any */
    bool is_ctc;
    ctc_encoder ctc;
    whisper_tokens whisper;
};

/* Fails if the model cannot do what is chosen. */
weft_status speech_check_choices(const speech_model *speech, speech_choices choices);

#endif
