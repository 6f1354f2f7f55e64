#include "tools/daemon/protocol/outline.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "tools/common/memory_stream.h"
#include "tools/common/text.h"
#include "tools/daemon/protocol/json_body.h"

/* How many brackets are open around the keys of "parameters", and around those of an input. */
#define PARAMETER_DEPTH 2
#define TENSOR_DEPTH 3

const char *skip_string(const char *quote, const char *end)
{
    for (const char *at = quote + 1; at < end; at += *at == '\\' ? 2 : 1) {
        if (*at == '"') {
            return at + 1;
        }
    }
    return end;
}

/* Just past the array that opens at `at`, or `end`. */
static const char *skip_array(const char *at, const char *end)
{
    size_t depth = 0;
    do {
        depth += *at == '[';
        depth -= *at == ']';
        at = *at == '"' ? skip_string(at, end) : at + 1;
    } while (depth > 0 && at < end);
    return at;
}

/* Where the value begins, if the quoted `key` and a colon stand at `at`; else NULL. */
static const char *value_of(const char *key, const char *at, const char *end)
{
    if (strncmp(at, key, strlen(key)) != 0) {
        return NULL;
    }
    at += strlen(key);
    at += strspn(at, BLANKS);
    at = *at == ':' ? at + 1 + strspn(at + 1, BLANKS) : end;
    return at < end ? at : NULL;
}

static void write_outline(FILE *stream, const char *text, const char *end)
{
    const char *copied = text;
    ptrdiff_t depth = 0;
    for (const char *at = text; at < end;) {
        if (*at != '"') {
            depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
            at++;
            continue;
        }
        const char *data = depth == TENSOR_DEPTH ? value_of("\"data\"", at, end) : NULL;
        const char *id = depth == PARAMETER_DEPTH ? value_of("\"sequence_id\"", at, end) : NULL;
        size_t digits = id != NULL ? strspn(id, "0123456789") : 0;
        if (data != NULL && (*data == '[' || isdigit((unsigned char)*data))) {
            /* A bare number is negated, so that it cannot pass for an offset. */
            (void)fwrite(copied, 1, (size_t)(data - copied), stream);
            (void)fprintf(stream, *data == '[' ? "%td " : "-", data - text);
            copied = at = *data == '[' ? skip_array(data, end) : data;
        } else if (digits > 0 && digits <= strlen("18446744073709551615") && id + digits <= end) {
            (void)fwrite(copied, 1, (size_t)(id - copied), stream);
            (void)fprintf(stream, "[\"%.*s\"]", (int)digits, id);
            copied = at = id + digits;
        } else {
            at = skip_string(at, end);
        }
    }
    (void)fwrite(copied, 1, (size_t)(end - copied), stream);
}

weft_status parse_outline(exchange *request, size_t size, json_t **outline)
{
    char *text = NULL;
    size_t length = 0;
    FILE *stream = memory_stream_open(&text, &length);
    if (stream == NULL) {
        return out_of_memory();
    }
    write_outline(stream, request->body.bytes, request->body.bytes + size);
    bool is_whole = fclose(stream) == 0 && text != NULL;
    weft_status status = is_whole ? parse_object(request, text, length, outline) : out_of_memory();
    free(text);
    return status;
}
