/* RegexFullMatch. The standard's syntax is RE2's, which PCRE2's includes. */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "providers/cpu-blas/text/text.h"

static weft_status fail_in_pcre2(weft_status status, const char *subject, int error)
{
    PCRE2_UCHAR message[128] = "";
    (void)pcre2_get_error_message(error, message, sizeof message);
    const bool lacks_memory = error == PCRE2_ERROR_NOMEMORY || error == PCRE2_ERROR_HEAP_FAILED;
    return host->fail(lacks_memory ? WEFT_ERROR_MEMORY : status, "%s: %s", subject,
                      (const char *)message);
}

static weft_status prepare_regex(weft_setup *setup)
{
    const char *pattern = host->attribute_string(setup->node, "pattern", "");
    int error = 0;
    PCRE2_SIZE offset = 0;
    setup->state =
        pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED,
                      PCRE2_UTF | PCRE2_ANCHORED | PCRE2_ENDANCHORED | PCRE2_DOLLAR_ENDONLY, &error,
                      &offset, NULL);
    return setup->state != NULL ? WEFT_OK
                                : fail_in_pcre2(WEFT_ERROR_MODEL, "the pattern is faulty", error);
}

static void destroy_regex(void *state)
{
    pcre2_code_free(state);
}

static weft_status run_regex(weft_call *call)
{
    const weft_tensor *in = call->inputs[0];
    pcre2_match_data *match = pcre2_match_data_create(1, NULL);
    int result = match != NULL ? 0 : PCRE2_ERROR_NOMEMORY;
    for (size_t i = 0; i < in->count && result >= PCRE2_ERROR_NOMATCH; i++) {
        const weft_string text = string_at(in, i);
        result = pcre2_match(call->state, (PCRE2_SPTR)text.bytes, text.length, 0, 0, match, NULL);
        ((uint8_t *)call->outputs[0]->data)[i] = result >= 0;
    }
    pcre2_match_data_free(match);
    return result >= PCRE2_ERROR_NOMATCH
               ? WEFT_OK
               : fail_in_pcre2(WEFT_ERROR_ARGUMENT, "a string cannot be matched", result);
}

weft_status register_regex(weft_registry *registry)
{
    static const weft_kernel kernel = {
        .op = "RegexFullMatch",
        ARITY(1, 1, 1),
        SIGNATURE("s>b"),
        .prepare = prepare_regex,
        .run = run_regex,
        .destroy = destroy_regex,
    };
    return add_kernels(registry, &kernel, 1);
}
