#ifndef TOOLS_COMMON_SETTINGS_H
#define TOOLS_COMMON_SETTINGS_H

#include <weft/weft.h>

/* Overrides a key with what a user has typed as KEY=VALUE. */
weft_status apply_setting(const char *setting, weft_options *options);

#endif
