#include "tools/daemon/catalog.h"

#include <string.h>

#include <microhttpd.h>

#include "tools/common/text.h"
#include "tools/daemon/http/reply.h"

#define PLATFORM "onnx_onnxv1"

weft_status serve_live(exchange *request)
{
    return reply_json(request, json_pack("{sb}", "live", true));
}

/* Models are loaded before the socket is opened, so only a server that is stopping is not ready. */
weft_status serve_ready(exchange *request)
{
    if (request->server->is_draining) {
        return exchange_refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE, "the server is stopping");
    }
    const char *name = request->listed != NULL ? request->listed->name : NULL;
    return reply_json(request, json_pack("{ss* sb}", "name", name, "ready", true));
}

weft_status serve_server_metadata(exchange *request)
{
    return reply_json(request,
                      json_pack("{ss ss s[sssss]}", "name", "weftd", "version", weft_version(),
                                "extensions", "binary_tensor_data", "generate",
                                "model_configuration", "sequence", "statistics"));
}

static json_t *describe(const exchange *request)
{
    const model *served = request->listed->model;
    return served->kind->describe(served);
}

weft_status serve_model_metadata(exchange *request)
{
    json_t *ports = describe(request);
    json_t *metadata =
        json_pack("{ss s[s] ss sO sO}", "name", request->listed->name, "versions", MODEL_VERSION,
                  "platform", PLATFORM, "inputs", json_object_get(ports, "inputs"), "outputs",
                  json_object_get(ports, "outputs"));
    json_decref(ports);
    return reply_json(request, metadata);
}

/* Triton's configuration has other words for what the metadata says. */
static json_t *ports_as_configured(const json_t *ports)
{
    json_t *configured = ports != NULL ? json_array() : NULL;
    for (size_t i = 0; i < json_array_size(ports); i++) {
        const json_t *port = json_array_get(ports, i);
        const char *type = json_string_value(json_object_get(port, "datatype"));
        append_or_drop(&configured,
                       json_pack("{sO ss+ sO}", "name", json_object_get(port, "name"), "data_type",
                                 "TYPE_", strcmp(type, "BYTES") == 0 ? "STRING" : type, "dims",
                                 json_object_get(port, "shape")));
    }
    return configured;
}

/* A max_batch_size of 0 tells clients that the dims are whole, with no batch axis to add. */
weft_status serve_model_config(exchange *request)
{
    json_t *ports = describe(request);
    json_t *config = json_pack("{ss ss ss si so so}", "name", request->listed->name, "platform",
                               PLATFORM, "backend", "weft", "max_batch_size", 0, "input",
                               ports_as_configured(json_object_get(ports, "inputs")), "output",
                               ports_as_configured(json_object_get(ports, "outputs")));
    json_decref(ports);
    return reply_json(request, config);
}

weft_status serve_index(exchange *request)
{
    json_t *index = json_array();
    for (size_t i = 0; i < request->setup->count; i++) {
        append_or_drop(&index, json_pack("{ss ss ss}", "name", request->setup->listings[i].name,
                                         "version", MODEL_VERSION, "state", "READY"));
    }
    return reply_json(request, index);
}

static json_t *count_and_time(uint64_t count, uint64_t nanoseconds)
{
    return json_pack("{sI sI}", "count", (json_int_t)count, "ns", (json_int_t)nanoseconds);
}

static json_t *statistics_of(const listing *listed)
{
    const request_counts *counts = &listed->record->requests;
    uint64_t successes = counts->by_code[MHD_HTTP_OK];
    uint64_t runs = listed->model->kind == &session_kind ? listed->record->runs : successes;
    return json_pack("{ss ss sI sI s{so so}}", "name", listed->name, "version", MODEL_VERSION,
                     "inference_count", (json_int_t)successes, "execution_count", (json_int_t)runs,
                     "inference_stats", "success",
                     count_and_time(successes, counts->success_nanoseconds), "fail",
                     count_and_time(count_failures(counts), counts->failure_nanoseconds));
}

weft_status serve_statistics(exchange *request)
{
    json_t *all = json_array();
    for (size_t i = 0; i < request->setup->count; i++) {
        const listing *listed = &request->setup->listings[i];
        if (request->listed == NULL || request->listed == listed) {
            append_or_drop(&all, statistics_of(listed));
        }
    }
    return reply_json(request, json_pack("{so}", "model_stats", all));
}
