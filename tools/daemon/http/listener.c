#include "tools/daemon/http/listener.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/common/status.h"

#define UNIX_PREFIX "unix:"

/* ---- Addresses ---- */

static weft_status parse_local(const char *path, const char *file, address *parsed)
{
    const char *slash = *path != '/' ? strrchr(file, '/') : NULL;
    int folder = slash != NULL ? (int)(slash + 1 - file) : 0;
    size_t room = sizeof parsed->local.sun_path;
    size_t length = (size_t)snprintf(parsed->local.sun_path, room, "%.*s%s", folder, file, path);
    if (*path == '\0' || length >= room) {
        return weft_fail(WEFT_ERROR_CONFIG,
                         "a socket's path takes 1 to %zu bytes, unlike \"%.*s%s\"", room - 1,
                         folder, file, path);
    }
    parsed->local.sun_family = AF_UNIX;
    parsed->size = sizeof parsed->local;
    return WEFT_OK;
}

static bool is_port(const char *text)
{
    return *text != '\0' && text[strspn(text, "0123456789")] == '\0' &&
           strtoul(text, NULL, 10) <= UINT16_MAX;
}

weft_status address_parse(const char *text, const char *file, address *parsed)
{
    memset(parsed, 0, sizeof *parsed);
    if (strncmp(text, UNIX_PREFIX, strlen(UNIX_PREFIX)) == 0) {
        return parse_local(text + strlen(UNIX_PREFIX), file, parsed);
    }
    const char *colon = strrchr(text, ':');
    if (colon == NULL || colon == text || !is_port(colon + 1) || strchr(text, '/') != NULL) {
        return weft_fail(WEFT_ERROR_CONFIG,
                         "\"%s\" is neither HOST:PORT, such as 127.0.0.1:8000, nor unix:PATH",
                         text);
    }
    int brackets = text[0] == '[' && colon[-1] == ']';
    char host[NI_MAXHOST];
    (void)snprintf(host, sizeof host, "%.*s", (int)(colon - text) - 2 * brackets, text + brackets);
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *found = NULL;
    int error = getaddrinfo(host, colon + 1, &hints, &found);
    if (error != 0) {
        return weft_fail(WEFT_ERROR_CONFIG, "host \"%s\": %s", host, gai_strerror(error));
    }
    memcpy(&parsed->internet, found->ai_addr, found->ai_addrlen);
    parsed->size = found->ai_addrlen;
    freeaddrinfo(found);
    return WEFT_OK;
}

bool address_equals(const address *one, const address *other)
{
    return strcmp(address_text(one).text, address_text(other).text) == 0;
}

address_name address_text(const address *where)
{
    address_name name;
    if (where->any.sa_family == AF_UNIX) {
        (void)snprintf(name.text, sizeof name.text, UNIX_PREFIX "%s", where->local.sun_path);
        return name;
    }
    char host[64] = "";
    char port[8] = "";
    (void)getnameinfo(&where->any, where->size, host, sizeof host, port, sizeof port,
                      NI_NUMERICHOST | NI_NUMERICSERV);
    (void)snprintf(name.text, sizeof name.text,
                   where->any.sa_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
    return name;
}

address_name client_name(const struct sockaddr *client)
{
    address_name name = {"unix"};
    if (client != NULL && client->sa_family != AF_UNIX) {
        socklen_t size =
            client->sa_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6);
        (void)getnameinfo(client, size, name.text, sizeof name.text, NULL, 0, NI_NUMERICHOST);
    }
    return name;
}

/* ---- Listening ---- */

/* A daemon that was killed leaves its socket behind. One that still answers is not touched. */
static void remove_stale_socket(const address *where)
{
    struct stat file;
    if (lstat(where->local.sun_path, &file) != 0 || !S_ISSOCK(file.st_mode)) {
        return;
    }
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (probe < 0) {
        return;
    }
    if (connect(probe, &where->any, where->size) != 0 && errno == ECONNREFUSED) {
        (void)unlink(where->local.sun_path);
    }
    (void)close(probe);
}

weft_status listener_open(address *where, int *listener)
{
    address_name name = address_text(where);
    if (where->any.sa_family == AF_UNIX) {
        remove_stale_socket(where);
    }
    *listener = socket(where->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (*listener < 0) {
        return fail_errno(name.text, "make a socket");
    }
    const int yes = 1;
    if (setsockopt(*listener, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) != 0 ||
        bind(*listener, &where->any, where->size) != 0 || listen(*listener, SOMAXCONN) != 0 ||
        getsockname(*listener, &where->any, &where->size) != 0) {
        weft_status status = fail_errno(name.text, "listen");
        (void)close(*listener);
        return status;
    }
    return WEFT_OK;
}

void listener_close(const address *where, int listener)
{
    if (where->any.sa_family == AF_UNIX) {
        (void)unlink(where->local.sun_path);
    }
    (void)close(listener);
}
