/* A provider built for a later Weft, with a field that this one does not know. */
#include <weft/provider.h>

const weft_provider *weft_provider_entry(void)
{
    static const struct {
        weft_provider known;
        const char *later;
    } provider = {{.size = sizeof provider, .abi_level = WEFT_ABI_LEVEL + 1}, "set"};
    return &provider.known;
}
