/*
 * What a command of `weft` is made of. A command declares its flags; main.c parses the command
 * line against them, answers --help, calls it, and turns its status into a message and exit code.
 */
#ifndef TOOLS_CLI_CLI_H
#define TOOLS_CLI_CLI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "tools/common/status.h"
#include "tools/common/text.h"

typedef struct cli_flag {
    const char *name;  /* without the dashes */
    const char *value; /* how --help shows the value, such as "FILE"; NULL for a switch */
    const char *help;
    const char *key; /* the option that cli_open_options() sets from it, or NULL */
} cli_flag;

/* The parsed command line. */
typedef struct cli_arguments cli_arguments;

/* Which of the flags that commands share this one takes. Each level includes those before it. */
typedef enum cli_scope {
    CLI_CONFIG,  /* --config, --set, --verbose */
    CLI_MODELS,  /* --providers, --threads */
    CLI_SESSION, /* MODEL as the first operand, or --session NAME */
    CLI_DECODER  /* the same with --decoder NAME */
} cli_scope;

typedef struct cli_command {
    const char *name;
    const char *usage;       /* what follows "weft NAME" */
    const char *summary;     /* one line, for the list of commands */
    const char *description; /* wrapped at 80 columns, and ending in a newline */
    cli_scope scope;
    bool takes_operands;   /* besides MODEL */
    const cli_flag *flags; /* ends with a zeroed row */

    /* Prints results to standard output, whose errors main.c checks. Fails with weft_fail(). */
    weft_status (*run)(cli_arguments *arguments);
} cli_command;

extern const cli_command cli_run_command;
extern const cli_command cli_decode_command;
extern const cli_command cli_inspect_command;
extern const cli_command cli_compare_command;
extern const cli_command cli_edit_command;
extern const cli_command cli_verify_command;
extern const cli_command cli_bench_command;
extern const cli_command cli_providers_command;

/* ---- The command line. The strings live as long as the process. ---- */

/* MODEL, or NULL if a section was chosen in its place. */
const char *cli_model(const cli_arguments *arguments);

/* The index-th operand after MODEL, or NULL past the last. */
const char *cli_operand(const cli_arguments *arguments, size_t index);

/* The value of a flag's index-th use, or NULL past the last. */
const char *cli_each(const cli_arguments *arguments, const char *flag, size_t index);

/* The value of a flag's last use ("" for a switch), or NULL if it was not given. */
const char *cli_value(const cli_arguments *arguments, const char *flag);

/* Reads a flag as a whole number from `least` to `most`. Leaves `*number` if it was not given. */
weft_status cli_integer(cli_arguments *arguments, const char *flag, int64_t least, int64_t most,
                        int64_t *number);

/* The same for a finite number that is not negative. */
weft_status cli_real(cli_arguments *arguments, const char *flag, double *number);

/* As weft_fail(), for wrong usage: the program then points to --help and exits with 2. */
weft_status cli_misuse(cli_arguments *arguments, const char *format, ...) WEFT_PRINTF(2, 3);

/*
 * Reads the configuration, selects the section, and applies --set and every flag that has a `key`.
 * The caller frees `*options`.
 */
weft_status cli_open_options(cli_arguments *arguments, weft_options **options);

/* The last step of that, for options that the command has opened itself. */
weft_status cli_apply_options(cli_arguments *arguments, weft_options *options);

/* Applies each KEY=VALUE of a flag that is like --set. */
weft_status cli_apply_settings(cli_arguments *arguments, const char *flag, weft_options *options);

/* ---- Output ---- */

/* Writes a type and a shape, as in "float32 [batch,80,?]" or "optional sequence of int8 [2]". */
void cli_print_port(FILE *stream, const weft_port *port);

/* The same for a value, which may be absent. A sequence is as in "sequence of 3 int8 tensors". */
void cli_print_value(FILE *stream, const weft_value *value);

/* Writes `value` as one line and releases it. NULL, as from a failed json_pack(), is a failure. */
weft_status cli_write_json(FILE *stream, json_t *value);

/* The same to standard output, which it flushes. */
weft_status cli_print_json(json_t *value);

/* Flushes standard output, and fails if anything written to it so far was lost. */
weft_status cli_flush(void);

#endif
