/* Tensors of numbers that wait in a file with no name, since a run's may not fit in memory. */
#ifndef TOOLS_CLI_COMPARE_SPOOL_H
#define TOOLS_CLI_COMPARE_SPOOL_H

#include <sys/types.h>

#include "tools/cli/cli.h"

typedef struct spool {
    const char *folder; /* $TMPDIR, or /tmp */
    FILE *file;
    off_t size;
} spool;

/* Close a zeroed spool after this, whether or not it succeeds. */
weft_status spool_open(spool *store);
void spool_close(spool *store);

/* All writes come before the first read. */
weft_status spool_write(spool *store, const weft_value *tensor, off_t *place);
weft_status spool_read(spool *store, off_t place, weft_value **tensor);

#endif
