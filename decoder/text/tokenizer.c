#include "decoder/text/tokenizer.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "decoder/status.h"

static weft_status parse_id(const char *token, int64_t *id)
{
    errno = 0;
    *id = strtoll(token, NULL, 10);
    if (token[strspn(token, "0123456789")] != '\0' || errno != 0) {
        return weft_fail(WEFT_ERROR_ARGUMENT,
                         "\"%s\" is not a token id, and there is no source_vocabulary", token);
    }
    return WEFT_OK;
}

static weft_status look_up(const text_tokenizer *tokenizer, const char *token, int64_t *id)
{
    if (tokenizer->vocabulary == NULL) {
        return parse_id(token, id);
    }
    *id = vocabulary_find(tokenizer->vocabulary, token);
    if (*id < 0) {
        *id = tokenizer->unknown_id;
    }
    if (*id < 0) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "\"%s\" is not in the vocabulary %s", token,
                         vocabulary_path(tokenizer->vocabulary));
    }
    return WEFT_OK;
}

/* Copies the next token. Between characters, a run of white space is one space. */
static void take_token(const text_tokenizer *tokenizer, const char **text, char *token)
{
    bool by_character = tokenizer->by_character && tokenizer->vocabulary != NULL;
    if (by_character && unicode_is_space(*text)) {
        *text = unicode_skip_spaces(*text);
        *token++ = ' ';
    } else {
        *text = unicode_skip_spaces(*text);
        do {
            token += unicode_take(text, tokenizer->input_case, token);
        } while (!by_character && **text != '\0' && !unicode_is_space(*text));
    }
    *token = '\0';
}

weft_status tokenizer_encode(const text_tokenizer *tokenizer, const char *text, int64_t *ids,
                             size_t *count)
{
    *count = 0;
    TRY(unicode_check(text));
    /* A letter's other case can take more bytes. */
    char *token = calloc(strlen(text) + 1, UNICODE_MOST_BYTES);
    if (token == NULL) {
        return out_of_memory();
    }
    weft_status status = WEFT_OK;
    text = unicode_skip_spaces(text + unicode_mark_length(text));
    while (status == WEFT_OK && *unicode_skip_spaces(text) != '\0') {
        take_token(tokenizer, &text, token);
        status = look_up(tokenizer, token, &ids[(*count)++]);
    }
    free(token);
    return status;
}

weft_status tokenizer_check(const text_tokenizer *tokenizer, int64_t id)
{
    if (tokenizer->vocabulary != NULL) {
        return vocabulary_check(tokenizer->vocabulary, id);
    }
    if (id < 0) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "id %" PRId64 " is negative", id);
    }
    return WEFT_OK;
}

static bool write_token(const text_tokenizer *tokenizer, int64_t id, bool is_first, FILE *stream)
{
    const char *space = is_first ? "" : " ";
    if (tokenizer->vocabulary == NULL) {
        return fprintf(stream, "%s%" PRId64, space, id) >= 0;
    }
    return fprintf(stream, "%s%s", tokenizer->by_character ? "" : space,
                   vocabulary_token(tokenizer->vocabulary, id)) >= 0;
}

weft_status tokenizer_decode(const text_tokenizer *tokenizer, const int64_t *ids, size_t count,
                             char **text)
{
    *text = NULL;
    for (size_t i = 0; i < count; i++) {
        TRY(tokenizer_check(tokenizer, ids[i]));
    }
    size_t size = 0;
    FILE *stream = open_memstream(text, &size);
    if (stream == NULL) {
        return out_of_memory();
    }
    bool written = true;
    for (size_t i = 0; i < count && written; i++) {
        written = write_token(tokenizer, ids[i], i == 0, stream);
    }
    if (fclose(stream) != 0 || !written || *text == NULL) {
        free(*text);
        *text = NULL;
        return out_of_memory();
    }
    return WEFT_OK;
}
