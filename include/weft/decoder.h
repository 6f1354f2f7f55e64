/*
 * Weft's decoder: beam search over an encoder and a step model, or an ensemble of them.
 *
 * Errors, ownership and structs follow the rules at the top of weft.h. The keys of a [decoder]
 * section say which models there are and what their inputs and outputs mean.
 */
#ifndef WEFT_DECODER_H
#define WEFT_DECODER_H

#include <weft/weft.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Loaded models and vocabularies. A decoder never changes, so many threads may run it at once. */
typedef struct weft_decoder weft_decoder;

/*
 * Reads the options of a stored decoder, and selects its section. `path` is an INI file with one
 * [decoder] section, or a folder that holds such a weft.ini. The caller frees `*options`.
 */
WEFT_EXPORT weft_status weft_decoder_read_options(const char *path, weft_options **options);

/* Loads what the [decoder] section in force describes. The decoder does not keep `options`. */
WEFT_EXPORT weft_status weft_decoder_open(const weft_options *options, weft_decoder **decoder);

/* No run may be in progress. Results stay valid. */
WEFT_EXPORT void weft_decoder_free(weft_decoder *decoder);

/*
 * One input. Start from {.size = sizeof(weft_request)}: a field that is left zero takes the
 * decoder's setting, and so will the fields that later versions add.
 */
typedef struct weft_request {
    size_t size;
    const char *text;   /* UTF-8; decimal ids if the decoder has no source vocabulary */
    const int64_t *ids; /* the input where `text` is NULL, without the source_end_id */
    size_t id_count;
    size_t beams;
    size_t n_best;
    size_t max_new_tokens;
    size_t want_attention; /* 0 or 1 */
    weft_poll_fn *poll; /* may cancel: called before each model runs, and as by weft_run_poll() */
    void *poll_user;
} weft_request;

typedef struct weft_hypothesis {
    size_t size;
    const char *text; /* without the end token; decimal ids if there is no target vocabulary */
    size_t token_count;
    const int64_t *tokens; /* the generated ids, with the end token if it was reached */
    double score;          /* the sum of the tokens' scores, over token_count ^ length_penalty */
    size_t attention_width;
    const float *attention; /* [token_count, attention_width], or NULL unless it was wanted */
} weft_hypothesis;

typedef struct weft_result {
    size_t size;
    size_t hypothesis_count;                  /* at most n_best, and 0 for an empty input */
    const weft_hypothesis *const *hypotheses; /* the best first */
} weft_result;

/* Searches for the best outputs. `request` need not outlive the call. The caller frees `*result`.
 */
WEFT_EXPORT weft_status weft_decoder_run(weft_decoder *decoder, const weft_request *request,
                                         weft_result **result);
WEFT_EXPORT void weft_result_free(weft_result *result);

#ifdef __cplusplus
}
#endif

#endif /* WEFT_DECODER_H */
