/* A provider that loads, but finds that it cannot be used on this machine. */
#include <weft/provider.h>

static weft_status load(const weft_host *host, weft_registry *registry)
{
    (void)host;
    (void)registry;
    return WEFT_OK;
}

static const char *probe(void)
{
    return "the driver is not installed";
}

const weft_provider *weft_provider_entry(void)
{
    static const weft_provider provider = {
        .size = sizeof provider, .abi_level = WEFT_ABI_LEVEL, .load = load, .probe = probe};
    return &provider;
}
