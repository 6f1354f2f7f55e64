/* Unicode's four normalization forms. */
#ifndef DECODER_TEXT_NORMAL_FORM_H
#define DECODER_TEXT_NORMAL_FORM_H

#include "decoder/text/buffer.h"

/* Without either, the form is NFD. */
enum {
    FORM_COMPOSED = 1,
    FORM_COMPATIBLE = 2
};

void normal_form_add(int form, weft_string text, text_buffer *normal);

#endif
