/* The parser's side of the command line. */
#ifndef TOOLS_CLI_ARGUMENTS_H
#define TOOLS_CLI_ARGUMENTS_H

#include "tools/cli/cli.h"

typedef struct cli_argument {
    const cli_flag *flag; /* NULL for an operand */
    const char *value;
} cli_argument;

struct cli_arguments {
    const cli_command *command;
    const char *model;
    cli_argument *items;
    size_t count;
    bool misused;
};

/* Parses the words after the command's name. Free `arguments->items`, also after a failure. */
weft_status cli_parse(const cli_command *command, size_t count, char *const *words,
                      cli_arguments *arguments);

void cli_print_help(const cli_command *command);

#endif
