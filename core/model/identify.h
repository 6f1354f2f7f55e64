/* Recognising what people mistake for a model, to say so in the error. */
#ifndef CORE_MODEL_IDENTIFY_H
#define CORE_MODEL_IDENTIFY_H

#include "core/model/mapping.h"

/* What a file is, as in "this is ...", or NULL. Only for content that has already failed. */
const char *identify_content(byte_span content);

#endif
