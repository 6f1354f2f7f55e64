#include "tools/daemon/protocol/datatype.h"

#include <string.h>

#define TYPE_LIMIT (WEFT_BFLOAT16 + 1)

static const char *const names[TYPE_LIMIT] = {
    [WEFT_BOOL] = "BOOL",     [WEFT_UINT8] = "UINT8",   [WEFT_UINT16] = "UINT16",
    [WEFT_UINT32] = "UINT32", [WEFT_UINT64] = "UINT64", [WEFT_INT8] = "INT8",
    [WEFT_INT16] = "INT16",   [WEFT_INT32] = "INT32",   [WEFT_INT64] = "INT64",
    [WEFT_FLOAT16] = "FP16",  [WEFT_BFLOAT16] = "BF16", [WEFT_FLOAT32] = "FP32",
    [WEFT_FLOAT64] = "FP64",  [WEFT_STRING] = "BYTES",
};

const char *datatype_name(weft_type type)
{
    return type < TYPE_LIMIT ? names[type] : NULL;
}

weft_status datatype_from(const char *name, weft_type *type)
{
    for (*type = 0; *type < TYPE_LIMIT; ++*type) {
        if (names[*type] != NULL && strcmp(names[*type], name) == 0) {
            return WEFT_OK;
        }
    }
    return weft_fail(WEFT_ERROR_ARGUMENT,
                     "datatype \"%.40s\" is none of BOOL, INT8 to INT64, UINT8 to UINT64, FP16, "
                     "BF16, FP32, FP64 and BYTES",
                     name);
}
