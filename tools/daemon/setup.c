#include "tools/daemon/setup.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/common/settings.h"
#include "tools/common/status.h"
#include "tools/common/text.h"

static const model_kind *const kinds[] = {&session_kind, &decoder_kind, NULL};

/* ---- [server] ---- */

static double seconds_or_never(const weft_options *options, const char *key)
{
    double seconds = weft_options_number(options, key, 0);
    return seconds > 0 ? seconds : INFINITY;
}

static limits read_limits(const weft_options *options)
{
    return (limits){
        .body_bytes = (size_t)weft_options_number(options, "max_body_bytes", 0),
        .connections = (size_t)weft_options_number(options, "max_connections", 0),
        .queue = (size_t)weft_options_number(options, "max_queue", 0),
        .tokens = (size_t)weft_options_number(options, "max_tokens", 0),
        .hypotheses = (size_t)weft_options_number(options, "max_hypotheses", 0),
        .streams = (size_t)weft_options_number(options, "max_streams", 0),
        .stream_idle_seconds = seconds_or_never(options, "stream_idle_seconds"),
        .request_seconds = seconds_or_never(options, "request_seconds"),
        .drain_seconds = seconds_or_never(options, "drain_seconds"),
        .connection_idle_seconds =
            (unsigned)weft_options_number(options, "connection_idle_seconds", 0),
    };
}

static weft_status read_token(const char *path, char **token)
{
    size_t size = 0;
    TRY(weft_file_read(path, token, &size));
    const char *start = skip_byte_order_mark(*token);
    start += strspn(start, BLANKS);
    const char *end = start;
    while (isgraph((unsigned char)*end)) {
        end++;
    }
    if (end == start || end + strspn(end, BLANKS) != *token + size) {
        return weft_fail(WEFT_ERROR_CONFIG, "%s must hold one word of printable ASCII", path);
    }
    memmove(*token, start, (size_t)(end - start));
    (*token)[end - start] = '\0';
    return WEFT_OK;
}

static weft_status read_server(setup *self, const weft_options *options, const char *path)
{
    self->limits = read_limits(options);
    self->log_requests = weft_options_number(options, "log_requests", 0) != 0;
    const char *listen = weft_options_text(options, "listen", 0);
    TRY(with_context(address_parse(listen, path, &self->address), "listen"));

    const char *token_file = weft_options_text(options, "token_file", 0);
    if (token_file != NULL) {
        TRY(with_context(read_token(token_file, &self->token), "token_file"));
    }
    const char *certificate = weft_options_text(options, "tls_certificate", 0);
    const char *key = weft_options_text(options, "tls_key", 0);
    if ((certificate == NULL) != (key == NULL)) {
        return weft_fail(WEFT_ERROR_CONFIG, "TLS needs both tls_certificate and tls_key");
    }
    return certificate != NULL ? credentials_load(certificate, key, &self->tls) : WEFT_OK;
}

static weft_status check_socket_is_kept(const setup *self, const setup *old)
{
    if (!address_equals(&self->address, &old->address)) {
        return weft_fail(WEFT_ERROR_CONFIG, "a change of listen needs a restart");
    }
    if ((self->tls == NULL) != (old->tls == NULL)) {
        return weft_fail(WEFT_ERROR_CONFIG, "turning TLS on or off needs a restart");
    }
    return WEFT_OK;
}

/* ---- Models ---- */

static weft_status add_listing(setup *self, const model_kind *kind, const char *name,
                               weft_options *options, const setup *old)
{
    if (setup_find(self, name) != NULL) {
        return weft_fail(WEFT_ERROR_CONFIG, "a session has this name too");
    }
    listing *grown = reallocarray(self->listings, self->count + 1, sizeof *grown);
    if (grown == NULL) {
        return out_of_memory();
    }
    self->listings = grown;
    const listing *earlier = old != NULL ? setup_find(old, name) : NULL;
    listing *added = &grown[self->count++];
    *added = (listing){
        .name = strdup(name),
        .record = earlier != NULL ? record_retain(earlier->record) : record_create(),
    };
    if (added->name == NULL || added->record == NULL) {
        return out_of_memory();
    }
    TRY(weft_options_select(options, kind->section, name));
    return model_open(kind, options, &added->model);
}

static weft_status load_models(setup *self, weft_options *options, const setup *old)
{
    for (const model_kind *const *kind = kinds; *kind != NULL; kind++) {
        const char *section = (*kind)->section;
        const char *name = NULL;
        for (size_t i = 0; (name = weft_options_section(options, section, i)) != NULL; i++) {
            weft_status status = add_listing(self, *kind, name, options, old);
            if (status != WEFT_OK) {
                return weft_fail(status, "[%s %s]: %s", section, name, weft_last_error());
            }
        }
    }
    if (self->count == 0) {
        return weft_fail(WEFT_ERROR_CONFIG,
                         "there is no [session NAME] or [decoder NAME] to serve");
    }
    return WEFT_OK;
}

/* ---- The whole ---- */

static weft_status fill(setup *self, weft_options *options, const setup_source *source,
                        const setup *old)
{
    for (size_t i = 0; i < source->setting_count; i++) {
        TRY(with_context(apply_setting(source->settings[i], options), "--set"));
    }
    TRY(with_context(read_server(self, options, source->path), source->path));
    if (old != NULL) {
        TRY(with_context(check_socket_is_kept(self, old), source->path));
    }
    return with_context(load_models(self, options, old), source->path);
}

static void destroy(setup *self)
{
    for (size_t i = 0; i < self->count; i++) {
        record_release(self->listings[i].record);
        model_release(self->listings[i].model);
        free(self->listings[i].name);
    }
    free(self->listings);
    free(self->token);
    credentials_release(self->tls);
    free(self);
}

weft_status setup_load(const setup_source *source, const setup *old, setup **loaded)
{
    setup *self = calloc(1, sizeof *self);
    if (self == NULL) {
        return out_of_memory();
    }
    self->references = 1;
    weft_options *options = NULL;
    weft_status status = weft_options_open(source->path, &options);
    if (status == WEFT_OK) {
        status = fill(self, options, source, old);
    }
    weft_options_free(options);
    if (status != WEFT_OK) {
        destroy(self);
        return status;
    }
    *loaded = self;
    return WEFT_OK;
}

setup *setup_retain(setup *self)
{
    self->references++;
    return self;
}

void setup_release(setup *self)
{
    if (self != NULL && --self->references == 0) {
        destroy(self);
    }
}

const listing *setup_find(const setup *self, const char *name)
{
    for (size_t i = 0; i < self->count; i++) {
        if (strcmp(self->listings[i].name, name) == 0) {
            return &self->listings[i];
        }
    }
    return NULL;
}
