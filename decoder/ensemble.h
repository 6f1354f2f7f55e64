/* The members that a [decoder] section lists: folders of exports, or files with role lists. */
#ifndef DECODER_ENSEMBLE_H
#define DECODER_ENSEMBLE_H

#include "decoder/step/load.h"

typedef struct ensemble_entry {
    member_plan plan;     /* its start_id is -1 if only the end token can stand for it */
    export_folder folder; /* zeroed unless the member is a folder */
} ensemble_entry;

typedef struct ensemble {
    size_t count;
    ensemble_entry *entries; /* those whose weight is not zero, with language models last */
} ensemble;

/* Loads no model. It points into `options`. Call ensemble_clear() whether or not it succeeds. */
weft_status ensemble_read(const weft_options *options, ensemble *listed);
void ensemble_clear(ensemble *listed);

/* How many items a key has. */
size_t count_items(const weft_options *options, const char *key);

#endif
