#include "tools/cli/arguments.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "tools/common/settings.h"

#define HELP_COLUMN 26
#define HELP_WIDTH 80

static const struct {
    cli_scope first; /* the scopes that have it */
    cli_scope last;
    cli_flag flag;
} shared_flags[] = {
    {CLI_SESSION, CLI_SESSION, {"session", "NAME", "use [session NAME] in place of MODEL", NULL}},
    {CLI_DECODER, CLI_DECODER, {"decoder", "NAME", "use [decoder NAME] in place of MODEL", NULL}},
    {CLI_MODELS,
     CLI_DECODER,
     {"providers", "A,B", "providers, by priority (default: cpu-blas)", "providers"}},
    {CLI_MODELS,
     CLI_DECODER,
     {"threads", "N", "threads for a run (default: all that are allowed)", "threads"}},
    {CLI_CONFIG,
     CLI_DECODER,
     {"config", "FILE", "read this INI file (default: $WEFT_CONFIG)", NULL}},
    {CLI_CONFIG,
     CLI_DECODER,
     {"set", "KEY=VALUE", "override an INI key, or a provider's as NAME.KEY; may be repeated",
      NULL}},
    {CLI_CONFIG,
     CLI_DECODER,
     {"verbose", NULL, "say more on standard error; twice for details", NULL}},
    {CLI_CONFIG, CLI_DECODER, {"help", NULL, "show this help", NULL}},
};

/* The command's own flags and then the shared ones, NULL past the last. */
static const cli_flag *flag_at(const cli_command *command, size_t index)
{
    for (const cli_flag *own = command->flags; own != NULL && own->name != NULL; own++) {
        if (index-- == 0) {
            return own;
        }
    }
    for (size_t i = 0; i < sizeof shared_flags / sizeof *shared_flags; i++) {
        bool has =
            command->scope >= shared_flags[i].first && command->scope <= shared_flags[i].last;
        if (has && index-- == 0) {
            return &shared_flags[i].flag;
        }
    }
    return NULL;
}

static void print_flag_help(const cli_flag *flag)
{
    int column = printf("  --%s %s", flag->name, flag->value != NULL ? flag->value : "");
    for (const char *word = flag->help; *word != '\0'; word += strspn(word, " ")) {
        int length = (int)strcspn(word, " ");
        if (column + 1 + length > HELP_WIDTH) {
            putchar('\n');
            column = 0;
        }
        column +=
            printf("%*s%.*s", column < HELP_COLUMN ? HELP_COLUMN - column : 1, "", length, word);
        word += length;
    }
    putchar('\n');
}

void cli_print_help(const cli_command *command)
{
    printf("Usage: weft %s %s\n\n%s\nOptions:\n", command->name, command->usage,
           command->description);
    for (size_t i = 0; flag_at(command, i) != NULL; i++) {
        print_flag_help(flag_at(command, i));
    }
}

weft_status cli_misuse(cli_arguments *arguments, const char *format, ...)
{
    char text[4096];
    va_list values;
    va_start(values, format);
    (void)vsnprintf(text, sizeof text, format, values);
    va_end(values);
    arguments->misused = true;
    return weft_fail(WEFT_ERROR_ARGUMENT, "%s", text);
}

/* ---- Parsing ---- */

/* Flags cannot be abbreviated, so that adding one never breaks a script. */
static const cli_flag *find_flag(const cli_command *command, const char *word)
{
    word = strcmp(word, "-h") == 0 ? "--help" : word;
    word = strcmp(word, "-o") == 0 ? "--output" : word;
    if (strncmp(word, "--", 2) != 0) {
        return NULL;
    }
    size_t length = strcspn(word + 2, "=");
    const cli_flag *flag = NULL;
    for (size_t i = 0; (flag = flag_at(command, i)) != NULL; i++) {
        if (strlen(flag->name) == length && strncmp(flag->name, word + 2, length) == 0) {
            break;
        }
    }
    return flag;
}

/* Reads the flag at words[*at], and leaves `*at` on the last word that it takes. */
static weft_status parse_flag(cli_arguments *arguments, size_t count, char *const *words,
                              size_t *at)
{
    const cli_flag *flag = find_flag(arguments->command, words[*at]);
    if (flag == NULL) {
        bool may_be_text = arguments->command->takes_operands && words[*at][1] != '-';
        return cli_misuse(arguments, "unknown option \"%s\"%s", words[*at],
                          may_be_text ? "; put -- before an operand that begins with -" : "");
    }
    const char *equals = strchr(words[*at], '=');
    const char *value = equals != NULL ? equals + 1 : "";
    if (flag->value == NULL && equals != NULL) {
        return cli_misuse(arguments, "--%s takes no value", flag->name);
    }
    if (flag->value != NULL && equals == NULL) {
        if (*at + 1 == count || strncmp(words[*at + 1], "--", 2) == 0) {
            return cli_misuse(arguments, "--%s needs a value: %s", flag->name, flag->value);
        }
        value = words[++*at];
    }
    arguments->items[arguments->count++] = (cli_argument){flag, value};
    return WEFT_OK;
}

/* The flag that names a section, and the kind of that section. NULL if the command has none. */
static const char *section_flag(const cli_command *command)
{
    if (command->scope == CLI_DECODER) {
        return "decoder";
    }
    return command->scope == CLI_SESSION ? "session" : NULL;
}

static weft_status check_operands(cli_arguments *arguments)
{
    const char *section = section_flag(arguments->command);
    bool has_section = section != NULL && cli_value(arguments, section) != NULL;
    if (section != NULL && !has_section) {
        arguments->model = cli_operand(arguments, 0);
        if (arguments->model == NULL) {
            return cli_misuse(arguments, "give a MODEL, or --%s NAME", section);
        }
    }
    const char *extra = cli_operand(arguments, 0);
    if (extra == NULL || arguments->command->takes_operands) {
        return WEFT_OK;
    }
    if (has_section) {
        return cli_misuse(arguments, "give \"%s\" or --%s, not both", extra, section);
    }
    return cli_misuse(arguments, "unexpected argument \"%s\"", extra);
}

weft_status cli_parse(const cli_command *command, size_t count, char *const *words,
                      cli_arguments *arguments)
{
    *arguments = (cli_arguments){.command = command};
    arguments->items = calloc(count + 1, sizeof *arguments->items);
    if (arguments->items == NULL) {
        return out_of_memory();
    }
    bool flags_ended = false;
    for (size_t at = 0; at < count; at++) {
        if (flags_ended || words[at][0] != '-' || words[at][1] == '\0') {
            arguments->items[arguments->count++].value = words[at];
        } else if (strcmp(words[at], "--") == 0) {
            flags_ended = true;
        } else {
            TRY(parse_flag(arguments, count, words, &at));
        }
    }
    return cli_value(arguments, "help") != NULL ? WEFT_OK : check_operands(arguments);
}

/* ---- Reading what was parsed ---- */

const char *cli_model(const cli_arguments *arguments)
{
    return arguments->model;
}

const char *cli_operand(const cli_arguments *arguments, size_t index)
{
    index += arguments->model != NULL;
    for (size_t i = 0; i < arguments->count; i++) {
        if (arguments->items[i].flag == NULL && index-- == 0) {
            return arguments->items[i].value;
        }
    }
    return NULL;
}

const char *cli_each(const cli_arguments *arguments, const char *flag, size_t index)
{
    for (size_t i = 0; i < arguments->count; i++) {
        const cli_argument *item = &arguments->items[i];
        if (item->flag != NULL && strcmp(item->flag->name, flag) == 0 && index-- == 0) {
            return item->value;
        }
    }
    return NULL;
}

const char *cli_value(const cli_arguments *arguments, const char *flag)
{
    const char *last = NULL;
    for (size_t i = 0; cli_each(arguments, flag, i) != NULL; i++) {
        last = cli_each(arguments, flag, i);
    }
    return last;
}

weft_status cli_integer(cli_arguments *arguments, const char *flag, int64_t least, int64_t most,
                        int64_t *number)
{
    const char *text = cli_value(arguments, flag);
    if (text == NULL) {
        return WEFT_OK;
    }
    char *end = NULL;
    errno = 0;
    long long value = strtoll(text, &end, 10);
    if (end == text || *end != '\0' || errno != 0 || value < least || value > most) {
        return cli_misuse(arguments,
                          "--%s is \"%s\", but must be a whole number from %" PRId64 " to %" PRId64,
                          flag, text, least, most);
    }
    *number = value;
    return WEFT_OK;
}

weft_status cli_real(cli_arguments *arguments, const char *flag, double *number)
{
    const char *text = cli_value(arguments, flag);
    if (text == NULL) {
        return WEFT_OK;
    }
    char *end = NULL;
    double value = strtod(text, &end);
    if (end == text || *end != '\0' || !isfinite(value) || value < 0) {
        return cli_misuse(arguments, "--%s is \"%s\", but must be a number from 0 up, such as 0.5",
                          flag, text);
    }
    *number = value;
    return WEFT_OK;
}

/* ---- Options ---- */

/* Nothing else would notice such a key: only a provider that opens looks at its own. */
static void warn_if_not_listed(const char *flag, const char *setting, const weft_options *options)
{
    const char *dot = memrchr(setting, '.', strcspn(setting, "="));
    if (dot == NULL) {
        return;
    }
    size_t length = (size_t)(dot - setting);
    const char *listed = NULL;
    for (size_t i = 0; (listed = weft_options_text(options, "providers", i)) != NULL; i++) {
        if (strlen(listed) == length && strncasecmp(listed, setting, length) == 0) {
            return;
        }
    }
    (void)fprintf(stderr,
                  "weft: warning: --%s %s has no effect: \"%.*s\" is not among the providers\n",
                  flag, setting, (int)length, setting);
}

weft_status cli_apply_options(cli_arguments *arguments, weft_options *options)
{
    for (size_t i = 0; i < arguments->count; i++) {
        const cli_argument *item = &arguments->items[i];
        weft_status status = WEFT_OK;
        if (item->flag == NULL) {
            continue;
        }
        if (strcmp(item->flag->name, "set") == 0) {
            status = apply_setting(item->value, options);
        } else if (item->flag->key != NULL) {
            const char *value = item->flag->value != NULL ? item->value : "true";
            status = weft_options_set(options, item->flag->key, value);
        }
        if (status == WEFT_ERROR_CONFIG) {
            return cli_misuse(arguments, "--%s: %s", item->flag->name, weft_last_error());
        }
        TRY(status);
    }
    for (size_t i = 0; cli_each(arguments, "set", i) != NULL; i++) {
        warn_if_not_listed("set", cli_each(arguments, "set", i), options);
    }
    return WEFT_OK;
}

weft_status cli_apply_settings(cli_arguments *arguments, const char *flag, weft_options *options)
{
    const char *setting = NULL;
    for (size_t i = 0; (setting = cli_each(arguments, flag, i)) != NULL; i++) {
        weft_status status = apply_setting(setting, options);
        if (status == WEFT_ERROR_CONFIG) {
            return cli_misuse(arguments, "--%s: %s", flag, weft_last_error());
        }
        TRY(status);
        warn_if_not_listed(flag, setting, options);
    }
    return WEFT_OK;
}

weft_status cli_open_options(cli_arguments *arguments, weft_options **options)
{
    TRY(weft_options_open(cli_value(arguments, "config"), options));
    const char *kind = section_flag(arguments->command);
    const char *name = kind != NULL ? cli_value(arguments, kind) : NULL;
    weft_status status = name != NULL ? weft_options_select(*options, kind, name) : WEFT_OK;
    if (status == WEFT_OK) {
        status = cli_apply_options(arguments, *options);
    }
    if (status != WEFT_OK) {
        weft_options_free(*options);
        *options = NULL;
    }
    return status;
}
