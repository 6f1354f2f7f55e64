#include "tools/daemon/routes.h"

#include <string.h>

#include <microhttpd.h>

#include "tools/daemon/catalog.h"
#include "tools/daemon/decoders/handlers.h"
#include "tools/daemon/metrics.h"

#define VERSIONS "/versions/"

typedef struct route {
    const char *method;
    const char *path;
    const char *after_name; /* if a model's name follows `path`, what follows that; else NULL */
    handler_fn *handler;
    bool is_public;  /* it needs no token */
    bool is_vital;   /* it is answered past max_connections */
    bool runs_model; /* the one in its path */
} route;

static weft_status serve_infer(exchange *request)
{
    model *served = request->listed->model;
    return served->kind->infer(served, request);
}

static weft_status refuse_loading(exchange *request)
{
    return exchange_refuse(request, MHD_HTTP_FORBIDDEN,
                           "only the configuration loads and unloads models");
}

static const route routes[] = {
    {"GET", "/v2", NULL, .handler = serve_server_metadata},
    {"GET", "/v2/health/live", NULL, serve_live, .is_public = true, .is_vital = true},
    {"GET", "/v2/health/ready", NULL, serve_ready, .is_public = true, .is_vital = true},
    {"GET", "/v2/models/stats", NULL, .handler = serve_statistics},
    {"POST", "/v2/models/", "/infer", serve_infer, .runs_model = true},
    {"POST", "/v2/models/", "/generate", serve_generate, .runs_model = true},
    {"POST", "/v2/models/", "/generate_stream", serve_generate_stream, .runs_model = true},
    {"GET", "/v2/models/", "/ready", .handler = serve_ready},
    {"GET", "/v2/models/", "/config", .handler = serve_model_config},
    {"GET", "/v2/models/", "/stats", .handler = serve_statistics},
    {"GET", "/v2/models/", "", .handler = serve_model_metadata},
    {"POST", "/v2/repository/index", NULL, .handler = serve_index},
    {"POST", "/v2/repository/models/", "/load", .handler = refuse_loading},
    {"POST", "/v2/repository/models/", "/unload", .handler = refuse_loading},
    {"GET", "/v1/models", NULL, .handler = serve_openai_models},
    {"GET", "/v1/models/", "", .handler = serve_openai_models},
    {"POST", "/v1/completions", NULL, .handler = serve_completions},
    {"POST", "/v1/audio/transcriptions", NULL, .handler = serve_transcriptions},
    {"POST", "/v1/audio/translations", NULL, .handler = serve_translations},
    {"GET", "/metrics", NULL, serve_metrics, .is_vital = true},
    {NULL, NULL, NULL, .handler = NULL},
};

/* ---- Paths ---- */

/* The rest of `text` if it begins with `start`, else NULL. */
static const char *after(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0 ? text + strlen(start) : NULL;
}

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

/* A name may hold slashes, as "openai/whisper-tiny" does, so the names are tried in turn. */
static const listing *match_name(const setup *current, const char *text, const char *after_name)
{
    for (size_t i = 0; i < current->count; i++) {
        const char *rest = after(text, current->listings[i].name);
        const char *versioned = rest != NULL ? after(rest, VERSIONS MODEL_VERSION) : NULL;
        if (rest != NULL && strcmp(versioned != NULL ? versioned : rest, after_name) == 0) {
            return &current->listings[i];
        }
    }
    return NULL;
}

static const route *find_route(exchange *request)
{
    for (const route *row = routes; row->path != NULL; row++) {
        const char *rest = after(request->path, row->path);
        if (rest != NULL && row->after_name != NULL) {
            request->listed = match_name(request->setup, rest, row->after_name);
        }
        if (rest != NULL && (row->after_name != NULL ? request->listed != NULL : *rest == '\0')) {
            return row;
        }
    }
    return NULL;
}

static weft_status refuse_path(exchange *request)
{
    for (const route *row = routes; row->path != NULL; row++) {
        const char *rest = row->after_name != NULL ? after(request->path, row->path) : NULL;
        if (rest != NULL && ends_with(rest, row->after_name)) {
            char name[256];
            int length = (int)(strlen(rest) - strlen(row->after_name));
            (void)snprintf(name, sizeof name, "%.*s", length, rest);
            TRY(row->handler == refuse_loading ? refuse_loading(request) : WEFT_OK);
            return exchange_refuse_model(request, name);
        }
    }
    return exchange_refuse(request, MHD_HTTP_NOT_FOUND, "there is no such route");
}

/* ---- Clients ---- */

static bool has_token(const exchange *request, const char *token)
{
    const char *given = exchange_header(request, MHD_HTTP_HEADER_AUTHORIZATION);
    if (given == NULL || strncasecmp(given, "Bearer ", strlen("Bearer ")) != 0) {
        return false;
    }
    given += strlen("Bearer");
    given += strspn(given, " ");
    /* This takes the same time wherever they differ. */
    return strlen(given) == strlen(token) && gnutls_memcmp(given, token, strlen(token)) == 0;
}

static weft_status check_client(exchange *request, const route *found)
{
    const setup *current = request->setup;
    if (request->client->is_surplus && (found == NULL || !found->is_vital)) {
        return exchange_refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE,
                               "there are %zu connections already (max_connections)",
                               current->limits.connections);
    }
    bool needs_token = current->token != NULL && (found == NULL || !found->is_public);
    if (needs_token && !has_token(request, current->token)) {
        return exchange_refuse(request, MHD_HTTP_UNAUTHORIZED,
                               "send this server's token as Authorization: Bearer TOKEN");
    }
    return WEFT_OK;
}

weft_status route_request(exchange *request)
{
    const route *found = find_route(request);
    TRY(check_client(request, found));
    if (found == NULL) {
        return refuse_path(request);
    }
    request->allowed = found->method;
    const char *method = strcmp(request->method, "HEAD") == 0 ? "GET" : request->method;
    if (strcmp(method, found->method) != 0) {
        return exchange_refuse(request, MHD_HTTP_METHOD_NOT_ALLOWED, "this route takes %s",
                               found->method);
    }
    request->handler = found->handler;
    request->is_for_model = found->runs_model;
    return WEFT_OK;
}
