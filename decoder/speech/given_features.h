/* The features that a request brings in place of audio. */
#ifndef DECODER_SPEECH_GIVEN_FEATURES_H
#define DECODER_SPEECH_GIVEN_FEATURES_H

#include <weft/weft.h>

/* Fails unless they are finite float32 on the host, and a matrix or a batch of just one. */
weft_status features_check(const weft_value *features);

/*
 * A tensor of `rank` 2 or 3 over the same elements, which the caller releases. A matrix that needs
 * a batch axis gets it at `batch_axis`, 0 or 1.
 */
weft_status features_view(const weft_value *features, size_t rank, size_t batch_axis,
                          weft_value **view);

#endif
