/* weft providers */
#include "tools/cli/check/check.h"
#include "tools/cli/made_up_inputs.h"

typedef struct listing {
    size_t count;
    json_t *json; /* NULL if memory ran out */
} listing;

static void print_field(const char *label, const char *text)
{
    if (text != NULL && *text != '\0') {
        printf("  %s", label);
        print_lines(stdout, text, "\n  ");
        putchar('\n');
    }
}

static void print_provider(void *user, const weft_provider_info *info)
{
    listing *list = user;
    list->count++;
    print_text(stdout, info->name);
    if (info->problem == NULL) {
        printf(": usable, %zu operator%s\n", info->operator_count,
               info->operator_count == 1 ? "" : "s");
    } else {
        printf(": unusable\n");
    }
    print_field("reason: ", info->problem);
    print_field("about:  ", info->description);
    print_field("file:   ", info->path);
}

static void add_provider(void *user, const weft_provider_info *info)
{
    listing *list = user;
    list->count++;
    append_or_drop(&list->json,
                   json_pack("{so so so sb so so}", "name", text_to_json(info->name), "path",
                             text_to_json(info->path), "description",
                             text_to_json(info->description), "usable", info->problem == NULL,
                             "problem", text_to_json(info->problem), "operators",
                             texts_to_json(info->operators, info->operator_count)));
}

static void keep_operators(void *user, const weft_provider_info *info)
{
    *(json_t **)user = texts_to_json(info->operators, info->operator_count);
}

static weft_status print_listing(json_t *providers)
{
    json_t *of_core = NULL;
    TRY(weft_describe_core(keep_operators, (void *)&of_core));
    return cli_print_json(
        json_pack("{sO s{so}}", "providers", providers, "core", "operators", of_core));
}

static weft_status list_providers(cli_arguments *arguments)
{
    weft_options *options = NULL;
    TRY(cli_open_options(arguments, &options));
    bool as_json = cli_value(arguments, "json") != NULL;
    listing list = {.json = json_array()};
    weft_status status =
        weft_list_providers(options, as_json ? add_provider : print_provider, &list);
    weft_options_free(options);
    if (status == WEFT_OK && list.count == 0) {
        status = weft_fail(WEFT_ERROR_PROVIDER,
                           "no provider is installed; name a folder that has some in "
                           "WEFT_PROVIDER_PATH or the provider_path key");
    }
    if (status == WEFT_OK && as_json) {
        status = print_listing(list.json);
    }
    json_decref(list.json);
    return status;
}

/* All after the first two are for --check. */
static const cli_flag flags[] = {
    {"json", NULL, "print JSON; a list then has the operators of each and of the core", NULL},
    {"check", "NAME", "test this provider's kernels", NULL},
    {"only", "TEXT", "of the built-in cases, run those that hold TEXT; may be repeated", NULL},
    {"rtol", "X", "relative tolerance (default: 1e-4; 2^-8 for float16, 2^-5 for bfloat16)", NULL},
    {"atol", "X", "absolute tolerance (default: 1e-5; for those two as --rtol)", NULL},
    {"timeout", "SECONDS", "how long a stage of a case may take before it is a hang (default: 60)",
     NULL},
    JOB_INPUT_FLAG,
    MADE_UP_INPUT_FLAGS,
    {0},
};

static weft_status list_or_check(cli_arguments *arguments)
{
    if (cli_value(arguments, "check") != NULL) {
        return check_provider(arguments, cli_value(arguments, "check"));
    }
    if (cli_operand(arguments, 0) != NULL) {
        return cli_misuse(arguments,
                          "unexpected argument \"%s\"; to test a provider, give --check NAME",
                          cli_operand(arguments, 0));
    }
    for (const cli_flag *flag = &flags[2]; flag->name != NULL; flag++) {
        if (cli_value(arguments, flag->name) != NULL) {
            return cli_misuse(arguments, "--%s needs --check NAME", flag->name);
        }
    }
    return list_providers(arguments);
}

const cli_command cli_providers_command = {
    .name = "providers",
    .usage = "[--check NAME [MODEL|CASE_DIR...]] [OPTIONS]",
    .summary = "list the providers, or test one's kernels",
    .description =
        "Loads every provider in WEFT_PROVIDER_PATH, the provider_path key and the\n"
        "installed folder, and says whether it can be used on this machine, or why not.\n"
        "\n"
        "With --check it runs built-in cases on one provider, compares the results with\n"
        "those of cpu-blas, and reports each breach of the provider ABI's rules. Add\n"
        "models, or folders in ONNX's backend-test layout, for custom operators. It says\n"
        "which operators had no case, and fails if a case fails or none is taken.\n",
    .scope = CLI_CONFIG,
    .takes_operands = true,
    .flags = flags,
    .run = list_or_check,
};
