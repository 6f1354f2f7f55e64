/* Reading the files that describe a decoder, which may lie in a folder or in a bundle. */
#ifndef DECODER_FILES_H
#define DECODER_FILES_H

#include <stdbool.h>

#include <jansson.h>

#include <weft/weft.h>

/*
 * A broken link counts, so that an optional file is an error and not quietly left out. Looking into
 * a bundle takes memory, and only the lack of that is a failure.
 */
weft_status file_look_for(const char *path, bool *exists);

/* Fails, naming the path, unless it leads to something. */
weft_status file_find(const char *path);

/* `suffix` is such as ".json", and matches in any case. */
bool file_has_suffix(const char *path, const char *suffix);

/*
 * The whole of a text file, less any byte-order mark and with a NUL after it. The caller frees
 * `*text`. Errors name the file.
 */
weft_status file_read(const char *path, char **text, size_t *size);

/* The same for a JSON object, which the caller gives to json_decref(). */
weft_status file_read_json(const char *path, json_t **object);

/* Likewise, but `*object` is NULL if there is no such file. */
weft_status file_read_optional_json(const char *path, json_t **object);

#endif
