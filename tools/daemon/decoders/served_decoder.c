#include "tools/daemon/decoders/served_decoder.h"

/* A small file may hold hours of silence. */
#define DEFAULT_AUDIO_SECONDS "3600"

static const struct {
    const char *noun;
    const char *input;
    const char *routes;
} input_kinds[] = {
    [WEFT_TAKES_TEXT] = {"text", TEXT_INPUT, "/v1/completions, /generate or /infer"},
    [WEFT_TAKES_AUDIO] = {"audio", "audio", "/v1/audio/transcriptions or /infer"},
    [WEFT_TAKES_FEATURES] = {"features", "features", "/infer"},
};

weft_status check_takes(const exchange *request, weft_input_kind wanted)
{
    const listing *listed = request->listed;
    if (listed->model->kind != &decoder_kind) {
        return weft_fail(WEFT_ERROR_ARGUMENT,
                         "model \"%s\" is a session, not a decoder; use /infer", listed->name);
    }
    weft_input_kind takes = ((const served_decoder *)listed->model)->takes;
    if (takes != wanted) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "model \"%s\" takes %s, not %s; use %s", listed->name,
                         input_kinds[takes].noun, input_kinds[wanted].noun,
                         input_kinds[takes].routes);
    }
    return WEFT_OK;
}

const char *decoder_input_name(const served_decoder *self)
{
    return input_kinds[self->takes].input;
}

/* ---- Loading ---- */

static weft_status load(served_decoder *self, weft_options *options)
{
    const weft_request plain = {.size = sizeof plain};
    size_t beams = 0;
    size_t tokens = 0;
    TRY(weft_options_set_default(options, "max_audio_seconds", DEFAULT_AUDIO_SECONDS));
    TRY(weft_decoder_open(options, &self->decoder));
    TRY(weft_decoder_extent(self->decoder, &plain, &beams, &self->n_best, &tokens));
    self->takes = weft_decoder_takes(self->decoder);
    self->loaded = time(NULL);
    size_t run_count = (size_t)weft_options_number(options, "parallel_runs", 0);
    return workers_start(&self->crew, self->decoder, run_count > 0 ? run_count : 1);
}

static weft_status open_decoder(model *served, const weft_options *options)
{
    weft_options *own = NULL;
    TRY(weft_options_copy(options, &own));
    weft_status status = load((served_decoder *)served, own);
    weft_options_free(own);
    return status;
}

static void close_decoder(model *served)
{
    served_decoder *self = (served_decoder *)served;
    workers_stop(&self->crew);
    weft_decoder_free(self->decoder);
}

/* ---- Metadata ---- */

static json_t *describe_port(const char *name, const char *datatype, bool is_matrix)
{
    return json_pack("{ss ss so}", "name", name, "datatype", datatype, "shape",
                     is_matrix ? json_pack("[ii]", -1, -1) : json_pack("[i]", -1));
}

static json_t *describe_decoder(const model *served)
{
    const served_decoder *self = (const served_decoder *)served;
    bool has_frames = self->takes == WEFT_TAKES_FEATURES;
    return json_pack(
        "{s[o] s[o]}", "inputs",
        describe_port(decoder_input_name(self), has_frames ? "FP32" : "BYTES", has_frames),
        "outputs", describe_port(TEXT_OUTPUT, "BYTES", self->n_best > 1));
}

const model_kind decoder_kind = {
    .section = "decoder",
    .size = sizeof(served_decoder),
    .open = open_decoder,
    .close = close_decoder,
    .describe = describe_decoder,
    .infer = decoder_infer,
};
