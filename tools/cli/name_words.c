#include "tools/cli/name_words.h"

#include <string.h>
#include <strings.h>

typedef enum letter_kind {
    SEPARATOR,
    DIGIT,
    UPPER,
    LOWER
} letter_kind;

static letter_kind kind_of(char letter)
{
    if (letter >= '0' && letter <= '9') {
        return DIGIT;
    }
    if (letter >= 'A' && letter <= 'Z') {
        return UPPER;
    }
    return (letter >= 'a' && letter <= 'z') || (unsigned char)letter >= 0x80 ? LOWER : SEPARATOR;
}

static bool continues_word(const char *text)
{
    letter_kind before = kind_of(text[-1]);
    return kind_of(*text) == before || (before == UPPER && kind_of(*text) == LOWER);
}

bool next_word(word *at)
{
    at->text += at->length;
    while (*at->text != '\0' && kind_of(*at->text) == SEPARATOR) {
        at->text++;
    }
    at->length = *at->text != '\0';
    while (at->length > 0 && continues_word(at->text + at->length)) {
        at->length++;
    }
    return at->length > 0;
}

bool word_among(word found, const char *const *list)
{
    for (; *list != NULL; list++) {
        if (strlen(*list) == found.length && strncasecmp(*list, found.text, found.length) == 0) {
            return true;
        }
    }
    return false;
}

bool has_word(const char *name, const char *const *list)
{
    for (word at = {name, 0}; name != NULL && next_word(&at);) {
        if (word_among(at, list)) {
            return true;
        }
    }
    return false;
}

bool names_time(const char *name)
{
    static const char *const words[] = {
        "frame",    "frames", "len", "length", "samples",   "seq", "seqlen",
        "sequence", "steps",  "t",   "time",   "timesteps", NULL,
    };
    return has_word(name, words);
}

bool names_batch(const char *name)
{
    static const char *const words[] = {"b", "batch", "batchsize", "bs", "rows", NULL};
    return has_word(name, words);
}
