/* The syntax of an INI file. It knows nothing of which sections and keys exist. */
#ifndef CORE_CONFIG_READER_H
#define CORE_CONFIG_READER_H

#include <stdio.h>

#include <weft/weft.h>

/* The strings last for the call, and may be written to. */
typedef struct ini_listener {
    void *user;

    /* `title` is what stands between the brackets. */
    weft_status (*section)(void *user, char *title);

    /* `value` is the rest of the line after the `=`, with its quotes and comment. */
    weft_status (*key)(void *user, const char *key, char *value, int line);
} ini_listener;

/* Reads to the end or to the first error, before which it puts "path:line: ". */
weft_status ini_read(FILE *file, const char *path, const ini_listener *listener);

#endif
