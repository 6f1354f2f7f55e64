/*
 * The parts of an input are a text, a tokenizer_config.json and a tokenizer.json. What loads
 * encodes the text, and decodes those ids and others, at once and as a stream.
 */
#include <stdlib.h>
#include <string.h>

#include "decoder/text/tokenizer.h"
#include "tests/fuzz/fuzz.h"

#define MOST_IDS 64

/* The pieces of a stream add up to the whole text. */
static void stream_ids(const text_tokenizer *tokenizer, const int64_t *ids, size_t count,
                       special_tokens special, const char *whole)
{
    text_stream *stream = NULL;
    REQUIRE(text_stream_open(tokenizer, special, &stream) == WEFT_OK);
    for (size_t i = 0; i <= count; i++) {
        const char *piece = NULL;
        REQUIRE((i < count ? text_stream_push(stream, ids[i], &piece)
                           : text_stream_finish(stream, NULL, 0, &piece)) == WEFT_OK);
        REQUIRE(strncmp(whole, piece, strlen(piece)) == 0);
        whole += strlen(piece);
    }
    REQUIRE(*whole == '\0');
    text_stream_free(stream);
}

static void decode(const text_tokenizer *tokenizer, const int64_t *ids, size_t count,
                   special_tokens special)
{
    char *text = NULL;
    if (fuzz_succeeded(tokenizer_decode(tokenizer, ids, count, special, &text))) {
        stream_ids(tokenizer, ids, count, special, text);
        free(text);
    }
}

static void use(const text_tokenizer *tokenizer, const char *text, special_tokens special)
{
    int64_t *ids = NULL;
    size_t count = 0;
    if (fuzz_succeeded(tokenizer_encode(tokenizer, text, special, &ids, &count))) {
        decode(tokenizer, ids, count, special);
        free(ids);
    }
    int64_t others[MOST_IDS];
    for (count = 0; count < MOST_IDS && text[count] != '\0'; count++) {
        others[count] = (int64_t)((unsigned char)text[count] % (tokenizer_size(tokenizer) + 2));
    }
    decode(tokenizer, others, count, special);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    fuzz_part rest = {bytes, size};
    char *text = fuzz_take_text(&rest, FUZZ_DIVIDER);
    fuzz_part config = fuzz_take(&rest, FUZZ_DIVIDER);
    fuzz_write("tokenizer_config.json", config.bytes, config.size);
    fuzz_write("tokenizer.json", rest.bytes, rest.size);

    text_tokenizer *tokenizer = NULL;
    if (fuzz_succeeded(tokenizer_open(&(tokenizer_source){.path = "tokenizer.json"}, &tokenizer))) {
        use(tokenizer, text, WITH_SPECIAL);
        use(tokenizer, text, WITHOUT_SPECIAL);
        tokenizer_free(tokenizer);
    }
    free(text);
    return 0;
}
