#include "decoder/text/normalizer.h"

#include <stdlib.h>

#include <utf8proc.h>

#include "decoder/status.h"
#include "decoder/text/byte_level.h"
#include "decoder/text/normal_form.h"
#include "decoder/text/unicode.h"

/* ---- Steps that take a character at a time ---- */

typedef enum character_rule {
    RULE_LOWER,
    RULE_DROP_MARKS,
    RULE_DROP_ACCENTS,
    RULE_BERT_CLEAN,
    RULE_BERT_CHINESE,
    RULE_NMT
} character_rule;

typedef struct character_range {
    int32_t first;
    int32_t last;
} character_range;

/* `ranges` ends with one whose last is 0. */
static bool is_in(const character_range *ranges, int32_t character)
{
    while (ranges->last != 0 && (character < ranges->first || character > ranges->last)) {
        ranges++;
    }
    return ranges->last != 0;
}

static void lower(int32_t character, text_buffer *made)
{
    /* The dotted capital I is the one letter whose lower case is two characters. */
    if (character == 0x130) {
        buffer_add(made, string_of("i\xCC\x87"));
    } else {
        buffer_add_character(made, utf8proc_tolower(character));
    }
}

static void drop_marks(int32_t character, text_buffer *made)
{
    utf8proc_category_t category = utf8proc_category(character);
    if (category < UTF8PROC_CATEGORY_MN || category > UTF8PROC_CATEGORY_ME) {
        buffer_add_character(made, character);
    }
}

static void drop_accents(int32_t character, text_buffer *made)
{
    if (utf8proc_category(character) != UTF8PROC_CATEGORY_MN) {
        buffer_add_character(made, character);
    }
}

static void clean_as_bert(int32_t character, text_buffer *made)
{
    utf8proc_category_t category = utf8proc_category(character);
    bool is_blank = character == '\t' || character == '\n' || character == '\r';
    bool is_control = category >= UTF8PROC_CATEGORY_CC && !is_blank;
    if (!is_control && character != UNICODE_REPLACEMENT) {
        buffer_add_character(made, unicode_is_space(character) ? ' ' : character);
    }
}

static void space_chinese(int32_t character, text_buffer *made)
{
    static const character_range ideographs[] = {
        {0x3400, 0x4DBF},   {0x4E00, 0x9FFF},   {0xF900, 0xFAFF},   {0x20000, 0x2A6DF},
        {0x2A700, 0x2B81F}, {0x2B920, 0x2CEAF}, {0x2F800, 0x2FA1F}, {0, 0}};
    weft_string space = string_of(is_in(ideographs, character) ? " " : "");
    buffer_add(made, space);
    buffer_add_character(made, character);
    buffer_add(made, space);
}

static void clean_as_nmt(int32_t character, text_buffer *made)
{
    static const character_range dropped[] = {
        {0x01, 0x08}, {0x0B, 0x0B}, {0x0E, 0x1F}, {0x7F, 0x7F}, {0x8F, 0x8F}, {0x9F, 0x9F}, {0, 0}};
    static const character_range blanks[] = {
        {0x09, 0x0D},     {0x1680, 0x1680}, {0x200B, 0x200F}, {0x2028, 0x2029},
        {0x2581, 0x2581}, {0xFEFF, 0xFEFF}, {0xFFFD, 0xFFFD}, {0, 0}};
    if (!is_in(dropped, character)) {
        buffer_add_character(made, is_in(blanks, character) ? ' ' : character);
    }
}

static weft_status apply_rule(const normalizing_step *step, weft_string text, text_buffer *made)
{
    static void (*const rules[])(int32_t character, text_buffer * made) = {
        [RULE_LOWER] = lower,
        [RULE_DROP_MARKS] = drop_marks,
        [RULE_DROP_ACCENTS] = drop_accents,
        [RULE_BERT_CLEAN] = clean_as_bert,
        [RULE_BERT_CHINESE] = space_chinese,
        [RULE_NMT] = clean_as_nmt,
    };
    for (size_t at = 0; at < text.length;) {
        rules[step->variant](unicode_next(text, &at), made);
    }
    return WEFT_OK;
}

/* ---- Steps that take the whole text ---- */

enum {
    STRIP_LEFT = 1,
    STRIP_RIGHT = 2
};

static weft_status apply_form(const normalizing_step *step, weft_string text, text_buffer *made)
{
    normal_form_add(step->variant, text, made);
    return WEFT_OK;
}

static weft_status apply_strip(const normalizing_step *step, weft_string text, text_buffer *made)
{
    if (step->variant & STRIP_RIGHT) {
        text.length = unicode_skip_spaces_back(text, text.length);
    }
    size_t start = step->variant & STRIP_LEFT ? unicode_skip_spaces(text, 0) : 0;
    buffer_add(made, string_from(text, start));
    return WEFT_OK;
}

static weft_status apply_prepend(const normalizing_step *step, weft_string text, text_buffer *made)
{
    if (text.length > 0) {
        buffer_add(made, step->content);
        buffer_add(made, text);
    }
    return WEFT_OK;
}

static weft_status apply_bytes(const normalizing_step *step, weft_string text, text_buffer *made)
{
    (void)step;
    byte_level_spell(text, made);
    return WEFT_OK;
}

static weft_status apply_map(const normalizing_step *step, weft_string text, text_buffer *made)
{
    character_map_apply(&step->map, text, made);
    return WEFT_OK;
}

typedef struct replacement {
    weft_string text;
    weft_string content;
    text_buffer *made;
} replacement;

static weft_status replace_part(void *user, size_t start, size_t end, bool is_match)
{
    const replacement *work = user;
    buffer_add(work->made, is_match ? work->content : string_part(work->text, start, end));
    return WEFT_OK;
}

static weft_status apply_replace(const normalizing_step *step, weft_string text, text_buffer *made)
{
    return pattern_cut(&step->pattern, text, replace_part,
                       &(replacement){text, step->content, made});
}

weft_status normalizer_apply(const text_normalizer *normalizer, weft_string text,
                             text_buffer *normal)
{
    text_buffer before = {0};
    weft_status status = WEFT_OK;
    buffer_empty(normal);
    normal->most = before.most = longest_from(text.length);
    buffer_add(normal, text);
    for (size_t i = 0; i < normalizer->count && status == WEFT_OK && !normal->failed; i++) {
        text_buffer emptied = before;
        buffer_empty(&emptied);
        before = *normal;
        *normal = emptied;
        status = normalizer->steps[i].apply(&normalizer->steps[i], buffer_text(&before), normal);
    }
    return buffer_close(&before, normal->failed ? buffer_check(normal) : status);
}

/* ---- Reading ---- */

static weft_status add_step(text_normalizer *normalizer, normalizing_step step)
{
    TRY(component_check_room(normalizer->count));
    normalizer->steps[normalizer->count++] = step;
    return WEFT_OK;
}

static normalizing_step *last_step(text_normalizer *normalizer)
{
    return &normalizer->steps[normalizer->count - 1];
}

static weft_status read_rule(void *normalizer, json_t *component, int rule)
{
    (void)component;
    return add_step(normalizer, (normalizing_step){apply_rule, .variant = rule});
}

static weft_status read_form(void *normalizer, json_t *component, int form)
{
    (void)component;
    return add_step(normalizer, (normalizing_step){apply_form, .variant = form});
}

static weft_status read_bert(void *normalizer, json_t *component, int variant)
{
    (void)variant;
    bool lowers = field_flag(component, "lowercase", true);
    if (field_flag(component, "clean_text", true)) {
        TRY(read_rule(normalizer, component, RULE_BERT_CLEAN));
    }
    if (field_flag(component, "handle_chinese_chars", true)) {
        TRY(read_rule(normalizer, component, RULE_BERT_CHINESE));
    }
    if (field_flag(component, "strip_accents", lowers)) {
        TRY(read_form(normalizer, component, 0));
        TRY(read_rule(normalizer, component, RULE_DROP_ACCENTS));
    }
    return lowers ? read_rule(normalizer, component, RULE_LOWER) : WEFT_OK;
}

static weft_status read_strip(void *normalizer, json_t *component, int variant)
{
    variant |= field_flag(component, "strip_left", true) ? STRIP_LEFT : 0;
    variant |= field_flag(component, "strip_right", true) ? STRIP_RIGHT : 0;
    return add_step(normalizer, (normalizing_step){apply_strip, .variant = variant});
}

static weft_status read_prepend(void *normalizer, json_t *component, int variant)
{
    (void)variant;
    weft_string content = field_text(component, "prepend", "");
    return add_step(normalizer, (normalizing_step){apply_prepend, .content = content});
}

static weft_status read_bytes(void *normalizer, json_t *component, int variant)
{
    (void)component;
    return add_step(normalizer, (normalizing_step){apply_bytes, .variant = variant});
}

static weft_status read_replace(void *normalizer, json_t *component, int variant)
{
    (void)variant;
    weft_string content = field_text(component, "content", "");
    TRY(add_step(normalizer, (normalizing_step){apply_replace, .content = content}));
    return pattern_read(&last_step(normalizer)->pattern, component);
}

static weft_status read_map(void *normalizer, json_t *component, int variant)
{
    weft_string base64 = field_text(component, "precompiled_charsmap", "");
    if (base64.length == 0) {
        return WEFT_OK;
    }
    TRY(add_step(normalizer, (normalizing_step){apply_map, .variant = variant}));
    return character_map_read(&last_step(normalizer)->map, base64);
}

weft_status normalizer_read(text_normalizer *normalizer, json_t *component)
{
    static const component_type types[] = {
        {"BertNormalizer", read_bert, 0},
        {"ByteLevel", read_bytes, 0},
        {"Lowercase", read_rule, RULE_LOWER},
        {"NFC", read_form, FORM_COMPOSED},
        {"NFD", read_form, 0},
        {"NFKC", read_form, FORM_COMPATIBLE | FORM_COMPOSED},
        {"NFKD", read_form, FORM_COMPATIBLE},
        {"Nmt", read_rule, RULE_NMT},
        {"Precompiled", read_map, 0},
        {"Prepend", read_prepend, 0},
        {"Replace", read_replace, 0},
        {"Strip", read_strip, 0},
        {"StripAccents", read_rule, RULE_DROP_MARKS},
        {0},
    };
    return component_read(component, "normalizers", types, normalizer);
}

void normalizer_clear(text_normalizer *normalizer)
{
    for (size_t i = 0; i < normalizer->count; i++) {
        pattern_clear(&normalizer->steps[i].pattern);
        free(normalizer->steps[i].map.data.bytes);
    }
    normalizer->count = 0;
}
