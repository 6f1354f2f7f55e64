#include "tools/common/subtitles.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "tools/common/text.h"

static void write_time(FILE *stream, double seconds, char decimal_sign)
{
    long long time = llround(seconds * 1000);
    (void)fprintf(stream, "%02lld:%02lld:%02lld%c%03lld", time / 3600000, time / 60000 % 60,
                  time / 1000 % 60, decimal_sign, time % 1000);
}

/* A blank line would end the cue, "-->" would begin another, and WebVTT has markup. */
static void write_cue_text(FILE *stream, const char *text, bool is_vtt)
{
    while (*text != '\0') {
        size_t blanks = strspn(text, BLANKS);
        if (blanks > 0) {
            (void)fputs(text[blanks] != '\0' ? " " : "", stream);
        } else if (is_vtt && strchr("&<>", *text) != NULL) {
            (void)fputs(*text == '&' ? "&amp;" : *text == '<' ? "&lt;" : "&gt;", stream);
        } else if (is_vtt || strncmp(text, "-->", 3) != 0) {
            (void)fputc(*text, stream);
        }
        text += blanks > 0 ? blanks : 1;
    }
}

static void write_cues(const weft_result *result, bool is_vtt, FILE *stream)
{
    size_t count = result->hypothesis_count > 0 ? result->hypotheses[0]->segment_count : 0;
    size_t number = 0;
    for (size_t i = 0; i < count; i++) {
        const weft_segment *segment = result->hypotheses[0]->segments[i];
        const char *text = segment->text + strspn(segment->text, BLANKS);
        if (*text == '\0') {
            continue;
        }
        if (!is_vtt) {
            (void)fprintf(stream, "%zu\n", ++number);
        }
        write_time(stream, segment->start, is_vtt ? '.' : ',');
        (void)fputs(" --> ", stream);
        write_time(stream, segment->end, is_vtt ? '.' : ',');
        (void)fputc('\n', stream);
        write_cue_text(stream, text, is_vtt);
        (void)fputs("\n\n", stream);
    }
}

void print_srt(FILE *stream, const weft_result *result)
{
    write_cues(result, false, stream);
}

void print_vtt(FILE *stream, const weft_result *result)
{
    (void)fputs("WEBVTT\n\n", stream);
    write_cues(result, true, stream);
}
