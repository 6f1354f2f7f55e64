/* A sound provider. Its instance tells the tests how it was loaded and opened. */
#include "tests/plugins/loader/sample.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include <weft/provider.h>

static const weft_host *host;
static atomic_int loads;
static atomic_int instances;

static weft_status run(weft_call *call)
{
    (void)call;
    return WEFT_OK;
}

static weft_status load(const weft_host *given, weft_registry *registry)
{
    static const weft_kernel kernels[] = {
        {.size = sizeof(weft_kernel), .op = "Zeta", .last_opset = 12, .run = run},
        {.size = sizeof(weft_kernel), .domain = "acme", .op = "Blur", .run = run},
        {.size = sizeof(weft_kernel), .op = "Alpha", .run = run},
        {.size = sizeof(weft_kernel), .op = "Zeta", .first_opset = 13, .run = run},
    };
    host = given;
    loads++;
    for (size_t i = 0; i < sizeof kernels / sizeof *kernels; i++) {
        host->add_kernel(registry, &kernels[i]);
    }
    return WEFT_OK;
}

static weft_status open_instance(const weft_settings *settings, void **instance)
{
    const char *mood = host->option(settings, "mood");
    if (strcmp(mood, "busy") == 0) {
        return host->fail(WEFT_ERROR_PROVIDER, "the device is busy");
    }
    if (strcmp(mood, "mute") == 0) {
        return WEFT_ERROR_PROVIDER;
    }
    sample_instance *fresh = host->allocate(1, sizeof *fresh);
    if (fresh == NULL) {
        return WEFT_ERROR_MEMORY;
    }
    fresh->loads = loads;
    fresh->others_open = instances++;
    (void)snprintf(fresh->mood, sizeof fresh->mood, "%s", mood);
    *instance = fresh;
    return WEFT_OK;
}

static void close_instance(void *instance)
{
    instances--;
    host->free(instance);
}

const weft_provider *weft_provider_entry(void)
{
    static const weft_option mood = {sizeof mood, "mood", "calm", "calm|keen|busy|mute", "A test."};
    static const weft_option *const options[] = {&mood, NULL};
    static const weft_provider provider = {
        .size = sizeof provider,
        .abi_level = WEFT_ABI_LEVEL,
        .description = "A sample",
        .options = options,
        .load = load,
        .open = open_instance,
        .close = close_instance,
    };
    return &provider;
}
