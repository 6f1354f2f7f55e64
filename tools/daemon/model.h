/* What is served under a name: a session or a decoder. */
#ifndef TOOLS_DAEMON_MODEL_H
#define TOOLS_DAEMON_MODEL_H

#include <stdatomic.h>

#include <jansson.h>
#include <weft/weft.h>

/* The protocol gives models versions, and each has only this one. */
#define MODEL_VERSION "1"

typedef struct exchange exchange;
typedef struct model model;

typedef struct model_kind {
    const char *section; /* "session" or "decoder" */
    size_t size;         /* of the kind's own struct, which begins with a `model` */

    /* Loads the section in force into zeroed memory. close() follows, also after a failure. */
    weft_status (*open)(model *self, const weft_options *options);
    void (*close)(model *self);

    /* An object with the protocol's "inputs" and "outputs", or NULL if out of memory. */
    json_t *(*describe)(const model *self);

    /* Answers a request to /infer. */
    weft_status (*infer)(model *self, exchange *request);
} model_kind;

struct model {
    const model_kind *kind;
    atomic_size_t references;
    char *path; /* with which the library's messages begin */
};

extern const model_kind session_kind;
extern const model_kind decoder_kind;

weft_status model_open(const model_kind *kind, const weft_options *options, model **opened);
model *model_retain(model *self);
void model_release(model *self);

/* The rest of a message that begins with the model's path, which is not for clients to know. */
const char *model_hide_path(const model *self, const char *message);

#endif
