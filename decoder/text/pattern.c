#include "decoder/text/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "decoder/status.h"
#include "decoder/text/component.h"
#include "decoder/text/unicode.h"

/* ---- From Oniguruma's syntax to PCRE2's ---- */

/* PCRE2 takes U+180E for a space, leaves marks out of words, and has another use for \h. */
static const struct {
    char letter;
    char negation;
    const char *members;
    const char *members_outside; /* more of them, where the escape is not in a class */
} classes[] = {
    {'s', 'S', "\\t-\\r\\x{85}\\p{Z}", ""},
    {'w', 'W', "\\p{L}\\p{M}\\p{Nd}\\p{Nl}\\p{Pc}\\x{24B6}-\\x{24E9}", "²³¹¼½¾"},
    {'h', 'H', "0-9A-Fa-f", ""},
};

static void translate_escape(char letter, bool in_class, text_buffer *translated)
{
    for (size_t i = 0; i < sizeof classes / sizeof *classes; i++) {
        bool is_negated = letter == classes[i].negation && !in_class;
        if (letter == classes[i].letter || is_negated) {
            buffer_add(translated, string_of(in_class ? "" : is_negated ? "[^" : "["));
            buffer_add(translated, string_of(classes[i].members));
            buffer_add(translated, string_of(in_class ? "" : classes[i].members_outside));
            buffer_add(translated, string_of(in_class ? "" : "]"));
            return;
        }
    }
    buffer_add(translated, (weft_string){(char[]){'\\', letter}, 2});
}

/* A class within a class adds its members, so its brackets are dropped. */
static weft_status translate(weft_string expression, text_buffer *translated)
{
    size_t depth = 0;
    for (size_t at = 0; at < expression.length; at++) {
        weft_string rest = string_from(expression, at);
        char next = rest.bytes[0];
        if (next == '\\' && rest.length > 1) {
            translate_escape(expression.bytes[++at], depth > 0, translated);
            continue;
        }
        if (depth > 0 &&
            (string_starts(rest, string_of("&&")) || string_starts(rest, string_of("[^")))) {
            return weft_fail(WEFT_ERROR_UNSUPPORTED, "\"%.2s\" within a class is not supported",
                             rest.bytes);
        }
        bool is_named = string_starts(rest, string_of("[:")) || (at > 0 && rest.bytes[-1] == ':');
        depth += next == '[';
        if ((next != '[' && next != ']') || depth <= 1 || is_named) {
            buffer_add(translated, string_part(rest, 0, 1));
        }
        depth -= next == ']' && depth > 0;
    }
    return translated->failed ? out_of_memory() : WEFT_OK;
}

static weft_status fail_in_pcre2(weft_status status, int error)
{
    if (error == PCRE2_ERROR_HEAP_FAILED || error == PCRE2_ERROR_NOMEMORY) {
        return out_of_memory();
    }
    PCRE2_UCHAR message[128] = "";
    (void)pcre2_get_error_message(error, message, sizeof message);
    return weft_fail(status, "a regular expression failed: %s", (const char *)message);
}

weft_status pattern_compile(text_pattern *pattern, weft_string expression)
{
    text_buffer translated = {0};
    weft_status status = translate(expression, &translated);
    if (status == WEFT_OK) {
        int error = 0;
        size_t offset = 0;
        pattern->code =
            pcre2_compile((PCRE2_SPTR)buffer_text(&translated).bytes, translated.length,
                          PCRE2_UTF | PCRE2_UCP | PCRE2_MULTILINE | PCRE2_NEVER_BACKSLASH_C, &error,
                          &offset, NULL);
        status = pattern->code != NULL ? WEFT_OK : fail_in_pcre2(WEFT_ERROR_UNSUPPORTED, error);
    }
    if (status == WEFT_OK) {
        /* Where machine code is not allowed, the pattern is interpreted. */
        (void)pcre2_jit_compile(pattern->code, PCRE2_JIT_COMPLETE);
    }
    return buffer_close(&translated, failing_in(expression.bytes, status));
}

weft_status pattern_read(text_pattern *pattern, const json_t *component)
{
    const json_t *object = json_object_get(component, "pattern");
    if (json_is_string(json_object_get(object, "Regex"))) {
        return pattern_compile(pattern, field_text(object, "Regex", ""));
    }
    return failing_in("pattern", field_need_text(object, "String", &pattern->literal));
}

void pattern_clear(text_pattern *pattern)
{
    pcre2_code_free(pattern->code);
    *pattern = (text_pattern){0};
}

/* ---- Searching ---- */

typedef struct text_match {
    bool found;
    size_t start;
    size_t end;
} text_match;

static weft_status find(const text_pattern *pattern, pcre2_match_data *data, weft_string text,
                        size_t from, text_match *match)
{
    *match = (text_match){0};
    if (pattern->code == NULL) {
        weft_string literal = pattern->literal;
        const char *found =
            memmem(text.bytes + from, text.length - from, literal.bytes, literal.length);
        if (found != NULL) {
            size_t start = (size_t)(found - text.bytes);
            *match = (text_match){true, start, start + literal.length};
        }
        return WEFT_OK;
    }
    /* Checking the text again at each match would take quadratic time. */
    PCRE2_SPTR subject = (PCRE2_SPTR)text.bytes;
    int result =
        pcre2_match(pattern->code, subject, text.length, from, PCRE2_NO_UTF_CHECK, data, NULL);
    if (result == PCRE2_ERROR_JIT_STACKLIMIT) {
        result = pcre2_match(pattern->code, subject, text.length, from,
                             PCRE2_NO_UTF_CHECK | PCRE2_NO_JIT, data, NULL);
    }
    if (result < 0) {
        return result == PCRE2_ERROR_NOMATCH ? WEFT_OK : fail_in_pcre2(WEFT_ERROR_ARGUMENT, result);
    }
    const size_t *ends = pcre2_get_ovector_pointer(data);
    *match = (text_match){ends[0] >= from && ends[1] >= ends[0], ends[0], ends[1]};
    return WEFT_OK;
}

static weft_status cut(const text_pattern *pattern, pcre2_match_data *data, weft_string text,
                       pattern_part_fn *take, void *user)
{
    size_t done = 0;
    size_t from = 0;
    for (bool is_first = true;; is_first = false) {
        text_match match = {0};
        TRY(find(pattern, data, text, from, &match));
        if (!match.found) {
            break;
        }
        if (match.start > done) {
            TRY(take(user, done, match.start, false));
        }
        /* An empty match right after another does not count. */
        if (match.end > done || is_first) {
            TRY(take(user, match.start, match.end, true));
        }
        done = from = match.end;
        if (match.start == match.end && from == text.length) {
            break;
        }
        if (match.start == match.end) {
            (void)unicode_next(text, &from);
        }
    }
    return done < text.length ? take(user, done, text.length, false) : WEFT_OK;
}

weft_status pattern_cut(const text_pattern *pattern, weft_string text, pattern_part_fn *take,
                        void *user)
{
    pcre2_match_data *data = pattern->code != NULL ? pcre2_match_data_create(1, NULL) : NULL;
    if (pattern->code != NULL && data == NULL) {
        return out_of_memory();
    }
    weft_status status = text.length > 0 ? cut(pattern, data, text, take, user) : WEFT_OK;
    pcre2_match_data_free(data);
    return status;
}
