#include "decoder/text/scanner.h"

#include <errno.h>
#include <math.h>

void scanner_fail(json_scanner *scanner, bool lacked_memory)
{
    *scanner = (json_scanner){"", true, scanner->lacked_memory || lacked_memory};
}

static void fail(json_scanner *scanner)
{
    scanner_fail(scanner, false);
}

char scanner_peek(json_scanner *scanner)
{
    while (*scanner->at == ' ' || *scanner->at == '\n' || *scanner->at == '\r' ||
           *scanner->at == '\t') {
        scanner->at++;
    }
    return *scanner->at;
}

static bool take(json_scanner *scanner, char wanted)
{
    bool found = *scanner->at == wanted;
    scanner->at += found;
    return found;
}

void scanner_expect(json_scanner *scanner, char wanted)
{
    (void)scanner_peek(scanner);
    if (!take(scanner, wanted)) {
        fail(scanner);
    }
}

bool scanner_has_item(json_scanner *scanner, const char *brackets, size_t index)
{
    if (index == 0) {
        scanner_expect(scanner, brackets[0]);
    }
    if (scanner_peek(scanner) == brackets[1]) {
        scanner->at++;
        return false;
    }
    if (index > 0) {
        scanner_expect(scanner, ',');
    }
    return !scanner->failed;
}

/* Passes over the rest of a string, and says whether it has escapes. */
static bool skip_string(json_scanner *scanner)
{
    bool has_escapes = false;
    const char *at = scanner->at;
    while (*at != '"' && (uint8_t)*at >= ' ') {
        bool is_escape = at[0] == '\\' && at[1] != '\0';
        has_escapes |= is_escape;
        at += is_escape ? 2 : 1;
    }
    scanner->at = at;
    if (!take(scanner, '"')) {
        fail(scanner);
    }
    return has_escapes;
}

static json_t *parse_from(json_scanner *scanner, const char *start)
{
    if (scanner->failed) {
        return NULL;
    }
    errno = 0; /* jansson's own error seldom tells a lack of memory */
    json_t *value =
        json_loadb(start, (size_t)(scanner->at - start), JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    if (value == NULL) {
        scanner_fail(scanner, errno == ENOMEM);
    }
    return value;
}

weft_string scanner_string(json_scanner *scanner, text_buffer *spare)
{
    scanner_expect(scanner, '"');
    const char *start = scanner->at;
    bool has_escapes = skip_string(scanner);
    if (scanner->failed) {
        return string_of("");
    }
    if (!has_escapes) {
        return (weft_string){start, (size_t)(scanner->at - start) - 1};
    }
    json_t *value = parse_from(scanner, start - 1);
    buffer_empty(spare);
    buffer_add(spare, (weft_string){json_string_value(value), json_string_length(value)});
    json_decref(value);
    return buffer_text(spare);
}

/* Appends digits to `*number` while it has room. Returns how many it took, and counts the rest. */
static double take_digits(json_scanner *scanner, uint64_t *number, double *dropped)
{
    double taken = 0;
    for (; *scanner->at >= '0' && *scanner->at <= '9'; scanner->at++) {
        uint64_t digit = (uint64_t)(*scanner->at - '0');
        if (*dropped > 0 || *number > (UINT64_MAX - digit) / 10) {
            *dropped += 1;
        } else {
            *number = *number * 10 + digit;
            taken += 1;
        }
    }
    if (taken + *dropped == 0) {
        fail(scanner);
    }
    return taken;
}

/*
 * The digits are rounded to a double and then scaled, as in the `tokenizers` library. That can
 * differ from strtod() in the last bit, which decides between splits of a word that score alike.
 */
double scanner_number(json_scanner *scanner)
{
    (void)scanner_peek(scanner);
    double sign = take(scanner, '-') ? -1 : 1;
    uint64_t digits = 0;
    double dropped = 0;
    (void)take_digits(scanner, &digits, &dropped);
    double exponent = dropped;
    if (take(scanner, '.')) {
        exponent -= take_digits(scanner, &digits, &dropped);
    }
    if (take(scanner, 'e') || take(scanner, 'E')) {
        bool is_negative = !take(scanner, '+') && take(scanner, '-');
        uint64_t power = 0;
        dropped = 0;
        (void)take_digits(scanner, &power, &dropped);
        exponent += is_negative ? -(double)power : (double)power;
    }
    double scale = pow(10, fabs(exponent));
    double number = exponent < 0 ? (double)digits / scale : (double)digits * scale;
    if (!isfinite(number)) {
        fail(scanner);
    }
    return scanner->failed ? 0 : sign * number;
}

void scanner_skip(json_scanner *scanner)
{
    for (size_t depth = 0; !scanner->failed;) {
        char next = *scanner->at;
        bool closes = next == ']' || next == '}';
        if (depth == 0 && (closes || next == ',')) {
            return;
        }
        depth = depth + (next == '[' || next == '{') - closes;
        scanner->at++;
        if (next == '\0') {
            fail(scanner);
        } else if (next == '"') {
            (void)skip_string(scanner);
        }
    }
}

json_t *scanner_value(json_scanner *scanner)
{
    const char *start = scanner->at;
    scanner_skip(scanner);
    return parse_from(scanner, start);
}
