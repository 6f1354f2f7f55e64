/* The `weft` program: picks a command, runs it and reports how it ended. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cli/arguments.h"

#define EXIT_USAGE 2

static const cli_command *const commands[] = {
    &cli_run_command,     &cli_decode_command,    &cli_inspect_command,
    &cli_compare_command, &cli_edit_command,      &cli_verify_command,
    &cli_bench_command,   &cli_providers_command, NULL,
};

/* Messages quote models, so they get the same care as other text from there. */
static void print_message(const char *label, const char *message)
{
    flockfile(stderr);
    (void)fprintf(stderr, "weft: %s", label);
    print_lines(stderr, message, "\n");
    (void)fputc('\n', stderr);
    funlockfile(stderr);
}

static void log_message(void *user, weft_log_level level, const char *message)
{
    (void)user;
    print_message(level == WEFT_LOG_WARNING ? "warning: " : "", message);
}

static void print_overview(FILE *stream)
{
    (void)fputs("Usage: weft COMMAND [ARGUMENTS]\n\n"
                "Runs ONNX models, and decodes sequences with them.\n\nCommands:\n",
                stream);
    for (const cli_command *const *command = commands; *command != NULL; command++) {
        (void)fprintf(stream, "  %-11s %s\n", (*command)->name, (*command)->summary);
    }
    (void)fputs(
        "\n\"weft COMMAND --help\" describes a command; \"weft --version\" gives the version.\n"
        "The exit status is 0 on success, 1 on failure and 2 on wrong usage.\n",
        stream);
}

static weft_status run_command(const cli_command *command, size_t count, char *const *words,
                               cli_arguments *arguments)
{
    TRY(cli_parse(command, count, words, arguments));
    if (cli_value(arguments, "help") != NULL) {
        cli_print_help(command);
        return WEFT_OK;
    }
    weft_log_level level = cli_value(arguments, "verbose") ? WEFT_LOG_INFO : WEFT_LOG_WARNING;
    weft_set_log(cli_each(arguments, "verbose", 1) ? WEFT_LOG_DEBUG : level, log_message, NULL);
    return command->run(arguments);
}

/* `words` follow the program's name, and there is at least one. */
static weft_status dispatch(size_t count, char *const *words, cli_arguments *arguments)
{
    const char *name = words[0];
    if (strcmp(name, "--version") == 0) {
        printf("weft %s\n", weft_version());
        return WEFT_OK;
    }
    bool wants_help =
        strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0;
    if (wants_help && count == 1) {
        print_overview(stdout);
        return WEFT_OK;
    }
    name = wants_help ? words[1] : name;
    for (const cli_command *const *command = commands; *command != NULL; command++) {
        if (strcmp((*command)->name, name) != 0) {
            continue;
        }
        if (wants_help) {
            cli_print_help(*command);
            return WEFT_OK;
        }
        return run_command(*command, count - 1, words + 1, arguments);
    }
    return cli_misuse(arguments, "unknown command \"%s\"", name);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    /* A limit on file size should fail a write, which we clean up after, and not kill us. */
    (void)signal(SIGXFSZ, SIG_IGN);
    (void)setvbuf(stderr, NULL, _IOLBF, 0);

    cli_arguments arguments = {0};
    weft_status status = dispatch((size_t)argc - 1, argv + 1, &arguments);
    free(arguments.items);
    if (status == WEFT_OK && cli_flush() == WEFT_OK) {
        return EXIT_SUCCESS;
    }
    (void)fflush(stdout);
    if (arguments.misused) {
        const cli_command *command = arguments.command;
        weft_fail(status, "%s (see \"weft %s%s--help\")", weft_last_error(),
                  command != NULL ? command->name : "", command != NULL ? " " : "");
    }
    print_message("", weft_last_error());
    return arguments.misused ? EXIT_USAGE : EXIT_FAILURE;
}
