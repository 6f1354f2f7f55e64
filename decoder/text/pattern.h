/* What a Split or a Replace looks for: a string, or a regular expression in Oniguruma's syntax. */
#ifndef DECODER_TEXT_PATTERN_H
#define DECODER_TEXT_PATTERN_H

#include <jansson.h>

#include "decoder/text/buffer.h"

/* Start from a zeroed one. Many threads may search with it at once. */
typedef struct text_pattern {
    weft_string literal; /* not copied */
    struct pcre2_real_code_8 *code;
} text_pattern;

weft_status pattern_compile(text_pattern *pattern, weft_string expression);

/* Reads the "pattern" of a component, which must outlive it. */
weft_status pattern_read(text_pattern *pattern, const json_t *component);
void pattern_clear(text_pattern *pattern);

typedef weft_status pattern_part_fn(void *user, size_t start, size_t end, bool is_match);

/* Cuts valid UTF-8 into matches, which may be empty, and the stretches between them. */
weft_status pattern_cut(const text_pattern *pattern, weft_string text, pattern_part_fn *take,
                        void *user);

#endif
