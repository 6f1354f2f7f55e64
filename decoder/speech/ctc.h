/* Transcribing with a CTC model. */
#ifndef DECODER_SPEECH_CTC_H
#define DECODER_SPEECH_CTC_H

#include "decoder/speech/ctc_encoder.h"
#include "decoder/speech/job.h"

/* The caller frees `*result`, also after a failure. */
weft_status ctc_transcribe(ctc_encoder *encoder, const speech_job *job, weft_result **result);

#endif
