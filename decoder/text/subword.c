#include "decoder/text/subword.h"

#include <stdlib.h>

#include "decoder/status.h"
#include "decoder/text/component.h"

/* {"token": id, ...} */
static weft_status read_ids(subword_model *model, json_scanner *scanner, text_buffer *spare)
{
    for (size_t i = 0; scanner_has_item(scanner, "{}", i); i++) {
        weft_string token = scanner_string(scanner, spare);
        scanner_expect(scanner, ':');
        double id = scanner_number(scanner);
        if (id < 0 || id >= VOCABULARY_MOST_IDS || id != (double)(int64_t)id) {
            return weft_fail(WEFT_ERROR_CONFIG, "\"%.*s\" has no id from 0 to %d",
                             (int)token.length, token.bytes, VOCABULARY_MOST_IDS - 1);
        }
        TRY(vocabulary_add(model->vocabulary, token, (int64_t)id));
    }
    return WEFT_OK;
}

/* [["token", score], ...] */
static weft_status read_scores(subword_model *model, json_scanner *scanner, text_buffer *spare)
{
    size_t capacity = 0;
    for (size_t id = 0; scanner_has_item(scanner, "[]", id); id++) {
        if (!array_reserve(&model->scores, &capacity, id + 1, sizeof *model->scores)) {
            return out_of_memory();
        }
        scanner_expect(scanner, '[');
        TRY(vocabulary_add(model->vocabulary, scanner_string(scanner, spare), (int64_t)id));
        scanner_expect(scanner, ',');
        model->scores[id] = scanner_number(scanner);
        scanner_expect(scanner, ']');
    }
    return WEFT_OK;
}

static weft_status read_vocabulary(subword_model *model, json_scanner *scanner, bool has_scores)
{
    text_buffer spare = {0};
    weft_status status = WEFT_OK;
    if (scanner->at != NULL) {
        status = (has_scores ? read_scores : read_ids)(model, scanner, &spare);
    }
    TRY(buffer_close(&spare, status));
    if (scanner->failed || model->vocabulary->size == 0) {
        return weft_fail(WEFT_ERROR_CONFIG, "\"vocab\" is not a list of tokens and their %s",
                         has_scores ? "scores" : "ids");
    }
    return WEFT_OK;
}

static weft_status encode_whole_word(const subword_model *model, weft_string word,
                                     subword_scratch *scratch, id_buffer *ids)
{
    (void)scratch;
    int64_t id = vocabulary_find(model->vocabulary, word);
    if (id < 0) {
        return subword_add_unknown(model, word, ids);
    }
    id_buffer_add(ids, id);
    return WEFT_OK;
}

static weft_status word_level_read(subword_model *model, subword_source *source)
{
    (void)source;
    model->encode = encode_whole_word;
    return WEFT_OK;
}

/* The oldest files do not name the type. */
static const char *implied_type(const subword_source *source)
{
    if (source->merges.at != NULL) {
        return "BPE";
    }
    if (json_object_get(source->fields, "unk_id") != NULL) {
        return "Unigram";
    }
    bool has_prefix = json_object_get(source->fields, "continuing_subword_prefix") != NULL;
    return has_prefix ? "WordPiece" : "WordLevel";
}

weft_status subword_read(subword_model *model, subword_source *source)
{
    static const struct {
        const char *name;
        weft_status (*read)(subword_model *model, subword_source *source);
    } kinds[] = {{"BPE", bpe_read},
                 {"Unigram", unigram_read},
                 {"WordLevel", word_level_read},
                 {"WordPiece", word_piece_read}};
    weft_string type = field_text(source->fields, "type", implied_type(source));
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if (!string_equal(type, string_of(kinds[i].name))) {
            continue;
        }
        TRY(read_vocabulary(model, &source->vocabulary, kinds[i].read == unigram_read));
        weft_string unknown = field_text(source->fields, "unk_token", "");
        model->unknown_id = unknown.length > 0 ? vocabulary_find(model->vocabulary, unknown) : -1;
        model->falls_back_to_bytes = field_flag(source->fields, "byte_fallback", false);
        model->prefix = field_text(source->fields, "continuing_subword_prefix", "");
        return failing_in(kinds[i].name, kinds[i].read(model, source));
    }
    return weft_fail(WEFT_ERROR_UNSUPPORTED, "the type \"%s\" is not supported", type.bytes);
}

void subword_clear(subword_model *model)
{
    trie_clear(&model->trie);
    free(model->merges);
    free(model->scores);
}

weft_status subword_scratch_close(subword_scratch *scratch, weft_status status)
{
    free(scratch->ids.ids);
    free(scratch->places);
    free(scratch->queue);
    return buffer_close(&scratch->spelling, scratch->ids.failed ? out_of_memory() : status);
}

weft_status subword_add_unknown(const subword_model *model, weft_string text, id_buffer *ids)
{
    if (model->unknown_id < 0) {
        return weft_fail(WEFT_ERROR_ARGUMENT,
                         "\"%.*s\" is not in the vocabulary, which has no token for the unknown",
                         (int)(text.length < 100 ? text.length : 100), text.bytes);
    }
    id_buffer_add(ids, model->unknown_id);
    return WEFT_OK;
}
