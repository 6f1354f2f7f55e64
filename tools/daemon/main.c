/* The `weftd` program: its flags, and what each signal does. */
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "tools/common/status.h"
#include "tools/daemon/clock.h"
#include "tools/daemon/http/server.h"
#include "tools/daemon/log.h"

#define EXIT_USAGE 2

/* Time for a request that is on its way to arrive, once the socket has been closed. */
#define GRACE_NANOSECONDS 100000000

static const char usage[] =
    "Usage: weftd [--config FILE] [--check] [--set KEY=VALUE]... [--verbose]\n\n"
    "Serves each [session] and [decoder] of an INI file over HTTP.\n\n"
    "  --config FILE    the file; " WEFTD_CONFIG " if not given\n"
    "  --check          load it and all that it names, and exit\n"
    "  --set KEY=VALUE  override a key of [server] or [runtime], such as listen\n"
    "  --verbose        say what the library does; twice for more\n"
    "  --version        give the version\n\n"
    "SIGHUP reads the file again. SIGTERM lets requests finish, and exits.\n";

typedef enum task {
    TASK_SERVE,
    TASK_CHECK,
    TASK_HELP,
    TASK_VERSION,
    TASK_MISUSE
} task;

/* `source->settings` has room for every argument. */
static task read_flags(int argc, char **argv, setup_source *source, weft_log_level *level)
{
    static const struct option flags[] = {
        {"config", required_argument, NULL, 'c'},
        {"check", no_argument, NULL, 'k'},
        {"set", required_argument, NULL, 's'},
        {"verbose", no_argument, NULL, 'v'},
        {"version", no_argument, NULL, 'V'},
        {"help", no_argument, NULL, 'h'},
        {NULL, 0, NULL, 0},
    };
    task wanted = TASK_SERVE;
    int found = 0;
    for (int at = 1, flag = 0; (flag = getopt_long(argc, argv, "+h", flags, &found)) != -1;
         at = optind) {
        /* An abbreviation would stop working when a later version adds a flag. */
        if (flag != '?' && flag != 'h' && strcspn(argv[at], "=") != 2 + strlen(flags[found].name)) {
            log_line("%s must be written out, as --%s", argv[at], flags[found].name);
            return TASK_MISUSE;
        }
        switch (flag) {
        case 'c':
            source->path = optarg;
            break;
        case 'k':
            wanted = TASK_CHECK;
            break;
        case 's':
            source->settings[source->setting_count++] = optarg;
            break;
        case 'v':
            *level = *level == WEFT_LOG_WARNING ? WEFT_LOG_INFO : WEFT_LOG_DEBUG;
            break;
        case 'V':
            return TASK_VERSION;
        case 'h':
            return TASK_HELP;
        default:
            return TASK_MISUSE;
        }
    }
    if (optind < argc) {
        log_line("unexpected argument \"%s\"", argv[optind]);
        return TASK_MISUSE;
    }
    return wanted;
}

static weft_status check(const setup_source *source)
{
    setup *loaded = NULL;
    TRY(setup_load(source, NULL, &loaded));
    log_line("%s is valid, with %zu model%s", source->path, loaded->count,
             loaded->count == 1 ? "" : "s");
    setup_release(loaded);
    return WEFT_OK;
}

/* ---- Serving ---- */

static void reload(server *running, const setup_source *source)
{
    setup *old = server_setup(running);
    setup *loaded = NULL;
    if (setup_load(source, old, &loaded) == WEFT_OK) {
        server_replace_setup(running, loaded);
        log_line("reloaded %s", source->path);
    } else {
        running->failed_reloads++;
        log_line("keeping the old configuration: %s", weft_last_error());
    }
    setup_release(old);
}

static void expire_streams(server *running)
{
    setup *current = server_setup(running);
    for (size_t i = 0; i < current->count; i++) {
        stream_table_expire(&current->listings[i].record->streams,
                            current->limits.stream_idle_seconds);
    }
    setup_release(current);
}

static bool means_stop(int signal)
{
    return signal == SIGTERM || signal == SIGINT;
}

/* A second signal ends the wait. */
static void drain(server *running, const sigset_t *signals)
{
    setup *current = server_setup(running);
    double deadline = seconds_now() + current->limits.drain_seconds;
    setup_release(current);
    server_stop_listening(running);
    log_line("stopping");
    const struct timespec grace = {.tv_nsec = GRACE_NANOSECONDS};
    while (!means_stop(sigtimedwait(signals, NULL, &grace))) {
        if (running->requests == 0 || seconds_now() >= deadline) {
            return;
        }
    }
}

/* The usual soft limit of 1,024 is there for select(), which nothing here uses. */
static void allow_many_sockets(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        (void)setrlimit(RLIMIT_NOFILE, &files);
    }
}

static weft_status serve(const setup_source *source)
{
    /* Every thread inherits this mask, so the signals wait for this one to ask for them. */
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGHUP);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    (void)signal(SIGPIPE, SIG_IGN);
    allow_many_sockets();

    setup *loaded = NULL;
    TRY(setup_load(source, NULL, &loaded));
    server running;
    TRY(server_start(&running, loaded));
    const struct timespec tick = {.tv_sec = 1};
    for (int signal = 0; !means_stop(signal); signal = sigtimedwait(&signals, NULL, &tick)) {
        if (signal == SIGHUP) {
            reload(&running, source);
        }
        expire_streams(&running);
    }
    drain(&running, &signals);
    server_stop(&running);
    return WEFT_OK;
}

static int run(task wanted, const setup_source *source)
{
    switch (wanted) {
    case TASK_HELP:
        return fputs(usage, stdout) >= 0 ? EXIT_SUCCESS : EXIT_FAILURE;
    case TASK_VERSION:
        return printf("weftd %s\n", weft_version()) > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
    case TASK_MISUSE:
        log_line("see \"weftd --help\"");
        return EXIT_USAGE;
    default:
        if ((wanted == TASK_CHECK ? check(source) : serve(source)) != WEFT_OK) {
            log_line("%s", weft_last_error());
            return EXIT_FAILURE;
        }
        return EXIT_SUCCESS;
    }
}

int main(int argc, char **argv)
{
    setup_source source = {WEFTD_CONFIG, .settings = calloc((size_t)argc + 1, sizeof(char *))};
    if (source.settings == NULL) {
        log_line("out of memory");
        return EXIT_FAILURE;
    }
    weft_log_level level = WEFT_LOG_WARNING;
    task wanted = read_flags(argc, argv, &source, &level);
    log_start(level);
    int status = run(wanted, &source);
    free(source.settings);
    return status;
}
