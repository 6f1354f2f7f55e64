/* A message that is put together in pieces. */
#ifndef CORE_BASE_TEXT_H
#define CORE_BASE_TEXT_H

#include <weft/weft.h>

/* A zeroed one is empty. What does not fit is cut, and marked with "...". */
typedef struct message_text {
    size_t length;
    char text[3584];
} message_text;

void text_append(message_text *message, const char *format, ...) WEFT_PRINTF(2, 3);

#endif
