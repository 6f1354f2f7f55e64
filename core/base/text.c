#include "core/base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void text_append(message_text *message, const char *format, ...)
{
    size_t room = sizeof message->text - message->length;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(message->text + message->length, room, format, arguments);
    va_end(arguments);
    if (length >= 0 && (size_t)length < room) {
        message->length += (size_t)length;
        return;
    }
    memcpy(message->text + sizeof message->text - sizeof "...", "...", sizeof "...");
    message->length = sizeof message->text - 1;
}
