#include "tools/cli/value_file.h"

#include <stdlib.h>
#include <string.h>

#include "tools/cli/npy.h"

/* To the end and not by size, since the file may be a pipe. The caller frees `*bytes`. */
static weft_status read_stream(FILE *stream, const char *path, char **bytes, size_t *size)
{
    for (size_t capacity = (size_t)1 << 16; !feof(stream); capacity *= 2) {
        char *larger = capacity > *size ? realloc(*bytes, capacity) : NULL;
        if (larger == NULL) {
            return with_context(out_of_memory(), path);
        }
        *bytes = larger;
        *size += fread(larger + *size, 1, capacity - *size, stream);
        if (ferror(stream)) {
            return fail_errno(path, "read");
        }
    }
    return WEFT_OK;
}

static weft_status decode_value(const char *path, const char *bytes, size_t size,
                                const weft_port *port, weft_value **value)
{
    /* A sequence or an optional with nothing in it may take no bytes. */
    if (size == 0 && !port->is_sequence && !port->is_optional) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "the file is empty");
    }
    if (npy_has_magic(bytes, size)) {
        return port->is_sequence
                   ? weft_fail(WEFT_ERROR_ARGUMENT, "a .npy file holds one tensor; give a sequence "
                                                    "as a SequenceProto in a .pb file")
                   : npy_read(bytes, size, port->type, value);
    }
    if (size >= 4 && memcmp(bytes, "PK\3\4", 4) == 0) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "this is a zip archive, as .npz and .pt files are; "
                                              "write the array with numpy.save");
    }
    const char *extension = strrchr(path, '.');
    if (extension != NULL && strcasecmp(extension, ".npy") == 0) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "the file does not start as a .npy file does");
    }
    weft_status status = weft_value_from_proto(bytes, size, port, value);
    bool named_pb = extension != NULL && strcasecmp(extension, ".pb") == 0;
    return named_pb ? status : with_context(status, "not a .npy file, and as a .pb file");
}

weft_status read_whole_file(const char *path, char **bytes, size_t *size)
{
    FILE *stream = fopen(path, "rbe");
    if (stream == NULL) {
        return fail_errno(path, "open");
    }
    weft_status status = read_stream(stream, path, bytes, size);
    (void)fclose(stream);
    return status;
}

weft_status read_value_file(const char *path, const weft_port *port, weft_value **value)
{
    char *bytes = NULL;
    size_t size = 0;
    weft_status status = read_whole_file(path, &bytes, &size);
    if (status == WEFT_OK) {
        status = with_context(decode_value(path, bytes, size, port, value), path);
    }
    free(bytes);
    return status;
}
