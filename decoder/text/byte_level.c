#include "decoder/text/byte_level.h"

#include <stdio.h>
#include <stdlib.h>

#include "decoder/text/unicode.h"

/* The bytes that do not print in Latin-1 take the characters from U+0100 on, in this order. */
static const struct {
    int32_t byte;
    int32_t character;
    int32_t count;
} moved[] = {{0x00, 0x100, 33}, {0x7F, 0x121, 34}, {0xAD, 0x143, 1}};

#define MOVED_COUNT (sizeof moved / sizeof *moved)

static int32_t character_of(int32_t byte)
{
    for (size_t i = 0; i < MOVED_COUNT; i++) {
        if (byte >= moved[i].byte && byte < moved[i].byte + moved[i].count) {
            return moved[i].character + byte - moved[i].byte;
        }
    }
    return byte;
}

static int32_t byte_of(int32_t character)
{
    for (size_t i = 0; i < MOVED_COUNT; i++) {
        if (character >= moved[i].character && character < moved[i].character + moved[i].count) {
            return moved[i].byte + character - moved[i].character;
        }
    }
    return character < 0x100 && character_of(character) == character ? character : -1;
}

void byte_level_spell(weft_string text, text_buffer *spelt)
{
    for (size_t i = 0; i < text.length; i++) {
        buffer_add_character(spelt, character_of((uint8_t)text.bytes[i]));
    }
}

void byte_level_read(weft_string token, text_buffer *bytes)
{
    for (size_t at = 0; at < token.length;) {
        if (byte_of(unicode_next(token, &at)) < 0) {
            buffer_add(bytes, token);
            return;
        }
    }
    for (size_t at = 0; at < token.length;) {
        char byte = (char)byte_of(unicode_next(token, &at));
        buffer_add(bytes, (weft_string){&byte, 1});
    }
}

int byte_token_read(weft_string token)
{
    if (token.length != 6 || !string_starts(token, string_of("<0x")) || token.bytes[5] != '>' ||
        strspn(token.bytes + 3, "0123456789ABCDEFabcdef") != 2) {
        return -1;
    }
    return (int)strtol(token.bytes + 3, NULL, 16);
}

bool byte_tokens_add(const token_vocabulary *vocabulary, weft_string text, id_buffer *ids)
{
    size_t before = ids->count;
    for (size_t i = 0; i < text.length; i++) {
        char token[8];
        (void)snprintf(token, sizeof token, "<0x%02X>", (uint8_t)text.bytes[i]);
        int64_t id = vocabulary_find(vocabulary, string_of(token));
        if (id < 0) {
            ids->count = before;
            return false;
        }
        id_buffer_add(ids, id);
    }
    return true;
}
