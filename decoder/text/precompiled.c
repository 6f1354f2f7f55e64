#include "decoder/text/precompiled.h"

#include <utf8proc.h>

#include "decoder/status.h"
#include "decoder/text/unicode.h"

#define UNIT_BYTES 4

/* Longer clusters are looked up a character at a time. */
#define MOST_CLUSTER_BYTES 5

static bool decode_base64(weft_string text, text_buffer *bytes)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uint32_t bits = 0;
    unsigned held = 0;
    for (size_t i = 0; i < text.length && text.bytes[i] != '='; i++) {
        const char *digit = memchr(digits, text.bytes[i], sizeof digits - 1);
        if (digit == NULL) {
            return false;
        }
        bits = bits << 6 | (uint32_t)(digit - digits);
        held += 6;
        if (held >= 8) {
            held -= 8;
            char byte = (char)(bits >> held);
            buffer_add(bytes, (weft_string){&byte, 1});
        }
    }
    return true;
}

static uint32_t little_endian(const char *bytes)
{
    const uint8_t *at = (const uint8_t *)bytes;
    return at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16 | (uint32_t)at[3] << 24;
}

static weft_string texts_of(const character_map *map)
{
    return string_from(buffer_text(&map->data), (1 + map->unit_count) * UNIT_BYTES);
}

weft_status character_map_read(character_map *map, weft_string base64)
{
    bool is_whole = decode_base64(base64, &map->data);
    if (map->data.failed) {
        return out_of_memory();
    }
    is_whole = is_whole && map->data.length >= UNIT_BYTES;
    map->unit_count = is_whole ? little_endian(map->data.bytes) / UNIT_BYTES : 0;
    if (!is_whole || map->unit_count >= map->data.length / UNIT_BYTES ||
        unicode_check(texts_of(map)) != WEFT_OK) {
        return weft_fail(WEFT_ERROR_CONFIG, "precompiled_charsmap is damaged");
    }
    return WEFT_OK;
}

/* Past the end lies a unit that is no byte's and whose value is no text's. */
static uint32_t unit_at(const character_map *map, size_t index)
{
    return index < map->unit_count ? little_endian(map->data.bytes + (1 + index) * UNIT_BYTES)
                                   : UINT32_MAX;
}

/* A unit has its byte in bits 0-7, whether a key ends there in bit 8, and then this. */
static size_t children_offset(uint32_t unit)
{
    return (size_t)(unit >> 10) << (unit & 0x200 ? 8 : 0);
}

/* What the shortest key that begins `text` maps to, or NULL. */
static const char *look_up(const character_map *map, weft_string text)
{
    size_t node = children_offset(unit_at(map, 0));
    for (size_t i = 0; i < text.length; i++) {
        node ^= (uint8_t)text.bytes[i];
        uint32_t unit = unit_at(map, node);
        if ((unit & 0x800000FF) != (uint8_t)text.bytes[i]) {
            return NULL;
        }
        node ^= children_offset(unit);
        if (unit & 0x100) {
            weft_string texts = texts_of(map);
            size_t start = unit_at(map, node) & 0x7FFFFFFF;
            bool is_text = start < texts.length && (texts.bytes[start] & 0xC0) != 0x80;
            return is_text ? texts.bytes + start : NULL;
        }
    }
    return NULL;
}

static void map_cluster(const character_map *map, weft_string cluster, text_buffer *mapped)
{
    const char *whole = cluster.length <= MOST_CLUSTER_BYTES ? look_up(map, cluster) : NULL;
    if (whole != NULL) {
        buffer_add(mapped, string_of(whole));
        return;
    }
    for (size_t at = 0; at < cluster.length;) {
        size_t start = at;
        (void)unicode_next(cluster, &at);
        weft_string character = string_part(cluster, start, at);
        const char *found = look_up(map, character);
        buffer_add(mapped, found != NULL ? string_of(found) : character);
    }
}

/* It goes by grapheme clusters, as the `tokenizers` library does and SentencePiece does not. */
void character_map_apply(const character_map *map, weft_string text, text_buffer *mapped)
{
    utf8proc_int32_t state = 0;
    int32_t previous = 0;
    size_t start = 0;
    for (size_t at = 0; at < text.length;) {
        size_t end = at;
        int32_t character = unicode_next(text, &at);
        if (end > 0 && utf8proc_grapheme_break_stateful(previous, character, &state)) {
            map_cluster(map, string_part(text, start, end), mapped);
            start = end;
        }
        previous = character;
    }
    map_cluster(map, string_from(text, start), mapped);
}
