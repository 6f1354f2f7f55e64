#include "tools/common/settings.h"

#include <stdlib.h>
#include <string.h>

#include "tools/common/status.h"

weft_status apply_setting(const char *setting, weft_options *options)
{
    const char *equals = strchr(setting, '=');
    if (equals == NULL) {
        return weft_fail(WEFT_ERROR_CONFIG, "\"%s\" is not KEY=VALUE", setting);
    }
    char *key = strndup(setting, (size_t)(equals - setting));
    weft_status status = key != NULL ? weft_options_set(options, key, equals + 1) : out_of_memory();
    free(key);
    return status;
}
