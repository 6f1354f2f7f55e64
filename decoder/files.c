#include "decoder/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "decoder/status.h"
#include "decoder/text/unicode.h"

#define MOST_DIGITS 18

static bool is_link(const char *path)
{
    struct stat facts;
    return lstat(path, &facts) == 0 && S_ISLNK(facts.st_mode);
}

weft_status file_look_for(const char *path, bool *exists)
{
    weft_status status = is_link(path) ? WEFT_OK : weft_file_read(path, NULL, NULL);
    *exists = status == WEFT_OK;
    return status == WEFT_ERROR_MEMORY ? status : WEFT_OK;
}

static weft_status check_link(const char *path)
{
    if (is_link(path) && weft_file_read(path, NULL, NULL) != WEFT_OK) {
        return weft_fail(WEFT_ERROR_IO, "%s: this is a link, and what it leads to is missing",
                         path);
    }
    return WEFT_OK;
}

weft_status file_find(const char *path)
{
    TRY(check_link(path));
    return weft_file_read(path, NULL, NULL);
}

bool file_has_suffix(const char *path, const char *suffix)
{
    const char *dot = strrchr(path, '.');
    return dot != NULL && strcasecmp(dot, suffix) == 0;
}

static weft_status check_text(char **text, size_t *size)
{
    if (*size == 0) {
        return weft_fail(WEFT_ERROR_CONFIG, "the file is empty");
    }
    if (strlen(*text) < *size) {
        return weft_fail(WEFT_ERROR_CONFIG, "the file has a zero byte; save it as UTF-8 text");
    }
    size_t mark = unicode_mark_length(*text);
    *size -= mark;
    memmove(*text, *text + mark, *size + 1);
    return WEFT_OK;
}

weft_status file_read(const char *path, char **text, size_t *size)
{
    TRY(check_link(path));
    TRY(weft_file_read(path, text, size));
    weft_status status = check_text(text, size);
    if (status != WEFT_OK) {
        free(*text);
        *text = NULL;
    }
    return failing_in(path, status);
}

/*
 * Python writes numbers that jansson refuses: Infinity, and integers such as the 10^30 that stands
 * for "no limit". Each becomes a real number of the same width.
 */
static void tame_numbers(char *text)
{
    for (bool in_string = false; *text != '\0'; text++) {
        in_string ^= *text == '"';
        if (in_string) {
            text += text[0] == '\\' && text[1] != '\0';
            continue;
        }
        size_t length = strspn(text, "0123456789.eE+-");
        if (length > MOST_DIGITS && strspn(text, "0123456789") == length) {
            text[length - 2] = 'e';
            text[length - 1] = '2';
        } else if (strncmp(text, "Infinity", strlen("Infinity")) == 0) {
            memcpy(text, "1.00e308", strlen("Infinity")); // NOLINT(*-not-null-terminated-result)
        }
        text += length > 0 ? length - 1 : 0;
    }
}

weft_status file_read_json(const char *path, json_t **object)
{
    *object = NULL;
    char *text = NULL;
    size_t size = 0;
    TRY(file_read(path, &text, &size));
    tame_numbers(text);
    json_error_t error;
    errno = 0; /* jansson calls a lack of memory a syntax error, or gives no reason */
    json_t *parsed = json_loadb(text, size, 0, &error);
    const bool lacked_memory = parsed == NULL && errno == ENOMEM;
    free(text);
    if (lacked_memory) {
        return failing_in(path, out_of_memory());
    }
    if (parsed == NULL) {
        return weft_fail(WEFT_ERROR_CONFIG, "%s:%d:%d: not JSON: %s", path, error.line,
                         error.column, error.text);
    }
    if (!json_is_object(parsed)) {
        json_decref(parsed);
        return weft_fail(WEFT_ERROR_CONFIG, "%s: this is a JSON array, not an object", path);
    }
    *object = parsed;
    return WEFT_OK;
}

weft_status file_read_optional_json(const char *path, json_t **object)
{
    *object = NULL;
    bool exists = false;
    TRY(file_look_for(path, &exists));
    return exists ? file_read_json(path, object) : WEFT_OK;
}
