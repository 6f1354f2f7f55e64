/* weft providers */
#include "tools/cli/cli.h"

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

static const cli_flag flags[] = {
    {"json", NULL, "print JSON, with the operators of each and of the core", NULL},
    {0},
};

const cli_command cli_providers_command = {
    .name = "providers",
    .usage = "[OPTIONS]",
    .summary = "list the providers, and whether each can be used",
    .description =
        "Loads every provider in WEFT_PROVIDER_PATH, the provider_path key and the\n"
        "installed folder, and says whether it can be used on this machine, or why not.\n",
    .scope = CLI_CONFIG,
    .flags = flags,
    .run = list_providers,
};
