/* Transcribing with Whisper: a window at a time, each from where the last whole segment ended. */
#ifndef DECODER_SPEECH_WHISPER_H
#define DECODER_SPEECH_WHISPER_H

#include "decoder/speech/whisper_prompt.h"

/* The caller frees `*result`, also after a failure. */
weft_status whisper_transcribe(const whisper_tokens *tokens, const speech_job *job,
                               weft_result **result);

#endif
