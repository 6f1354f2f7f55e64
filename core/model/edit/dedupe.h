/* Keeping one of each set of equal constants. */
#ifndef CORE_MODEL_EDIT_DEDUPE_H
#define CORE_MODEL_EDIT_DEDUPE_H

#include "core/model/edit/names.h"

typedef struct dedupe_rules {
    bool (*takes)(const symbol *constant); /* it is asked only of those that have a tensor */
    bool to_top; /* initializers go to the outermost graph, even those that have no equal */
} dedupe_rules;

/* Counts the constants removed. */
weft_status dedupe_constants(weft_model *model, dedupe_rules rules, size_t *count);

#endif
