/* The tokens that tell Whisper what to do, as its generation_config.json gives them. */
#ifndef DECODER_SPEECH_WHISPER_PROMPT_H
#define DECODER_SPEECH_WHISPER_PROMPT_H

#include "decoder/speech/job.h"

enum {
    NO_ID = -1,
    MOST_FORCED = 6,
    MOST_LANGUAGE_BYTES = 16
};

typedef struct spoken_language {
    char code[MOST_LANGUAGE_BYTES];
    int64_t id;
} spoken_language;

/* An id that the model does not have is NO_ID. */
typedef struct whisper_tokens {
    size_t language_count;
    spoken_language *languages;
    bool only_english;
    int64_t transcribe;
    int64_t translate;
    int64_t no_timestamps;     /* the timestamps follow it */
    int64_t latest_first_tick; /* at which a window's first segment may start; or NO_ID */

    /* What follows the start token if nothing is chosen. NO_ID is a language to detect. */
    size_t forced_count;
    int64_t forced[MOST_FORCED];
} whisper_tokens;

/* What follows the start token. */
typedef struct whisper_prompt {
    bool detects; /* the first id is the language's, and is yet to be found */
    size_t count;
    int64_t ids[MOST_FORCED + 1];
} whisper_prompt;

/* Call whisper_tokens_clear() whether or not this succeeds. */
weft_status whisper_tokens_read(const json_t *config, whisper_tokens *tokens);
void whisper_tokens_clear(whisper_tokens *tokens);

/* Fails if the model cannot do what is chosen. */
weft_status whisper_prompt_for(const whisper_tokens *tokens, speech_choices choices,
                               whisper_prompt *prompt);

/* The code of the language that a prompt stands for, or NULL if that is not known. */
const char *whisper_prompt_language(const whisper_tokens *tokens, const whisper_prompt *prompt);

#endif
