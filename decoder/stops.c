#include "decoder/stops.h"

#include "decoder/status.h"
#include "decoder/text/unicode.h"

weft_status stops_add(stop_list *stops, const char *text)
{
    TRY(failing_in("stop", unicode_check(string_of(text))));
    if (*text != '\0') {
        buffer_add(stops, (weft_string){text, strlen(text) + 1});
    }
    return stops->failed ? out_of_memory() : WEFT_OK;
}

weft_status stops_add_escaped(stop_list *stops, const char *item)
{
    text_buffer text = {0};
    for (const char *at = item; *at != '\0'; at++) {
        const bool escapes = at[0] == '\\' && (at[1] == 'n' || at[1] == '\\');
        at += escapes;
        buffer_add(&text, (weft_string){escapes && *at == 'n' ? "\n" : at, 1});
    }
    return buffer_close(&text, stops_add(stops, buffer_text(&text).bytes));
}

size_t stops_find(const stop_list *stops, weft_string text, size_t from)
{
    size_t first = text.length;
    for (size_t at = 0; at < stops->length && from < text.length;) {
        const weft_string stop = string_of(stops->bytes + at);
        const char *found = memmem(text.bytes + from, text.length - from, stop.bytes, stop.length);
        if (found != NULL && (size_t)(found - text.bytes) < first) {
            first = (size_t)(found - text.bytes);
        }
        at += stop.length + 1;
    }
    return first;
}

size_t stops_find_possible(const stop_list *stops, weft_string text, size_t from)
{
    size_t first = stops_find(stops, text, from);
    for (size_t at = 0; at < stops->length;) {
        const weft_string stop = string_of(stops->bytes + at);
        for (size_t start = from; start < first; start++) {
            if (string_starts(stop, string_from(text, start))) {
                first = start;
            }
        }
        at += stop.length + 1;
    }
    return first;
}
