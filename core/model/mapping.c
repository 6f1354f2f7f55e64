#include "core/model/mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/memory.h"
#include "core/model/bundle.h"

static weft_status fail_with_errno(const char *action)
{
    return weft_fail(status_of_errno(WEFT_ERROR_IO), "cannot %s the file: %m", action);
}

static weft_status map_descriptor(int descriptor, mapping *mapped)
{
    struct stat file;
    if (fstat(descriptor, &file) != 0) {
        return fail_with_errno("examine");
    }
    if (!S_ISREG(file.st_mode)) {
        return weft_fail(WEFT_ERROR_IO, "this is %s, not a regular file",
                         S_ISDIR(file.st_mode) ? "a directory" : "a pipe or a device");
    }
    mapped->device = file.st_dev;
    mapped->inode = file.st_ino;
    mapped->changed = file.st_ctim;
    if (file.st_size == 0) {
        return WEFT_OK;
    }
    void *bytes = mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (bytes == MAP_FAILED) {
        return fail_with_errno("map");
    }
    mapped->whole = (byte_span){bytes, (size_t)file.st_size};
    mapped->content = mapped->whole;
    return WEFT_OK;
}

static weft_status map_path(const char *path, mapping *mapped)
{
    /* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        return fail_with_errno("open");
    }
    weft_status status = map_descriptor(descriptor, mapped);
    close(descriptor);
    return status;
}

/* `length` is that of the bundle's own path. */
static weft_status map_member(const char *path, size_t length, mapping *mapped, byte_span *content)
{
    char *bundle = strndup(path, length);
    weft_status status =
        bundle != NULL ? map_path(bundle, mapped) : weft_fail(WEFT_ERROR_MEMORY, "out of memory");
    free(bundle);
    return status == WEFT_OK ? bundle_find(mapped, path + length, content) : status;
}

static void unmap(const mapping *mapped)
{
    if (mapped->whole.size > 0) {
        munmap((void *)mapped->whole.bytes, mapped->whole.size);
    }
}

/* The length of the path of the bundle that `path` leads into, or 0. */
static size_t enclosing_bundle(const char *path)
{
    return access(path, F_OK) != 0 && errno == ENOTDIR ? bundle_in_path(path) : 0;
}

weft_status mapping_look_for(const char *path)
{
    size_t length = enclosing_bundle(path);
    if (length == 0) {
        return access(path, F_OK) == 0 ? WEFT_OK : fail_with_errno("find");
    }
    mapping bundle = {0};
    weft_status status = map_member(path, length, &bundle, NULL);
    unmap(&bundle);
    return status;
}

weft_status mapping_add(mapping **list, const char *path)
{
    mapping *file = memory_new(1, sizeof *file);
    if (file == NULL) {
        return OUT_OF_MEMORY;
    }
    size_t length = enclosing_bundle(path);
    weft_status status =
        length > 0 ? map_member(path, length, file, &file->content) : map_path(path, file);
    if (status != WEFT_OK) {
        unmap(file);
        free(file);
        return status;
    }
    file->next = *list;
    *list = file;
    return WEFT_OK;
}

void mapping_free_all(mapping *list)
{
    while (list != NULL) {
        mapping *next = list->next;
        unmap(list);
        free(list);
        list = next;
    }
}

void mapping_drop_pages(const void *bytes, size_t size)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t lead = -(uintptr_t)bytes % page;
    if (size >= lead + page) {
        madvise((char *)bytes + lead, (size - lead) / page * page, MADV_DONTNEED);
    }
}
