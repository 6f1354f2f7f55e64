#include "decoder/text/tokenizer.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "decoder/files.h"
#include "decoder/status.h"
#include "decoder/text/parts.h"
#include "decoder/text/word_list.h"

static weft_status load(text_tokenizer *tokenizer, const char *path)
{
    tokenizer->space = string_of(" ");
    if (path != NULL) {
        tokenizer->source.path = strdup(path);
        if (tokenizer->source.path == NULL) {
            return out_of_memory();
        }
        if (file_has_suffix(path, ".json")) {
            return read_json_tokenizer(tokenizer);
        }
        TRY(word_list_read(&tokenizer->source, &tokenizer->vocabulary));
    }
    if (path != NULL && tokenizer->source.by_character) {
        return WEFT_OK;
    }
    return detokenizer_add(&tokenizer->detokenizer, (decoding_step){.kind = DECODE_JOIN});
}

weft_status tokenizer_open(const tokenizer_source *source, text_tokenizer **tokenizer)
{
    *tokenizer = calloc(1, sizeof **tokenizer);
    if (*tokenizer == NULL) {
        return out_of_memory();
    }
    (*tokenizer)->source = *source;
    weft_status status = load(*tokenizer, source->path);
    if (status != WEFT_OK) {
        tokenizer_free(*tokenizer);
        *tokenizer = NULL;
    }
    return status;
}

void tokenizer_free(text_tokenizer *tokenizer)
{
    if (tokenizer != NULL) {
        free((void *)tokenizer->source.path);
        vocabulary_clear(&tokenizer->vocabulary);
        vocabulary_clear(&tokenizer->added);
        vocabulary_clear(&tokenizer->special);
        pipeline_free(tokenizer->pipeline);
        json_decref(tokenizer->description);
        json_decref(tokenizer->config);
        free(tokenizer);
    }
}

/* ---- Tokens ---- */

size_t tokenizer_size(const text_tokenizer *tokenizer)
{
    size_t size = tokenizer->vocabulary.size;
    return tokenizer->added.size > size ? tokenizer->added.size : size;
}

int64_t tokenizer_find(const text_tokenizer *tokenizer, const char *token)
{
    int64_t id = vocabulary_find(&tokenizer->added, string_of(token));
    return id >= 0 ? id : vocabulary_find(&tokenizer->vocabulary, string_of(token));
}

static weft_string token_of(const text_tokenizer *tokenizer, int64_t id)
{
    weft_string token = vocabulary_token(&tokenizer->added, id);
    return token.bytes != NULL ? token : vocabulary_token(&tokenizer->vocabulary, id);
}

const char *tokenizer_token(const text_tokenizer *tokenizer, int64_t id)
{
    return token_of(tokenizer, id).bytes;
}

bool tokenizer_is_special(const text_tokenizer *tokenizer, int64_t id)
{
    return vocabulary_token(&tokenizer->special, id).bytes != NULL;
}

weft_status tokenizer_check(const text_tokenizer *tokenizer, int64_t id)
{
    if (tokenizer->source.path != NULL && tokenizer_token(tokenizer, id) == NULL) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "id %" PRId64 " is not in %s, which has %zu tokens",
                         id, tokenizer->source.path, tokenizer_size(tokenizer));
    }
    if (id < 0) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "id %" PRId64 " is negative", id);
    }
    return WEFT_OK;
}

weft_status tokenizer_check_same(const text_tokenizer *first, const text_tokenizer *second)
{
    if (tokenizer_size(first) == 0 || tokenizer_size(second) == 0) {
        return WEFT_OK;
    }
    if (tokenizer_size(first) != tokenizer_size(second)) {
        return weft_fail(WEFT_ERROR_CONFIG, "%s has %zu tokens, but %s has %zu", first->source.path,
                         tokenizer_size(first), second->source.path, tokenizer_size(second));
    }
    for (int64_t id = 0; (size_t)id < tokenizer_size(first); id++) {
        const char *one = tokenizer_token(first, id);
        const char *other = tokenizer_token(second, id);
        one = one != NULL ? one : "";
        other = other != NULL ? other : "";
        if (strcmp(one, other) != 0) {
            return weft_fail(WEFT_ERROR_CONFIG, "id %" PRId64 " is \"%s\" in %s, but \"%s\" in %s",
                             id, one, first->source.path, other, second->source.path);
        }
    }
    return WEFT_OK;
}

/* ---- Encoding ---- */

static weft_status encode(const text_tokenizer *tokenizer, weft_string text, special_tokens special,
                          id_buffer *ids)
{
    TRY(unicode_check(text));
    if (tokenizer->pipeline != NULL) {
        return pipeline_encode(tokenizer->pipeline, text, special, ids);
    }
    return word_list_encode(&tokenizer->source, &tokenizer->vocabulary, tokenizer->space, text,
                            ids);
}

weft_status tokenizer_encode(const text_tokenizer *tokenizer, const char *text,
                             special_tokens special, int64_t **ids, size_t *count)
{
    *ids = NULL;
    *count = 0;
    id_buffer found = {0};
    weft_status status = encode(tokenizer, string_of(text), special, &found);
    id_buffer_add(&found, 0); /* the room for one more */
    if (status != WEFT_OK || found.failed) {
        free(found.ids);
        return found.failed ? out_of_memory() : status;
    }
    *ids = found.ids;
    *count = found.count - 1;
    return WEFT_OK;
}

/* ---- Decoding ---- */

struct text_stream {
    const text_tokenizer *tokenizer;
    special_tokens special;
    detokenizer_run run;
};

weft_status text_stream_open(const text_tokenizer *tokenizer, special_tokens special,
                             text_stream **stream)
{
    *stream = calloc(1, sizeof **stream);
    if (*stream == NULL) {
        return out_of_memory();
    }
    (*stream)->tokenizer = tokenizer;
    (*stream)->special = special;
    (*stream)->run.detokenizer = &tokenizer->detokenizer;
    return WEFT_OK;
}

void text_stream_free(text_stream *stream)
{
    if (stream != NULL) {
        detokenizer_run_clear(&stream->run);
        free(stream);
    }
}

static weft_status push_id(text_stream *stream, int64_t id)
{
    const text_tokenizer *tokenizer = stream->tokenizer;
    if (tokenizer->description == NULL) {
        TRY(tokenizer_check(tokenizer, id));
    }
    if (tokenizer->source.path == NULL) {
        char digits[24];
        (void)snprintf(digits, sizeof digits, "%" PRId64, id);
        return detokenizer_push(&stream->run, string_of(digits));
    }
    weft_string token = token_of(tokenizer, id);
    bool is_hidden = stream->special == WITHOUT_SPECIAL && tokenizer_is_special(tokenizer, id);
    return token.bytes == NULL || is_hidden ? WEFT_OK : detokenizer_push(&stream->run, token);
}

weft_status text_stream_push(text_stream *stream, int64_t id, const char **text)
{
    buffer_empty(&stream->run.text);
    weft_status status = push_id(stream, id);
    *text = buffer_text(&stream->run.text).bytes;
    return status;
}

weft_status text_stream_finish(text_stream *stream, const int64_t *ids, size_t count,
                               const char **text)
{
    *text = "";
    buffer_empty(&stream->run.text);
    for (size_t i = 0; i < count; i++) {
        TRY(push_id(stream, ids[i]));
    }
    TRY(detokenizer_finish(&stream->run));
    *text = buffer_text(&stream->run.text).bytes;
    return WEFT_OK;
}

weft_status tokenizer_decode(const text_tokenizer *tokenizer, const int64_t *ids, size_t count,
                             special_tokens special, char **text)
{
    *text = NULL;
    text_stream *stream = NULL;
    TRY(text_stream_open(tokenizer, special, &stream));
    const char *whole = NULL;
    weft_status status = text_stream_finish(stream, ids, count, &whole);
    if (status == WEFT_OK) {
        *text = strdup(whole);
        status = *text != NULL ? WEFT_OK : out_of_memory();
    }
    text_stream_free(stream);
    return status;
}
