#include "core/config/bundled.h"

#include <string.h>

#include "core/base/error.h"
#include "core/model/bundle.h"

bool key_is_bundled(const config_key *key)
{
    return (key->sections & SECTION_DECODER) && !key->is_for_machine;
}

/* A bundle may come from anyone, so it picks no provider and names no file but its own. */
static weft_status check_setting(const setting *given, const char *bundle)
{
    const config_key *key = section_find_key(given->key, SECTION_DECODER);
    if (key == NULL || !key_is_bundled(key)) {
        return weft_fail(WEFT_ERROR_CONFIG, "key \"%s\" cannot stand in a bundle", given->key);
    }
    size_t length = strlen(bundle);
    for (size_t i = 0; key->type == KEY_PATH && i < given->count; i++) {
        const char *path = given->items[i].text;
        if (strncmp(path, bundle, length) != 0 || path[length] != '/' ||
            !path_stays_within(path + length + 1)) {
            return weft_fail(WEFT_ERROR_CONFIG, "%s leads out of the bundle, to %s", given->key,
                             path);
        }
    }
    return WEFT_OK;
}

static weft_status check_file(const config_file *file, const char *bundle)
{
    const section *only = file->first;
    if (only == NULL || only->kind != SECTION_DECODER || only->next != NULL ||
        file->runtime.first != NULL) {
        return weft_fail(WEFT_ERROR_CONFIG, "%s: a bundle has one [decoder] section and no other",
                         file->path);
    }
    for (const setting *given = only->first; given != NULL; given = given->next) {
        TRY(error_context(check_setting(given, bundle), "%s", given->origin));
    }
    return WEFT_OK;
}

static weft_status read_text(region *memory, const char *bundle, config_file *file)
{
    file->path = region_format(memory, "%s/" BUNDLE_CONFIG, bundle);
    if (file->path == NULL) {
        return OUT_OF_MEMORY;
    }
    mapping *member = NULL;
    TRY(error_context(mapping_add(&member, file->path), "%s", bundle));
    FILE *stream = fmemopen((void *)member->content.bytes, member->content.size, "r");
    weft_status status = stream != NULL ? config_file_parse(memory, stream, file)
                                        : weft_fail(WEFT_ERROR_MEMORY, "out of memory");
    mapping_free_all(member);
    return status;
}

weft_status config_bundle_read(region *memory, const char *bundle, config_file *file)
{
    setting absolute = {0};
    TRY(setting_parse(memory, &(config_key){.type = KEY_PATH}, bundle, NULL, &absolute));
    TRY(read_text(memory, absolute.items[0].text, file));
    return check_file(file, absolute.items[0].text);
}
