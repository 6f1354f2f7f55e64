/* From a provider's name to its file, and from the file to a plugin. */
#ifndef CORE_PLUGIN_LOADER_H
#define CORE_PLUGIN_LOADER_H

#include "core/base/memory.h"
#include "core/plugin/plugin.h"

#define PLUGIN_SUFFIX ".so"

/* The folders that hold providers, in the order in which they are tried. */
typedef struct search_path {
    region memory;
    size_t count;
    size_t capacity;
    const char **folders;
} search_path;

/* Free it whether or not this succeeds. */
weft_status search_path_read(const weft_options *options, search_path *search);
void search_path_free(search_path *search);

/* The first file for a name. It lives as long as `search`. */
weft_status search_path_find(search_path *search, const char *name, const char **path);

/* Loads a file, or finds it loaded. Any thread may call it. Errors name the file. */
weft_status plugin_load(const char *name, const char *path, const plugin **module);

/* Fails with the plugin's own reason if it cannot be used on this machine. */
weft_status plugin_probe(const plugin *module);

/* Checks and copies a descriptor and its options. */
weft_status plugin_describe(plugin *module, const weft_provider *descriptor);

/* Calls the descriptor's `load`, which registers kernels and extensions. */
weft_status plugin_register(plugin *module);

/* Call before a callback that may fail, so that a silent one is not given an older message. */
void plugin_expect_failure(void);

/* The same after the callback, given error_count() before it. A success keeps the last message. */
weft_status plugin_explain(weft_status status, size_t errors_before);

#endif
