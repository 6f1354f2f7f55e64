/* Unigram: the split of a word whose tokens' scores have the highest sum. */
#include <math.h>

#include "decoder/status.h"
#include "decoder/text/byte_level.h"
#include "decoder/text/component.h"
#include "decoder/text/subword.h"
#include "decoder/text/unicode.h"

/* How much worse than the rarest token an unknown character is. */
#define UNKNOWN_PENALTY 10

/* The best way to reach a byte of the word. */
typedef struct path_end {
    double score;
    size_t length; /* of its last token; 0 while there is no way */
    int64_t id;
    size_t next; /* where the best path goes from here, once that is known */
} path_end;

/* Of two ways that score alike, the one whose last token is longer comes first and stays. */
static void offer(path_end *ends, size_t start, size_t end, int64_t id, double score)
{
    score += ends[start].score;
    if (ends[end].length == 0 || score > ends[end].score) {
        ends[end] = (path_end){.score = score, .length = end - start, .id = id};
    }
}

static void find_paths(const subword_model *model, weft_string word, path_end *ends)
{
    for (size_t next = 0; next < word.length;) {
        size_t start = next;
        (void)unicode_next(word, &next);
        bool is_known = false;
        uint32_t node = TRIE_ROOT;
        int64_t id = -1;
        for (size_t at = start;
             at < word.length && trie_step(&model->trie, &node, word.bytes[at], &id); at++) {
            if (id >= 0) {
                offer(ends, start, at + 1, id, model->scores[id]);
                is_known |= at + 1 == next;
            }
        }
        if (!is_known) {
            offer(ends, start, next, model->unknown_id, model->unknown_score);
        }
    }
}

static weft_status add_unknown(const subword_model *model, weft_string text, id_buffer *ids)
{
    int64_t id = vocabulary_find(model->vocabulary, text);
    if (id >= 0) {
        id_buffer_add(ids, id);
        return WEFT_OK;
    }
    if (model->falls_back_to_bytes && byte_tokens_add(model->vocabulary, text, ids)) {
        return WEFT_OK;
    }
    return subword_add_unknown(model, text, ids);
}

static weft_status encode(const subword_model *model, weft_string word, subword_scratch *scratch,
                          id_buffer *ids)
{
    if (!array_reserve(&scratch->places, &scratch->place_capacity, word.length + 1,
                       sizeof(path_end))) {
        return out_of_memory();
    }
    path_end *ends = memset(scratch->places, 0, (word.length + 1) * sizeof(path_end));
    find_paths(model, word, ends);
    for (size_t end = word.length; end > 0; end -= ends[end].length) {
        ends[end - ends[end].length].next = end;
    }

    /* Unknown characters in a row are one token. */
    size_t start = 0;
    for (size_t at = 0; at < word.length;) {
        at = ends[at].next;
        if (ends[at].id != model->unknown_id) {
            id_buffer_add(ids, ends[at].id);
            start = at;
        } else if (at == word.length || ends[ends[at].next].id != model->unknown_id) {
            TRY(add_unknown(model, string_part(word, start, at), ids));
            start = at;
        }
    }
    return WEFT_OK;
}

weft_status unigram_read(subword_model *model, subword_source *source)
{
    const json_t *unknown = json_object_get(source->fields, "unk_id");
    if (unknown != NULL && !json_is_null(unknown)) {
        TRY(value_need_id(unknown, "unk_id", &model->unknown_id));
    }
    if (model->unknown_id >= (int64_t)model->vocabulary->size) {
        return weft_fail(WEFT_ERROR_CONFIG, "unk_id is not in the vocabulary");
    }
    double lowest = INFINITY;
    for (size_t id = 0; id < model->vocabulary->size; id++) {
        lowest = fmin(lowest, model->scores[id]);
    }
    model->unknown_score = lowest - UNKNOWN_PENALTY;
    model->encode = encode;
    return trie_add_vocabulary(&model->trie, model->vocabulary);
}
