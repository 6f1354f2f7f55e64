/* The one file in which a saved model keeps its external tensors. */
#ifndef CORE_MODEL_EDIT_DATA_FILE_H
#define CORE_MODEL_EDIT_DATA_FILE_H

#include "core/model/edit/encode.h"

typedef struct data_layout {
    weft_model *model;
    struct data_entry *entries; /* one for each external tensor */
    size_t count;
    size_t capacity;
    uint64_t size;
} data_layout;

/* Gives each external tensor an offset. Free the layout also after a failure. */
weft_status data_layout_plan(data_layout *layout, weft_model *model);
void data_layout_free(data_layout *layout);

/* Rewrites the tensors' external_data for a file called `name`. */
weft_status data_layout_locate(const data_layout *layout, const char *name);

void data_layout_write(const data_layout *layout, byte_sink *sink);

#endif
