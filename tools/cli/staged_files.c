#include "tools/cli/staged_files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

struct staged_file {
    struct staged_file *next;
    char *path;
    char *temporary; /* NULL unless it exists */
};

weft_status make_folders(const char *folder)
{
    char *path = strdup(folder);
    weft_status status = path != NULL ? WEFT_OK : out_of_memory();
    for (size_t end = 1; path != NULL && status == WEFT_OK && end <= strlen(folder); end++) {
        if (folder[end] != '/' && folder[end] != '\0') {
            continue;
        }
        path[end] = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST) {
            status = fail_errno(path, "create the folder");
        }
        path[end] = folder[end];
    }
    free(path);
    return status;
}

static weft_status write_and_close(FILE *stream, const char *path, file_writer *writer,
                                   const void *content)
{
    if (stream == NULL) {
        return fail_errno(path, "create");
    }
    weft_status status = with_context(writer(content, stream), path);
    if (status == WEFT_OK && ferror(stream)) {
        status = fail_errno(path, "write");
    }
    if (fclose(stream) != 0 && status == WEFT_OK) {
        status = fail_errno(path, "write");
    }
    return status;
}

/* A hidden name beside the file, which a pattern for the real ones does not match. */
static FILE *create_temporary(struct staged_file *file)
{
    const char *slash = strrchr(file->path, '/');
    int folder = slash != NULL ? (int)(slash + 1 - file->path) : 0;
    struct timespec now = {0};
    (void)clock_gettime(CLOCK_REALTIME, &now);
    char *name = NULL;
    if (asprintf(&name, "%.*s.%.128s.%ld-%ld.part", folder, file->path, file->path + folder,
                 (long)getpid(), now.tv_nsec) < 0) {
        return NULL;
    }
    FILE *stream = fopen(name, "wbxe");
    if (stream == NULL) {
        free(name);
        return NULL;
    }
    file->temporary = name;
    return stream;
}

weft_status staged_files_add(staged_files *files, const char *path, file_writer *writer,
                             const void *content)
{
    struct stat existing;
    bool exists = stat(path, &existing) == 0;
    if (exists && !S_ISREG(existing.st_mode)) {
        return write_and_close(fopen(path, "wbe"), path, writer, content);
    }
    struct staged_file *file = calloc(1, sizeof *file);
    if (file == NULL) {
        return out_of_memory();
    }
    file->next = files->first;
    files->first = file;

    /* Replace what a link points to, and not the link. */
    file->path = exists ? realpath(path, NULL) : strdup(path);
    if (file->path == NULL) {
        return fail_errno(path, "create");
    }
    return write_and_close(create_temporary(file), path, writer, content);
}

weft_status staged_files_finish(staged_files *files, weft_status status)
{
    while (files->first != NULL) {
        struct staged_file *file = files->first;
        if (status == WEFT_OK && rename(file->temporary, file->path) != 0) {
            status = fail_errno(file->path, "replace");
        }
        if (status != WEFT_OK && file->temporary != NULL) {
            (void)unlink(file->temporary);
        }
        files->first = file->next;
        free(file->temporary);
        free(file->path);
        free(file);
    }
    return status;
}
