/* What libweft exports for libweft-decoder of the same version alone. It is not installed. */
#ifndef WEFT_PRIVATE_H
#define WEFT_PRIVATE_H

#include <weft/weft.h>

/*
 * The lower half of weft_decoder_bundle(): saves the [decoder] keys that are set, the files that
 * they name and those files' external data. `companions` has pairs, and ends with NULL: a path that
 * a key names, and a file to save with it. A path is a folder of just those unless it is among
 * them.
 */
WEFT_EXPORT weft_status weft_bundle_save(const weft_options *options, const char *const *companions,
                                         const char *path);

#endif
