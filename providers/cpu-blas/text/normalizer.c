/* StringNormalizer: drops stop words, and changes case by Unicode's rules for any locale. */
#include <utf8proc.h>

#include "providers/cpu-blas/text/text.h"

/* A character that changes case may grow from two bytes to three. */
#define MOST_GROWTH 2

typedef enum case_change {
    SAME_CASE,
    LOWER_CASE,
    UPPER_CASE
} case_change;

typedef struct normalizer {
    case_change change;
    case_change for_matching;
    dictionary stop_words;
} normalizer;

/* Makes `*text` point to `room`, unless nothing is to change. */
static weft_status change_case(case_change change, weft_string *text, char *room)
{
    if (change == SAME_CASE || room == NULL) {
        return change == SAME_CASE ? WEFT_OK : WEFT_ERROR_MEMORY;
    }
    size_t length = 0;
    for (size_t at = 0; at < text->length;) {
        utf8proc_int32_t code = 0;
        const utf8proc_ssize_t used = utf8proc_iterate(
            (const uint8_t *)text->bytes + at, (utf8proc_ssize_t)(text->length - at), &code);
        if (used < 0) {
            return host->fail(WEFT_ERROR_ARGUMENT, "a string is not UTF-8 at byte %zu", at);
        }
        at += (size_t)used;
        code = change == LOWER_CASE ? utf8proc_tolower(code) : utf8proc_toupper(code);
        length += (size_t)utf8proc_encode_char(code, (uint8_t *)room + length);
    }
    *text = (weft_string){room, length};
    return WEFT_OK;
}

static weft_status prepare_normalizer(weft_setup *setup)
{
    weft_node *node = setup->node;
    size_t change = 0;
    size_t count = 0;
    TRY(read_choice(node, "case_change_action", "NONE|LOWER|UPPER", &change));
    const bool is_exact = host->attribute_int(node, "is_case_sensitive", 0) != 0;
    const char *const *words = host->attribute_strings(node, "stopwords", &count);
    normalizer state = {(case_change)change,
                        .for_matching = is_exact || count == 0 ? SAME_CASE : LOWER_CASE};
    TRY(dictionary_start(&state.stop_words, node, count));
    for (size_t i = 0; i < count; i++) {
        weft_string word = string_of(words[i]);
        TRY(change_case(state.for_matching, &word,
                        host->node_memory(node, word.length, MOST_GROWTH)));
        TRY(dictionary_add(&state.stop_words, node, word));
    }
    dictionary_sort(&state.stop_words);
    return keep_state(setup, &state, sizeof state);
}

static weft_status reshape_normalizer(weft_call *call)
{
    const weft_tensor *in = call->inputs[0];
    if (in->rank != 1 && (in->rank != 2 || in->dims[0] != 1)) {
        return host->fail(WEFT_ERROR_ARGUMENT, "the input is %s, but must be [count] or [1,count]",
                          shown(in).text);
    }
    return request_scratch(call, in->count + 1, sizeof(weft_string));
}

static weft_status run_normalizer(weft_call *call)
{
    const normalizer *state = call->state;
    const weft_tensor *in = call->inputs[0];
    weft_string *kept = call->scratch;
    size_t count = 0;
    for (size_t i = 0; i < in->count; i++) {
        weft_string key = string_at(in, i);
        char *room = host->run_memory(call, key.length, MOST_GROWTH);
        TRY(change_case(state->for_matching, &key, room));
        if (dictionary_find(&state->stop_words, key) == NOT_LISTED) {
            kept[count] = string_at(in, i);
            TRY(change_case(state->change, &kept[count++], room));
        }
    }
    if (count == 0) {
        kept[count++] = string_of("");
    }
    weft_tensor *out = call->outputs[0];
    copy_shape(out, in);
    out->dims[out->rank - 1] = (int64_t)count;
    TRY(host->allocate_output(call, 0));
    memcpy(out->data, kept, count * sizeof *kept);
    return WEFT_OK;
}

weft_status register_normalizer(weft_registry *registry)
{
    static const weft_kernel kernel = {
        .op = "StringNormalizer",
        ARITY(1, 1, 1),
        SIGNATURE("s>s"),
        .prepare = prepare_normalizer,
        .reshape = reshape_normalizer,
        .run = run_normalizer,
    };
    return add_kernels(registry, &kernel, 1);
}
