#include "decoder/result.h"

#include <stdlib.h>
#include <string.h>

#include "decoder/status.h"

/* Copies bytes to `*cursor` and moves it on. Returns where they lie, or NULL if there are none. */
static void *place(char **cursor, const void *bytes, size_t size)
{
    if (size == 0) {
        return NULL;
    }
    *cursor += size;
    return memcpy(*cursor - size, bytes, size);
}

static size_t text_size(const char *text)
{
    return text != NULL ? strlen(text) + 1 : 0;
}

weft_status result_create(size_t most, const char *language, weft_result **result)
{
    *result = calloc(1, sizeof **result + most * sizeof(weft_hypothesis *) + text_size(language));
    if (*result == NULL) {
        return out_of_memory();
    }
    const weft_hypothesis **hypotheses = (const weft_hypothesis **)(*result + 1);
    char *cursor = (char *)(hypotheses + most);
    **result = (weft_result){
        .size = sizeof **result,
        .hypotheses = hypotheses,
        .language = place(&cursor, language, text_size(language)),
    };
    return WEFT_OK;
}

/* One allocation holds a hypothesis and its parts, in order of falling alignment. */
weft_status result_add(weft_result *result, const weft_hypothesis *hypothesis)
{
    const size_t count = hypothesis->segment_count;
    const size_t token_bytes = hypothesis->token_count * sizeof(int64_t);
    const size_t attention_bytes =
        hypothesis->token_count * hypothesis->attention_width * sizeof(float);
    size_t size = sizeof *hypothesis + token_bytes + attention_bytes + text_size(hypothesis->text);
    for (size_t i = 0; i < count; i++) {
        size += sizeof(weft_segment) + sizeof(void *) + text_size(hypothesis->segments[i]->text);
    }
    weft_hypothesis *copy = malloc(size);
    if (copy == NULL) {
        return out_of_memory();
    }
    weft_segment *segments = (weft_segment *)(copy + 1);
    const weft_segment **listed = (const weft_segment **)(segments + count);
    char *cursor = (char *)(listed + count);
    *copy = *hypothesis;
    copy->size = sizeof *copy;
    copy->tokens = place(&cursor, hypothesis->tokens, token_bytes);
    copy->attention = place(&cursor, hypothesis->attention, attention_bytes);
    copy->text = place(&cursor, hypothesis->text, text_size(hypothesis->text));
    copy->segments = count > 0 ? listed : NULL;
    for (size_t i = 0; i < count; i++) {
        segments[i] = *hypothesis->segments[i];
        segments[i].size = sizeof(weft_segment);
        segments[i].text = place(&cursor, segments[i].text, text_size(segments[i].text));
        listed[i] = &segments[i];
    }
    ((const weft_hypothesis **)result->hypotheses)[result->hypothesis_count++] = copy;
    return WEFT_OK;
}

void weft_result_free(weft_result *result)
{
    for (size_t i = 0; result != NULL && i < result->hypothesis_count; i++) {
        free((void *)result->hypotheses[i]);
    }
    free(result);
}
