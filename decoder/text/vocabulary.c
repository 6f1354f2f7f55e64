#include "decoder/text/vocabulary.h"

#include <inttypes.h>
#include <stdlib.h>

#include "decoder/status.h"

/* Each spelling has a NUL before it, so a start of 0 means that there is none. */
typedef struct spelling_place {
    uint32_t start;
    uint32_t length;
} spelling_place;

typedef struct token_slot {
    spelling_place place;
    uint32_t hash;
    uint32_t id;
} token_slot;

static weft_string spelling_at(const token_vocabulary *vocabulary, spelling_place place)
{
    return (weft_string){vocabulary->spellings.bytes + place.start, place.length};
}

/* FNV-1a. */
static uint32_t hash_of(weft_string token)
{
    uint32_t hash = 2166136261U;
    for (size_t i = 0; i < token.length; i++) {
        hash = (hash ^ (uint8_t)token.bytes[i]) * 16777619U;
    }
    return hash ^ (hash >> 15);
}

/* The slot that holds `token`, or the empty one that would. */
static token_slot *find_slot(const token_vocabulary *vocabulary, weft_string token, uint32_t hash)
{
    for (size_t i = hash;; i++) {
        token_slot *slot = &vocabulary->slots[i & (vocabulary->slot_count - 1)];
        if (slot->place.start == 0 ||
            (slot->hash == hash && string_equal(spelling_at(vocabulary, slot->place), token))) {
            return slot;
        }
    }
}

static bool reserve_slot(token_vocabulary *vocabulary)
{
    size_t old_count = vocabulary->slot_count;
    if (vocabulary->slots_used < old_count / 2) {
        return true;
    }
    size_t count = old_count > 0 ? 2 * old_count : 64;
    token_slot *old = vocabulary->slots;
    token_slot *slots = calloc(count, sizeof *slots);
    if (slots == NULL) {
        return false;
    }
    vocabulary->slots = slots;
    vocabulary->slot_count = count;
    for (size_t i = 0; i < old_count; i++) {
        if (old[i].place.start != 0) {
            *find_slot(vocabulary, spelling_at(vocabulary, old[i].place), old[i].hash) = old[i];
        }
    }
    free(old);
    return true;
}

weft_status vocabulary_add(token_vocabulary *vocabulary, weft_string token, int64_t id)
{
    if (id < 0 || id >= VOCABULARY_MOST_IDS) {
        return weft_fail(WEFT_ERROR_CONFIG, "the id %" PRId64 " is not from 0 to %d", id,
                         VOCABULARY_MOST_IDS - 1);
    }
    text_buffer *spellings = &vocabulary->spellings;
    buffer_add_character(spellings, '\0');
    spelling_place place = {(uint32_t)spellings->length, (uint32_t)token.length};
    buffer_add(spellings, token);
    if (spellings->failed || spellings->length > UINT32_MAX || !reserve_slot(vocabulary) ||
        !array_reserve(&vocabulary->by_id, &vocabulary->id_capacity, (size_t)id + 1,
                       sizeof place)) {
        return out_of_memory();
    }
    uint32_t hash = hash_of(token);
    token_slot *slot = find_slot(vocabulary, token, hash);
    vocabulary->slots_used += slot->place.start == 0;
    *slot = (token_slot){place, hash, (uint32_t)id};
    vocabulary->by_id[id] = place;
    if ((size_t)id >= vocabulary->size) {
        vocabulary->size = (size_t)id + 1;
    }
    return WEFT_OK;
}

void vocabulary_clear(token_vocabulary *vocabulary)
{
    free(vocabulary->spellings.bytes);
    free(vocabulary->by_id);
    free(vocabulary->slots);
    *vocabulary = (token_vocabulary){0};
}

int64_t vocabulary_find(const token_vocabulary *vocabulary, weft_string token)
{
    if (vocabulary->slot_count == 0) {
        return -1;
    }
    const token_slot *slot = find_slot(vocabulary, token, hash_of(token));
    return slot->place.start != 0 ? (int64_t)slot->id : -1;
}

weft_string vocabulary_token(const token_vocabulary *vocabulary, int64_t id)
{
    if (id < 0 || (uint64_t)id >= vocabulary->size || vocabulary->by_id[id].start == 0) {
        return (weft_string){0};
    }
    return spelling_at(vocabulary, vocabulary->by_id[id]);
}
