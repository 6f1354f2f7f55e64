/* Elements of 4 and 2 bits, which share bytes in a file, first in the low bits, but not in memory.
 */
#ifndef CORE_MODEL_PACKING_H
#define CORE_MODEL_PACKING_H

#include <weft/weft.h>

/* 2 or 4 for a type that files pack, and 1 for the others. */
size_t elements_per_byte(weft_type type);

/* What `count` elements of any type but string take in a file. They must fit in memory. */
size_t packed_size(weft_type type, size_t count);

/* For the types that files pack. Unused bits become zero. */
void pack_elements(weft_type type, size_t count, const uint8_t *elements, uint8_t *packed);
void unpack_elements(weft_type type, size_t count, const uint8_t *packed, uint8_t *elements);

#endif
