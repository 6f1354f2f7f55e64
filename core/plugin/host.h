/* The function table that providers are given. */
#ifndef CORE_PLUGIN_HOST_H
#define CORE_PLUGIN_HOST_H

#include "core/plugin/plugin.h"

const weft_host *host_table(void);

/* Its `reason`: text that lasts until the thread makes the next. */
const char *host_reason(const char *format, ...) WEFT_PRINTF(1, 2);

/* Its entries that the loader provides. */
weft_status registry_add_kernel(weft_registry *registry, const weft_kernel *kernel);
weft_status registry_add_extension(weft_registry *registry, const char *name,
                                   const void *extension);
const char *settings_option(const weft_settings *settings, const char *key);
uint32_t cpu_features(void);

/* Fills in those that are for wrappers. */
void add_wrapping_calls(weft_host *host);

#endif
