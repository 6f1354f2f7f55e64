#include "tools/daemon/log.h"

#include <stdarg.h>
#include <time.h>

#include "tools/common/text.h"

static void log_for_library(void *user, weft_log_level level, const char *message)
{
    (void)user;
    log_line("%s%s", level == WEFT_LOG_WARNING ? "warning: " : "", message);
}

void log_start(weft_log_level level)
{
    (void)setvbuf(stderr, NULL, _IOLBF, 0);
    weft_set_log(level, log_for_library, NULL);
}

void log_line(const char *format, ...)
{
    char text[4096];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    flockfile(stderr);
    (void)fputs("weftd: ", stderr);
    print_lines(stderr, text, " ");
    (void)fputc('\n', stderr);
    funlockfile(stderr);
}

void log_request(const char *client, unsigned code, double seconds, const char *method,
                 const char *path, const char *error)
{
    struct timespec now;
    struct tm calendar;
    char date[32];
    clock_gettime(CLOCK_REALTIME, &now);
    (void)strftime(date, sizeof date, "%FT%T", gmtime_r(&now.tv_sec, &calendar));

    flockfile(stderr);
    (void)fprintf(stderr, "%s.%03ldZ %s %u %.3fms ", date, now.tv_nsec / 1000000, client, code,
                  seconds * 1e3);
    print_text(stderr, method);
    (void)fputc(' ', stderr);
    print_text(stderr, path);
    if (error != NULL) {
        (void)fputs(": ", stderr);
        print_text(stderr, error);
    }
    (void)fputc('\n', stderr);
    funlockfile(stderr);
}
