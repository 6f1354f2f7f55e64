/* Cutting a CTC labelling into stretches that suit subtitles. */
#ifndef DECODER_SPEECH_CTC_SEGMENTS_H
#define DECODER_SPEECH_CTC_SEGMENTS_H

#include "decoder/speech/ctc_search.h"
#include "decoder/speech/transcript.h"

/* Adds the labels, ending a segment between words: at a pause, or where it has grown long. */
weft_status ctc_add_segments(speech_transcript *transcript, const ctc_label *labels, size_t count,
                             double frame_seconds);

#endif
