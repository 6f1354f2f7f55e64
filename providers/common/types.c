#include "providers/common/types.h"

#include <string.h>

const type_traits element_types[WEFT_INT2 + 1] = {
    [WEFT_BOOL] = {1, WEFT_BOOL},
    [WEFT_INT8] = {1, WEFT_INT64},
    [WEFT_INT16] = {2, WEFT_INT64},
    [WEFT_INT32] = {4, WEFT_INT64},
    [WEFT_INT64] = {8, WEFT_INT64},
    [WEFT_UINT8] = {1, WEFT_INT64},
    [WEFT_UINT16] = {2, WEFT_INT64},
    [WEFT_UINT32] = {4, WEFT_INT64},
    [WEFT_UINT64] = {8, WEFT_UINT64},
    [WEFT_FLOAT16] = {2, WEFT_FLOAT32},
    [WEFT_BFLOAT16] = {2, WEFT_FLOAT32},
    [WEFT_FLOAT32] = {4, WEFT_FLOAT32},
    [WEFT_FLOAT64] = {8, WEFT_FLOAT64},
    [WEFT_COMPLEX64] = {8, WEFT_UNDEFINED},
    [WEFT_COMPLEX128] = {16, WEFT_UNDEFINED},
    [WEFT_STRING] = {sizeof(weft_string), WEFT_UNDEFINED},
    [WEFT_FLOAT8_E4M3FN] = {1, WEFT_UNDEFINED},
    [WEFT_FLOAT8_E4M3FNUZ] = {1, WEFT_UNDEFINED},
    [WEFT_FLOAT8_E5M2] = {1, WEFT_UNDEFINED},
    [WEFT_FLOAT8_E5M2FNUZ] = {1, WEFT_UNDEFINED},
    [WEFT_FLOAT8_E8M0] = {1, WEFT_UNDEFINED},
    [WEFT_FLOAT4_E2M1] = {1, WEFT_UNDEFINED},
    [WEFT_INT4] = {1, WEFT_UNDEFINED},
    [WEFT_UINT4] = {1, WEFT_UNDEFINED},
    [WEFT_INT2] = {1, WEFT_UNDEFINED},
    [WEFT_UINT2] = {1, WEFT_UNDEFINED},
};

const char *check_type(char letter, weft_type type)
{
    bool known = (size_t)type < COUNT_OF(element_types) && element_size(type) > 0;
    bool real = known && wide_type(type) != WEFT_UNDEFINED;
    switch (letter) {
    case 'a':
    case 'A':
        return known ? NULL : "an element type of ONNX 1.21";
    case 'c':
    case 'C':
        return real || (known && is_small(type)) ? NULL
                                                 : "bool, or an integer or floating-point type";
    case 'r':
    case 'R':
        return real ? NULL : "bool, or an integer or floating-point type of standard width";
    case 'n':
    case 'N':
        return real && type != WEFT_BOOL ? NULL
                                         : "an integer or floating-point type of standard width";
    case 'f':
    case 'F':
        return real && is_floating(type) ? NULL : "float16, bfloat16, float32 or float64";
    case 'b':
    case 'B':
        return type == WEFT_BOOL ? NULL : "bool";
    case 'Z':
        return real && type != WEFT_BOOL && !is_floating(type) ? NULL
                                                               : "an integer of standard width";
    case 's':
        return type == WEFT_STRING ? NULL : "string";
    case 'i':
        return type == WEFT_INT32 || type == WEFT_INT64 ? NULL : "int32 or int64";
    default:
        return type == WEFT_INT64 ? NULL : "int64";
    }
}

const char *check_types(const weft_setup *setup, const char *signature)
{
    const char *arrow = strchr(signature, '>');
    const struct {
        const char *name;
        const char *letters;
        size_t letter_count;
        size_t count;
        weft_type (*type)(const weft_node *node, size_t index);
    } sides[] = {
        {"input", signature, (size_t)(arrow - signature), host->input_count(setup->node),
         host->input_type},
        {"output", arrow + 1, strlen(arrow + 1), host->output_count(setup->node),
         host->output_type},
    };

    weft_type shared = WEFT_UNDEFINED;
    for (size_t side = 0; side < COUNT_OF(sides); side++) {
        size_t last = sides[side].letter_count - 1;
        for (size_t i = 0; i < sides[side].count; i++) {
            weft_type type = sides[side].type(setup->node, i);
            if (type == WEFT_UNDEFINED) {
                continue;
            }
            char letter = sides[side].letters[i < last ? i : last];
            const char *wanted = check_type(letter, type);
            if (wanted != NULL) {
                return host->reason("%s %zu is %s, but must be %s", sides[side].name, i,
                                    host->type_name(type), wanted);
            }
            if (letter >= 'a') {
                continue;
            }
            if (shared != WEFT_UNDEFINED && type != shared) {
                return host->reason("%s %zu is %s, but must be %s to match an earlier input",
                                    sides[side].name, i, host->type_name(type),
                                    host->type_name(shared));
            }
            shared = type;
        }
    }
    return NULL;
}

const char *supports_signature(const weft_setup *setup)
{
    return check_types(setup, setup->data);
}

const char *check_wide_types(const weft_setup *setup, const char *signature)
{
    const char *mismatch = check_types(setup, signature);
    for (size_t i = 0; mismatch == NULL && i < host->input_count(setup->node); i++) {
        const weft_type type = host->input_type(setup->node, i);
        if (type == WEFT_FLOAT16 || type == WEFT_BFLOAT16) {
            return host->reason("%s is computed in float32, between Casts", host->type_name(type));
        }
    }
    return mismatch;
}

const char *supports_wide_signature(const weft_setup *setup)
{
    return check_wide_types(setup, setup->data);
}
