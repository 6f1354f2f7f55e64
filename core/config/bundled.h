/* The configuration that a bundle holds. */
#ifndef CORE_CONFIG_BUNDLED_H
#define CORE_CONFIG_BUNDLED_H

#include "core/config/section.h"

/* Whether a bundle can hold this key: it says how to decode, and nothing about the machine. */
bool key_is_bundled(const config_key *key);

/* Reads one [decoder] section of such keys, whose paths all lie within the bundle. */
weft_status config_bundle_read(region *memory, const char *bundle, config_file *file);

#endif
