#include "decoder/text/word_list.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "decoder/files.h"
#include "decoder/status.h"

#define BLANKS " \t"

/* Ends the line that starts at `line`, and returns the next. */
static char *cut_line(char *line)
{
    char *end = line + strcspn(line, "\r\n");
    char *next = end + (end[0] == '\r' && end[1] == '\n' ? 2 : end[0] != '\0');
    *end = '\0';
    return next;
}

/* Blanks around a token are dropped, but a line of one space is the space character. */
static weft_status read_token(const char *line, weft_string *token)
{
    *token = string_of(line);
    if (strcmp(line, " ") == 0) {
        return WEFT_OK;
    }
    TRY(unicode_check(*token));
    const char *start = line + strspn(line, BLANKS);
    const char *end = start + strcspn(start, BLANKS);
    if (end[strspn(end, BLANKS)] != '\0') {
        return weft_fail(WEFT_ERROR_CONFIG, "\"%s\" is more than one token", start);
    }
    *token = (weft_string){start, (size_t)(end - start)};
    return WEFT_OK;
}

static weft_status read_lines(char *text, bool may_repeat, token_vocabulary *vocabulary)
{
    for (size_t index = 0; *text != '\0'; index++) {
        const char *line = text;
        text = cut_line(text);
        weft_string token = {0};
        if (read_token(line, &token) != WEFT_OK) {
            return weft_fail(WEFT_ERROR_CONFIG, "line %zu: %s", index + 1, weft_last_error());
        }
        if (token.length == 0) {
            continue;
        }
        if (vocabulary->size != index) {
            return weft_fail(WEFT_ERROR_CONFIG,
                             "line %zu is blank, so the ids after it are in doubt",
                             vocabulary->size + 1);
        }
        int64_t earlier = vocabulary_find(vocabulary, token);
        if (earlier >= 0 && !may_repeat) {
            return weft_fail(WEFT_ERROR_CONFIG, "\"%.*s\" is on lines %" PRId64 " and %zu",
                             (int)token.length, token.bytes, earlier + 1, index + 1);
        }
        TRY(vocabulary_add(vocabulary, token, (int64_t)index));
    }
    return vocabulary->size > 0 ? WEFT_OK : weft_fail(WEFT_ERROR_CONFIG, "the file is empty");
}

weft_status word_list_read(const tokenizer_source *source, token_vocabulary *vocabulary)
{
    char *text = NULL;
    size_t size = 0;
    TRY(file_read(source->path, &text, &size));
    weft_status status = read_lines(text, source->may_repeat, vocabulary);
    free(text);
    return failing_in(source->path, status);
}

static weft_status parse_id(const char *token, int64_t *id)
{
    errno = 0;
    *id = strtoll(token, NULL, 10);
    if (token[strspn(token, "0123456789")] != '\0' || errno != 0) {
        return weft_fail(WEFT_ERROR_ARGUMENT,
                         "\"%s\" is not a token id, and there is neither a tokenizer.json nor a "
                         "source_vocabulary",
                         token);
    }
    return WEFT_OK;
}

static weft_status look_up(const tokenizer_source *source, const token_vocabulary *vocabulary,
                           weft_string token, int64_t *id)
{
    if (source->path == NULL) {
        return parse_id(token.bytes, id);
    }
    *id = vocabulary_find(vocabulary, token);
    if (*id < 0 && !source->has_unknown_id) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "\"%s\" is not in the vocabulary %s", token.bytes,
                         source->path);
    }
    *id = *id < 0 ? source->unknown_id : *id;
    return WEFT_OK;
}

static void take_token(const tokenizer_source *source, weft_string space, weft_string text,
                       size_t *at, text_buffer *token)
{
    bool by_character = source->by_character && source->path != NULL;
    size_t start = unicode_skip_spaces(text, *at);
    bool follows_space = start > *at;
    *at = start;
    buffer_empty(token);
    if (by_character && follows_space) {
        buffer_add(token, space);
        return;
    }
    do {
        buffer_add_character(token, unicode_to_case(unicode_next(text, at), source->input_case));
    } while (!by_character && *at < text.length && unicode_skip_spaces(text, *at) == *at);
}

weft_status word_list_encode(const tokenizer_source *source, const token_vocabulary *vocabulary,
                             weft_string space, weft_string text, id_buffer *ids)
{
    size_t at = unicode_skip_spaces(text, unicode_mark_length(text.bytes));
    text.length = unicode_skip_spaces_back(text, text.length);
    text_buffer token = {0};
    weft_status status = WEFT_OK;
    while (status == WEFT_OK && at < text.length) {
        int64_t id = 0;
        take_token(source, space, text, &at, &token);
        status = look_up(source, vocabulary, buffer_text(&token), &id);
        id_buffer_add(ids, id);
    }
    return buffer_close(&token, status);
}
