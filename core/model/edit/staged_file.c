#include "core/model/edit/staged_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "core/base/error.h"

weft_status fail_on_file(const char *path, const char *action)
{
    return weft_fail(status_of_errno(WEFT_ERROR_IO), "%s: cannot %s: %m", path, action);
}

const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash != NULL ? slash + 1 : path;
}

static char *hidden_name(const char *path, region *memory)
{
    static atomic_uint serial;
    struct timespec now = {0};
    (void)clock_gettime(CLOCK_REALTIME, &now);
    return region_format(memory, "%.*s.weft-%ld-%u-%ld.part", (int)(base_name(path) - path), path,
                         (long)getpid(), atomic_fetch_add(&serial, 1), now.tv_nsec);
}

weft_status staged_create(staged_file *file, const char *path, region *memory)
{
    char *hidden = hidden_name(path, memory);
    if (hidden == NULL) {
        return OUT_OF_MEMORY;
    }
    FILE *stream = fopen(hidden, "wbxe");
    if (stream == NULL) {
        return fail_on_file(path, "create");
    }
    *file = (staged_file){path, hidden, stream};

    /* Not every file system has owners and modes, and not everyone may give a file away. */
    struct stat old;
    if (stat(path, &old) == 0) {
        int ignored = fchown(fileno(stream), old.st_uid, old.st_gid);
        (void)ignored;
        (void)fchmod(fileno(stream), old.st_mode & ACCESSPERMS);
    }
    return WEFT_OK;
}

bool staged_link(staged_file *file, const staged_file *existing, region *memory)
{
    char *hidden = hidden_name(existing->path, memory);
    if (hidden == NULL || link(existing->hidden, hidden) != 0) {
        return false;
    }
    *file = (staged_file){existing->path, hidden, NULL};
    return true;
}

weft_status staged_close(staged_file *file, int error)
{
    /* EINVAL comes from what cannot be synchronised, such as a pipe. */
    if (error == 0 &&
        (fflush(file->stream) != 0 || (fsync(fileno(file->stream)) != 0 && errno != EINVAL))) {
        error = errno;
    }
    if (fclose(file->stream) != 0 && error == 0) {
        error = errno;
    }
    file->stream = NULL;
    errno = error;
    return error != 0 ? fail_on_file(file->path, "write") : WEFT_OK;
}

weft_status staged_commit(staged_file *file)
{
    if (rename(file->hidden, file->path) != 0) {
        return fail_on_file(file->path, "replace");
    }

    /* The hidden name starts with a dot, so cut after it, it is the folder's. */
    file->hidden[base_name(file->hidden) - file->hidden + 1] = '\0';
    int folder = open(file->hidden, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0) {
        (void)fsync(folder);
        close(folder);
    }
    file->hidden = NULL;
    return WEFT_OK;
}

void staged_discard(staged_file *file)
{
    if (file->stream != NULL) {
        (void)fclose(file->stream);
    }
    if (file->hidden != NULL) {
        (void)unlink(file->hidden);
    }
    *file = (staged_file){0};
}
