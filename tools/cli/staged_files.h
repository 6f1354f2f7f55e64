/* Files that are written under temporary names, and get their own only once all are complete. */
#ifndef TOOLS_CLI_STAGED_FILES_H
#define TOOLS_CLI_STAGED_FILES_H

#include "tools/cli/cli.h"

/* Makes a folder and those above it, unless they exist. */
weft_status make_folders(const char *folder);

/* A zeroed set is empty. */
typedef struct staged_files {
    struct staged_file *first;
} staged_files;

/* Writes a file's content. The caller checks the stream for errors. */
typedef weft_status file_writer(const void *content, FILE *stream);

/* A `path` that is a pipe or a device cannot be replaced, so that is written at once. */
weft_status staged_files_add(staged_files *files, const char *path, file_writer *writer,
                             const void *content);

/* Renames the files if `status` is WEFT_OK, and else removes them. Returns the final status. */
weft_status staged_files_finish(staged_files *files, weft_status status);

#endif
