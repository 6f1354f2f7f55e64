#include "decoder/speech/ctc_segments.h"

#include <string.h>

#include "decoder/status.h"

#define PAUSE_SECONDS 0.5
#define LONG_SECONDS 6.0

typedef struct segment_cutter {
    speech_transcript *transcript;
    text_stream *stream; /* shows where words begin, whatever the vocabulary's units are */
    double frame_seconds;
    bool is_open; /* there is a letter since the last cut */
    bool after_space;
    double start;
    double end;
} segment_cutter;

/* A word delimiter may be emitted anywhere in a pause, so only letters have a time. */
static weft_status add_label(segment_cutter *cutter, ctc_label label)
{
    const char *text = NULL;
    TRY(text_stream_push(cutter->stream, label.id, &text));
    const size_t length = strlen(text);
    if (strspn(text, " ") < length) {
        bool begins_word = cutter->after_space || text[0] == ' ';
        bool is_due =
            label.time - cutter->end >= PAUSE_SECONDS || label.time - cutter->start >= LONG_SECONDS;
        if (cutter->is_open && begins_word && is_due) {
            TRY(transcript_close_segment(cutter->transcript, cutter->start, cutter->end));
            cutter->is_open = false;
        }
        cutter->start = cutter->is_open ? cutter->start : label.time;
        cutter->end = label.time + cutter->frame_seconds;
        cutter->is_open = true;
    }
    if (length > 0) {
        cutter->after_space = text[length - 1] == ' ';
    }
    return transcript_add(cutter->transcript, label.id, true);
}

weft_status ctc_add_segments(speech_transcript *transcript, const ctc_label *labels, size_t count,
                             double frame_seconds)
{
    segment_cutter cutter = {.transcript = transcript, .frame_seconds = frame_seconds};
    weft_status status =
        text_stream_open(transcript->tokenizer, transcript->special, &cutter.stream);
    for (size_t i = 0; status == WEFT_OK && i < count; i++) {
        status = add_label(&cutter, labels[i]);
    }
    if (status == WEFT_OK && cutter.is_open) {
        status = transcript_close_segment(transcript, cutter.start, cutter.end);
    }
    text_stream_free(cutter.stream);
    return status;
}
