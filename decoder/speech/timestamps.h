/*
 * Whisper's timestamps. A segment is a timestamp, some text and another timestamp, so two in a row
 * are a border between segments. They count ticks from the start of the window.
 */
#ifndef DECODER_SPEECH_TIMESTAMPS_H
#define DECODER_SPEECH_TIMESTAMPS_H

#include "decoder/search/search.h"

#define FRAMES_PER_TICK 2

typedef struct timestamp_rules {
    int64_t first;             /* the id of tick 0; the one before it forbids timestamps */
    int64_t end_id;            /* text has lower ids */
    int64_t latest_first_tick; /* negative for any */
} timestamp_rules;

/* Allows only what keeps timestamps in pairs and in order. */
void timestamps_mask(const timestamp_rules *rules, const int64_t *generated, size_t count,
                     token_mask *mask);

/* A segment of a window's tokens. */
typedef struct window_segment {
    size_t end; /* the position after its last token */
    int64_t start_tick;
    int64_t end_tick; /* negative if it lasts to the window's end */
    bool is_last;     /* any tokens after it are of a segment that the window cut short */
    bool ends_window; /* the next window follows this one, instead of starting at `end_tick` */
} window_segment;

/* The segment that begins at `start`. `tokens` has no end token. */
window_segment timestamps_segment(const timestamp_rules *rules, id_list tokens, size_t start);

#endif
