/* From a file or from memory to a model: its header here, and its graphs in read_graph.c. */
#include <inttypes.h>
#include <string.h>

#include "core/base/error.h"
#include "core/model/reader.h"
#include "core/model/signature.h"

const char *plain_domain(const char *domain)
{
    return domain == NULL || strcmp(domain, "ai.onnx") == 0 ? "" : domain;
}

static opset_import *imported(const model_reader *reader, const char *domain)
{
    return table_get(&reader->opsets, domain, strlen(domain));
}

weft_status reader_find_opset(const model_reader *reader, const char *domain,
                              const opset_import **opset)
{
    domain = plain_domain(domain);
    for (*opset = NULL; *opset == NULL && reader != NULL; reader = reader->caller) {
        *opset = imported(reader, domain);
    }
    if (*opset == NULL) {
        return weft_fail(WEFT_ERROR_MODEL, "the model imports no opset for the domain \"%s\"",
                         domain[0] != '\0' ? domain : "ai.onnx");
    }
    return WEFT_OK;
}

/* Of several imports of one domain, the highest counts. */
static weft_status add_opset(model_reader *reader, const Onnx__OperatorSetIdProto *proto)
{
    const char *domain = plain_domain(proto->domain);
    if (proto->version < 0 || proto->version > INT32_MAX) {
        return weft_fail(WEFT_ERROR_MODEL, "the domain \"%s\" has the impossible opset %" PRId64,
                         domain, proto->version);
    }
    const opset_import *earlier = imported(reader, domain);
    if (earlier != NULL && earlier->version >= proto->version) {
        return WEFT_OK;
    }
    opset_import *opset = region_new(&reader->stored->memory, 1, sizeof *opset);
    domain = region_text(&reader->target->memory, domain);
    if (opset == NULL || domain == NULL) {
        return OUT_OF_MEMORY;
    }
    *opset = (opset_import){domain, (int32_t)proto->version};
    return table_put(&reader->opsets, domain, strlen(domain), opset);
}

weft_status reader_import(model_reader *reader, Onnx__OperatorSetIdProto *const *imports,
                          size_t count)
{
    for (size_t i = 0; i < count; i++) {
        TRY(add_opset(reader, imports[i]));
    }
    return WEFT_OK;
}

void reader_free(model_reader *reader)
{
    table_free(&reader->opsets);
    table_free(&reader->names);
    table_free(&reader->attribute_users);
    table_free(&reader->given);
    table_free(&reader->left_out);
}

static weft_status read_opsets(model_reader *reader)
{
    const Onnx__ModelProto *tree = reader->stored->tree;
    if (tree->n_opset_import == 0) {
        return weft_fail(WEFT_ERROR_MODEL,
                         "truncated, or older than ONNX 1.0: the model imports no opset");
    }
    TRY(reader_import(reader, tree->opset_import, tree->n_opset_import));
    const opset_import *standard = imported(reader, "");
    if (standard != NULL && standard->version == 0) {
        return weft_fail(WEFT_ERROR_MODEL, "the model has opset 0, but the first is 1");
    }
    reader->target->signature.opset = standard != NULL ? standard->version : 0;
    return WEFT_OK;
}

static weft_status read_model(model_reader *reader, const char *source)
{
    model *target = reader->target;
    target->source = region_text(&target->memory, source);
    if (target->source == NULL) {
        return OUT_OF_MEMORY;
    }
    TRY(signature_read_header(reader->stored, &target->memory, &target->signature));
    TRY(read_opsets(reader));
    TRY(list_functions(reader));
    return read_graph(reader, reader->stored->tree->graph, NULL, &target->top);
}

/* The model takes over the document's mappings, and needs nothing else of it. */
static weft_status model_from_document(document *stored, const char *source, model **loaded)
{
    whole_reading whole = {0};
    model_reader reader = {stored, memory_new(1, sizeof(model)), .whole = &whole};
    if (reader.target == NULL) {
        return OUT_OF_MEMORY;
    }
    weft_status status = read_model(&reader, source);
    reader_free(&reader);
    table_free(&whole.functions);
    if (status != WEFT_OK) {
        model_free(reader.target);
        return status;
    }
    reader.target->mappings = stored->mappings;
    stored->mappings = NULL;
    *loaded = reader.target;
    return WEFT_OK;
}

weft_status model_load_file(const char *path, model **loaded)
{
    *loaded = NULL;
    document stored = {0};
    weft_status status = document_open_file(&stored, path);
    if (status == WEFT_OK) {
        status = model_from_document(&stored, path, loaded);
    }
    document_close(&stored);
    return status;
}

weft_status model_load_memory(const void *bytes, size_t size, model **loaded)
{
    *loaded = NULL;
    document stored = {0};
    weft_status status = document_open_memory(&stored, (byte_span){bytes, size});
    if (status == WEFT_OK) {
        status = model_from_document(&stored, "model in memory", loaded);
    }
    document_close(&stored);
    return status;
}
