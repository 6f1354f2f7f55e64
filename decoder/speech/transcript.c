#include "decoder/speech/transcript.h"

#include <stdlib.h>

#include "decoder/result.h"
#include "decoder/status.h"

weft_status transcript_add(speech_transcript *transcript, int64_t id, bool written)
{
    id_buffer_add(&transcript->tokens, id);
    if (written) {
        id_buffer_add(&transcript->written, id);
    }
    return transcript->tokens.failed || transcript->written.failed ? out_of_memory() : WEFT_OK;
}

static size_t span_start(const speech_transcript *transcript, size_t index)
{
    return index > 0 ? transcript->spans[index - 1].written_end : 0;
}

weft_status transcript_close_segment(speech_transcript *transcript, double start, double end)
{
    const size_t index = transcript->span_count;
    if (transcript->written.count == span_start(transcript, index)) {
        return WEFT_OK;
    }
    if (!array_reserve(&transcript->spans, &transcript->span_capacity, index + 1,
                       sizeof(timed_span))) {
        return out_of_memory();
    }
    transcript->spans[transcript->span_count++] =
        (timed_span){start, end, transcript->written.count};
    return WEFT_OK;
}

static weft_status decode(const speech_transcript *transcript, size_t first, size_t end,
                          const char **text)
{
    const int64_t *ids = first < end ? transcript->written.ids + first : NULL;
    char *decoded = NULL;
    TRY(tokenizer_decode(transcript->tokenizer, ids, end - first, transcript->special, &decoded));
    *text = decoded;
    return WEFT_OK;
}

/* The caller frees the texts, also after a failure. */
static weft_status write_segments(const speech_transcript *transcript, weft_segment *segments,
                                  const weft_segment **pointers)
{
    for (size_t i = 0; i < transcript->span_count; i++) {
        const timed_span *span = &transcript->spans[i];
        segments[i] = (weft_segment){.start = span->start, .end = span->end};
        pointers[i] = &segments[i];
        TRY(decode(transcript, span_start(transcript, i), span->written_end, &segments[i].text));
    }
    return WEFT_OK;
}

weft_status transcript_publish(const speech_transcript *transcript, double score,
                               weft_result *result)
{
    const size_t count = transcript->span_count;
    weft_segment *segments = calloc(count + 1, sizeof *segments + sizeof(weft_segment *));
    if (segments == NULL) {
        return out_of_memory();
    }
    const weft_segment **pointers = (const weft_segment **)(segments + count);
    weft_hypothesis hypothesis = {
        .token_count = transcript->tokens.count,
        .tokens = transcript->tokens.ids,
        .score = score,
        .segment_count = count,
        .segments = pointers,
        .ending = transcript->ending,
    };
    weft_status status = decode(transcript, 0, transcript->written.count, &hypothesis.text);
    if (status == WEFT_OK) {
        status = write_segments(transcript, segments, pointers);
    }
    if (status == WEFT_OK) {
        status = result_add(result, &hypothesis);
    }
    for (size_t i = 0; i < count; i++) {
        free((void *)segments[i].text);
    }
    free((void *)hypothesis.text);
    free(segments);
    return status;
}

void transcript_clear(speech_transcript *transcript)
{
    free(transcript->tokens.ids);
    free(transcript->written.ids);
    free(transcript->spans);
}
