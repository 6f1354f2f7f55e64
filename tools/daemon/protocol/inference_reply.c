/* Writing the answer to an inference request. */
#include <inttypes.h>

#include "tools/common/text.h"
#include "tools/daemon/http/reply.h"
#include "tools/daemon/protocol/datatype.h"
#include "tools/daemon/protocol/elements.h"
#include "tools/daemon/protocol/inference.h"

typedef struct answered {
    const char *model_name;
    const inference *call;
} answered;

static weft_status write_text(FILE *stream, const char *before, const char *text)
{
    json_t *string = text_to_json(text);
    (void)fputs(before, stream);
    int result = json_dumpf(string, stream, JSON_ENCODE_ANY);
    json_decref(string);
    return result == 0 ? WEFT_OK : out_of_memory();
}

static weft_status write_output(FILE *stream, const named_tensor *output)
{
    const weft_value *tensor = output->value;
    TRY(write_text(stream, "{\"name\":", output->name));
    (void)fprintf(stream, ",\"datatype\":\"%s\",\"shape\":[",
                  datatype_name(weft_value_type(tensor)));
    for (size_t i = 0; i < weft_value_rank(tensor); i++) {
        (void)fprintf(stream, "%s%" PRId64, i > 0 ? "," : "", weft_value_dims(tensor)[i]);
    }
    if (output->is_binary) {
        (void)fprintf(stream, "],\"parameters\":{\"binary_data_size\":%zu}}",
                      elements_byte_size(tensor));
        return WEFT_OK;
    }
    (void)fputs("],\"data\":", stream);
    weft_status status = elements_to_json(tensor, stream);
    if (status != WEFT_OK) {
        return weft_fail(status, "output \"%s\": %s", output->name, weft_last_error());
    }
    (void)fputc('}', stream);
    return WEFT_OK;
}

static weft_status write_answer(draft *answer, const void *user)
{
    const answered *what = user;
    const inference *call = what->call;
    FILE *stream = answer->stream;
    TRY(write_text(stream, "{\"model_name\":", what->model_name));
    if (call->id != NULL) {
        TRY(write_text(stream, ",\"id\":", json_string_value(call->id)));
    }
    (void)fputs(",\"model_version\":\"" MODEL_VERSION "\",\"outputs\":[", stream);
    const char *separator = "";
    for (size_t i = 0; i < call->output_count; i++) {
        if (call->outputs[i].value != NULL) {
            (void)fputs(separator, stream);
            TRY(write_output(stream, &call->outputs[i]));
            separator = ",";
        }
    }
    (void)fputs("]}", stream);

    size_t json_size = (size_t)ftell(stream);
    for (size_t i = 0; i < call->output_count; i++) {
        if (call->outputs[i].value != NULL && call->outputs[i].is_binary) {
            answer->type = "application/octet-stream";
            answer->json_size = json_size;
            elements_to_bytes(call->outputs[i].value, stream);
        }
    }
    return WEFT_OK;
}

weft_status inference_reply(exchange *request, const inference *self)
{
    return reply_written(request, TYPE_JSON, write_answer,
                         &(answered){request->listed->name, self});
}
