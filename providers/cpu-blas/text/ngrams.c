/*
 * TfIdfVectorizer: counts the n-grams of each row that are in a pool. A token is looked up once,
 * and an n-gram then by the bytes of its tokens' numbers.
 */
#include "providers/cpu-blas/text/text.h"

typedef enum ngram_weighting {
    BY_COUNT,
    BY_WEIGHT,
    BY_BOTH
} ngram_weighting;

typedef struct ngram_pool {
    size_t weighting;
    int64_t shortest;
    int64_t longest;
    int64_t most_skipped;
    dictionary tokens;
    dictionary ngrams;
    const int64_t *columns; /* of each n-gram */
    float *weights;
    int64_t width;
} ngram_pool;

static const char *supports_ngrams(const weft_setup *setup)
{
    return check_types(setup, host->input_type(setup->node, 0) == WEFT_STRING ? "s>f" : "i>f");
}

static weft_string bytes_of(const void *items, size_t count, size_t size)
{
    return (weft_string){items, count * size};
}

/* From whichever of the two lists is not NULL. */
static weft_string pool_token(const char *const *texts, const int64_t *integers, size_t index)
{
    return texts != NULL ? string_of(texts[index])
                         : bytes_of(&integers[index], 1, sizeof *integers);
}

/* Gives the number of each token of the pool. */
static weft_status read_tokens(weft_node *node, ngram_pool *pool, size_t **numbers, size_t *count)
{
    const bool has_strings = host->input_type(node, 0) == WEFT_STRING;
    const char *const *texts =
        has_strings ? host->attribute_strings(node, "pool_strings", count) : NULL;
    const int64_t *integers = has_strings ? NULL : host->attribute_ints(node, "pool_int64s", count);
    *numbers = host->node_memory(node, *count, sizeof **numbers);
    TRY(*numbers != NULL ? dictionary_start(&pool->tokens, node, *count) : WEFT_ERROR_MEMORY);
    for (size_t i = 0; i < *count; i++) {
        TRY(dictionary_add(&pool->tokens, node, pool_token(texts, integers, i)));
    }
    dictionary_sort(&pool->tokens);
    for (size_t i = 0; i < *count; i++) {
        (*numbers)[i] = dictionary_find(&pool->tokens, pool_token(texts, integers, i));
    }
    return WEFT_OK;
}

static weft_status read_ngrams(weft_node *node, ngram_pool *pool)
{
    size_t *numbers = NULL;
    size_t count = 0;
    size_t lengths = 0;
    TRY(read_tokens(node, pool, &numbers, &count));
    TRY(dictionary_start(&pool->ngrams, node, count));
    const int64_t *starts = host->attribute_ints(node, "ngram_counts", &lengths);
    for (size_t length = 1; length <= lengths; length++) {
        const size_t start = (size_t)starts[length - 1];
        const size_t end = length < lengths ? (size_t)starts[length] : count;
        if (start > end || end > count || (end - start) % length != 0) {
            return host->fail(WEFT_ERROR_MODEL,
                              "ngram_counts does not cut a pool of %zu %s into %zu-grams", count,
                              host->type_name(host->input_type(node, 0)), length);
        }
        for (size_t at = start; at < end; at += length) {
            TRY(dictionary_add(&pool->ngrams, node,
                               bytes_of(&numbers[at], length, sizeof(size_t))));
        }
    }
    pool->longest = pool->longest < (int64_t)lengths ? pool->longest : (int64_t)lengths;
    dictionary_sort(&pool->ngrams);
    return WEFT_OK;
}

static weft_status read_columns(weft_node *node, ngram_pool *pool)
{
    size_t count = 0;
    size_t weight_count = 0;
    TRY(keep_integers(node, "ngram_indexes", &pool->columns, &count));
    const float *weights = host->attribute_floats(node, "weights", &weight_count);
    if (count != pool->ngrams.count || (weight_count != 0 && weight_count != count)) {
        return host->fail(
            WEFT_ERROR_MODEL,
            "the pool has %zu n-grams, but there are %zu ngram_indexes and %zu weights",
            pool->ngrams.count, count, weight_count);
    }
    pool->weights = host->node_memory(node, count, sizeof(float));
    for (size_t i = 0; pool->weights != NULL && i < count; i++) {
        if (pool->columns[i] < 0 || pool->columns[i] >= INT32_MAX) {
            return host->fail(WEFT_ERROR_MODEL,
                              "ngram_indexes[%zu] is %" PRId64 ", which is no column", i,
                              pool->columns[i]);
        }
        pool->width = pool->columns[i] < pool->width ? pool->width : pool->columns[i] + 1;
        pool->weights[i] = weight_count > 0 && pool->weighting != BY_COUNT ? weights[i] : 1;
    }
    return pool->weights != NULL ? WEFT_OK : WEFT_ERROR_MEMORY;
}

static weft_status prepare_ngrams(weft_setup *setup)
{
    weft_node *node = setup->node;
    ngram_pool pool = {.most_skipped = host->attribute_int(node, "max_skip_count", 0)};
    TRY(read_choice(node, "mode", "TF|IDF|TFIDF", &pool.weighting));
    TRY(read_count(node, "min_gram_length", 0, &pool.shortest));
    TRY(read_count(node, "max_gram_length", 0, &pool.longest));
    TRY(read_ngrams(node, &pool));
    TRY(read_columns(node, &pool));
    return keep_state(setup, &pool, sizeof pool);
}

static weft_status reshape_ngrams(weft_call *call)
{
    const weft_tensor *in = call->inputs[0];
    if (in->rank < 1 || in->rank > 2) {
        return host->fail(WEFT_ERROR_ARGUMENT, "the input is %s, but must have rank 1 or 2",
                          shown(in).text);
    }
    copy_shape(call->outputs[0], in);
    call->outputs[0]->dims[in->rank - 1] = ((const ngram_pool *)call->state)->width;
    return request_scratch(call, (size_t)in->dims[in->rank - 1], 2 * sizeof(size_t));
}

/* Those that begin with the first of `count` tokens, and take every step-th. */
static void count_from(const ngram_pool *pool, const size_t *tokens, size_t count, size_t step,
                       size_t *ngram, float *row)
{
    for (size_t length = 1; length <= (size_t)pool->longest && (length - 1) * step < count;
         length++) {
        ngram[length - 1] = tokens[(length - 1) * step];
        const size_t found = dictionary_find(&pool->ngrams, bytes_of(ngram, length, sizeof *ngram));
        if (found != NOT_LISTED && length >= (size_t)pool->shortest && (length > 1 || step == 1)) {
            float *column = &row[pool->columns[found]];
            *column = pool->weights[found] + (pool->weighting == BY_WEIGHT ? 0 : *column);
        }
    }
}

static weft_status run_ngrams(weft_call *call)
{
    const ngram_pool *pool = call->state;
    const weft_tensor *in = call->inputs[0];
    const size_t count = (size_t)in->dims[in->rank - 1];
    size_t *tokens = call->scratch;
    float *row = memset(call->outputs[0]->data, 0, call->outputs[0]->count * sizeof *row);
    for (size_t first = 0; first < in->count; first += count, row += pool->width) {
        for (size_t i = 0; i < count; i++) {
            const int64_t number = in->type != WEFT_STRING ? integer_at(in, first + i) : 0;
            tokens[i] = dictionary_find(&pool->tokens, in->type == WEFT_STRING
                                                           ? string_at(in, first + i)
                                                           : bytes_of(&number, 1, sizeof number));
        }
        for (size_t step = 1; step <= count && (int64_t)step - 1 <= pool->most_skipped; step++) {
            for (size_t i = 0; i < count; i++) {
                count_from(pool, tokens + i, count - i, step, tokens + count, row);
            }
        }
    }
    return WEFT_OK;
}

weft_status register_ngrams(weft_registry *registry)
{
    static const weft_kernel kernel = {
        .op = "TfIdfVectorizer",
        ARITY(1, 1, 1),
        .supports = supports_ngrams,
        .prepare = prepare_ngrams,
        .reshape = reshape_ngrams,
        .run = run_ngrams,
    };
    return add_kernels(registry, &kernel, 1);
}
