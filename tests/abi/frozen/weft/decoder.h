/*
 * Weft's decoder: text or audio in, text out.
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
 * [decoder] section, a folder that holds such a weft.ini, a Hugging Face export or a bundle. An INI
 * file stands in place of $WEFT_CONFIG, which applies to the others. The caller frees `*options`.
 */
WEFT_EXPORT weft_status weft_decoder_read_options(const char *path, weft_options **options);

/* Loads what the [decoder] section in force describes, and keeps no `options`. The caller frees it.
 */
WEFT_EXPORT weft_status weft_decoder_open(const weft_options *options, weft_decoder **decoder);

/*
 * Checks that this decoder opens, and saves its settings and files as one bundle. At every moment,
 * and after any failure, `path` holds the whole old file or the whole new one.
 */
WEFT_EXPORT weft_status weft_decoder_bundle(const weft_options *options, const char *path);

/* No run may be in progress. Results stay valid. */
WEFT_EXPORT void weft_decoder_free(weft_decoder *decoder);

typedef enum weft_input_kind {
    WEFT_TAKES_TEXT = 0,    /* or ids */
    WEFT_TAKES_AUDIO = 1,   /* or its features */
    WEFT_TAKES_FEATURES = 2 /* a speech model that has no preprocessor */
} weft_input_kind;

/* What this decoder's requests must bring. */
WEFT_EXPORT weft_input_kind weft_decoder_takes(const weft_decoder *decoder);

/* A token that is now certain to be in the best hypothesis. Valid during the callback. */
typedef struct weft_token {
    size_t size;
    int64_t id;       /* -1 in a call that only brings progress, or text that was held back */
    const char *text; /* whole UTF-8 characters, possibly none; together they are the final text */
    double progress;  /* the part of a recording that is done, from 0 to 1; else 0 */
} weft_token;

/* Returns other than 0 to cancel. */
typedef int weft_token_fn(void *user, const weft_token *token);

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
    weft_token_fn *on_token;
    void *token_user;

    const char *prefix;        /* text that every hypothesis begins with; it is not scored */
    const int64_t *prefix_ids; /* the same where `prefix` is NULL */
    size_t prefix_count;
    const int64_t *shortlist; /* the only ids that may be generated, besides the end tokens */
    size_t shortlist_count;
    const char *const *stop; /* texts that end a hypothesis, as the key does. Ends with NULL */

    const char *audio_path; /* in place of text: a file that libsndfile reads */
    const void *audio;      /* or the bytes of such a file */
    size_t audio_size;
    const float *samples; /* or one channel of samples, from -1 to 1 */
    size_t sample_count;
    size_t sample_rate;
    const weft_value *features; /* or what the encoder takes, float32 [frames, width] */

    /*
     * A key of the search and its value in turn, such as "top_p" and "0.9". Ends with NULL. A field
     * above that is set wins over its key.
     */
    const char *const *settings;
} weft_request;

/*
 * How large a search the request's settings come to, over the decoder's: its beams, which are 1 for
 * samples, its results, and a bound on the tokens of each. The request's input is not read.
 */
WEFT_EXPORT weft_status weft_decoder_extent(const weft_decoder *decoder,
                                            const weft_request *request, size_t *beams,
                                            size_t *n_best, size_t *max_new_tokens);

/* A stretch of a recording. */
typedef struct weft_segment {
    size_t size;
    double start; /* in seconds */
    double end;
    const char *text;
} weft_segment;

typedef enum weft_ending {
    WEFT_ENDED_BY_MODEL = 0,  /* at an end token that it chose, or at the end of a recording */
    WEFT_ENDED_BY_LENGTH = 1, /* at max_new_tokens, max_length or the model's last position */
    WEFT_ENDED_BY_STOP = 2 /* `text` ends before the stop, and `tokens` with the one that made it */
} weft_ending;

typedef struct weft_hypothesis {
    size_t size;
    weft_ending ending;
    const char *text; /* without the end token; decimal ids if there is no target vocabulary */
    size_t token_count;
    const int64_t *tokens; /* any prefix, then the generated ids and any end token */
    double score;          /* the sum over the generated ids, by their number ^ length_penalty */
    size_t attention_width;
    const float *attention; /* [token_count, attention_width], or NULL unless it was wanted */
    size_t segment_count;   /* 0 without timestamps */
    const weft_segment *const *segments;
} weft_hypothesis;

typedef struct weft_result {
    size_t size;
    size_t hypothesis_count;                  /* at most n_best, and 0 for an empty input */
    const weft_hypothesis *const *hypotheses; /* the best first */
    const char *language;                     /* of a recording, such as "en"; or NULL */
    size_t input_token_count;                 /* with those that frame it; 0 for a recording */
    double duration;                          /* of a recording, in seconds; else 0 */
} weft_result;

/* Finds the best outputs. `request` need not outlive the call. The caller frees `*result`. */
WEFT_EXPORT weft_status weft_decoder_run(weft_decoder *decoder, const weft_request *request,
                                         weft_result **result);

/*
 * The same for several requests, which share steps where they can and may run in any order. If one
 * fails or is cancelled, all results are NULL, and the message names it, counted from 1, or the
 * first of those that shared the failing step.
 */
WEFT_EXPORT weft_status weft_decoder_run_batch(weft_decoder *decoder,
                                               const weft_request *const *requests, size_t count,
                                               weft_result **results);
WEFT_EXPORT void weft_result_free(weft_result *result);

/*
 * Gives a further request, which must last until it is done, or NULL for none. It may block only if
 * `is_idle`: then no request is in progress, and NULL ends the serving.
 */
typedef const weft_request *weft_request_fn(void *user, int is_idle);

/*
 * Is called once for each request, which gets no callback after that. The callee frees `result`.
 * After a failure that is NULL, and weft_last_error() has the request's message.
 */
typedef void weft_done_fn(void *user, const weft_request *request, weft_status status,
                          weft_result *result);

/*
 * Runs requests as they arrive, on the calling thread, which also makes all callbacks. Between
 * steps it asks `next` for more, until batch_size are in progress. They join the running steps
 * where they can, and otherwise take turns. Each gets the result that it would get alone, and one
 * that fails or is cancelled ends alone. The call itself fails only for a NULL argument.
 */
WEFT_EXPORT weft_status weft_decoder_serve(weft_decoder *decoder, weft_request_fn *next,
                                           weft_done_fn *done, void *user);

#ifdef __cplusplus
}
#endif

#endif /* WEFT_DECODER_H */
