/* The forms in which `weft decode` writes a result. */
#ifndef TOOLS_CLI_DECODE_FORMATS_H
#define TOOLS_CLI_DECODE_FORMATS_H

#include <weft/decoder.h>

#include "tools/cli/staged_files.h"

typedef enum text_style {
    TEXT_AS_IT_IS,
    TEXT_ON_ONE_LINE, /* with \n and \r for line breaks */
    TEXT_ON_TERMINAL  /* with control characters as in \x1b */
} text_style;

typedef struct shown_result {
    const weft_result *result;
    size_t number; /* of the input */
    text_style style;
    bool as_ids;
    bool lists_many; /* each hypothesis, with the number and its score */
} shown_result;

typedef struct result_format {
    const char *name;
    const char *extension;
    file_writer *write; /* takes a shown_result */
    bool is_subtitles;
} result_format;

/* NULL if there is none of this name. */
const result_format *result_format_named(const char *name);

void write_styled(FILE *stream, const char *text, text_style style);

#endif
