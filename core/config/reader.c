/*
 * inih tells comments, keys and mistakes apart, but it cuts lines and section titles to fixed
 * lengths, takes an indented key for a continuation and hides empty sections. The switches for
 * that are process-wide, so we leave them and feed it through a line reader: it sees the start of
 * each line, without indentation, and titles and values are taken from the whole line.
 */
#include "core/config/reader.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <ini.h>

#include "core/base/error.h"
#include "core/base/memory.h"
#include "core/config/text.h"

#define MOST_BYTES ((size_t)4 << 20)
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

typedef struct line_reader {
    const ini_listener *listener;
    char *rest;
    char *line;
    int line_number;
    weft_status status;
} line_reader;

static weft_status read_title(const line_reader *reader)
{
    char *close = strchr(reader->line, ']');
    if (close == NULL) {
        return weft_fail(WEFT_ERROR_CONFIG, "the section's title has no closing ]");
    }
    const char *after = text_trim(close + 1);
    if (*after != '\0' && *after != ';' && *after != '#') {
        return weft_fail(WEFT_ERROR_CONFIG,
                         "\"%s\" follows the section's title; give it a line of its own", after);
    }
    *close = '\0';
    return reader->listener->section(reader->listener->user, text_trim(reader->line + 1));
}

static char *next_line(char *buffer, int size, void *stream)
{
    line_reader *reader = stream;
    if (reader->status != WEFT_OK || *reader->rest == '\0') {
        return NULL;
    }
    char *start = reader->rest;
    char *end = start + strcspn(start, "\r\n");
    reader->rest = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != '\0');
    *end = '\0';
    reader->line_number++;

    /* Files that were joined have a mark at the start of each part. */
    if (strncmp(start, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0) {
        start += strlen(BYTE_ORDER_MARK);
    }
    reader->line = text_trim(start);
    const char *shown = reader->line;
    if (*shown == '[') {
        reader->status = read_title(reader);
        shown = "";
    }
    /* Never fill the buffer, or inih would ask for the rest of the line. */
    (void)snprintf(buffer, (size_t)size, "%.*s\n", size - 3, shown);
    return buffer;
}

static int take_key(void *user, const char *section, const char *key, const char *cut_value)
{
    (void)section;
    (void)cut_value;
    line_reader *reader = user;
    char *separator = strpbrk(reader->line, "=:");
    if (separator == NULL) {
        return 0;
    }
    const ini_listener *listener = reader->listener;
    reader->status = listener->key(listener->user, key, separator + 1, reader->line_number);
    return 1;
}

static weft_status read_text(FILE *file, char **text)
{
    size_t capacity = 0;
    size_t size = 0;
    do {
        TRY(memory_reserve(text, &capacity, size + BUFSIZ + 1, 1));
        size += fread(*text + size, 1, BUFSIZ, file);
        if (ferror(file)) {
            return weft_fail(WEFT_ERROR_IO, "%s", strerror(errno));
        }
    } while (!feof(file) && size <= MOST_BYTES);
    (*text)[size] = '\0';

    if (strlen(*text) < size) {
        return weft_fail(WEFT_ERROR_CONFIG, "the file has zero bytes in it, as UTF-16 text and "
                                            "binary files do; save it as UTF-8");
    }
    if (size > MOST_BYTES) {
        return weft_fail(WEFT_ERROR_CONFIG, "a configuration file may have %zu MB at most",
                         MOST_BYTES >> 20);
    }
    return WEFT_OK;
}

static weft_status parse(line_reader *reader, const char *path)
{
    /* inih goes on after a line that it rejects, so that line comes before any error of ours. */
    int rejected = ini_parse_stream(next_line, reader, take_key, reader);
    if (rejected < 0) {
        return weft_fail(WEFT_ERROR_MEMORY, "%s: out of memory", path);
    }
    if (rejected > 0) {
        return weft_fail(WEFT_ERROR_CONFIG,
                         "%s:%d: expected \"key = value\" on one line, a [section] or a ; comment",
                         path, rejected);
    }
    return error_context(reader->status, "%s:%d", path, reader->line_number);
}

weft_status ini_read(FILE *file, const char *path, const ini_listener *listener)
{
    char *text = NULL;
    weft_status status = read_text(file, &text);
    if (status == WEFT_OK) {
        line_reader reader = {.listener = listener, .rest = text};
        status = parse(&reader, path);
    } else {
        error_context(status, "%s", path);
    }
    free(text);
    return status;
}
