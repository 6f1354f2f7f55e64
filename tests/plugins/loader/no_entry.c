/* A shared object that is not a provider. */
#include <weft/provider.h>

WEFT_EXPORT const int unrelated_symbol = 1;
