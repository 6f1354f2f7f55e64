#include "core/model/packing.h"

#include <string.h>

size_t elements_per_byte(weft_type type)
{
    switch (type) {
    case WEFT_UINT4:
    case WEFT_INT4:
    case WEFT_FLOAT4_E2M1:
        return 2;
    case WEFT_UINT2:
    case WEFT_INT2:
        return 4;
    default:
        return 1;
    }
}

size_t packed_size(weft_type type, size_t count)
{
    size_t sharing = elements_per_byte(type);
    return (count * weft_type_size(type) + sharing - 1) / sharing;
}

void pack_elements(weft_type type, size_t count, const uint8_t *elements, uint8_t *packed)
{
    size_t bits = 8 / elements_per_byte(type);
    unsigned mask = (1U << bits) - 1;
    memset(packed, 0, packed_size(type, count));
    for (size_t i = 0; i < count; i++) {
        packed[i * bits / 8] |= (uint8_t)((elements[i] & mask) << (i * bits % 8));
    }
}

void unpack_elements(weft_type type, size_t count, const uint8_t *packed, uint8_t *elements)
{
    size_t bits = 8 / elements_per_byte(type);
    unsigned mask = (1U << bits) - 1;
    for (size_t i = 0; i < count; i++) {
        elements[i] = (uint8_t)((packed[i * bits / 8] >> (i * bits % 8)) & mask);
    }
}
