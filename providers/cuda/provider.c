/* The entry point of the CUDA provider, and its options. */
#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "providers/cuda/blas.h"
#include "providers/cuda/device.h"
#include "providers/cuda/extension.h"

static weft_status load(const weft_host *given, weft_registry *registry)
{
    host = given;
    TRY(register_attention(registry));
    TRY(register_linear(registry));
    TRY(register_ops(registry));
    TRY(register_recurrent(registry));
    return host->add_extension(registry, WEFT_EXTENSION_DEVICE, &device_extension);
}

/* The driver comes first: without one, cuBLAS is not worth the time that it takes to load. */
static const char *probe(void)
{
    const char *problem = driver_problem();
    return problem != NULL ? problem : blas_load();
}

/* Reads the digits at the start of `text`, and returns what follows them, or NULL. */
static const char *read_whole_number(const char *text, unsigned long long *number)
{
    char *rest = NULL;
    errno = 0;
    *number = strtoull(text, &rest, 10);
    return isdigit((unsigned char)text[0]) && errno == 0 ? rest : NULL;
}

static weft_status read_device(const char *text, int *device)
{
    unsigned long long number = 0;
    const char *rest = read_whole_number(text, &number);
    if (rest == NULL || *rest != '\0' || number > INT_MAX) {
        return host->fail(WEFT_ERROR_CONFIG, "device is \"%s\"; a number from 0 would do", text);
    }
    *device = (int)number;
    return WEFT_OK;
}

static weft_status read_limit(const char *text, size_t *limit)
{
    static const struct {
        const char *name;
        int shift;
    } units[] = {{"", 0},    {"K", 10},   {"KB", 10}, {"KiB", 10}, {"M", 20},
                 {"MB", 20}, {"MiB", 20}, {"G", 30},  {"GB", 30},  {"GiB", 30}};
    const size_t most = PTRDIFF_MAX;
    unsigned long long number = 0;
    const char *unit = read_whole_number(text, &number);
    for (size_t i = 0; unit != NULL && i < COUNT_OF(units); i++) {
        if (strcasecmp(unit + strspn(unit, " "), units[i].name) == 0) {
            bool is_unlimited = number == 0 || number > most >> units[i].shift;
            *limit = is_unlimited ? most : (size_t)number << units[i].shift;
            return WEFT_OK;
        }
    }
    return host->fail(WEFT_ERROR_CONFIG,
                      "memory_limit is \"%s\"; a whole number of bytes would do, or one with K, M "
                      "or G, such as 1500M",
                      text);
}

static weft_status open_session(const weft_settings *settings, void **instance)
{
    cuda_instance chosen = {.tf32 = strcmp(host->option(settings, "tf32"), "true") == 0};
    int number = 0;
    TRY(read_device(host->option(settings, "device"), &number));
    TRY(read_limit(host->option(settings, "memory_limit"), &chosen.memory_limit));
    TRY(device_open(number, &chosen.device));
    cuda_instance *opened = host->allocate(1, sizeof *opened);
    if (opened == NULL) {
        device_close(chosen.device);
        return WEFT_ERROR_MEMORY;
    }
    *opened = chosen;
    *instance = opened;
    return WEFT_OK;
}

static void close_session(void *instance)
{
    device_close(((cuda_instance *)instance)->device);
    host->free(instance);
}

static const weft_option device_option = {
    .size = sizeof(weft_option),
    .key = "device",
    .fallback = "0",
    .help = "which GPU to use, counted from 0 among those that CUDA_VISIBLE_DEVICES shows",
};

static const weft_option memory_limit_option = {
    .size = sizeof(weft_option),
    .key = "memory_limit",
    .fallback = "0",
    .help = "the most device memory that a session may hold, such as 512M or 4G; 0 for no limit",
};

static const weft_option tf32_option = {
    .size = sizeof(weft_option),
    .key = "tf32",
    .fallback = "false",
    .choices = "false|true",
    .help = "whether float32 products may round their inputs to 10 bits of mantissa, for speed",
};

const weft_provider *weft_provider_entry(void)
{
    static const weft_option *const options[] = {&device_option, &memory_limit_option, &tf32_option,
                                                 NULL};
    static const weft_provider provider = {
        .size = sizeof(weft_provider),
        .abi_level = WEFT_ABI_LEVEL,
        .description = "NVIDIA GPUs, through CUDA and cuBLAS",
        .options = options,
        .load = load,
        .probe = probe,
        .open = open_session,
        .close = close_session,
    };
    return &provider;
}
