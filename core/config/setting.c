#include "core/config/setting.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/config/text.h"

/* ---- Splitting ---- */

typedef struct scanner {
    char *at; /* NULL after the last item */
    bool has_comments;
    bool has_commas;
} scanner;

static bool starts_comment(const scanner *scan, const char *at)
{
    return scan->has_comments && (*at == ';' || *at == '#');
}

static char *skip_blanks(char *at)
{
    while (text_blank(at) > 0) {
        at += text_blank(at);
    }
    return at;
}

/* A comment needs a blank before it, so that "a;b" and "take#2.onnx" stay whole. */
static char *end_of_bare_item(const scanner *scan, char *at)
{
    while (*at != '\0' && !(*at == ',' && scan->has_commas)) {
        char *word = skip_blanks(at);
        if (word > at && starts_comment(scan, word)) {
            break;
        }
        at = word > at ? word : at + 1;
    }
    return at;
}

/* Cuts the next item out of the text. It is NULL where there is nothing, not even quotes. */
static weft_status next_item(scanner *scan, char **item)
{
    char *start = skip_blanks(scan->at);
    if (*start != '"' && *start != '\'') {
        char *end = end_of_bare_item(scan, scan->at);
        scan->at = *end == ',' ? end + 1 : NULL;
        *end = '\0';
        *item = end > start ? text_trim(start) : NULL;
        return WEFT_OK;
    }
    char *close = strchr(start + 1, *start);
    if (close == NULL) {
        return weft_fail(WEFT_ERROR_CONFIG, "the quote in %s is not closed", start);
    }
    char *after = skip_blanks(close + 1);
    bool more = *after == ',' && scan->has_commas;
    if (!more && *after != '\0' && !starts_comment(scan, after)) {
        return weft_fail(WEFT_ERROR_CONFIG, "text follows the closing quote in %s", start);
    }
    scan->at = more ? after + 1 : NULL;
    *close = '\0';
    *item = start + 1;
    return WEFT_OK;
}

static void add_items(const config_key *key, char *item, setting *result)
{
    bool may_hold_commas = !key->is_list || key->type == KEY_TEXT || key->type == KEY_PATH;
    if (may_hold_commas) {
        if (*item != '\0' || key->type == KEY_TEXT) {
            result->items[result->count++].text = item;
        }
        return;
    }
    /* The quotes may have been around the whole list. */
    char *state = NULL;
    for (char *part = strtok_r(item, ",", &state); part; part = strtok_r(NULL, ",", &state)) {
        result->items[result->count++].text = text_trim(part);
    }
}

static weft_status split(const config_key *key, char *text, bool from_file, setting *result)
{
    if (!from_file && !key->is_list) {
        add_items(key, text, result);
        return WEFT_OK;
    }
    scanner scan = {.at = text, .has_comments = from_file, .has_commas = key->is_list};
    while (scan.at != NULL) {
        char *item = NULL;
        TRY(next_item(&scan, &item));
        if (item != NULL) {
            add_items(key, item, result);
        } else if (!key->is_list && key->type == KEY_TEXT) {
            result->items[result->count++].text = "";
        }
    }
    return WEFT_OK;
}

/* ---- Converting ---- */

weft_status setting_check_choice(const char *key, const char *choices, const char *text)
{
    for (const char *choice = choices; *choice != '\0'; choice += strspn(choice, "|")) {
        size_t length = strcspn(choice, "|");
        if (length == strlen(text) && memcmp(choice, text, length) == 0) {
            return WEFT_OK;
        }
        choice += length;
    }
    return weft_fail(WEFT_ERROR_CONFIG, "%s is \"%s\", but must be one of %s", key, text, choices);
}

static weft_status convert_boolean(const config_key *key, setting_item *item)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (text_matches(item->text, strlen(item->text), words[i])) {
            *item = (setting_item){words[i % 2], (double)(i % 2)};
            return WEFT_OK;
        }
    }
    return weft_fail(WEFT_ERROR_CONFIG, "%s is \"%s\", but must be true or false", key->name,
                     item->text);
}

static weft_status convert_number(const config_key *key, setting_item *item)
{
    locale_t plain = newlocale(LC_NUMERIC_MASK, "C", (locale_t)0);
    if (plain == (locale_t)0) {
        return weft_fail(WEFT_ERROR_MEMORY, "out of memory");
    }
    char *end = NULL;
    item->number = strtod_l(item->text, &end, plain);
    freelocale(plain);

    /* "1.000" is one to some and a thousand to others, so a whole number is digits alone. */
    bool whole = key->type == KEY_INTEGER;
    bool readable = end > item->text && *end == '\0';
    if (!readable || (whole && strspn(item->text, "+-0123456789") != strlen(item->text))) {
        return weft_fail(WEFT_ERROR_CONFIG, "%s is \"%s\", but must be %s", key->name, item->text,
                         whole ? "a whole number, in digits alone" : "a number, such as 0.5");
    }
    if (!(item->number >= key->least && item->number <= key->most)) {
        return weft_fail(WEFT_ERROR_CONFIG, "%s is %s, but must be from %.16g to %.16g", key->name,
                         item->text, key->least, key->most);
    }
    return WEFT_OK;
}

/* Paths become absolute, so that they mean the same after the process changes its folder. */
static weft_status convert_path(region *memory, const char *file, setting_item *item)
{
    const char *path = item->text;
    const char *home = secure_getenv("HOME");
    const char *slash = file != NULL ? strrchr(file, '/') : NULL;
    if (strncmp(path, "~/", 2) == 0 && home != NULL) {
        path = region_format(memory, "%s%s", home, path + 1);
    } else if (*path != '/' && slash != NULL) {
        path = region_format(memory, "%.*s/%s", (int)(slash - file), file, path);
    }
    if (path != NULL && *path != '/') {
        char *current = getcwd(NULL, 0);
        if (current == NULL) {
            return weft_fail(status_of_errno(WEFT_ERROR_IO), "cannot find the current folder: %m");
        }
        path = region_format(memory, "%s/%s", current, path);
        free(current);
    }
    item->text = path;
    return path != NULL ? WEFT_OK : OUT_OF_MEMORY;
}

static weft_status convert(region *memory, const config_key *key, const char *file,
                           setting_item *item)
{
    switch (key->type) {
    case KEY_PATH:
        return convert_path(memory, file, item);
    case KEY_CHOICE:
        return setting_check_choice(key->name, key->choices, item->text);
    case KEY_BOOLEAN:
        return convert_boolean(key, item);
    case KEY_INTEGER:
    case KEY_REAL:
        return convert_number(key, item);
    default:
        return WEFT_OK;
    }
}

weft_status setting_parse(region *memory, const config_key *key, const char *text, const char *file,
                          setting *result)
{
    size_t most = 1;
    for (const char *at = text; *at != '\0'; at++) {
        most += *at == ',';
    }
    char *copy = region_text(memory, text);
    result->items = region_new(memory, most, sizeof *result->items);
    result->count = 0;
    if (copy == NULL || result->items == NULL) {
        return OUT_OF_MEMORY;
    }
    TRY(split(key, copy, file != NULL, result));
    if (result->count == 0 && key->fallback != NULL) {
        return weft_fail(WEFT_ERROR_CONFIG, "%s has no value; leave the key out to get \"%s\"",
                         key->name, key->fallback);
    }
    for (size_t i = 0; i < result->count; i++) {
        TRY(convert(memory, key, file, &result->items[i]));
    }
    return WEFT_OK;
}
