/*
 * Plays a script of HTTP requests at a port on loopback, and records the answers. Each client sends
 * its requests in turn over a kept-alive connection, and all clients run at once on one thread.
 * load.py writes the script and reads the record.
 */
#include <err.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define MOST_CLIENTS 256
#define MOST_ANSWER_BYTES 65536
#define PATIENCE_MILLISECONDS 120000

typedef enum manner {
    AWAIT_ANSWER,
    LEAVE_AT_ONCE,
    LEAVE_AT_FIRST_BYTES
} manner;

/* In the script, a request follows each of these. A client's requests lie together. */
typedef struct cue {
    uint32_t client;
    uint32_t manner;
    uint32_t size;
} cue;

/* In the record, an answer follows each of these. One that was not awaited is empty. */
typedef struct entry {
    uint32_t client;
    uint32_t size;
    double sent;
    double answered;
} entry;

typedef struct client {
    const char *next; /* in the script */
    const char *end;
    int socket; /* or -1 */
    cue current;
    double sent;
    size_t size;
    char answer[MOST_ANSWER_BYTES + 1];
} client;

typedef struct player {
    struct sockaddr_in server;
    int events;
    size_t waiting; /* clients */
    client clients[MOST_CLIENTS];
} player;

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* ---- The script and the record ---- */

static void deal_script(player *self, const char *script, const char *end)
{
    while (script < end) {
        cue found;
        size_t left = (size_t)(end - script);
        if (left < sizeof found) {
            errx(EXIT_FAILURE, "the script is cut short");
        }
        memcpy(&found, script, sizeof found);
        if (found.client >= MOST_CLIENTS || found.size > left - sizeof found) {
            errx(EXIT_FAILURE, "the script is cut short, or has over %d clients", MOST_CLIENTS);
        }
        client *owner = &self->clients[found.client];
        if (owner->next == NULL) {
            owner->next = script;
        }
        script += sizeof found + found.size;
        owner->end = script;
    }
}

static void read_script(player *self)
{
    struct stat file;
    if (fstat(STDIN_FILENO, &file) != 0) {
        err(EXIT_FAILURE, "the script");
    }
    const char *script =
        mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, STDIN_FILENO, 0);
    if (script == MAP_FAILED) {
        err(EXIT_FAILURE, "the script");
    }
    deal_script(self, script, script + file.st_size);
}

static void record(const client *one, size_t size)
{
    const entry done = {one->current.client, (uint32_t)size, one->sent, seconds_now()};
    if (fwrite(&done, sizeof done, 1, stdout) != 1 ||
        fwrite(one->answer, 1, size, stdout) != size) {
        err(EXIT_FAILURE, "the record");
    }
}

/* ---- A client ---- */

static void dial(player *self, client *one)
{
    const int yes = 1;
    struct epoll_event wanted = {.events = EPOLLIN, .data.ptr = one};
    one->socket = socket(AF_INET, SOCK_STREAM, 0);
    if (one->socket < 0 ||
        setsockopt(one->socket, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes) != 0 ||
        connect(one->socket, (const struct sockaddr *)&self->server, sizeof self->server) != 0 ||
        epoll_ctl(self->events, EPOLL_CTL_ADD, one->socket, &wanted) != 0) {
        err(EXIT_FAILURE, "cannot connect");
    }
}

static void hang_up(client *one)
{
    if (one->socket >= 0) {
        (void)close(one->socket);
        one->socket = -1;
    }
}

/* Sends requests until one needs waiting for, or none is left. */
static void advance(player *self, client *one)
{
    while (one->next != one->end) {
        memcpy(&one->current, one->next, sizeof one->current);
        const char *request = one->next + sizeof one->current;
        one->next = request + one->current.size;
        if (one->socket < 0) {
            dial(self, one);
        }
        one->size = 0;
        one->sent = seconds_now();
        if (send(one->socket, request, one->current.size, MSG_NOSIGNAL) != one->current.size) {
            err(EXIT_FAILURE, "cannot send");
        }
        if (one->current.manner != LEAVE_AT_ONCE) {
            self->waiting++;
            return;
        }
        hang_up(one);
        record(one, 0);
    }
    hang_up(one);
}

/* An answer without a length is chunked text, in which no line ends with CRLF. */
static bool is_complete(const client *one)
{
    static const char length_header[] = "\r\nContent-Length:";
    static const char last_chunk[] = "\r\n0\r\n\r\n";
    const char *blank = strstr(one->answer, "\r\n\r\n");
    if (blank == NULL) {
        return false;
    }
    size_t head = (size_t)(blank - one->answer) + strlen("\r\n\r\n");
    const char *length = memmem(one->answer, head, length_header, strlen(length_header));
    if (length != NULL) {
        return one->size - head >= strtoul(length + strlen(length_header), NULL, 10);
    }
    return strstr(blank, last_chunk) != NULL;
}

static void receive(player *self, client *one)
{
    if (one->size == MOST_ANSWER_BYTES) {
        errx(EXIT_FAILURE, "an answer has over %d bytes", MOST_ANSWER_BYTES);
    }
    ssize_t count = recv(one->socket, one->answer + one->size, MOST_ANSWER_BYTES - one->size, 0);
    if (count <= 0) {
        errx(EXIT_FAILURE, "the server has closed a connection before its answer was complete");
    }
    one->size += (size_t)count;
    one->answer[one->size] = '\0';
    if (one->current.manner == LEAVE_AT_FIRST_BYTES) {
        hang_up(one);
        record(one, 0);
    } else if (is_complete(one)) {
        record(one, one->size);
    } else {
        return;
    }
    self->waiting--;
    advance(self, one);
}

/* ---- All clients ---- */

static void play(player *self)
{
    for (size_t i = 0; i < MOST_CLIENTS; i++) {
        self->clients[i].socket = -1;
        advance(self, &self->clients[i]);
    }
    while (self->waiting > 0) {
        struct epoll_event ready[MOST_CLIENTS];
        int count = epoll_wait(self->events, ready, MOST_CLIENTS, PATIENCE_MILLISECONDS);
        if (count <= 0) {
            errx(EXIT_FAILURE, "the server does not answer");
        }
        for (int i = 0; i < count; i++) {
            receive(self, ready[i].data.ptr);
        }
    }
}

int main(int argc, char **argv)
{
    static player self;
    unsigned long port = argc == 2 ? strtoul(argv[1], NULL, 10) : 0;
    if (port == 0 || port > UINT16_MAX) {
        errx(2, "usage: replay PORT <SCRIPT >RECORD");
    }
    self.server = (struct sockaddr_in){
        .sin_family = AF_INET,
        .sin_port = htons((uint16_t)port),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
    self.events = epoll_create1(0);
    if (self.events < 0) {
        err(EXIT_FAILURE, "epoll");
    }
    read_script(&self);
    play(&self);
    if (fflush(stdout) != 0) {
        err(EXIT_FAILURE, "the record");
    }
    return EXIT_SUCCESS;
}
