/* Transcribing with Whisper: a window at a time, each from where the last whole segment ended. */
#ifndef DECODER_SPEECH_WHISPER_H
#define DECODER_SPEECH_WHISPER_H

#include "decoder/speech/whisper_prompt.h"

typedef struct whisper_run whisper_run;

/* As speech_start() and the two after it. */
weft_status whisper_start(const whisper_tokens *tokens, const speech_job *job, whisper_run **run);
weft_status whisper_advance(whisper_run *run, weft_result **result);
void whisper_close(whisper_run *run);

#endif
