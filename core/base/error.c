#include "core/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Fixed, so that running out of memory can be reported too. */
#define MESSAGE_SIZE 4096

static _Thread_local char message[MESSAGE_SIZE];
static _Thread_local size_t message_count;

static void log_to_stderr(void *user, weft_log_level level, const char *text)
{
    (void)user;
    (void)fprintf(stderr, "weft: %s%s\n", level == WEFT_LOG_WARNING ? "warning: " : "", text);
}

static struct {
    weft_log_level level;
    weft_log_fn *callback;
    void *user;
} logger = {WEFT_LOG_WARNING, log_to_stderr, NULL};

const char *weft_version(void)
{
    return PACKAGE_VERSION;
}

const char *weft_last_error(void)
{
    return message;
}

weft_status weft_fail(weft_status status, const char *format, ...)
{
    char text[MESSAGE_SIZE]; /* an argument may be the message itself */
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (length >= MESSAGE_SIZE) {
        memcpy(text + MESSAGE_SIZE - sizeof "...", "...", sizeof "...");
    }
    (void)snprintf(message, sizeof message, "%s", length < 0 ? format : text);
    message_count++;
    return status;
}

size_t error_count(void)
{
    return message_count;
}

weft_status error_context(weft_status status, const char *format, ...)
{
    if (status == WEFT_OK) {
        return status;
    }
    char context[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);

    /* Under very deep nesting, keep the cause and let the context go. */
    if (strlen(context) + strlen(": ") + strlen(message) >= MESSAGE_SIZE) {
        return status;
    }
    return weft_fail(status, "%s: %s", context, message);
}

weft_status status_of_errno(weft_status usual)
{
    return errno == ENOMEM ? WEFT_ERROR_MEMORY : usual;
}

void weft_set_log(weft_log_level level, weft_log_fn *callback, void *user)
{
    logger.level = level;
    logger.callback = callback != NULL ? callback : log_to_stderr;
    logger.user = user;
}

void log_message(weft_log_level level, const char *format, ...)
{
    if (level > logger.level) {
        return;
    }
    char text[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    logger.callback(logger.user, level, text);
}
