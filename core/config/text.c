#include "core/config/text.h"

#include <string.h>

#include <weft/weft.h>

#define NO_BREAK_SPACE "\xC2\xA0"

/* Only this much of each name counts towards a distance. */
#define MOST_LETTERS 64

size_t text_blank(const char *text)
{
    if (*text != '\0' && strchr(" \t\f\v", *text) != NULL) {
        return 1;
    }
    return strncmp(text, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)) == 0 ? strlen(NO_BREAK_SPACE) : 0;
}

char *text_trim(char *text)
{
    while (text_blank(text) > 0) {
        text += text_blank(text);
    }
    char *end = text;
    for (char *at = text; *at != '\0';) {
        size_t blank = text_blank(at);
        at += blank > 0 ? blank : 1;
        end = blank > 0 ? end : at;
    }
    *end = '\0';
    return text;
}

static char lower(char letter)
{
    return (char)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
}

char *text_lower(char *text)
{
    for (char *at = text; *at != '\0'; at++) {
        *at = lower(*at);
    }
    return text;
}

bool text_matches(const char *text, size_t length, const char *word)
{
    if (strlen(word) != length) {
        return false;
    }
    for (size_t i = 0; i < length; i++) {
        if (lower(text[i]) != lower(word[i])) {
            return false;
        }
    }
    return true;
}

static size_t smaller(size_t first, size_t second)
{
    return first < second ? first : second;
}

static size_t edit_distance(const char *from, const char *to)
{
    size_t rows = strnlen(from, MOST_LETTERS);
    size_t columns = strnlen(to, MOST_LETTERS);
    unsigned char cost[MOST_LETTERS + 1][MOST_LETTERS + 1] = {{0}};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t best = i + j;
            if (i > 0 && j > 0) {
                size_t changed = lower(from[i - 1]) != lower(to[j - 1]);
                best = smaller(cost[i - 1][j], cost[i][j - 1]) + 1;
                best = smaller(best, cost[i - 1][j - 1] + changed);
            }
            if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
                best = smaller(best, cost[i - 2][j - 2] + 1U);
            }
            cost[i][j] = (unsigned char)best;
        }
    }
    return cost[rows][columns];
}

void spelling_consider(spelling *guess, const char *name)
{
    size_t distance = edit_distance(guess->word, name);

    /* One name within the other, as in "num_threads", is nearer than the count of letters says. */
    bool telling = strlen(name) > 3 && strlen(guess->word) > 3;
    if (telling && (strstr(guess->word, name) != NULL || strstr(name, guess->word) != NULL)) {
        distance = smaller(distance, 3);
    }
    if (guess->nearest == NULL || distance < guess->distance) {
        guess->nearest = name;
        guess->distance = distance;
    }
}

void spelling_suggest(const spelling *guess)
{
    if (guess->nearest != NULL) {
        weft_fail(WEFT_ERROR_CONFIG, "%s; did you mean \"%s\"?", weft_last_error(), guess->nearest);
    }
}
