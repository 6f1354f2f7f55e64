/* The English names of languages, which users and generation_config.json give in place of codes. */
#ifndef DECODER_SPEECH_LANGUAGES_H
#define DECODER_SPEECH_LANGUAGES_H

/* The code of a language such as "German", or else `name` itself. */
const char *language_code(const char *name);

#endif
