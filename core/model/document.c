#include "core/model/document.h"

#include <string.h>

#include "core/base/error.h"
#include "core/model/identify.h"

static weft_status parse_model(document *stored, byte_span content)
{
    ProtobufCMessage *tree = NULL;
    TRY(wire_parse(&onnx__model_proto__descriptor, content, &stored->memory, &tree));
    stored->tree = (Onnx__ModelProto *)tree;
    if (stored->tree->graph == NULL) {
        return weft_fail(WEFT_ERROR_MODEL, "truncated, or not an ONNX model: it has no graph");
    }
    return WEFT_OK;
}

weft_status document_open_memory(document *stored, byte_span content)
{
    stored->size = content.size;
    weft_status status = parse_model(stored, content);
    const char *kind = status == WEFT_ERROR_MODEL ? identify_content(content) : NULL;
    if (kind != NULL) {
        return weft_fail(status, "not an ONNX model: this is %s", kind);
    }
    return status;
}

weft_status document_open_file(document *stored, const char *path)
{
    /* Links are not resolved: in the Hugging Face cache, only the links lie side by side. */
    const char *slash = strrchr(path, '/');
    int length = slash != NULL ? (int)(slash - path) + 1 : 0;
    stored->folder = region_format(&stored->memory, "%.*s", length, path);
    if (stored->folder == NULL) {
        return OUT_OF_MEMORY;
    }
    TRY(mapping_add(&stored->mappings, path));
    return document_open_memory(stored, stored->mappings->content);
}

void document_close(document *stored)
{
    mapping_free_all(stored->mappings);
    table_free(&stored->data_files);
    region_free(&stored->memory);
    *stored = (document){0};
}
