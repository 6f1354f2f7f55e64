#include "decoder/text/pipeline.h"

#include <stdlib.h>

#include "decoder/status.h"

typedef struct encoding {
    const text_pipeline *pipeline;
    id_buffer *ids;
    text_buffer normal;
    subword_scratch scratch;
} encoding;

static weft_status encode_word(void *user, weft_string word)
{
    encoding *work = user;
    const subword_model *model = &work->pipeline->model;
    return model->encode(model, word, &work->scratch, work->ids);
}

static weft_status encode_stage(encoding *work, text_stage stage, weft_string text, bool is_first);

/* Text in which this stage found no added token. */
static weft_status encode_plain(encoding *work, text_stage stage, weft_string text, bool is_first)
{
    if (text.length == 0) {
        return WEFT_OK;
    }
    if (stage == STAGE_NORMALIZED) {
        return pre_tokenizer_cut(&work->pipeline->cutter, text, is_first, encode_word, work);
    }
    TRY(normalizer_apply(&work->pipeline->normalizer, text, &work->normal));
    return encode_stage(work, STAGE_NORMALIZED, buffer_text(&work->normal), is_first);
}

static bool touches_word(weft_string text, size_t start, size_t end)
{
    return (start > 0 && unicode_is_word(unicode_previous(text, &start))) ||
           (end < text.length && unicode_is_word(unicode_next(text, &end)));
}

/* The leftmost added token wins, and of those the longest. */
static weft_status encode_stage(encoding *work, text_stage stage, weft_string text, bool is_first)
{
    const token_trie *trie = &work->pipeline->added_at[stage];
    size_t done = 0;
    for (size_t at = 0; at < text.length;) {
        int64_t index = 0;
        size_t start = at;
        size_t length = trie_longest(trie, TRIE_ROOT, string_from(text, at), &index);
        at += length > 0 ? length : 1;
        const added_token *token = length > 0 ? &work->pipeline->added[index] : NULL;
        if (token == NULL || token->is_passed_over ||
            (token->is_single_word && touches_word(text, start, at))) {
            continue;
        }
        weft_string before = string_part(text, done, start);
        if (token->strips_left) {
            before.length = unicode_skip_spaces_back(before, before.length);
        }
        TRY(encode_plain(work, stage, before, is_first && done == 0));
        id_buffer_add(work->ids, token->id);
        done = at = token->strips_right ? unicode_skip_spaces(text, at) : at;
    }
    return encode_plain(work, stage, string_from(text, done), is_first && done == 0);
}

static void add_frame(const id_buffer *frame, special_tokens special, id_buffer *ids)
{
    for (size_t i = 0; special == WITH_SPECIAL && i < frame->count; i++) {
        id_buffer_add(ids, frame->ids[i]);
    }
}

weft_status pipeline_encode(const text_pipeline *pipeline, weft_string text, special_tokens special,
                            id_buffer *ids)
{
    encoding work = {.pipeline = pipeline, .ids = ids};
    add_frame(&pipeline->before, special, ids);
    weft_status status = encode_stage(&work, STAGE_RAW, text, true);
    add_frame(&pipeline->after, special, ids);
    return subword_scratch_close(&work.scratch, buffer_close(&work.normal, status));
}

void pipeline_free(text_pipeline *pipeline)
{
    if (pipeline == NULL) {
        return;
    }
    free(pipeline->added);
    for (text_stage stage = 0; stage < STAGE_COUNT; stage++) {
        trie_clear(&pipeline->added_at[stage]);
    }
    normalizer_clear(&pipeline->normalizer);
    pre_tokenizer_clear(&pipeline->cutter);
    subword_clear(&pipeline->model);
    free(pipeline->before.ids);
    free(pipeline->after.ids);
    free(pipeline);
}
