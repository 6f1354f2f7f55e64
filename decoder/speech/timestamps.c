#include "decoder/speech/timestamps.h"

static void forbid(token_mask *mask, int64_t first, int64_t end)
{
    if (first < end) {
        mask->ranges[mask->count++] = (id_range){first, end};
    }
}

/* The last timestamp's id, or -1. */
static int64_t latest(const timestamp_rules *rules, const int64_t *tokens, size_t count)
{
    while (count > 0 && tokens[count - 1] < rules->first) {
        count--;
    }
    return count > 0 ? tokens[count - 1] : -1;
}

void timestamps_mask(const timestamp_rules *rules, const int64_t *generated, size_t count,
                     token_mask *mask)
{
    const int64_t first = rules->first;
    if (count == 0) {
        forbid(mask, 0, first);
        if (rules->latest_first_tick >= 0) {
            forbid(mask, first + rules->latest_first_tick + 1, INT64_MAX);
        }
        return;
    }
    const int64_t last = generated[count - 1];
    if (last >= first && (count == 1 || generated[count - 2] >= first)) {
        /* A segment has begun, and needs text. */
        forbid(mask, first - 1, INT64_MAX);
        return;
    }
    mask->split = first;
    if (last >= first) {
        /* A segment has ended. The next starts no earlier, if there is one. */
        forbid(mask, 0, rules->end_id);
        forbid(mask, first - 1, last);
    } else {
        /* A segment ends later than it began. */
        int64_t begun = latest(rules, generated, count);
        forbid(mask, first - 1, begun >= first ? begun + 1 : first);
    }
}

/* The position of the second timestamp of the first pair from `start` on, or 0. */
static size_t next_border(const timestamp_rules *rules, id_list tokens, size_t start)
{
    for (size_t i = start + 1; i < tokens.count; i++) {
        if (tokens.ids[i - 1] >= rules->first && tokens.ids[i] >= rules->first) {
            return i;
        }
    }
    return 0;
}

window_segment timestamps_segment(const timestamp_rules *rules, id_list tokens, size_t start)
{
    const size_t border = next_border(rules, tokens, start);
    if (border == 0) {
        const int64_t last_tick = latest(rules, tokens.ids, tokens.count) - rules->first;
        return (window_segment){
            .end = tokens.count,
            .start_tick = start > 0 ? tokens.ids[start] - rules->first : 0,
            .end_tick = last_tick > 0 ? last_tick : -1,
            .is_last = true,
            .ends_window = true,
        };
    }
    /* One timestamp after the last text says that no speech follows in this window. */
    const int64_t *tail = tokens.ids + tokens.count - 2;
    const bool is_closed = tail[0] < rules->first && tail[1] >= rules->first;
    const bool is_last = !is_closed && next_border(rules, tokens, border) == 0;
    return (window_segment){
        .end = border + is_last,
        .start_tick = tokens.ids[start] >= rules->first ? tokens.ids[start] - rules->first : 0,
        .end_tick = tokens.ids[border - 1] - rules->first,
        .is_last = is_last,
    };
}
