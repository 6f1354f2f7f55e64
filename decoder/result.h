/* Making what weft_result_free() frees. */
#ifndef DECODER_RESULT_H
#define DECODER_RESULT_H

#include <weft/decoder.h>

/* A result with room for `most` hypotheses and none yet. Copies `language`, which may be NULL. */
weft_status result_create(size_t most, const char *language, weft_result **result);

/* Appends a copy of a hypothesis and of all that it points to. Fills in the `size` fields. */
weft_status result_add(weft_result *result, const weft_hypothesis *hypothesis);

#endif
