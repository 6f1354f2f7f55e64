/* The socket that clients connect to. */
#ifndef TOOLS_DAEMON_HTTP_LISTENER_H
#define TOOLS_DAEMON_HTTP_LISTENER_H

#include <netinet/in.h>
#include <stdbool.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <weft/weft.h>

typedef struct address {
    union {
        struct sockaddr any;
        struct sockaddr_in6 internet; /* the larger of the two */
        struct sockaddr_un local;
    };
    socklen_t size;
} address;

typedef struct address_name {
    char text[128];
} address_name;

/* Reads HOST:PORT, [IPV6]:PORT or unix:PATH. A relative path starts at the folder of `file`. */
weft_status address_parse(const char *text, const char *file, address *parsed);
bool address_equals(const address *one, const address *other);

/* As address_parse() reads it. */
address_name address_text(const address *where);

/* A client's numeric address, or "unix". */
address_name client_name(const struct sockaddr *client);

/* Fills in the port, if that was 0. */
weft_status listener_open(address *where, int *listener);
void listener_close(const address *where, int listener);

#endif
