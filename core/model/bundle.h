/*
 * A bundle: a zip archive without compression, which paths go through as if it were a folder.
 * docs/bundles.md describes the format.
 */
#ifndef CORE_MODEL_BUNDLE_H
#define CORE_MODEL_BUNDLE_H

#include "core/base/memory.h"
#include "core/model/mapping.h"

#define BUNDLE_VERSION 1
#define BUNDLE_MANIFEST "weft-bundle"
#define BUNDLE_CONFIG "weft.ini"

/* Whether a regular file is meant to be one, by its start or its suffix. It may be damaged. */
bool bundle_is_at(const char *path);

/* The length of the part of `path` that names a bundle with more after it, or 0. */
size_t bundle_in_path(const char *path);

/* Whether `path` is relative and has no ".." in it. */
bool path_stays_within(const char *path);

/* The member's name for a path within a bundle: plain ASCII, with no idle steps. */
char *bundle_member_name(const char *path, region *memory);

/*
 * Finds a path within a mapped bundle, and checks that member against its checksum. With a NULL
 * `content` it only looks whether it is there. Errors do not name the bundle.
 */
weft_status bundle_find(const mapping *bundle, const char *path, byte_span *content);

#endif
