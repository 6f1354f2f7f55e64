#include "tests/core/config/ini_file.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char scratch[PATH_MAX];

int enter_scratch_folder(void **state)
{
    (void)state;
    const char *base = getenv("TMPDIR");
    (void)snprintf(scratch, sizeof scratch, "%s/weft-config-XXXXXX", base != NULL ? base : "/tmp");
    unsetenv("WEFT_CONFIG");
    bool entered = mkdtemp(scratch) != NULL && chdir(scratch) == 0;
    return entered && getcwd(scratch, sizeof scratch) != NULL ? mkdir("conf", 0700) : -1;
}

int leave_scratch_folder(void **state)
{
    (void)state;
    (void)unlink("installed.ini");
    (void)unlink("conf/weft.ini");
    (void)rmdir("conf");
    return rmdir(scratch);
}

const char *in_scratch(const char *name)
{
    static char path[2 * PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%s", scratch, name);
    return path;
}

void write_file(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

weft_status open_texts(const char *installed, const char *text, weft_options **options)
{
    (void)unlink("installed.ini");
    if (installed != NULL) {
        write_file("installed.ini", installed, strlen(installed));
    }
    if (text != NULL) {
        write_file("conf/weft.ini", text, strlen(text));
    }
    return options_open_over("installed.ini", text != NULL ? "conf/weft.ini" : NULL, options);
}

weft_options *options_from(const char *text)
{
    weft_options *options = NULL;
    if (open_texts(NULL, text, &options) != WEFT_OK) {
        fail_msg("%s", weft_last_error());
    }
    if (weft_options_select(options, "session", "a") != WEFT_OK) {
        (void)weft_options_select(options, "decoder", "a");
    }
    return options;
}

void assert_message_has(const char *part)
{
    if (strstr(weft_last_error(), part) == NULL) {
        fail_msg("expected <%s> in <%s>", part, weft_last_error());
    }
}
