/* The segments of a result's best hypothesis, as SubRip and as WebVTT. */
#ifndef TOOLS_COMMON_SUBTITLES_H
#define TOOLS_COMMON_SUBTITLES_H

#include <stdio.h>

#include <weft/decoder.h>

void print_srt(FILE *stream, const weft_result *result);
void print_vtt(FILE *stream, const weft_result *result);

#endif
