/* What goes into a bundle: its configuration, and a member for each file. */
#ifndef CORE_MODEL_EDIT_BUNDLE_PLAN_H
#define CORE_MODEL_EDIT_BUNDLE_PLAN_H

#include "core/base/memory.h"
#include "core/base/table.h"
#include "core/model/mapping.h"

typedef struct bundle_member {
    const char *name;
    const char *source; /* its path */
    const mapping *file;
    struct bundle_member *next;
} bundle_member;

/* Start from a zeroed one, and clear it whatever happened. */
typedef struct bundle_plan {
    region memory;
    char *config;
    size_t config_size;
    bundle_member *first;
    bundle_member *last;
    table members; /* by name */
    table folders; /* from a folder's path to its name in the bundle */
    mapping *mappings;
} bundle_plan;

/* `companions` is as for weft_bundle_save(). */
weft_status bundle_plan_make(const weft_options *options, const char *const *companions,
                             bundle_plan *plan);
void bundle_plan_clear(bundle_plan *plan);

#endif
