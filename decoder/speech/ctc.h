/* Transcribing with a CTC model. */
#ifndef DECODER_SPEECH_CTC_H
#define DECODER_SPEECH_CTC_H

#include "decoder/speech/ctc_encoder.h"
#include "decoder/speech/job.h"

typedef struct ctc_run ctc_run;

/* As speech_start() and the two after it. */
weft_status ctc_start(ctc_encoder *encoder, const speech_job *job, ctc_run **run);
weft_status ctc_advance(ctc_run *run, weft_result **result);
void ctc_close(ctc_run *run);

#endif
