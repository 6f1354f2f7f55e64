#include "tools/daemon/record.h"

#include <stdlib.h>

record *record_create(void)
{
    record *self = calloc(1, sizeof *self);
    if (self != NULL) {
        self->references = 1;
        stream_table_init(&self->streams);
    }
    return self;
}

record *record_retain(record *self)
{
    self->references++;
    return self;
}

void record_release(record *self)
{
    if (self != NULL && --self->references == 0) {
        stream_table_free(&self->streams);
        free(self);
    }
}
