/* Opens a session's providers. */
#include <stdlib.h>
#include <string.h>

#include "core/base/error.h"
#include "core/config/options.h"
#include "core/plugin/host.h"
#include "core/plugin/loader.h"

struct weft_settings {
    const plugin *module;
    const char **values; /* one for each of its options */
};

/* The state of providers_open(). Its memory is that of the search path. */
typedef struct opening {
    const weft_options *options;
    search_path search;
    size_t problem_count;
    const char **problems; /* why each provider that is left out cannot be used */
} opening;

const char *settings_option(const weft_settings *settings, const char *key)
{
    for (size_t i = 0; i < settings->module->option_count; i++) {
        if (strcmp(settings->module->options[i].key, key) == 0) {
            return settings->values[i];
        }
    }
    return NULL;
}

static digest identity_of(const weft_settings *settings)
{
    digest identity = {0};
    digest_add(&identity, &settings->module->handle, sizeof settings->module->handle);
    for (size_t i = 0; i < settings->module->option_count; i++) {
        const char *text = settings->values[i];
        digest_add(&identity, text, text != NULL ? strlen(text) + 1 : 0);
    }
    return identity;
}

static weft_status open_instance(const weft_settings *settings, provider **opened)
{
    provider *fresh = memory_new(1, sizeof *fresh);
    if (fresh == NULL) {
        return OUT_OF_MEMORY;
    }
    fresh->module = settings->module;
    fresh->identity = identity_of(settings);
    atomic_init(&fresh->references, 1);
    if (fresh->module->descriptor.open != NULL) {
        plugin_expect_failure();
        weft_status status = fresh->module->descriptor.open(settings, &fresh->instance);
        if (status != WEFT_OK) {
            free(fresh);
            return status;
        }
    }
    const weft_device *device = &fresh->module->device;
    fresh->device_number = device->number != NULL ? device->number(fresh->instance) : -1;
    *opened = fresh;
    return WEFT_OK;
}

static weft_status open_provider(opening *state, const char *name, provider **opened)
{
    const char *path = NULL;
    const plugin *module = NULL;
    TRY(search_path_find(&state->search, name, &path));
    TRY(plugin_load(name, path, &module));

    /* Before probing, so that a misspelt key shows on a machine without the hardware too. */
    weft_settings settings = {
        .module = module,
        .values = region_new(&state->search.memory, module->option_count, sizeof(char *)),
    };
    if (settings.values == NULL) {
        return OUT_OF_MEMORY;
    }
    TRY(options_for_provider(state->options, name, module->options, module->option_count,
                             settings.values));
    TRY(plugin_probe(module));
    return open_instance(&settings, opened);
}

provider *provider_retain(provider *owner)
{
    atomic_fetch_add_explicit(&owner->references, 1, memory_order_relaxed);
    return owner;
}

void provider_release(provider *owner)
{
    if (owner == NULL || atomic_fetch_sub(&owner->references, 1) > 1) {
        return;
    }
    if (owner->module->descriptor.close != NULL) {
        owner->module->descriptor.close(owner->instance);
    }
    free(owner);
}

static const char *listed(const opening *state, size_t index)
{
    return weft_options_text(state->options, "providers", index);
}

static bool is_listed_earlier(const opening *state, size_t index)
{
    for (size_t i = 0; i < index; i++) {
        if (strcmp(listed(state, i), listed(state, index)) == 0) {
            return true;
        }
    }
    return false;
}

static weft_type weights_type(const weft_options *options)
{
    const char *choice = weft_options_text(options, "weights", 0);
    if (strcmp(choice, "f32") == 0) {
        return WEFT_FLOAT32;
    }
    return strcmp(choice, "bf16") == 0 ? WEFT_BFLOAT16 : WEFT_INT8;
}

/* Adds the provider to the list, or its problem to the state. */
static weft_status try_provider(opening *state, const char *name, provider_list *list)
{
    weft_status status = open_provider(state, name, &list->items[list->count]);
    if (status == WEFT_OK) {
        list->count++;
        return WEFT_OK;
    }
    if (status == WEFT_ERROR_CONFIG || status == WEFT_ERROR_MEMORY) {
        return error_context(status, "provider \"%s\"", name);
    }
    const char *problem = region_format(&state->search.memory, "provider \"%s\" cannot be used: %s",
                                        name, weft_last_error());
    state->problems[state->problem_count++] = problem;
    return problem != NULL ? WEFT_OK : OUT_OF_MEMORY;
}

static weft_status report_problems(const opening *state, const provider_list *list)
{
    if (state->problem_count == 0) {
        return WEFT_OK;
    }
    if (list->count > 0 && weft_options_number(state->options, "strict", 0) == 0) {
        for (size_t i = 0; i < state->problem_count; i++) {
            options_warn(state->options, "%s", state->problems[i]);
        }
        return WEFT_OK;
    }
    weft_fail(WEFT_ERROR_PROVIDER, "%s", state->problems[0]);
    for (size_t i = 1; i < state->problem_count; i++) {
        weft_fail(WEFT_ERROR_PROVIDER, "%s; %s", weft_last_error(), state->problems[i]);
    }
    return WEFT_ERROR_PROVIDER;
}

/* Without it the devices do their own shape arithmetic, which is slow but right. */
static weft_status open_assistant(opening *state, provider_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        if (!provider_is_device(list->items[i])) {
            return WEFT_OK;
        }
    }
    weft_status status = open_provider(state, "cpu-blas", &list->assistant);
    return status == WEFT_ERROR_MEMORY ? status : WEFT_OK;
}

static weft_status open_listed(opening *state, provider_list *list)
{
    size_t count = 0;
    while (listed(state, count) != NULL) {
        count++;
    }
    if (count == 0) {
        return weft_fail(WEFT_ERROR_CONFIG, "`providers` is empty; name one, such as cpu-blas");
    }
    TRY(search_path_read(state->options, &state->search));
    state->problems = region_new(&state->search.memory, count, sizeof(char *));
    list->items = memory_new(count, sizeof(provider *));
    if (state->problems == NULL || list->items == NULL) {
        return OUT_OF_MEMORY;
    }
    for (size_t i = 0; i < count; i++) {
        if (!is_listed_earlier(state, i)) {
            TRY(try_provider(state, listed(state, i), list));
        }
    }
    for (size_t i = 0; i < list->count; i++) {
        list->items[i]->next = i + 1 < list->count ? list->items[i + 1] : NULL;
        list->items[i]->weights = weights_type(state->options);
    }
    TRY(report_problems(state, list));
    return open_assistant(state, list);
}

weft_status providers_open(const weft_options *options, provider_list *list)
{
    *list = (provider_list){0};
    opening state = {.options = options};
    weft_status status = open_listed(&state, list);
    search_path_free(&state.search);
    if (status != WEFT_OK) {
        providers_close(list);
    }
    return status;
}

void providers_close(provider_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        provider_release(list->items[i]);
    }
    provider_release(list->assistant);
    free((void *)list->items);
    *list = (provider_list){0};
}

/* ---- A device on its own ---- */

static weft_status open_device(opening *state, const char *name, provider **device)
{
    TRY(search_path_read(state->options, &state->search));
    TRY(error_context(open_provider(state, name, device), "provider \"%s\" cannot be used", name));
    if (!provider_is_device(*device)) {
        provider_release(*device);
        *device = NULL;
        return weft_fail(WEFT_ERROR_ARGUMENT, "provider \"%s\" has no memory of its own", name);
    }
    return WEFT_OK;
}

weft_status weft_memory_open(const char *name, const weft_options *options, weft_memory **memory)
{
    *memory = NULL;
    weft_options *defaults = NULL;
    if (options == NULL) {
        TRY(weft_options_open(NULL, &defaults));
    }
    opening state = {.options = options != NULL ? options : defaults};
    provider *device = NULL;
    weft_status status = open_device(&state, name, &device);
    search_path_free(&state.search);
    weft_options_free(defaults);
    *memory = (weft_memory *)device;
    return status;
}

void weft_memory_release(weft_memory *memory)
{
    provider_release(device_of(memory));
}

const char *weft_memory_provider(const weft_memory *memory)
{
    return memory != NULL ? ((const provider *)memory)->module->name : NULL;
}

int32_t weft_memory_device(const weft_memory *memory)
{
    int32_t number = memory != NULL ? ((const provider *)memory)->device_number : 0;
    return number >= 0 ? number : 0;
}

weft_status weft_memory_synchronize(weft_memory *memory)
{
    const provider *device = device_of(memory);
    if (device == NULL || device->module->device.synchronize_device == NULL) {
        return WEFT_OK;
    }
    plugin_expect_failure();
    return device->module->device.synchronize_device(device->instance);
}
