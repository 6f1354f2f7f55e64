/* Files mapped read-only into memory. */
#ifndef CORE_MODEL_MAPPING_H
#define CORE_MODEL_MAPPING_H

#include <sys/types.h>
#include <time.h>

#include <weft/weft.h>

typedef struct byte_span {
    const uint8_t *bytes;
    size_t size;
} byte_span;

typedef struct mapping {
    byte_span content; /* `bytes` is NULL for an empty file */
    byte_span whole;   /* the same, unless it is a member of a bundle */
    dev_t device;      /* these two identify the file, whatever it is called */
    ino_t inode;
    struct timespec changed;
    struct mapping *next;
} mapping;

/* Puts a regular file, or a member of a bundle, at the head of `list`. Errors do not name it. */
weft_status mapping_add(mapping **list, const char *path);

/* Fails unless there is a file, a folder or a member of a bundle at `path`. */
weft_status mapping_look_for(const char *path);

void mapping_free_all(mapping *list);

/* Takes the whole pages within these mapped bytes out of resident memory. They stay readable. */
void mapping_drop_pages(const void *bytes, size_t size);

#endif
