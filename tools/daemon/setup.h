/*
 * One reading of the configuration, with its models loaded. It never changes. A request holds the
 * one that was in force when it arrived, so a reload only replaces a pointer.
 */
#ifndef TOOLS_DAEMON_SETUP_H
#define TOOLS_DAEMON_SETUP_H

#include <stdbool.h>

#include "tools/daemon/http/listener.h"
#include "tools/daemon/http/tls.h"
#include "tools/daemon/model.h"
#include "tools/daemon/record.h"

/* The keys of [server] by these names, less any "max_". A time without a limit is INFINITY. */
typedef struct limits {
    size_t body_bytes;
    size_t connections;
    size_t queue;
    size_t tokens;
    size_t hypotheses;
    size_t streams;
    double stream_idle_seconds;
    double request_seconds;
    double drain_seconds;
    unsigned connection_idle_seconds; /* 0 for no limit */
} limits;

typedef struct listing {
    char *name;
    model *model;
    record *record;
} listing;

typedef struct setup {
    atomic_size_t references;
    address address;
    credentials *tls; /* or NULL */
    char *token;      /* or NULL */
    limits limits;
    bool log_requests;
    size_t count;
    listing *listings;
} setup;

/* Where a configuration comes from. */
typedef struct setup_source {
    const char *path;
    size_t setting_count;
    const char **settings; /* each KEY=VALUE, over the file's */
} setup_source;

/* Names that `old` also has keep their records. It is NULL at first. */
weft_status setup_load(const setup_source *source, const setup *old, setup **loaded);
setup *setup_retain(setup *self);
void setup_release(setup *self);

/* NULL if there is none. */
const listing *setup_find(const setup *self, const char *name);

#endif
