/* Recordings in, text out: by CTC, or by a step model that is prompted as Whisper is. */
#ifndef DECODER_SPEECH_SPEECH_H
#define DECODER_SPEECH_SPEECH_H

#include <weft/decoder.h>

#include "decoder/search/settings.h"

/* What a decoder of speech has besides any step models. It never changes once it is open. */
typedef struct speech_model speech_model;

/* The keys that each request may change. They end with NULL. */
extern const char *const speech_keys[];

/* The failure for one of them that is given to a decoder of text. */
weft_status speech_refuse_key(const char *key);

/*
 * Gives the speech keys their defaults from a Hugging Face folder, if it has a
 * preprocessor_config.json for audio. `model_path` is the folder's model.onnx if it has no step
 * model, and otherwise NULL.
 */
weft_status speech_describe_folder(const char *folder, const char *model_path,
                                   weft_options *options);

/* Whether the keys describe a CTC model, which speech_open() loads. Then nothing steps. */
bool speech_is_ctc(const weft_options *options);

/* `*speech` is NULL if the keys describe a decoder of text, which can have no speech_keys. */
weft_status speech_open(const weft_options *options, speech_model **speech);
void speech_free(speech_model *speech);

/* And not only features. */
bool speech_takes_audio(const speech_model *speech);

/* The CTC model's file, or NULL if there is none. Accepts NULL. */
const char *speech_ctc_path(const speech_model *speech);

/* One request to a decoder that has a speech_model. */
typedef struct speech_run speech_run;

/*
 * Checks the request and reads its recording through. The arguments must outlive the run. Call
 * speech_close() whether or not it succeeds.
 */
weft_status speech_start(const weft_decoder *decoder, const weft_request *request,
                         const search_settings *settings, speech_run **run);

/*
 * Transcribes one more window or chunk. `*result` stays NULL until the last. The caller frees it,
 * also after a failure.
 */
weft_status speech_advance(speech_run *run, weft_result **result);
void speech_close(speech_run *run);

#endif
