#include "tools/common/status.h"

#include <errno.h>
#include <string.h>

weft_status with_context(weft_status status, const char *context)
{
    return status == WEFT_OK ? status : weft_fail(status, "%s: %s", context, weft_last_error());
}

weft_status fail_errno(const char *path, const char *action)
{
    return weft_fail(WEFT_ERROR_IO, "%s: cannot %s: %s", path, action, strerror(errno));
}

weft_status out_of_memory(void)
{
    return weft_fail(WEFT_ERROR_MEMORY, "out of memory");
}
