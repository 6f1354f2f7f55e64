/* The search of one of Whisper's windows. */
#ifndef DECODER_SPEECH_WHISPER_WINDOW_H
#define DECODER_SPEECH_WHISPER_WINDOW_H

#include "decoder/search/search.h"
#include "decoder/speech/whisper_prompt.h"

typedef struct whisper_window {
    const whisper_tokens *tokens;
    const speech_job *job;
    weft_value *features;
    whisper_prompt prompt; /* a language that is detected stays in it */
    id_list prefix;        /* follows the prompt */
    search_task task;      /* without its prompt. It has a mask if the model writes timestamps */
} whisper_window;

/* Finds at least one hypothesis. The caller clears the outcome, also after a failure. */
weft_status whisper_search(whisper_window *window, search_outcome *outcome);

#endif
