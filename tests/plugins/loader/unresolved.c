/* A provider that calls a function which no library defines. */
#include <weft/provider.h>

weft_status vendor_initialize(void);

static weft_status load(const weft_host *host, weft_registry *registry)
{
    (void)host;
    (void)registry;
    return vendor_initialize();
}

const weft_provider *weft_provider_entry(void)
{
    static const weft_provider provider = {
        .size = sizeof provider, .abi_level = WEFT_ABI_LEVEL, .load = load};
    return &provider;
}
