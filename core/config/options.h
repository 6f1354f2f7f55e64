/* What the core reads of a weft_options beyond the public getters. */
#ifndef CORE_CONFIG_OPTIONS_H
#define CORE_CONFIG_OPTIONS_H

#include <weft/provider.h>
#include <weft/weft.h>

#include "core/config/setting.h"

/* As weft_options_open(), with `installed` in place of the installed weft.ini. */
weft_status options_open_over(const char *installed, const char *path, weft_options **options);

/*
 * Checks the keys and values that were given for a provider against those that it declares, and
 * sets values[i] to the one in force for declared[i]. They live as long as `options`.
 */
weft_status options_for_provider(const weft_options *options, const char *provider,
                                 const weft_option *declared, size_t count, const char **values);

/* The setting in force, or NULL if the key is left at its default. */
const setting *options_given(const weft_options *options, const char *key);

/* The name of the selected section, or NULL. */
const char *options_selected_name(const weft_options *options);

/* Logs a warning, unless it has been given for these options: a decoder opens many sessions. */
void options_warn(const weft_options *options, const char *format, ...) WEFT_PRINTF(2, 3);

#endif
