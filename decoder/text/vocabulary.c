#include "decoder/text/vocabulary.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "decoder/status.h"
#include "decoder/text/unicode.h"

#define BLANKS " \t"

typedef struct entry {
    const char *token;
    int64_t id;
} entry;

struct token_vocabulary {
    char *path;
    char *text; /* the file, cut into the tokens */
    size_t count;
    const char **tokens;
    entry *sorted;
};

static weft_status read_file(const char *path, char **text)
{
    FILE *file = fopen(path, "re");
    if (file == NULL) {
        return weft_fail(WEFT_ERROR_IO, "%s", strerror(errno));
    }
    size_t capacity = 0;
    ssize_t length = getdelim(text, &capacity, '\0', file);
    int error = length < 0 && !feof(file) ? errno : 0;
    (void)fclose(file);
    if (error != 0) {
        return weft_fail(error == ENOMEM ? WEFT_ERROR_MEMORY : WEFT_ERROR_IO, "%s",
                         strerror(error));
    }
    if (length <= 0) {
        return weft_fail(WEFT_ERROR_CONFIG, "the file is empty");
    }
    if ((*text)[length - 1] == '\0') {
        return weft_fail(WEFT_ERROR_CONFIG, "the file has a zero byte; save it as UTF-8 text");
    }
    return WEFT_OK;
}

/* Ends the line that starts at `line`, and returns the next. */
static char *cut_line(char *line)
{
    char *end = line + strcspn(line, "\r\n");
    char *next = end + (end[0] == '\r' && end[1] == '\n' ? 2 : end[0] != '\0');
    *end = '\0';
    return next;
}

/* Blanks around a token are dropped, but a line of one space is the space character. */
static weft_status read_token(char *line, const char **token)
{
    *token = line;
    if (strcmp(line, " ") == 0) {
        return WEFT_OK;
    }
    TRY(unicode_check(line));
    char *start = line + strspn(line, BLANKS);
    char *end = start + strcspn(start, BLANKS);
    if (end[strspn(end, BLANKS)] != '\0') {
        return weft_fail(WEFT_ERROR_CONFIG, "\"%s\" is more than one token", start);
    }
    *end = '\0';
    *token = start;
    return WEFT_OK;
}

static weft_status split_tokens(token_vocabulary *vocabulary)
{
    size_t most = 1;
    for (const char *cursor = vocabulary->text; *cursor != '\0'; cursor++) {
        most += *cursor == '\n' || *cursor == '\r';
    }
    vocabulary->tokens = calloc(most, sizeof *vocabulary->tokens);
    if (vocabulary->tokens == NULL) {
        return out_of_memory();
    }
    char *next = vocabulary->text + unicode_mark_length(vocabulary->text);
    for (size_t index = 0; *next != '\0'; index++) {
        char *line = next;
        next = cut_line(line);
        weft_status status = read_token(line, &vocabulary->tokens[index]);
        if (status != WEFT_OK) {
            return weft_fail(WEFT_ERROR_CONFIG, "line %zu: %s", index + 1, weft_last_error());
        }
        if (vocabulary->tokens[index][0] == '\0') {
            continue;
        }
        if (vocabulary->count++ != index) {
            return weft_fail(WEFT_ERROR_CONFIG,
                             "line %zu is blank, so the ids after it are in doubt",
                             vocabulary->count);
        }
    }
    return vocabulary->count > 0 ? WEFT_OK : weft_fail(WEFT_ERROR_CONFIG, "the file is empty");
}

static weft_status load(token_vocabulary *vocabulary, const char *path)
{
    vocabulary->path = strdup(path);
    if (vocabulary->path == NULL) {
        return out_of_memory();
    }
    TRY(read_file(path, &vocabulary->text));
    return split_tokens(vocabulary);
}

weft_status vocabulary_open(const char *path, token_vocabulary **vocabulary)
{
    *vocabulary = calloc(1, sizeof **vocabulary);
    if (*vocabulary == NULL) {
        return out_of_memory();
    }
    weft_status status = load(*vocabulary, path);
    if (status != WEFT_OK) {
        vocabulary_free(*vocabulary);
        *vocabulary = NULL;
    }
    return failing_in(path, status);
}

void vocabulary_free(token_vocabulary *vocabulary)
{
    if (vocabulary != NULL) {
        free(vocabulary->path);
        free(vocabulary->text);
        free(vocabulary->tokens);
        free(vocabulary->sorted);
        free(vocabulary);
    }
}

static int compare_entries(const void *a, const void *b)
{
    return strcmp(((const entry *)a)->token, ((const entry *)b)->token);
}

weft_status vocabulary_index(token_vocabulary *vocabulary)
{
    entry *sorted = calloc(vocabulary->count, sizeof *sorted);
    if (sorted == NULL) {
        return out_of_memory();
    }
    vocabulary->sorted = sorted;
    for (size_t i = 0; i < vocabulary->count; i++) {
        sorted[i] = (entry){vocabulary->tokens[i], (int64_t)i};
    }
    qsort(sorted, vocabulary->count, sizeof *sorted, compare_entries);
    for (size_t i = 1; i < vocabulary->count; i++) {
        if (compare_entries(&sorted[i - 1], &sorted[i]) == 0) {
            return weft_fail(WEFT_ERROR_CONFIG, "%s: \"%s\" is on lines %" PRId64 " and %" PRId64,
                             vocabulary->path, sorted[i].token, sorted[i - 1].id + 1,
                             sorted[i].id + 1);
        }
    }
    return WEFT_OK;
}

int64_t vocabulary_find(const token_vocabulary *vocabulary, const char *token)
{
    entry key = {.token = token};
    const entry *found =
        bsearch(&key, vocabulary->sorted, vocabulary->count, sizeof key, compare_entries);
    return found != NULL ? found->id : -1;
}

weft_status vocabulary_check(const token_vocabulary *vocabulary, int64_t id)
{
    if (id < 0 || (uint64_t)id >= vocabulary->count) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "id %" PRId64 " is not in %s, which has %zu tokens",
                         id, vocabulary->path, vocabulary->count);
    }
    return WEFT_OK;
}

const char *vocabulary_token(const token_vocabulary *vocabulary, int64_t id)
{
    return vocabulary->tokens[id];
}

const char *vocabulary_path(const token_vocabulary *vocabulary)
{
    return vocabulary->path;
}
