#include "tools/cli/check/worker.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Each packet on the socket is one JSON object. The last for a request has the key "status". */

static weft_status send_object(const worker *self, const json_t *object)
{
    char *text = object != NULL ? json_dumps(object, JSON_COMPACT) : NULL;
    if (text == NULL) {
        return out_of_memory();
    }
    bool sent = send(self->socket, text, strlen(text), MSG_NOSIGNAL) >= 0;
    weft_status status = sent ? WEFT_OK : fail_errno("the checking process", "send");
    free(text);
    return status;
}

/* `*object` is NULL once the other side has gone. */
static weft_status receive_object(const worker *self, json_t **object)
{
    *object = NULL;
    ssize_t size = TEMP_FAILURE_RETRY(recv(self->socket, NULL, 0, MSG_PEEK | MSG_TRUNC));
    if (size <= 0) {
        return WEFT_OK;
    }
    char *text = malloc((size_t)size);
    if (text != NULL && recv(self->socket, text, (size_t)size, 0) == size) {
        *object = json_loadb(text, (size_t)size, 0, NULL);
    }
    free(text);
    return *object != NULL ? WEFT_OK : out_of_memory();
}

/* ---- The child ---- */

weft_status worker_tell(worker *self, json_t *news)
{
    weft_status status = send_object(self, news);
    json_decref(news);
    return status;
}

/* What a provider prints goes to standard error, so that it cannot spoil the report. */
static _Noreturn void serve_requests(worker *self)
{
    (void)prctl(PR_SET_PDEATHSIG, SIGKILL);
    (void)dup2(STDERR_FILENO, STDOUT_FILENO);
    json_t *request = NULL;
    weft_status status = WEFT_OK;
    while (status == WEFT_OK && receive_object(self, &request) == WEFT_OK && request != NULL) {
        weft_status outcome = self->serve(self, request);
        json_t *message = text_to_json(outcome != WEFT_OK ? weft_last_error() : "");
        json_decref(request);
        (void)fflush(stdout);
        status = worker_tell(self, json_pack("{si so}", "status", outcome, "message", message));
    }
    _exit(EXIT_FAILURE);
}

/* ---- The parent ---- */

static weft_status start(worker *self)
{
    int ends[2];
    TRY(cli_flush());
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
        return fail_errno("the checking process", "make a socket");
    }
    (void)signal(SIGCHLD, SIG_DFL);
    pid_t process = fork();
    if (process == 0) {
        close(ends[0]);
        self->socket = ends[1];
        serve_requests(self);
    }
    weft_status status = process > 0 ? WEFT_OK : fail_errno("the checking process", "start");
    close(ends[1]);
    if (status != WEFT_OK) {
        close(ends[0]);
        return status;
    }
    self->process = process;
    self->socket = ends[0];
    return WEFT_OK;
}

/* Returns how it ended, as waitpid() has it. One that is dying already keeps its own cause. */
static int end_process(worker *self)
{
    int ending = 0;
    (void)kill(self->process, SIGKILL);
    (void)TEMP_FAILURE_RETRY(waitpid(self->process, &ending, 0));
    close(self->socket);
    self->process = 0;
    return ending;
}

void worker_stop(worker *self)
{
    if (self->process != 0) {
        end_process(self);
    }
}

static weft_status report_death(worker *self)
{
    int ending = end_process(self);
    if (WIFSIGNALED(ending)) {
        return weft_fail(WEFT_ERROR_PROVIDER, "it crashes (%s)", strsignal(WTERMSIG(ending)));
    }
    return weft_fail(WEFT_ERROR_PROVIDER, "it ends the process with status %d",
                     WEXITSTATUS(ending));
}

weft_status worker_ask(worker *self, const json_t *request, json_t *news, weft_status *outcome)
{
    TRY(self->process == 0 ? start(self) : WEFT_OK);
    if (send_object(self, request) == WEFT_ERROR_MEMORY) {
        return WEFT_ERROR_MEMORY; /* any other failure is a death, which shows below */
    }
    while (json_object_get(news, "status") == NULL) {
        struct pollfd readable = {.fd = self->socket, .events = POLLIN};
        if (TEMP_FAILURE_RETRY(poll(&readable, 1, self->patience * 1000)) == 0) {
            end_process(self);
            *outcome = weft_fail(WEFT_ERROR_DEADLINE, "it hangs for %d s", self->patience);
            return WEFT_OK;
        }
        json_t *told = NULL;
        TRY(receive_object(self, &told));
        if (told == NULL) {
            *outcome = report_death(self);
            return WEFT_OK;
        }
        TRY(json_object_update_new(news, told) == 0 ? WEFT_OK : out_of_memory());
    }
    *outcome = weft_fail((weft_status)json_integer_value(json_object_get(news, "status")), "%s",
                         json_string_value(json_object_get(news, "message")));
    return WEFT_OK;
}
