/* A provider whose `load` fails, and counts its attempts in the message. */
#include <weft/provider.h>

static weft_status load(const weft_host *host, weft_registry *registry)
{
    static int attempts;
    (void)registry;
    return host->fail(WEFT_ERROR_PROVIDER, "no licence (attempt %d)", ++attempts);
}

const weft_provider *weft_provider_entry(void)
{
    static const weft_provider provider = {
        .size = sizeof provider, .abi_level = WEFT_ABI_LEVEL, .load = load};
    return &provider;
}
