/*
 * Shows a tokenizer to the Python tests: `tokenize FILE` answers each line of JSON with one.
 *
 * A string gives [its ids with special tokens, and without]. An array of ids gives [their text
 * with special tokens, and without, and the streamed pieces of the latter].
 */
#include <stdio.h>
#include <stdlib.h>

#include <jansson.h>

#include "decoder/text/tokenizer.h"

static void check(weft_status status)
{
    if (status != WEFT_OK) {
        (void)fprintf(stderr, "%s\n", weft_last_error());
        _Exit(1);
    }
}

static json_t *encode(const text_tokenizer *tokenizer, const char *text, special_tokens special)
{
    int64_t *ids = NULL;
    size_t count = 0;
    check(tokenizer_encode(tokenizer, text, special, &ids, &count));
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(list, json_integer(ids[i]));
    }
    free(ids);
    return list;
}

/* jansson takes only valid UTF-8, so a piece with part of a character fails. */
static void add_text(json_t *list, const char *text)
{
    if (json_array_append_new(list, json_string(text)) != 0) {
        check(weft_fail(WEFT_ERROR_ARGUMENT, "a text is not UTF-8"));
    }
}

static json_t *decode(const text_tokenizer *tokenizer, const json_t *list)
{
    size_t count = json_array_size(list);
    int64_t *ids = calloc(count + 1, sizeof *ids);
    if (ids == NULL) {
        abort();
    }
    json_t *pieces = json_array();
    text_stream *stream = NULL;
    const char *piece = NULL;
    check(text_stream_open(tokenizer, WITHOUT_SPECIAL, &stream));
    for (size_t i = 0; i < count; i++) {
        ids[i] = json_integer_value(json_array_get(list, i));
        check(text_stream_push(stream, ids[i], &piece));
        add_text(pieces, piece);
    }
    check(text_stream_finish(stream, NULL, 0, &piece));
    add_text(pieces, piece);
    text_stream_free(stream);

    json_t *answer = json_array();
    for (size_t i = 0; i < 2; i++) {
        char *text = NULL;
        check(tokenizer_decode(tokenizer, ids, count, i == 0 ? WITH_SPECIAL : WITHOUT_SPECIAL,
                               &text));
        add_text(answer, text);
        free(text);
    }
    free(ids);
    json_array_append_new(answer, pieces);
    return answer;
}

int main(int count, char **arguments)
{
    text_tokenizer *tokenizer = NULL;
    check(tokenizer_open(&(tokenizer_source){.path = count > 1 ? arguments[1] : NULL}, &tokenizer));
    json_t *asked = NULL;
    while ((asked = json_loadf(stdin, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, NULL)) != NULL) {
        const char *text = json_string_value(asked);
        json_t *answer = text == NULL ? decode(tokenizer, asked)
                                      : json_pack("[oo]", encode(tokenizer, text, WITH_SPECIAL),
                                                  encode(tokenizer, text, WITHOUT_SPECIAL));
        char *line = json_dumps(answer, JSON_COMPACT);
        (void)puts(line != NULL ? line : "");
        free(line);
        json_decref(answer);
        json_decref(asked);
    }
    tokenizer_free(tokenizer);
    return 0;
}
