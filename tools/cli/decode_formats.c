#include "tools/cli/decode_formats.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "tools/common/subtitles.h"

/* ---- Text ---- */

void write_styled(FILE *stream, const char *text, text_style style)
{
    for (size_t size = 1; *text != '\0'; text += size) {
        char character[8] = "";
        size = character_size(text);
        size = size > 0 ? size : 1;
        memcpy(character, text, size);
        if (style == TEXT_ON_ONE_LINE && (*text == '\n' || *text == '\r')) {
            (void)fputs(*text == '\n' ? "\\n" : "\\r", stream);
        } else if (style == TEXT_ON_TERMINAL && *text != '\t') {
            print_lines(stream, character, "\n");
        } else {
            (void)fputs(character, stream);
        }
    }
}

static void write_line(const shown_result *shown, const weft_hypothesis *hypothesis, FILE *stream)
{
    if (shown->lists_many) {
        (void)fprintf(stream, "%zu\t%.4f\t", shown->number, hypothesis->score);
    }
    for (size_t i = 0; shown->as_ids && i < hypothesis->token_count; i++) {
        (void)fprintf(stream, "%s%" PRId64, i > 0 ? " " : "", hypothesis->tokens[i]);
    }
    write_styled(stream, shown->as_ids ? "" : hypothesis->text, shown->style);
    (void)fputc('\n', stream);
}

static weft_status write_text(const void *content, FILE *stream)
{
    const shown_result *shown = content;
    size_t count = shown->result->hypothesis_count;
    if (count == 0) {
        (void)fputc('\n', stream);
    }
    for (size_t i = 0; i < count && (i == 0 || shown->lists_many); i++) {
        write_line(shown, shown->result->hypotheses[i], stream);
    }
    return WEFT_OK;
}

/* ---- JSON ---- */

static json_t *number_json(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

/* Takes `value` over. If either is NULL, releases both and sets NULL. */
static void add_member(json_t **object, const char *key, json_t *value)
{
    if (json_object_set_new(*object, key, value) != 0) {
        json_decref(*object);
        *object = NULL;
    }
}

static json_t *attention_json(const weft_hypothesis *hypothesis)
{
    json_t *rows = json_array();
    const float *weight = hypothesis->attention;
    for (size_t token = 0; token < hypothesis->token_count; token++) {
        json_t *row = json_array();
        for (size_t i = 0; i < hypothesis->attention_width; i++) {
            append_or_drop(&row, number_json(*weight++));
        }
        append_or_drop(&rows, row);
    }
    return rows;
}

static json_t *segments_json(const weft_hypothesis *hypothesis)
{
    json_t *segments = json_array();
    for (size_t i = 0; i < hypothesis->segment_count; i++) {
        const weft_segment *segment = hypothesis->segments[i];
        append_or_drop(&segments, json_pack("{s:f, s:f, s:s}", "start", segment->start, "end",
                                            segment->end, "text", segment->text));
    }
    return segments;
}

static json_t *hypothesis_json(const weft_hypothesis *hypothesis)
{
    json_t *tokens = json_array();
    for (size_t i = 0; i < hypothesis->token_count; i++) {
        append_or_drop(&tokens, json_integer(hypothesis->tokens[i]));
    }
    json_t *object = json_pack("{s:s, s:o, s:o}", "text", hypothesis->text, "tokens", tokens,
                               "score", number_json(hypothesis->score));
    if (hypothesis->attention != NULL) {
        add_member(&object, "attention", attention_json(hypothesis));
    }
    if (hypothesis->segment_count > 0) {
        add_member(&object, "segments", segments_json(hypothesis));
    }
    return object;
}

static weft_status write_json(const void *content, FILE *stream)
{
    const weft_result *result = ((const shown_result *)content)->result;
    json_t *hypotheses = json_array();
    for (size_t i = 0; i < result->hypothesis_count; i++) {
        append_or_drop(&hypotheses, hypothesis_json(result->hypotheses[i]));
    }
    return cli_write_json(
        stream, json_pack("{s:o, s:s*}", "hypotheses", hypotheses, "language", result->language));
}

/* ---- Subtitles ---- */

static weft_status write_srt(const void *content, FILE *stream)
{
    print_srt(stream, ((const shown_result *)content)->result);
    return WEFT_OK;
}

static weft_status write_vtt(const void *content, FILE *stream)
{
    print_vtt(stream, ((const shown_result *)content)->result);
    return WEFT_OK;
}

const result_format *result_format_named(const char *name)
{
    static const result_format formats[] = {
        {"text", "txt", write_text, false},
        {"json", "json", write_json, false},
        {"srt", "srt", write_srt, true},
        {"vtt", "vtt", write_vtt, true},
    };
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        if (strcmp(formats[i].name, name) == 0) {
            return &formats[i];
        }
    }
    return NULL;
}
