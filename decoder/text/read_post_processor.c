/* The "post_processor" of a tokenizer.json. For one text it only puts special tokens around it. */
#include "decoder/status.h"
#include "decoder/text/parts.h"

#define MOST_FRAMING_TOKENS 64

/* Each processor of a sequence frames what the earlier ones made, so frames grow outwards. */
static void add_before(text_pipeline *pipeline, int64_t id)
{
    id_buffer *before = &pipeline->before;
    id_buffer_add(before, id);
    if (!before->failed) {
        memmove(before->ids + 1, before->ids, (before->count - 1) * sizeof id);
        before->ids[0] = id;
    }
}

static weft_status add_id(text_pipeline *pipeline, const json_t *value, const char *name,
                          bool is_before)
{
    int64_t id = 0;
    TRY(value_need_id(value, name, &id));
    if (pipeline->before.count + pipeline->after.count == MOST_FRAMING_TOKENS) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED, "more than %d tokens frame a text",
                         MOST_FRAMING_TOKENS);
    }
    if (is_before) {
        add_before(pipeline, id);
    } else {
        id_buffer_add(&pipeline->after, id);
    }
    return WEFT_OK;
}

static weft_status add_piece(text_pipeline *pipeline, const json_t *component, const json_t *piece,
                             bool is_before)
{
    const char *name = field_text(json_object_get(piece, "SpecialToken"), "id", "").bytes;
    const json_t *token = json_object_get(json_object_get(component, "special_tokens"), name);
    const json_t *ids = json_object_get(token, "ids");
    if (!json_is_array(ids)) {
        return weft_fail(WEFT_ERROR_CONFIG, "special_tokens has no \"%s\"", name);
    }
    size_t count = json_array_size(ids);
    for (size_t i = 0; i < count; i++) {
        TRY(add_id(pipeline, json_array_get(ids, is_before ? count - 1 - i : i), name, is_before));
    }
    return WEFT_OK;
}

static weft_status read_template(void *pipeline, json_t *component, int variant)
{
    (void)variant;
    const json_t *pieces = json_object_get(component, "single");
    size_t text_at = 0;
    size_t texts = 0;
    for (size_t i = 0; i < json_array_size(pieces); i++) {
        if (json_object_get(json_array_get(pieces, i), "Sequence") != NULL) {
            text_at = i;
            texts++;
        }
    }
    if (texts != 1) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED, "\"single\" has the text %zu times, not once",
                         texts);
    }
    for (size_t i = text_at; i > 0; i--) {
        TRY(add_piece(pipeline, component, json_array_get(pieces, i - 1), true));
    }
    for (size_t i = text_at + 1; i < json_array_size(pieces); i++) {
        TRY(add_piece(pipeline, component, json_array_get(pieces, i), false));
    }
    return WEFT_OK;
}

static weft_status read_pair(void *pipeline, json_t *component, int adds_tokens)
{
    if (!adds_tokens) {
        return WEFT_OK;
    }
    TRY(add_id(pipeline, json_array_get(json_object_get(component, "cls"), 1), "cls", true));
    return add_id(pipeline, json_array_get(json_object_get(component, "sep"), 1), "sep", false);
}

/* ---- tokenizer_config.json ---- */

/* In `transformers` these classes drop the file's processor for add_bos_token and add_eos_token. */
static const struct own_frame {
    const char *class_name;
    bool adds_start;
    const char *start;
    const char *end;
} own_frames[] = {
    {"LlamaTokenizer", true, "<s>", "</s>"},
    {"CodeLlamaTokenizer", true, "<s>", "</s>"},
    {"GemmaTokenizer", true, "<bos>", "<eos>"},
    {"CohereTokenizer", true, "<BOS_TOKEN>", "<|END_OF_TURN_TOKEN|>"},
    {"GPTNeoXTokenizer", false, "<|endoftext|>", "<|endoftext|>"},
};

static weft_status add_named(const text_tokenizer *tokenizer, const char *key, const char *fallback,
                             id_buffer *frame)
{
    weft_string token = named_token(tokenizer->config, key, fallback);
    int64_t id = tokenizer_find(tokenizer, token.bytes);
    if (id < 0) {
        return weft_fail(WEFT_ERROR_CONFIG, "the %s \"%s\" is not in the vocabulary", key,
                         token.bytes);
    }
    id_buffer_add(frame, id);
    return WEFT_OK;
}

static weft_status read_own_frame(text_tokenizer *tokenizer, const struct own_frame *frame)
{
    if (field_flag(tokenizer->config, "add_bos_token", frame->adds_start)) {
        TRY(add_named(tokenizer, "bos_token", frame->start, &tokenizer->pipeline->before));
    }
    if (field_flag(tokenizer->config, "add_eos_token", false)) {
        TRY(add_named(tokenizer, "eos_token", frame->end, &tokenizer->pipeline->after));
    }
    return WEFT_OK;
}

static weft_status read_frame(text_tokenizer *tokenizer)
{
    static const component_type types[] = {
        {"BertProcessing", read_pair, true},
        {"ByteLevel", read_pair, false},
        {"RobertaProcessing", read_pair, true},
        {"TemplateProcessing", read_template, 0},
        {0},
    };
    weft_string class_name = field_text(tokenizer->config, "tokenizer_class", "");
    for (size_t i = 0; i < sizeof own_frames / sizeof *own_frames; i++) {
        if (string_starts(class_name, string_of(own_frames[i].class_name))) {
            return read_own_frame(tokenizer, &own_frames[i]);
        }
    }
    return component_read(json_object_get(tokenizer->description, "post_processor"), "processors",
                          types, tokenizer->pipeline);
}

weft_status read_post_processor(text_tokenizer *tokenizer)
{
    TRY(read_frame(tokenizer));
    bool failed = tokenizer->pipeline->before.failed || tokenizer->pipeline->after.failed;
    return failed ? out_of_memory() : WEFT_OK;
}
