/* WordPiece: the longest token that fits, again and again. A word with a gap is unknown. */
#include "decoder/status.h"
#include "decoder/text/subword.h"
#include "decoder/text/unicode.h"

static bool is_too_long(const subword_model *model, weft_string word)
{
    size_t count = 0;
    for (size_t at = 0; at < word.length; count++) {
        (void)unicode_next(word, &at);
    }
    return count > model->most_characters;
}

static size_t longest_token(const subword_model *model, weft_string word, size_t at, int64_t *id)
{
    uint32_t node = TRIE_ROOT;
    for (size_t i = 0; at > 0 && i < model->prefix.length; i++) {
        if (!trie_step(&model->trie, &node, model->prefix.bytes[i], id)) {
            return 0;
        }
    }
    return trie_longest(&model->trie, node, string_from(word, at), id);
}

static weft_status encode(const subword_model *model, weft_string word, subword_scratch *scratch,
                          id_buffer *ids)
{
    (void)scratch;
    if (is_too_long(model, word)) {
        return subword_add_unknown(model, word, ids);
    }
    size_t before = ids->count;
    for (size_t at = 0; at < word.length;) {
        int64_t id = 0;
        size_t length = longest_token(model, word, at, &id);
        if (length == 0) {
            ids->count = before;
            return subword_add_unknown(model, word, ids);
        }
        id_buffer_add(ids, id);
        at += length;
    }
    return WEFT_OK;
}

weft_status word_piece_read(subword_model *model, subword_source *source)
{
    const json_t *most = json_object_get(source->fields, "max_input_chars_per_word");
    model->most_characters = json_is_integer(most) ? (size_t)json_integer_value(most) : 100;
    model->encode = encode;
    return trie_add_vocabulary(&model->trie, model->vocabulary);
}
