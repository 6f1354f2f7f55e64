/*
 * The HTTP server. Each connection has a thread, on which its requests are read, run and answered:
 * one that has to wait for nothing meets no other thread.
 */
#ifndef TOOLS_DAEMON_HTTP_SERVER_H
#define TOOLS_DAEMON_HTTP_SERVER_H

#include <pthread.h>

#include "tools/daemon/setup.h"

typedef struct server {
    struct MHD_Daemon *http;
    address address;
    int listener;
    pthread_mutex_t lock; /* for `current` */
    setup *current;

    atomic_size_t connections;
    atomic_size_t requests; /* in progress */
    atomic_bool is_draining;
    atomic_bool is_cancelling;

    request_counts other_requests; /* those that ask no model to run */
    counter reloads;
    counter failed_reloads;
} server;

/* What the server knows of a connection. */
typedef struct client {
    address_name name;
    int socket;
    bool is_surplus; /* it came when max_connections were there */
    credentials *tls;
} client;

/* These two take over the setup, also if they fail. */
weft_status server_start(server *self, setup *first);
void server_replace_setup(server *self, setup *next);

/* The one in force, which the caller releases. */
setup *server_setup(server *self);

/* Accepts no more connections, and closes each after its next answer. */
void server_stop_listening(server *self);

/* After that: cancels the requests that are left, and closes all connections. */
void server_stop(server *self);

#endif
