/* The operators on strings, and those that look things up in lists of them. */
#ifndef CPU_BLAS_TEXT_H
#define CPU_BLAS_TEXT_H

#include <string.h>

#include "providers/common/shape.h"
#include "providers/common/types.h"
#include "providers/cpu-blas/cpu_blas.h"

/* Each registers the kernels of the file that it is named for. */
weft_status register_label_encoder(weft_registry *registry);
weft_status register_ngrams(weft_registry *registry);
weft_status register_normalizer(weft_registry *registry);
weft_status register_numerals(weft_registry *registry);
weft_status register_regex(weft_registry *registry);
weft_status register_strings(weft_registry *registry);

/* An empty element's `bytes` may be NULL, but these are not. */
static inline weft_string string_at(const weft_tensor *tensor, size_t index)
{
    const weft_string element = ((const weft_string *)tensor->data)[index];
    return element.length > 0 ? element : (weft_string){"", 0};
}

static inline weft_string string_of(const char *text)
{
    return (weft_string){text, strlen(text)};
}

/* Makes `*text` point to a copy that lasts as long as the node. */
weft_status keep_string(weft_node *node, weft_string *text);

/* ---- A sorted list of keys ---- */

typedef struct dictionary {
    size_t count;
    struct dictionary_entry *entries;
} dictionary;

#define NOT_LISTED SIZE_MAX

/* These three are for `prepare`. The keys are copied. */
weft_status dictionary_start(dictionary *keys, weft_node *node, size_t room);
weft_status dictionary_add(dictionary *keys, weft_node *node, weft_string key);
void dictionary_sort(dictionary *keys);

/* How many keys had been added before the last that equals it, or NOT_LISTED. */
size_t dictionary_find(const dictionary *keys, weft_string key);

#endif
