#include "tools/daemon/http/server.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include <microhttpd.h>

#include "tools/common/status.h"
#include "tools/daemon/clock.h"
#include "tools/daemon/http/stages.h"
#include "tools/daemon/log.h"

/* Connections past the limit are told so, if they ask soon. Past this many more they are closed. */
#define SURPLUS_CONNECTIONS 64
#define SURPLUS_SECONDS 2U

/* How long cancelled requests get to say so. */
#define CANCEL_SECONDS 2

/* ---- The setup in force ---- */

setup *server_setup(server *self)
{
    pthread_mutex_lock(&self->lock);
    setup *current = setup_retain(self->current);
    pthread_mutex_unlock(&self->lock);
    return current;
}

void server_replace_setup(server *self, setup *next)
{
    pthread_mutex_lock(&self->lock);
    setup *old = self->current;
    self->current = next;
    pthread_mutex_unlock(&self->lock);
    self->reloads++;
    setup_release(old);
}

/* ---- Connections ---- */

static enum MHD_Result may_connect(void *user, const struct sockaddr *from, socklen_t size)
{
    (void)from;
    (void)size;
    server *self = user;
    setup *current = server_setup(self);
    bool has_room = self->connections < current->limits.connections + SURPLUS_CONNECTIONS;
    setup_release(current);
    return has_room ? MHD_YES : MHD_NO;
}

/* libmicrohttpd knows only the first certificate, and a reload may have brought another. */
static void use_credentials(client *peer, struct MHD_Connection *connection, credentials *tls)
{
    gnutls_session_t session =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session;
    peer->tls = credentials_retain(tls);
    (void)gnutls_credentials_set(session, GNUTLS_CRD_CERTIFICATE, tls->parsed);
}

static client *greet(server *self, struct MHD_Connection *connection)
{
    client *peer = calloc(1, sizeof *peer);
    if (peer == NULL) {
        return NULL;
    }
    setup *current = server_setup(self);
    peer->name = client_name(
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr);
    peer->socket =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    peer->is_surplus = ++self->connections > current->limits.connections;
    MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT,
                              peer->is_surplus ? SURPLUS_SECONDS
                                               : current->limits.connection_idle_seconds);
    if (current->tls != NULL) {
        use_credentials(peer, connection, current->tls);
    }
    setup_release(current);
    return peer;
}

static void on_connection(void *user, struct MHD_Connection *connection, void **context,
                          enum MHD_ConnectionNotificationCode event)
{
    server *self = user;
    client *peer = *context;
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        *context = greet(self, connection);
    } else if (peer != NULL) {
        self->connections--;
        credentials_release(peer->tls);
        free(peer);
    }
}

/* ---- Starting and stopping ---- */

static struct MHD_Daemon *start_http(server *self, const credentials *tls)
{
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC;
    struct MHD_OptionItem secure[] = {
        {MHD_OPTION_HTTPS_MEM_CERT, 0, tls != NULL ? tls->certificate : NULL},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, tls != NULL ? tls->key : NULL},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, TLS_PRIORITIES},
        {MHD_OPTION_END, 0, NULL},
    };
    /* clang-format off */
    return MHD_start_daemon(tls != NULL ? flags | MHD_USE_TLS : flags, 0,
                            may_connect, self,
                            stage_advance, self,
                            MHD_OPTION_NOTIFY_COMPLETED, stage_complete, NULL,
                            MHD_OPTION_NOTIFY_CONNECTION, on_connection, self,
                            MHD_OPTION_LISTEN_SOCKET, self->listener,
                            MHD_OPTION_CONNECTION_LIMIT, INT_MAX,
                            MHD_OPTION_ARRAY, tls != NULL ? secure : &secure[3],
                            MHD_OPTION_END);
    /* clang-format on */
}

static weft_status listen_and_serve(server *self, const credentials *tls)
{
    TRY(listener_open(&self->address, &self->listener));
    self->http = start_http(self, tls);
    if (self->http == NULL) {
        return fail_errno(address_text(&self->address).text, "start serving");
    }
    const char *scheme = tls != NULL ? "https://" : "http://";
    log_line("listening on %s%s", self->address.any.sa_family == AF_UNIX ? "" : scheme,
             address_text(&self->address).text);
    return WEFT_OK;
}

weft_status server_start(server *self, setup *first)
{
    *self =
        (server){.address = first->address, .lock = PTHREAD_MUTEX_INITIALIZER, .current = first};
    weft_status status = listen_and_serve(self, first->tls);
    if (status != WEFT_OK) {
        setup_release(first);
    }
    return status;
}

void server_stop_listening(server *self)
{
    self->is_draining = true;
    (void)MHD_quiesce_daemon(self->http);
    /* This refuses newcomers. The descriptor must stay open until libmicrohttpd has stopped. */
    (void)shutdown(self->listener, SHUT_RDWR);
}

void server_stop(server *self)
{
    self->is_cancelling = true;
    double deadline = seconds_now() + CANCEL_SECONDS;
    while (self->requests > 0 && seconds_now() < deadline) {
        (void)usleep(10000);
    }
    MHD_stop_daemon(self->http);
    listener_close(&self->address, self->listener);
    setup_release(self->current);
}
