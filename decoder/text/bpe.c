/* Byte-pair encoding: from characters, merge the pair of the lowest rank until none is left. */
#include <stdlib.h>

#include "decoder/status.h"
#include "decoder/text/byte_level.h"
#include "decoder/text/component.h"
#include "decoder/text/subword.h"
#include "decoder/text/unicode.h"

#define NOWHERE SIZE_MAX

/* ---- Rules ---- */

typedef struct merge_rule {
    uint64_t pair; /* 0 in an empty slot */
    uint32_t rank;
    uint32_t id;
} merge_rule;

static uint64_t pair_of(int64_t left, int64_t right)
{
    return (uint64_t)(left + 1) << 32 | (uint64_t)right;
}

/* The pair's slot, or the empty one that it would have. */
static merge_rule *find_rule(const subword_model *model, uint64_t pair)
{
    for (size_t i = (size_t)((pair * UINT64_C(0x9E3779B97F4A7C15)) >> 37);; i++) {
        merge_rule *rule = &model->merges[i & (model->merge_capacity - 1)];
        if (rule->pair == 0 || rule->pair == pair) {
            return rule;
        }
    }
}

typedef struct rule_reader {
    const subword_model *model;
    json_scanner *scanner;
    text_buffer left;
    text_buffer right;
    text_buffer joined;
    merge_rule *rules;
    size_t count;
    size_t capacity;
} rule_reader;

static weft_status add_rule(rule_reader *reader, weft_string left, weft_string right)
{
    const subword_model *model = reader->model;
    size_t dropped = string_starts(right, model->prefix) ? model->prefix.length : 0;
    buffer_empty(&reader->joined);
    buffer_add(&reader->joined, left);
    buffer_add(&reader->joined, string_from(right, dropped));

    const weft_string tokens[] = {left, right, buffer_text(&reader->joined)};
    int64_t ids[3];
    for (size_t i = 0; i < 3; i++) {
        ids[i] = vocabulary_find(model->vocabulary, tokens[i]);
        if (ids[i] < 0) {
            return weft_fail(WEFT_ERROR_CONFIG, "merge %zu needs \"%.*s\", which is not in vocab",
                             reader->count + 1, (int)tokens[i].length, tokens[i].bytes);
        }
    }
    if (reader->count == UINT32_MAX ||
        !array_reserve(&reader->rules, &reader->capacity, reader->count + 1, sizeof(merge_rule))) {
        return out_of_memory();
    }
    reader->rules[reader->count] =
        (merge_rule){pair_of(ids[0], ids[1]), (uint32_t)reader->count, (uint32_t)ids[2]};
    reader->count++;
    return WEFT_OK;
}

/* ["a", "b"], or in older files "a b". */
static weft_status read_rule(rule_reader *reader)
{
    json_scanner *scanner = reader->scanner;
    if (scanner_peek(scanner) == '[') {
        scanner_expect(scanner, '[');
        weft_string left = scanner_string(scanner, &reader->left);
        scanner_expect(scanner, ',');
        weft_string right = scanner_string(scanner, &reader->right);
        scanner_expect(scanner, ']');
        return scanner->failed ? WEFT_OK : add_rule(reader, left, right);
    }
    weft_string line = scanner_string(scanner, &reader->left);
    const char *space = memchr(line.bytes, ' ', line.length);
    if (space == NULL) {
        return weft_fail(WEFT_ERROR_CONFIG, "merge %zu is not a pair", reader->count + 1);
    }
    size_t middle = (size_t)(space - line.bytes);
    return string_starts(line, string_of("#version"))
               ? WEFT_OK
               : add_rule(reader, string_part(line, 0, middle), string_from(line, middle + 1));
}

static weft_status read_rules(subword_model *model, rule_reader *reader)
{
    json_scanner *scanner = reader->scanner;
    for (size_t i = 0; scanner->at != NULL && scanner_has_item(scanner, "[]", i); i++) {
        TRY(read_rule(reader));
    }
    if (scanner->at == NULL || scanner->failed) {
        return weft_fail(WEFT_ERROR_CONFIG, "\"merges\" is not a list of pairs");
    }
    model->merge_capacity = 2;
    while (model->merge_capacity / 2 < reader->count) {
        model->merge_capacity *= 2;
    }
    model->merges = calloc(model->merge_capacity, sizeof *model->merges);
    if (model->merges == NULL) {
        return out_of_memory();
    }
    for (size_t i = 0; i < reader->count; i++) {
        *find_rule(model, reader->rules[i].pair) = reader->rules[i];
    }
    return WEFT_OK;
}

/* ---- The queue: a binary heap, so that a long word takes n log n ---- */

typedef struct candidate {
    const merge_rule *rule;
    size_t place; /* of the left symbol */
} candidate;

typedef struct symbol {
    int64_t id; /* -1 once it has merged into the one before */
    size_t previous;
    size_t next;
} symbol;

typedef struct merging {
    const subword_model *model;
    symbol *symbols;
    candidate *queue;
    size_t queued;
} merging;

static bool comes_first(candidate one, candidate other)
{
    return one.rule->rank != other.rule->rank ? one.rule->rank < other.rule->rank
                                              : one.place < other.place;
}

/* The rule for the symbol at `place` and the next one, or NULL. */
static const merge_rule *rule_at(const merging *work, size_t place)
{
    const symbol *left = place != NOWHERE ? &work->symbols[place] : NULL;
    if (left == NULL || left->id < 0 || left->next == NOWHERE) {
        return NULL;
    }
    const merge_rule *rule =
        find_rule(work->model, pair_of(left->id, work->symbols[left->next].id));
    return rule->pair != 0 ? rule : NULL;
}

static void enqueue(merging *work, size_t place)
{
    candidate added = {rule_at(work, place), place};
    if (added.rule == NULL) {
        return;
    }
    size_t at = work->queued++;
    for (; at > 0 && comes_first(added, work->queue[(at - 1) / 2]); at = (at - 1) / 2) {
        work->queue[at] = work->queue[(at - 1) / 2];
    }
    work->queue[at] = added;
}

static candidate dequeue(merging *work)
{
    candidate *queue = work->queue;
    candidate first = queue[0];
    candidate last = queue[--work->queued];
    size_t at = 0;
    for (size_t child = 1; child < work->queued; child = 2 * at + 1) {
        child += child + 1 < work->queued && comes_first(queue[child + 1], queue[child]);
        if (!comes_first(queue[child], last)) {
            break;
        }
        queue[at] = queue[child];
        at = child;
    }
    queue[at] = last;
    return first;
}

/* ---- Words ---- */

static void merge_all(merging *work, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        enqueue(work, i);
    }
    while (work->queued > 0) {
        candidate best = dequeue(work);
        const merge_rule *now = rule_at(work, best.place);
        if (now == NULL || now->id != best.rule->id) {
            continue;
        }
        symbol *left = &work->symbols[best.place];
        symbol *right = &work->symbols[left->next];
        *left = (symbol){now->id, left->previous, right->next};
        right->id = -1;
        if (left->next != NOWHERE) {
            work->symbols[left->next].previous = best.place;
        }
        enqueue(work, left->previous);
        enqueue(work, best.place);
    }
}

/* The character from `start` to `end`, as the vocabulary would have it there. */
static weft_string spell(const subword_model *model, weft_string word, size_t start, size_t end,
                         text_buffer *spelling)
{
    if (model->prefix.length == 0 && model->suffix.length == 0) {
        return string_part(word, start, end);
    }
    buffer_empty(spelling);
    buffer_add(spelling, start > 0 ? model->prefix : string_of(""));
    buffer_add(spelling, string_part(word, start, end));
    buffer_add(spelling, end == word.length ? model->suffix : string_of(""));
    return buffer_text(spelling);
}

/* Without a token for the unknown, an unknown character is left out. */
static void find_characters(const subword_model *model, weft_string word, subword_scratch *scratch)
{
    id_buffer *ids = &scratch->ids;
    bool owes_unknown = false;
    ids->count = 0;
    for (size_t at = 0; at < word.length;) {
        size_t start = at;
        (void)unicode_next(word, &at);
        weft_string character = spell(model, word, start, at, &scratch->spelling);
        int64_t id = vocabulary_find(model->vocabulary, character);
        if (id < 0 && model->falls_back_to_bytes &&
            byte_tokens_add(model->vocabulary, character, ids)) {
            continue;
        }
        if (owes_unknown && (id >= 0 || !model->fuses_unknown)) {
            id_buffer_add(ids, model->unknown_id);
        }
        if (id >= 0) {
            id_buffer_add(ids, id);
        }
        owes_unknown = id < 0 && model->unknown_id >= 0;
    }
    if (owes_unknown) {
        id_buffer_add(ids, model->unknown_id);
    }
}

static weft_status encode(const subword_model *model, weft_string word, subword_scratch *scratch,
                          id_buffer *ids)
{
    int64_t whole = model->takes_whole_words ? vocabulary_find(model->vocabulary, word) : -1;
    if (whole >= 0) {
        id_buffer_add(ids, whole);
        return WEFT_OK;
    }
    find_characters(model, word, scratch);

    /* A merge takes one candidate from the queue, and adds two at most. */
    size_t count = scratch->ids.count;
    if (!array_reserve(&scratch->places, &scratch->place_capacity, count, sizeof(symbol)) ||
        !array_reserve(&scratch->queue, &scratch->queue_capacity, 2 * count, sizeof(candidate))) {
        return out_of_memory();
    }
    merging work = {model, scratch->places, scratch->queue, 0};
    for (size_t i = 0; i < count; i++) {
        work.symbols[i] =
            (symbol){scratch->ids.ids[i], i > 0 ? i - 1 : NOWHERE, i + 1 < count ? i + 1 : NOWHERE};
    }
    merge_all(&work, count);
    for (size_t i = 0; i < count; i = work.symbols[i].next) {
        id_buffer_add(ids, work.symbols[i].id);
    }
    return WEFT_OK;
}

weft_status bpe_read(subword_model *model, subword_source *source)
{
    if (json_number_value(json_object_get(source->fields, "dropout")) != 0) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED, "dropout is not supported; set it to null");
    }
    model->suffix = field_text(source->fields, "end_of_word_suffix", "");
    model->fuses_unknown = field_flag(source->fields, "fuse_unk", false);
    model->takes_whole_words = field_flag(source->fields, "ignore_merges", false);
    model->encode = encode;

    rule_reader reader = {.model = model, .scanner = &source->merges};
    weft_status status = read_rules(model, &reader);
    free(reader.rules);
    status = buffer_close(&reader.left, status);
    status = buffer_close(&reader.right, status);
    return buffer_close(&reader.joined, status);
}
