#include "tools/daemon/model.h"

#include <stdlib.h>
#include <string.h>

#include "tools/common/status.h"

static void destroy(model *self)
{
    self->kind->close(self);
    free(self->path);
    free(self);
}

weft_status model_open(const model_kind *kind, const weft_options *options, model **opened)
{
    model *self = calloc(1, kind->size);
    if (self == NULL) {
        return out_of_memory();
    }
    const char *path = weft_options_text(options, "model", 0);
    self->kind = kind;
    self->path = strdup(path != NULL ? path : "");
    weft_status status = self->path != NULL ? kind->open(self, options) : out_of_memory();
    if (status != WEFT_OK) {
        destroy(self);
        return status;
    }
    self->references = 1;
    *opened = self;
    return WEFT_OK;
}

model *model_retain(model *self)
{
    self->references++;
    return self;
}

void model_release(model *self)
{
    if (self != NULL && --self->references == 0) {
        destroy(self);
    }
}

const char *model_hide_path(const model *self, const char *message)
{
    size_t length = strlen(self->path);
    size_t gap = strncmp(message, self->path, length) == 0 ? strspn(message + length, "/: ") : 0;
    return gap > 0 ? message + length + gap : message;
}
