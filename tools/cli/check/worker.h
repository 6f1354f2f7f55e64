/* A child process that does what may crash or hang, and tells its parent as it goes. */
#ifndef TOOLS_CLI_CHECK_WORKER_H
#define TOOLS_CLI_CHECK_WORKER_H

#include <sys/types.h>

#include "tools/cli/cli.h"

typedef struct worker worker;

/* Runs in the child. Its status and its message reach the parent. */
typedef weft_status worker_fn(worker *self, const json_t *request);

/* Set the first three. The process starts when it is needed. */
struct worker {
    worker_fn *serve;
    void *user;
    int patience;  /* the seconds that it may be silent for */
    pid_t process; /* 0 if there is none */
    int socket;
};

/*
 * Has the child serve a request, and adds all that it tells to the object `news`. `*outcome` is its
 * status, with its message as this thread's, WEFT_ERROR_PROVIDER if it dies, or WEFT_ERROR_DEADLINE
 * if it falls silent. The call itself fails only where the system does.
 */
weft_status worker_ask(worker *self, const json_t *request, json_t *news, weft_status *outcome);

/* In the child: sends an object, and releases it. NULL, as from json_pack(), is a failure. */
weft_status worker_tell(worker *self, json_t *news);

/* Ends the process, if there is one. The next request gets a new one. */
void worker_stop(worker *self);

#endif
