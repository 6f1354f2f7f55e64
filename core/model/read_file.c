/* Reading the small files that go with a model, wherever they lie. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/error.h"
#include "core/model/bundle.h"

/* To the end and not by size, since the file may be a pipe. */
static weft_status read_stream(FILE *stream, char **bytes, size_t *size)
{
    size_t capacity = 0;
    do {
        TRY(memory_reserve(bytes, &capacity, *size + BUFSIZ, 1));
        *size += fread(*bytes + *size, 1, capacity - *size - 1, stream);
        if (ferror(stream)) {
            return weft_fail(WEFT_ERROR_IO, "%m");
        }
    } while (!feof(stream));
    (*bytes)[*size] = '\0';
    return WEFT_OK;
}

static weft_status read_member(const char *path, char **bytes, size_t *size)
{
    mapping *file = NULL;
    TRY(mapping_add(&file, path));
    *size = file->content.size;
    *bytes = memory_new(*size + 1, 1);
    if (*bytes != NULL && *size > 0) {
        memcpy(*bytes, file->content.bytes, *size);
    }
    mapping_free_all(file);
    return *bytes != NULL ? WEFT_OK : OUT_OF_MEMORY;
}

static weft_status read_anywhere(const char *path, char **bytes, size_t *size)
{
    FILE *stream = fopen(path, "rbe");
    if (stream == NULL) {
        return errno == ENOTDIR ? read_member(path, bytes, size)
                                : weft_fail(status_of_errno(WEFT_ERROR_IO), "%m");
    }
    weft_status status = read_stream(stream, bytes, size);
    (void)fclose(stream);
    return status;
}

weft_status weft_file_read(const char *path, char **bytes, size_t *size)
{
    if (path == NULL || (bytes != NULL && size == NULL)) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "weft_file_read: an argument is NULL");
    }
    if (bytes == NULL) {
        return error_context(mapping_look_for(path), "%s", path);
    }
    *bytes = NULL;
    *size = 0;
    weft_status status = read_anywhere(path, bytes, size);
    if (status != WEFT_OK) {
        free(*bytes);
        *bytes = NULL;
    }
    return error_context(status, "%s", path);
}
