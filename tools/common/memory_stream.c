#include "tools/common/memory_stream.h"

#include <stdlib.h>
#include <string.h>

typedef struct destination {
    char **bytes; /* NULL once they could not grow */
    size_t *size;
    size_t capacity;
} destination;

static ssize_t append(void *cookie, const char *more, size_t count)
{
    destination *to = cookie;
    if (*to->bytes != NULL && count >= to->capacity - *to->size) {
        char *larger = reallocarray(*to->bytes, *to->size + count, 2);
        if (larger == NULL) {
            free(*to->bytes);
        }
        *to->bytes = larger;
        to->capacity = 2 * (*to->size + count);
    }
    if (*to->bytes == NULL) {
        return 0;
    }
    memcpy(*to->bytes + *to->size, more, count);
    *to->size += count;
    (*to->bytes)[*to->size] = '\0';
    return (ssize_t)count;
}

/* Answers ftell(), and nothing else. */
static int tell(void *cookie, off64_t *offset, int whence)
{
    const destination *to = cookie;
    if (*offset != 0 || whence != SEEK_CUR) {
        return -1;
    }
    *offset = (off64_t)*to->size;
    return 0;
}

static int finish(void *cookie)
{
    free(cookie);
    return 0;
}

FILE *memory_stream_open(char **bytes, size_t *size)
{
    *bytes = calloc(1, 1);
    *size = 0;
    destination *to = malloc(sizeof *to);
    FILE *stream = NULL;
    if (*bytes != NULL && to != NULL) {
        *to = (destination){bytes, size, 1};
        cookie_io_functions_t calls = {.write = append, .seek = tell, .close = finish};
        stream = fopencookie(to, "w", calls);
    }
    if (stream == NULL) {
        free(to);
        free(*bytes);
        *bytes = NULL;
    }
    return stream;
}
