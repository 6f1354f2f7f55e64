/* Added tokens, from tokenizer.json and from tokenizer_config.json, which has the last word. */
#include <stdlib.h>

#include "decoder/status.h"
#include "decoder/text/parts.h"

static weft_string content_of(const json_t *token)
{
    const char *text = json_string_value(token);
    return text != NULL ? string_of(text) : field_text(token, "content", "");
}

weft_string named_token(const json_t *config, const char *key, const char *fallback)
{
    weft_string content = content_of(json_object_get(config, key));
    return content.length > 0 ? content : string_of(fallback);
}

/* `tokens` maps each content to its object. */
static weft_status keep(json_t *tokens, json_t *token)
{
    weft_string content = content_of(token);
    if (content.length > 0 && json_object_setn(tokens, content.bytes, content.length, token) != 0) {
        return out_of_memory();
    }
    return WEFT_OK;
}

/* A token that is only named, as "bos_token" is, is special. One that is listed stays as it is. */
static weft_status keep_named(json_t *tokens, json_t *token)
{
    weft_string content = content_of(token);
    if (content.length == 0 || json_object_getn(tokens, content.bytes, content.length) != NULL) {
        return WEFT_OK;
    }
    /* json_copy() would leave out the members for which it lacks memory. */
    json_t *made = json_object();
    bool is_made = (json_is_object(token) ? json_object_update(made, token)
                                          : json_object_set(made, "content", token)) == 0 &&
                   json_object_set(made, "special", json_true()) == 0;
    weft_status status = is_made ? keep(tokens, made) : out_of_memory();
    json_decref(made);
    return status;
}

static weft_status gather(const text_tokenizer *tokenizer, json_t *tokens)
{
    static const char *const names[] = {"bos_token", "eos_token", "unk_token", "sep_token",
                                        "pad_token", "cls_token", "mask_token"};
    const json_t *listed = json_object_get(tokenizer->description, "added_tokens");
    for (size_t i = 0; i < json_array_size(listed); i++) {
        TRY(keep(tokens, json_array_get(listed, i)));
    }
    json_t *by_id = json_object_get(tokenizer->config, "added_tokens_decoder");
    for (void *at = json_object_iter(by_id); at != NULL; at = json_object_iter_next(by_id, at)) {
        json_t *token = json_object_iter_value(at);
        if (!json_is_object(token)) {
            return weft_fail(WEFT_ERROR_CONFIG, "added_tokens_decoder has no object for \"%s\"",
                             json_object_iter_key(at));
        }
        json_t *id = json_integer(strtoll(json_object_iter_key(at), NULL, 10));
        if (json_object_set_new(token, "id", id) != 0) {
            return out_of_memory();
        }
        TRY(keep(tokens, token));
    }
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        TRY(keep_named(tokens, json_object_get(tokenizer->config, names[i])));
    }
    const json_t *more = json_object_get(tokenizer->config, "additional_special_tokens");
    for (size_t i = 0; i < json_array_size(more); i++) {
        TRY(keep_named(tokens, json_array_get(more, i)));
    }
    return WEFT_OK;
}

/* The vocabulary's id counts, then the one that is given, and then the next free one. */
static weft_status add_to_vocabulary(text_tokenizer *tokenizer, const json_t *token, int64_t *id)
{
    weft_string content = content_of(token);
    const json_t *given = json_object_get(token, "id");
    *id = vocabulary_find(&tokenizer->vocabulary, content);
    if (*id < 0 && given != NULL) {
        TRY(value_need_id(given, content.bytes, id));
    } else if (*id < 0) {
        *id = (int64_t)tokenizer_size(tokenizer);
    }
    if (field_flag(token, "special", false)) {
        TRY(vocabulary_add(&tokenizer->special, content, *id));
    }
    return vocabulary_add(&tokenizer->added, content, *id);
}

static weft_status add_to_pipeline(text_tokenizer *tokenizer, const json_t *token, int64_t id,
                                   int64_t index)
{
    text_pipeline *pipeline = tokenizer->pipeline;
    bool is_special = field_flag(token, "special", false);
    pipeline->added[index] = (added_token){
        .id = id,
        .is_single_word = field_flag(token, "single_word", false),
        .strips_left = field_flag(token, "lstrip", false),
        .strips_right = field_flag(token, "rstrip", false),
        .is_passed_over =
            is_special && field_flag(tokenizer->config, "split_special_tokens", false),
    };
    if (!field_flag(token, "normalized", !is_special)) {
        return trie_add(&pipeline->added_at[STAGE_RAW], content_of(token), index);
    }
    text_buffer normal = {0};
    weft_status status = normalizer_apply(&pipeline->normalizer, content_of(token), &normal);
    if (status == WEFT_OK) {
        status = trie_add(&pipeline->added_at[STAGE_NORMALIZED], buffer_text(&normal), index);
    }
    return buffer_close(&normal, status);
}

static weft_status add_all(text_tokenizer *tokenizer, json_t *tokens)
{
    TRY(gather(tokenizer, tokens));
    text_pipeline *pipeline = tokenizer->pipeline;
    if (pipeline != NULL) {
        pipeline->added = calloc(json_object_size(tokens) + 1, sizeof *pipeline->added);
        if (pipeline->added == NULL) {
            return out_of_memory();
        }
    }
    int64_t index = 0;
    for (void *at = json_object_iter(tokens); at != NULL; at = json_object_iter_next(tokens, at)) {
        int64_t id = 0;
        TRY(add_to_vocabulary(tokenizer, json_object_iter_value(at), &id));
        if (pipeline != NULL) {
            TRY(add_to_pipeline(tokenizer, json_object_iter_value(at), id, index++));
        }
    }
    return WEFT_OK;
}

weft_status read_added_tokens(text_tokenizer *tokenizer)
{
    json_t *tokens = json_object();
    weft_status status = tokens != NULL ? add_all(tokenizer, tokens) : out_of_memory();
    json_decref(tokens);
    return status;
}
