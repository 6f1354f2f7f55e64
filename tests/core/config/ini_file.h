/* Options from INI text, by way of files in a scratch folder. */
#ifndef TESTS_CORE_CONFIG_INI_FILE_H
#define TESTS_CORE_CONFIG_INI_FILE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "core/config/options.h"

/* The setup and teardown of a group. In between, the scratch folder is the current one. */
int enter_scratch_folder(void **state);
int leave_scratch_folder(void **state);

/* `name` within the scratch folder, as an absolute path. Valid until the next call. */
const char *in_scratch(const char *name);

void write_file(const char *path, const void *bytes, size_t size);

/* Reads `text` as "conf/weft.ini", over `installed` as "installed.ini". Either may be NULL. */
weft_status open_texts(const char *installed, const char *text, weft_options **options);

/* Options that must open, with [session a] or [decoder a] selected if there is one. */
weft_options *options_from(const char *text);

void assert_message_has(const char *part);

#endif
