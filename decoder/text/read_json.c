/* From a tokenizer.json or a CTC model's vocab.json, and the files beside it, to a tokenizer. */
#include <stdio.h>
#include <stdlib.h>

#include "decoder/files.h"
#include "decoder/status.h"
#include "decoder/text/parts.h"

/* ---- The files ---- */

static json_t *scan_object(json_scanner *scanner, bool is_model, subword_source *model);

/* NULL for one of the model's long lists, which is only noted, and for a limit that is not used. */
static json_t *scan_member(json_scanner *scanner, weft_string key, bool in_model,
                           subword_source *model)
{
    bool is_vocabulary = string_equal(key, string_of("vocab"));
    if (in_model && (is_vocabulary || string_equal(key, string_of("merges")))) {
        *(is_vocabulary ? &model->vocabulary : &model->merges) = *scanner;
        scanner_skip(scanner);
        return NULL;
    }
    if (!in_model && string_equal(key, string_of("truncation")) && scanner_peek(scanner) == '{') {
        scanner_skip(scanner);
        return NULL;
    }
    if (!in_model && string_equal(key, string_of("model")) && scanner_peek(scanner) == '{') {
        return scan_object(scanner, true, model);
    }
    return scanner_value(scanner);
}

static json_t *scan_object(json_scanner *scanner, bool is_model, subword_source *model)
{
    json_t *object = json_object();
    text_buffer spare = {0};
    for (size_t i = 0; scanner_has_item(scanner, "{}", i); i++) {
        weft_string key = scanner_string(scanner, &spare);
        scanner_expect(scanner, ':');
        json_t *value = scan_member(scanner, key, is_model, model);
        if (value != NULL && json_object_setn_new(object, key.bytes, key.length, value) != 0) {
            spare.failed = true;
        }
    }
    if (buffer_close(&spare, WEFT_OK) != WEFT_OK || object == NULL) {
        scanner_fail(scanner, true);
    }
    return object;
}

/* The scanner only knows that something is wrong. jansson can say what and where. */
static weft_status explain_syntax(const char *path, weft_status otherwise)
{
    json_t *whole = NULL;
    TRY(file_read_json(path, &whole));
    json_decref(whole);
    return otherwise;
}

/* The caller frees the result. */
static char *path_beside(const char *path, const char *name)
{
    const char *slash = strrchr(path, '/');
    int length = slash != NULL ? (int)(slash - path) + 1 : 0;
    char *beside = NULL;
    return asprintf(&beside, "%.*s%s", length, path, name) >= 0 ? beside : NULL;
}

/* Adds the keys that `config` lacks from a file beside the tokenizer's, if that is there. */
static weft_status add_config(text_tokenizer *tokenizer, const char *name)
{
    char *path = path_beside(tokenizer->source.path, name);
    if (path == NULL) {
        return out_of_memory();
    }
    json_t *keys = NULL;
    weft_status status = file_read_optional_json(path, &keys);
    free(path);
    if (tokenizer->config == NULL) {
        tokenizer->config = json_incref(keys);
    } else if (keys != NULL && json_object_update_missing(tokenizer->config, keys) != 0) {
        status = out_of_memory();
    }
    json_decref(keys);
    return status;
}

/* ---- tokenizer.json ---- */

/* `transformers` lets these keys of tokenizer_config.json overrule a component. */
static weft_status apply_config(const text_tokenizer *tokenizer)
{
    static const struct {
        const char *key;
        const char *component;
        const char *type;
        const char *field;
    } rules[] = {
        {"add_prefix_space", "pre_tokenizer", "ByteLevel", "add_prefix_space"},
        {"do_lower_case", "normalizer", "BertNormalizer", "lowercase"},
        {"strip_accents", "normalizer", "BertNormalizer", "strip_accents"},
        {"tokenize_chinese_chars", "normalizer", "BertNormalizer", "handle_chinese_chars"},
    };
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++) {
        json_t *value = json_object_get(tokenizer->config, rules[i].key);
        json_t *component = json_object_get(tokenizer->description, rules[i].component);
        if (json_is_boolean(value) && field_is(component, "type", rules[i].type) &&
            json_object_set(component, rules[i].field, value) != 0) {
            return out_of_memory();
        }
    }
    return WEFT_OK;
}

static weft_status read_pipeline(text_tokenizer *tokenizer, subword_source *model)
{
    text_pipeline *pipeline = calloc(1, sizeof *pipeline);
    if (pipeline == NULL) {
        return out_of_memory();
    }
    tokenizer->pipeline = pipeline;
    pipeline->model.vocabulary = &tokenizer->vocabulary;
    TRY(apply_config(tokenizer));
    json_t *normalizer = json_object_get(tokenizer->description, "normalizer");
    json_t *cutter = json_object_get(tokenizer->description, "pre_tokenizer");
    TRY(failing_in("normalizer", normalizer_read(&pipeline->normalizer, normalizer)));
    TRY(failing_in("pre_tokenizer", pre_tokenizer_read(&pipeline->cutter, cutter)));
    TRY(failing_in("model", subword_read(&pipeline->model, model)));
    TRY(failing_in("added_tokens", read_added_tokens(tokenizer)));
    TRY(failing_in("post_processor", read_post_processor(tokenizer)));
    return failing_in("decoder", read_decoder(tokenizer));
}

/* ---- vocab.json ---- */

/* Other tokenizers have a file of this name too, and its tokens would read as nonsense. */
static weft_status check_is_of_characters(const text_tokenizer *tokenizer)
{
    char *merges = path_beside(tokenizer->source.path, "merges.txt");
    if (merges == NULL) {
        return out_of_memory();
    }
    bool has_merges = false;
    weft_status status = file_look_for(merges, &has_merges);
    free(merges);
    TRY(status);
    weft_string class_name = field_text(tokenizer->config, "tokenizer_class", "");
    if (has_merges ||
        (class_name.length > 0 && !string_starts(class_name, string_of("Wav2Vec2")))) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED,
                         "this is only the vocabulary of a %s; use its tokenizer.json",
                         class_name.length > 0 ? class_name.bytes : "BPE tokenizer");
    }
    return WEFT_OK;
}

static weft_status read_characters(text_tokenizer *tokenizer)
{
    TRY(check_is_of_characters(tokenizer));
    json_t *tokens = json_object_get(tokenizer->description,
                                     field_text(tokenizer->config, "target_lang", "").bytes);
    tokens = json_is_object(tokens) ? tokens : tokenizer->description;
    for (void *at = json_object_iter(tokens); at != NULL; at = json_object_iter_next(tokens, at)) {
        const char *token = json_object_iter_key(at);
        int64_t id = 0;
        TRY(failing_in("this is neither a tokenizer with a \"model\" nor a list of tokens",
                       value_need_id(json_object_iter_value(at), token, &id)));
        TRY(vocabulary_add(&tokenizer->vocabulary, string_of(token), id));
    }
    if (tokenizer->vocabulary.size == 0) {
        return weft_fail(WEFT_ERROR_CONFIG, "there are no tokens");
    }
    TRY(read_added_tokens(tokenizer));

    bool lowers = field_flag(tokenizer->config, "do_lower_case", false);
    tokenizer->space = named_token(tokenizer->config, "word_delimiter_token", "|");
    tokenizer->source.by_character = true;
    tokenizer->source.input_case = lowers ? CASE_UPPER : CASE_KEEP;
    const decoding_step steps[] = {
        {DECODE_REPLACE, .old = tokenizer->space, .fresh = string_of(" ")},
        {.kind = DECODE_FUSE},
        {DECODE_STRIP, .old = string_of(" "), .at_start = SIZE_MAX, .at_end = SIZE_MAX},
        {.kind = lowers ? DECODE_LOWER : DECODE_FUSE},
    };
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        TRY(detokenizer_add(&tokenizer->detokenizer, steps[i]));
    }
    return WEFT_OK;
}

/* ---- Both ---- */

static weft_status read_text(text_tokenizer *tokenizer, weft_string text)
{
    const char *path = tokenizer->source.path;
    json_scanner scanner = {.at = text.bytes};
    subword_source model = {0};
    tokenizer->description = scan_object(&scanner, false, &model);
    if (scanner.lacked_memory) {
        return out_of_memory();
    }
    if (scanner.failed || scanner_peek(&scanner) != '\0' || unicode_check(text) != WEFT_OK) {
        return explain_syntax(path,
                              weft_fail(WEFT_ERROR_CONFIG, "%s: a number is too large", path));
    }
    TRY(add_config(tokenizer, "tokenizer_config.json"));
    TRY(add_config(tokenizer, "special_tokens_map.json"));

    model.fields = json_object_get(tokenizer->description, "model");
    weft_status status =
        failing_in(path, json_is_object(model.fields) ? read_pipeline(tokenizer, &model)
                                                      : read_characters(tokenizer));
    if (model.vocabulary.lacked_memory || model.merges.lacked_memory) {
        return out_of_memory();
    }
    if (model.vocabulary.failed || model.merges.failed) {
        return explain_syntax(path, status);
    }
    TRY(status);
    if (!field_flag(tokenizer->config, "clean_up_tokenization_spaces", false)) {
        return WEFT_OK;
    }
    TRY(detokenizer_add(&tokenizer->detokenizer, (decoding_step){.kind = DECODE_FUSE}));
    return failing_in(path, detokenizer_add_clean_up(&tokenizer->detokenizer, false));
}

weft_status read_json_tokenizer(text_tokenizer *tokenizer)
{
    char *text = NULL;
    size_t size = 0;
    TRY(file_read(tokenizer->source.path, &text, &size));
    weft_status status = read_text(tokenizer, (weft_string){text, size});
    free(text);
    return status;
}
