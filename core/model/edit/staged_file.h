/* A file that is written under a hidden name, and takes its real one only when it is whole. */
#ifndef CORE_MODEL_EDIT_STAGED_FILE_H
#define CORE_MODEL_EDIT_STAGED_FILE_H

#include <stdio.h>

#include "core/base/memory.h"

/* Start from a zeroed one, and discard it whatever happened. Errors name `path`. */
typedef struct staged_file {
    const char *path;
    char *hidden; /* in the same folder; NULL unless there is a file of that name to remove */
    FILE *stream;
} staged_file;

/* The part of a path after its last slash. */
const char *base_name(const char *path);

/* Opens `stream`. The file gets the permissions of the one that it is to replace. */
weft_status staged_create(staged_file *file, const char *path, region *memory);

/* Gives a closed staged file a second hidden name. False if the file system cannot. */
bool staged_link(staged_file *file, const staged_file *existing, region *memory);

/* Closes the stream once all is on the disk. `error` is the errno of a failed write, or 0. */
weft_status staged_close(staged_file *file, int error);

/* Renames it, in such a way that after a crash no later rename shows without this one. */
weft_status staged_commit(staged_file *file);

void staged_discard(staged_file *file);

/* Fails with "path: cannot action: " and the text of errno. */
weft_status fail_on_file(const char *path, const char *action);

#endif
