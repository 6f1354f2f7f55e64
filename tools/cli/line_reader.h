/* Standard input as lines, which can tell whether the next one is there without waiting for it. */
#ifndef TOOLS_CLI_LINE_READER_H
#define TOOLS_CLI_LINE_READER_H

#include "tools/cli/cli.h"

/* Start from a zeroed one, and free `bytes`. */
typedef struct line_reader {
    char *bytes;
    size_t capacity;
    size_t length;
    size_t start;    /* of the next line */
    size_t searched; /* no line ends between `start` and here */
    bool after_return;
    bool has_ended;
} line_reader;

/*
 * The next line, without its LF, CRLF or CR and any byte-order mark, and valid until the next call.
 * Its `bytes` are NULL at the end, and if it has not yet come whole and `may_wait` is false.
 */
weft_status line_reader_next(line_reader *reader, bool may_wait, weft_string *line);

/* The part of the input that has been given out, from 0 to 1; or -1 if it is not a file. */
double line_reader_part(const line_reader *reader);

#endif
