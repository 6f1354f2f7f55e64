/* Files mapped read-only into memory. */
#ifndef CORE_MODEL_MAPPING_H
#define CORE_MODEL_MAPPING_H

#include <sys/types.h>

#include <weft/weft.h>

typedef struct byte_span {
    const uint8_t *bytes;
    size_t size;
} byte_span;

typedef struct mapping {
    byte_span content; /* `bytes` is NULL for an empty file */
    dev_t device;      /* these two identify the file, whatever it is called */
    ino_t inode;
    struct mapping *next;
} mapping;

/* Maps a regular file and puts it at the head of `list`. Errors do not name the file. */
weft_status mapping_add(mapping **list, const char *path);

void mapping_free_all(mapping *list);

/* Takes the whole pages within these mapped bytes out of resident memory. They stay readable. */
void mapping_drop_pages(const void *bytes, size_t size);

#endif
