#include "tools/cli/line_reader.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LEAST_ROOM 65536

static bool is_readable(bool may_wait)
{
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    return poll(&input, 1, may_wait ? -1 : 0) > 0 || may_wait;
}

static weft_status read_more(line_reader *reader)
{
    if (reader->start > 0) {
        reader->length -= reader->start;
        reader->searched -= reader->start;
        memmove(reader->bytes, reader->bytes + reader->start, reader->length);
        reader->start = 0;
    }
    if (reader->capacity - reader->length < LEAST_ROOM) {
        char *larger = reallocarray(reader->bytes, reader->length + LEAST_ROOM, 2);
        if (larger == NULL) {
            return out_of_memory();
        }
        reader->bytes = larger;
        reader->capacity = 2 * (reader->length + LEAST_ROOM);
    }
    ssize_t count =
        read(STDIN_FILENO, reader->bytes + reader->length, reader->capacity - reader->length);
    if (count < 0 && errno != EINTR && errno != EAGAIN) {
        return fail_errno("standard input", "read");
    }
    reader->length += count > 0 ? (size_t)count : 0;
    reader->has_ended = count == 0;
    return WEFT_OK;
}

/* A CR ends its line at once, so that nobody waits for an LF that may not come. */
static bool find_line_end(line_reader *reader)
{
    for (; reader->searched < reader->length; reader->searched++) {
        char byte = reader->bytes[reader->searched];
        bool completes_break = byte == '\n' && reader->after_return;
        reader->after_return = byte == '\r';
        if (completes_break) {
            reader->start++;
        } else if (byte == '\n' || byte == '\r') {
            return true;
        }
    }
    return false;
}

weft_status line_reader_next(line_reader *reader, bool may_wait, weft_string *line)
{
    *line = (weft_string){0};
    while (!find_line_end(reader) && !reader->has_ended) {
        if (!is_readable(may_wait)) {
            return WEFT_OK;
        }
        TRY(read_more(reader));
    }
    if (reader->start == reader->length) {
        return WEFT_OK;
    }
    *line = (weft_string){reader->bytes + reader->start, reader->searched - reader->start};
    reader->searched += reader->searched < reader->length;
    reader->start = reader->searched;

    /* Files that were joined have a mark at the start of each part. */
    size_t mark = strlen(BYTE_ORDER_MARK);
    if (line->length >= mark && memcmp(line->bytes, BYTE_ORDER_MARK, mark) == 0) {
        *line = (weft_string){line->bytes + mark, line->length - mark};
    }
    return WEFT_OK;
}

double line_reader_part(const line_reader *reader)
{
    struct stat file;
    off_t position = lseek(STDIN_FILENO, 0, SEEK_CUR);
    if (position < 0 || fstat(STDIN_FILENO, &file) != 0 || !S_ISREG(file.st_mode) ||
        file.st_size == 0) {
        return -1;
    }
    return ((double)position - (double)(reader->length - reader->start)) / (double)file.st_size;
}
