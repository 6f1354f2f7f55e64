/* Tensors whose elements lie in a file beside the model. */
#include <inttypes.h>
#include <string.h>

#include "core/base/error.h"
#include "core/model/bundle.h"
#include "core/model/document.h"
#include "core/model/identify.h"

static const char *find_entry(const Onnx__TensorProto *tensor, const char *key)
{
    for (size_t i = 0; i < tensor->n_external_data; i++) {
        if (strcmp(text_or_empty(tensor->external_data[i]->key), key) == 0) {
            return text_or_empty(tensor->external_data[i]->value);
        }
    }
    return "";
}

/* An entry that is absent reads as 0. */
static weft_status read_byte_count(const Onnx__TensorProto *tensor, const char *key,
                                   uint64_t *count)
{
    const char *text = find_entry(tensor, key);
    *count = 0;
    for (const char *digit = text; *digit != '\0'; digit++) {
        if (*digit < '0' || *digit > '9' || __builtin_mul_overflow(*count, 10, count) ||
            __builtin_add_overflow(*count, *digit - '0', count)) {
            return weft_fail(WEFT_ERROR_MODEL, "its external %s \"%s\" is not a number of bytes",
                             key, text);
        }
    }
    return WEFT_OK;
}

weft_status document_external_length(const Onnx__TensorProto *tensor, uint64_t *length)
{
    return read_byte_count(tensor, "length", length);
}

const char *document_external_location(const Onnx__TensorProto *tensor)
{
    return find_entry(tensor, "location");
}

/* A model must not be able to name any file that its reader can open. */
static weft_status check_location(const document *stored, const char *location)
{
    if (location[0] == '\0') {
        return weft_fail(WEFT_ERROR_MODEL, "its data is external, but it gives no location");
    }
    if (!path_stays_within(location)) {
        return weft_fail(WEFT_ERROR_MODEL,
                         "its data location \"%s\" %s; it must stay within the model's folder",
                         location, location[0] == '/' ? "is absolute" : "climbs with \"..\"");
    }
    if (stored->folder == NULL) {
        return weft_fail(WEFT_ERROR_MODEL,
                         "its data is in the file \"%s\", which only a model that is opened by "
                         "its path can refer to",
                         location);
    }
    return WEFT_OK;
}

static weft_status map_location(document *stored, const char *location, byte_span *content)
{
    mapping *file = table_get(&stored->data_files, location, strlen(location));
    if (file == NULL) {
        const char *path = region_format(&stored->memory, "%s%s", stored->folder, location);
        if (path == NULL) {
            return OUT_OF_MEMORY;
        }
        TRY(error_context(mapping_add(&stored->mappings, path), "external data %s", path));
        file = stored->mappings;
        stored->size += file->content.size;
        TRY(table_put(&stored->data_files, location, strlen(location), file));
    }
    *content = file->content;
    return WEFT_OK;
}

weft_status document_external_data(document *stored, const Onnx__TensorProto *tensor, size_t size,
                                   byte_span *elements)
{
    const char *location = document_external_location(tensor);
    uint64_t offset = 0;
    uint64_t length = 0;
    TRY(check_location(stored, location));
    TRY(read_byte_count(tensor, "offset", &offset));
    TRY(document_external_length(tensor, &length));
    if (length != 0 && length != size) {
        return weft_fail(WEFT_ERROR_MODEL,
                         "its type and shape take %zu bytes, but its length in %s is %" PRIu64,
                         size, location, length);
    }

    byte_span content = {0};
    TRY(map_location(stored, location, &content));
    if (offset > content.size || size > content.size - offset) {
        const char *kind = identify_content(content);
        return weft_fail(WEFT_ERROR_MODEL,
                         "it needs %zu bytes at offset %" PRIu64
                         " of %s%s, but that file has only %zu bytes%s%s",
                         size, offset, stored->folder, location, content.size,
                         kind != NULL ? "; it looks like " : "", text_or_empty(kind));
    }
    *elements = (byte_span){size > 0 ? content.bytes + offset : NULL, size};
    return WEFT_OK;
}
