#include "tools/daemon/decoders/openai.h"

#include "tools/common/text.h"
#include "tools/daemon/decoders/handlers.h"
#include "tools/daemon/http/reply.h"

weft_status openai_admit(exchange *request, const char *name, weft_input_kind wanted)
{
    if (name == NULL) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "\"model\" is missing; /v1/models lists them");
    }
    request->listed = setup_find(request->setup, name);
    if (request->listed == NULL) {
        return exchange_refuse_model(request, name);
    }
    TRY(exchange_admit(request));
    return check_takes(request, wanted);
}

static json_t *describe(const listing *listed)
{
    return json_pack("{ss ss sI ss}", "id", listed->name, "object", "model", "created",
                     (json_int_t)((const served_decoder *)listed->model)->loaded, "owned_by",
                     "weft");
}

weft_status serve_openai_models(exchange *request)
{
    const listing *named = request->listed;
    if (named != NULL) {
        return named->model->kind == &decoder_kind ? reply_json(request, describe(named))
                                                   : exchange_refuse_model(request, named->name);
    }
    json_t *all = json_array();
    for (size_t i = 0; i < request->setup->count; i++) {
        if (request->setup->listings[i].model->kind == &decoder_kind) {
            append_or_drop(&all, describe(&request->setup->listings[i]));
        }
    }
    return reply_json(request, json_pack("{ss so}", "object", "list", "data", all));
}
