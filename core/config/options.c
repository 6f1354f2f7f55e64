/* The layers of settings, and which of them is in force. */
#include "core/config/options.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "core/base/error.h"
#include "core/base/table.h"
#include "core/config/bundled.h"
#include "core/config/text.h"
#include "core/model/bundle.h"

enum {
    GIVEN_FILE,
    INSTALLED_FILE,
    FILE_COUNT
};

/* The first that has a key decides. */
enum {
    LAYER_OVERRIDES,
    LAYER_GIVEN_SELECTED,
    LAYER_STORED,
    LAYER_GIVEN_RUNTIME,
    LAYER_INSTALLED_SELECTED,
    LAYER_INSTALLED_RUNTIME,
    LAYER_DEFAULTS,
    LAYER_COUNT
};

struct weft_options {
    region memory;
    section overrides;
    section defaults;
    config_file files[FILE_COUNT];
    config_file stored;                 /* of the bundle or folder that `model` names */
    const section *layers[LAYER_COUNT]; /* NULL where a file has no selected section */
    _Atomic uint64_t warned[16];        /* hashes of the first warnings; readers add to it */
};

void options_warn(const weft_options *options, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    digest hash = {0};
    digest_add(&hash, text, strlen(text));
    _Atomic uint64_t *warned = ((weft_options *)options)->warned;
    for (size_t i = 0; i < COUNT_OF(options->warned); i++) {
        uint64_t found = 0;
        if (atomic_compare_exchange_strong(&warned[i], &found, hash.low)) {
            break;
        }
        if (found == hash.low) {
            return;
        }
    }
    log_message(WEFT_LOG_WARNING, "%s", text);
}

static weft_status fill(weft_options *options, const char *installed, const char *path)
{
    options->layers[LAYER_OVERRIDES] = &options->overrides;
    options->layers[LAYER_GIVEN_RUNTIME] = &options->files[GIVEN_FILE].runtime;
    options->layers[LAYER_INSTALLED_RUNTIME] = &options->files[INSTALLED_FILE].runtime;
    options->layers[LAYER_DEFAULTS] = &options->defaults;

    region *memory = &options->memory;
    for (const config_key *key = config_keys; key < config_keys + config_key_count; key++) {
        if (key->fallback != NULL) {
            TRY(section_set(memory, &options->defaults, key->name, key->fallback));
        }
    }
    TRY(config_file_read(memory, installed, true, &options->files[INSTALLED_FILE]));
    if (path != NULL && bundle_is_at(path)) {
        return config_bundle_read(memory, path, &options->files[GIVEN_FILE]);
    }
    if (path != NULL) {
        return config_file_read(memory, path, false, &options->files[GIVEN_FILE]);
    }
    path = secure_getenv("WEFT_CONFIG");
    if (path == NULL || *path == '\0') {
        return WEFT_OK;
    }
    weft_status status = config_file_read(memory, path, false, &options->files[GIVEN_FILE]);
    return status == WEFT_ERROR_IO ? error_context(status, "WEFT_CONFIG") : status;
}

weft_status options_open_over(const char *installed, const char *path, weft_options **options)
{
    if (options == NULL) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "weft_options_open: `options` is NULL");
    }
    *options = memory_new(1, sizeof **options);
    weft_status status = *options != NULL ? fill(*options, installed, path) : OUT_OF_MEMORY;
    if (status != WEFT_OK) {
        weft_options_free(*options);
        *options = NULL;
    }
    return status;
}

weft_status weft_options_open(const char *path, weft_options **options)
{
    return options_open_over(WEFT_INSTALLED_CONFIG, path, options);
}

void weft_options_free(weft_options *options)
{
    if (options == NULL) {
        return;
    }
    section_free(&options->overrides);
    section_free(&options->defaults);
    for (size_t i = 0; i < FILE_COUNT; i++) {
        config_file_free(&options->files[i]);
    }
    config_file_free(&options->stored);
    region_free(&options->memory);
    free(options);
}

/* ---- Layers ---- */

static const setting *in_force(const weft_options *options, const char *key)
{
    if (options->layers[LAYER_STORED] != NULL && text_matches(key, strlen(key), "model")) {
        return section_find(options->layers[LAYER_STORED], key);
    }
    const setting *found = NULL;
    for (size_t i = 0; i < LAYER_COUNT && found == NULL; i++) {
        found = options->layers[i] != NULL ? section_find(options->layers[i], key) : NULL;
    }
    return found;
}

static bool is_read_already(const weft_options *options, const struct stat *file)
{
    for (size_t i = 0; i < FILE_COUNT; i++) {
        struct stat other;
        if (options->files[i].path != NULL && stat(options->files[i].path, &other) == 0 &&
            other.st_dev == file->st_dev && other.st_ino == file->st_ino) {
            return true;
        }
    }
    return false;
}

/* A file that names its own folder means the export in it. */
static weft_status follow_folder(weft_options *options, const char *folder)
{
    const char *path = region_format(&options->memory, "%s/weft.ini", folder);
    if (path == NULL) {
        return OUT_OF_MEMORY;
    }
    struct stat file;
    if (stat(path, &file) != 0 || is_read_already(options, &file)) {
        return WEFT_OK;
    }
    TRY(config_file_read(&options->memory, path, false, &options->stored));
    const section *only = NULL;
    for (const section *named = options->stored.first; named != NULL; named = named->next) {
        if (named->kind == SECTION_DECODER && only != NULL) {
            return weft_fail(WEFT_ERROR_CONFIG,
                             "model: %s has several decoders, such as \"%s\" and \"%s\"; give "
                             "that file as the configuration",
                             path, only->name, named->name);
        }
        only = named->kind == SECTION_DECODER ? named : only;
    }
    options->layers[LAYER_STORED] = only;
    return WEFT_OK;
}

/*
 * A decoder's `model` may be a bundle, or a folder with a weft.ini. Its [decoder] section then lies
 * beneath the one that names it.
 */
static weft_status follow_model(weft_options *options)
{
    options->layers[LAYER_STORED] = NULL;
    config_file_free(&options->stored);
    options->stored = (config_file){0};
    const setting *model = in_force(options, "model");
    if (options->overrides.kind == SECTION_SESSION || model == NULL || model->count != 1) {
        return WEFT_OK;
    }
    if (!bundle_is_at(model->items[0].text)) {
        return follow_folder(options, model->items[0].text);
    }
    TRY(config_bundle_read(&options->memory, model->items[0].text, &options->stored));
    options->layers[LAYER_STORED] = options->stored.first;
    return WEFT_OK;
}

const setting *options_given(const weft_options *options, const char *key)
{
    const setting *found = in_force(options, key);
    return found != section_find(&options->defaults, key) ? found : NULL;
}

const char *options_selected_name(const weft_options *options)
{
    const section *selected = options->layers[LAYER_GIVEN_SELECTED];
    selected = selected != NULL ? selected : options->layers[LAYER_INSTALLED_SELECTED];
    selected = selected != NULL ? selected : options->layers[LAYER_STORED];
    return selected != NULL ? selected->name : NULL;
}

/* ---- Sections ---- */

const char *weft_options_section(const weft_options *options, const char *kind, size_t index)
{
    if (options == NULL || kind == NULL) {
        return NULL;
    }
    const config_file *given = &options->files[GIVEN_FILE];
    const config_file *file = given->path != NULL ? given : &options->files[INSTALLED_FILE];
    for (const section *named = file->first; named != NULL; named = named->next) {
        if (text_matches(kind, strlen(kind), section_kind_name(named->kind)) && index-- == 0) {
            return named->name;
        }
    }
    return NULL;
}

static weft_status no_such_section(const weft_options *options, section_kind kind, const char *name)
{
    spelling guess = {.word = name};
    for (size_t i = 0; i < FILE_COUNT; i++) {
        for (const section *named = options->files[i].first; named; named = named->next) {
            if (named->kind == kind) {
                spelling_consider(&guess, named->name);
            }
        }
    }
    const char *path = options->files[GIVEN_FILE].path;
    weft_fail(WEFT_ERROR_CONFIG, "there is no [%s %s] in %s%s", section_kind_name(kind), name,
              path != NULL ? path : options->files[INSTALLED_FILE].path,
              path != NULL ? "" : ", and no other configuration was given");
    spelling_suggest(&guess);
    return WEFT_ERROR_CONFIG;
}

weft_status weft_options_select(weft_options *options, const char *kind, const char *name)
{
    if (options == NULL || kind == NULL) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "weft_options_select: an argument is NULL");
    }
    section_kind wanted = SECTION_RUNTIME;
    TRY(section_kind_from(kind, &wanted));
    if (wanted != SECTION_SESSION && wanted != SECTION_DECODER) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "only a session or a decoder can be selected");
    }
    const section *given = NULL;
    const section *installed = NULL;
    if (name != NULL) {
        given = config_file_find(&options->files[GIVEN_FILE], wanted, name);
        installed = config_file_find(&options->files[INSTALLED_FILE], wanted, name);
        if (given == NULL && installed == NULL) {
            return no_such_section(options, wanted, name);
        }
    }
    options->overrides.kind = wanted;
    options->layers[LAYER_GIVEN_SELECTED] = given;
    options->layers[LAYER_INSTALLED_SELECTED] = installed;
    return follow_model(options);
}

/* ---- Keys ---- */

weft_status weft_options_set(weft_options *options, const char *key, const char *value)
{
    if (options == NULL || key == NULL || value == NULL) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "weft_options_set: an argument is NULL");
    }
    TRY(section_set(&options->memory, &options->overrides, key, value));
    return strcmp(options->overrides.first->key, "model") == 0 ? follow_model(options) : WEFT_OK;
}

weft_status weft_options_set_default(weft_options *options, const char *key, const char *value)
{
    if (options == NULL || key == NULL || value == NULL) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "weft_options_set_default: an argument is NULL");
    }
    options->defaults.kind = options->overrides.kind;
    return section_set(&options->memory, &options->defaults, key, value);
}

static setting_item item_in_force(const weft_options *options, const char *key, size_t index)
{
    const setting *found = options != NULL && key != NULL ? in_force(options, key) : NULL;
    return found != NULL && index < found->count ? found->items[index] : (setting_item){0};
}

const char *weft_options_text(const weft_options *options, const char *key, size_t index)
{
    return item_in_force(options, key, index).text;
}

double weft_options_number(const weft_options *options, const char *key, size_t index)
{
    return item_in_force(options, key, index).number;
}

/* ---- Copies ---- */

static weft_status copy_in_force(const weft_options *options, weft_options *copy)
{
    copy->overrides.kind = options->overrides.kind;
    copy->layers[LAYER_OVERRIDES] = &copy->overrides;
    copy->layers[LAYER_DEFAULTS] = &copy->defaults;
    copy->files[INSTALLED_FILE].path = "a copy of the options";
    for (size_t i = 0; i < COUNT_OF(copy->warned); i++) {
        copy->warned[i] = options->warned[i];
    }
    for (size_t i = 0; i < LAYER_COUNT; i++) {
        section *into = i == LAYER_DEFAULTS ? &copy->defaults : &copy->overrides;
        const setting *given = options->layers[i] != NULL ? options->layers[i]->first : NULL;
        for (; given != NULL; given = given->next) {
            if (in_force(options, given->key) == given) {
                TRY(section_add_copy(&copy->memory, into, given));
            }
        }
    }
    return WEFT_OK;
}

weft_status weft_options_copy(const weft_options *options, weft_options **copy)
{
    if (copy != NULL) {
        *copy = NULL;
    }
    if (options == NULL || copy == NULL) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "weft_options_copy: an argument is NULL");
    }
    *copy = memory_new(1, sizeof **copy);
    weft_status status = *copy != NULL ? copy_in_force(options, *copy) : OUT_OF_MEMORY;
    if (status != WEFT_OK) {
        weft_options_free(*copy);
        *copy = NULL;
    }
    return status;
}

/* ---- Providers' keys ---- */

typedef struct declaration {
    const char *provider;
    const weft_option *keys;
    size_t count;
} declaration;

static bool is_listed(const weft_options *options, const char *provider)
{
    const setting *list = in_force(options, "providers");
    for (size_t i = 0; i < list->count; i++) {
        if (text_matches(provider, strlen(provider), list->items[i].text)) {
            return true;
        }
    }
    return false;
}

/* A file may configure providers that are not in use, but not a slip away from one that is. */
static void warn_if_misspelt(const weft_options *options, const setting *given, const char *owner,
                             const char *provider)
{
    spelling guess = {.word = owner};
    spelling_consider(&guess, provider);
    if (given->origin != NULL && guess.distance <= 2 && !is_listed(options, owner)) {
        options_warn(options, "%s: provider \"%s\" is not in use; did you mean \"%s\"?",
                     given->origin, owner, provider);
    }
}

/* Takes the value of a key that the provider declares, if this setting is the one in force. */
static weft_status take_setting(const weft_options *options, const declaration *declared,
                                const setting *given, const char **values)
{
    const char *dot = strrchr(given->key, '.');
    if (dot == NULL) {
        return WEFT_OK;
    }
    char owner[MOST_KEY_BYTES];
    (void)snprintf(owner, sizeof owner, "%.*s", (int)(dot - given->key), given->key);
    if (!text_matches(owner, strlen(owner), declared->provider)) {
        warn_if_misspelt(options, given, owner, declared->provider);
        return WEFT_OK;
    }
    spelling guess = {.word = dot + 1};
    for (size_t i = 0; i < declared->count; i++) {
        const weft_option *key = &declared->keys[i];
        if (strcmp(key->key, guess.word) != 0) {
            spelling_consider(&guess, key->key);
            continue;
        }
        const char *value = given->items[0].text;
        if (key->choices != NULL) {
            TRY(setting_check_choice(given->key, key->choices, value));
        }
        if (in_force(options, given->key) == given) {
            values[i] = value;
        }
        return WEFT_OK;
    }
    weft_fail(WEFT_ERROR_CONFIG, "unknown key \"%s\" for provider %s%s", guess.word,
              declared->provider, declared->count == 0 ? ", which has none" : "");
    spelling_suggest(&guess);
    return WEFT_ERROR_CONFIG;
}

weft_status options_for_provider(const weft_options *options, const char *provider,
                                 const weft_option *declared, size_t count, const char **values)
{
    for (size_t i = 0; i < count; i++) {
        values[i] = declared[i].fallback;
    }
    const declaration keys = {provider, declared, count};
    for (size_t i = 0; i < LAYER_COUNT; i++) {
        const setting *given = options->layers[i] != NULL ? options->layers[i]->first : NULL;
        for (; given != NULL; given = given->next) {
            bool replaced = section_find(options->layers[i], given->key) != given;
            weft_status status = replaced ? WEFT_OK : take_setting(options, &keys, given, values);
            if (status != WEFT_OK) {
                return given->origin != NULL ? error_context(status, "%s", given->origin) : status;
            }
        }
    }
    return WEFT_OK;
}
