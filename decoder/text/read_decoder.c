/* The "decoder" of a tokenizer.json, as steps of a detokenizer. */
#include "decoder/status.h"
#include "decoder/text/parts.h"

static weft_status read_plain(void *detokenizer, json_t *component, int kind)
{
    (void)component;
    return detokenizer_add(detokenizer, (decoding_step){.kind = (decoding_kind)kind});
}

static weft_status read_metaspace(void *detokenizer, json_t *component, int kind)
{
    decoding_step step = {.kind = (decoding_kind)kind};
    prepend_scheme scheme = PREPEND_ALWAYS;
    TRY(field_need_text(component, "replacement", &step.old));
    TRY(field_prepend_scheme(component, &scheme));
    step.fresh = string_of(scheme == PREPEND_NEVER ? " " : "");
    return detokenizer_add(detokenizer, step);
}

static weft_status read_word_piece(void *detokenizer, json_t *component, int kind)
{
    decoding_step step = {(decoding_kind)kind, .old = field_text(component, "prefix", "##")};
    TRY(detokenizer_add(detokenizer, step));
    bool cleans_up = field_flag(component, "cleanup", true);
    return cleans_up ? detokenizer_add_clean_up(detokenizer, true) : WEFT_OK;
}

static weft_status read_word_end(void *detokenizer, json_t *component, int kind)
{
    decoding_step step = {.kind = (decoding_kind)kind};
    TRY(field_need_text(component, "suffix", &step.old));
    return detokenizer_add(detokenizer, step);
}

static weft_status read_replace(void *detokenizer, json_t *component, int kind)
{
    const json_t *pattern = json_object_get(component, "pattern");
    if (json_object_get(pattern, "Regex") != NULL) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED, "a Regex is not supported here");
    }
    decoding_step step = {(decoding_kind)kind, .fresh = field_text(component, "content", "")};
    TRY(field_need_text(pattern, "String", &step.old));
    return detokenizer_add(detokenizer, step);
}

static weft_status read_strip(void *detokenizer, json_t *component, int kind)
{
    decoding_step step = {
        .kind = (decoding_kind)kind,
        .at_start = (size_t)json_integer_value(json_object_get(component, "start")),
        .at_end = (size_t)json_integer_value(json_object_get(component, "stop")),
    };
    TRY(field_need_text(component, "content", &step.old));
    return detokenizer_add(detokenizer, step);
}

weft_status read_decoder(text_tokenizer *tokenizer)
{
    static const component_type types[] = {
        {"BPEDecoder", read_word_end, DECODE_WORD_END},
        {"ByteFallback", read_plain, DECODE_BYTE_FALLBACK},
        {"ByteLevel", read_plain, DECODE_BYTES},
        {"Fuse", read_plain, DECODE_FUSE},
        {"Metaspace", read_metaspace, DECODE_METASPACE},
        {"Replace", read_replace, DECODE_REPLACE},
        {"Strip", read_strip, DECODE_STRIP},
        {"WordPiece", read_word_piece, DECODE_WORD_PIECE},
        {0},
    };
    json_t *component = json_object_get(tokenizer->description, "decoder");
    if (component == NULL || json_is_null(component)) {
        return read_plain(&tokenizer->detokenizer, component, DECODE_JOIN);
    }
    return component_read(component, "decoders", types, &tokenizer->detokenizer);
}
