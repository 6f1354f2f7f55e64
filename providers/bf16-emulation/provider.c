/* The entry point of bf16-emulation, and its options. */
#include <string.h>

#include "providers/bf16-emulation/emulation.h"

const char *const rounding_names[2] = {
    [WEFT_ROUND_NEAREST_EVEN] = "nearest-even",
    [WEFT_ROUND_TRUNCATE] = "truncate",
};

static weft_status load(const weft_host *given, weft_registry *registry)
{
    static const weft_wrapper wrapper = {sizeof wrapper, &emulating_kernel};
    host = given;
    return host->add_extension(registry, WEFT_EXTENSION_WRAPPER, &wrapper);
}

/* The lists lie behind the instance. */
static weft_status open_session(const weft_settings *settings, void **instance)
{
    const char *ops = host->option(settings, "keep_ops");
    const char *nodes = host->option(settings, "keep_nodes");
    const size_t ops_size = strlen(ops) + 1;
    const size_t nodes_size = strlen(nodes) + 1;
    emulation *opened = host->allocate(1, sizeof *opened + ops_size + nodes_size);
    if (opened == NULL) {
        return WEFT_ERROR_MEMORY;
    }
    char *lists = (char *)(opened + 1);
    opened->keep_ops = memcpy(lists, ops, ops_size);
    opened->keep_nodes = memcpy(lists + ops_size, nodes, nodes_size);
    bool truncates =
        strcmp(host->option(settings, "rounding"), rounding_names[WEFT_ROUND_TRUNCATE]) == 0;
    opened->rounding = truncates ? WEFT_ROUND_TRUNCATE : WEFT_ROUND_NEAREST_EVEN;
    *instance = opened;
    return WEFT_OK;
}

static void close_session(void *instance)
{
    host->free(instance);
}

static const weft_option rounding_option = {
    .size = sizeof(weft_option),
    .key = "rounding",
    .fallback = "nearest-even",
    .choices = "nearest-even|truncate",
    .help = "how a float32 becomes a bfloat16",
};

static const weft_option keep_ops_option = {
    .size = sizeof(weft_option),
    .key = "keep_ops",
    .fallback = "",
    .help = "operators to keep in float32",
};

static const weft_option keep_nodes_option = {
    .size = sizeof(weft_option),
    .key = "keep_nodes",
    .fallback = "",
    .help = "nodes to keep in float32, each by its name or its first output's",
};

const weft_provider *weft_provider_entry(void)
{
    static const weft_option *const options[] = {&rounding_option, &keep_ops_option,
                                                 &keep_nodes_option, NULL};
    static const weft_provider provider = {
        .size = sizeof(weft_provider),
        .abi_level = WEFT_ABI_LEVEL,
        .description = "The next provider's float32 kernels, rounded to bfloat16",
        .options = options,
        .load = load,
        .open = open_session,
        .close = close_session,
    };
    return &provider;
}
