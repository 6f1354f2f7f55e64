/* Takes in the structs that a plugin hands over, by the size rules of provider.h. */
#include <string.h>

#include "core/base/error.h"
#include "core/plugin/host.h"
#include "core/plugin/loader.h"

/* No struct of the ABI will grow this large: such a size was never set. */
#define MAX_STRUCT_SIZE 4096

/* Every call's arrays are as long as the kernel's maximum. */
#define MAX_OPERANDS 1024

struct weft_registry {
    plugin *module;
    weft_status status; /* a broken registration fails the load, even if the plugin goes on */
};

/* Copies a struct that begins with its size into the host's own, which may be longer or shorter. */
static weft_status copy_sized(void *to, size_t own_size, const void *from, const char *type)
{
    if (from == NULL) {
        return weft_fail(WEFT_ERROR_PROVIDER, "it gave NULL for a %s", type);
    }
    size_t size = 0;
    memcpy(&size, from, sizeof size);
    if (size <= sizeof size || size > MAX_STRUCT_SIZE) {
        return weft_fail(WEFT_ERROR_PROVIDER, "a %s has the size %zu; set `size` to its sizeof",
                         type, size);
    }
    for (size_t offset = own_size; offset < size; offset++) {
        if (((const char *)from)[offset] != 0) {
            return weft_fail(WEFT_ERROR_PROVIDER,
                             "a %s sets a field at byte %zu, which only a newer Weft knows", type,
                             offset);
        }
    }
    memset(to, 0, own_size);
    memcpy(to, from, size < own_size ? size : own_size);
    memcpy(to, &own_size, sizeof own_size);
    return WEFT_OK;
}

static weft_status require(bool present, const char *type, const char *field)
{
    return present ? WEFT_OK : weft_fail(WEFT_ERROR_PROVIDER, "a %s lacks `%s`", type, field);
}

static weft_status copy_options(plugin *module)
{
    const weft_option *const *given = module->descriptor.options;
    size_t count = 0;
    while (given != NULL && given[count] != NULL) {
        count++;
    }
    module->options = memory_new(count, sizeof *module->options);
    if (module->options == NULL) {
        return OUT_OF_MEMORY;
    }
    module->option_count = count;
    for (size_t i = 0; i < count; i++) {
        TRY(copy_sized(&module->options[i], sizeof(weft_option), given[i], "weft_option"));
        TRY(require(module->options[i].key != NULL, "weft_option", "key"));
    }
    return WEFT_OK;
}

weft_status plugin_describe(plugin *module, const weft_provider *descriptor)
{
    /* First, because a newer plugin may well set fields that are unknown here. */
    if (descriptor != NULL && descriptor->size > offsetof(weft_provider, abi_level) &&
        descriptor->abi_level > WEFT_ABI_LEVEL) {
        return weft_fail(WEFT_ERROR_PROVIDER,
                         "it needs ABI level %u, but Weft %s offers level %d; update Weft",
                         descriptor->abi_level, weft_version(), WEFT_ABI_LEVEL);
    }
    TRY(copy_sized(&module->descriptor, sizeof(weft_provider), descriptor, "weft_provider"));
    TRY(require(module->descriptor.abi_level != 0, "weft_provider", "abi_level"));
    TRY(require(module->descriptor.load != NULL, "weft_provider", "load"));
    return copy_options(module);
}

weft_status plugin_register(plugin *module)
{
    weft_registry registry = {.module = module};
    plugin_expect_failure();
    weft_status status = module->descriptor.load(host_table(), &registry);
    return registry.status != WEFT_OK ? registry.status : status;
}

static int compare_key(const weft_kernel *kernel, const char *domain, const char *op)
{
    int order = strcmp(kernel->domain, domain);
    return order != 0 ? order : strcmp(kernel->op, op);
}

/* The position after the last kernel whose key is not above this one. */
static size_t end_of_key(const plugin *module, const char *domain, const char *op)
{
    size_t low = 0;
    size_t high = module->kernel_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_key(&module->kernels[middle], domain, op) <= 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

const weft_kernel *plugin_kernels(const plugin *module, const char *domain, const char *op,
                                  size_t *count)
{
    size_t end = end_of_key(module, domain, op);
    size_t first = end;
    while (first > 0 && compare_key(&module->kernels[first - 1], domain, op) == 0) {
        first--;
    }
    *count = end - first;
    return first < end ? &module->kernels[first] : NULL;
}

static weft_status copy_kernel(weft_kernel *to, const weft_kernel *from)
{
    TRY(copy_sized(to, sizeof *to, from, "weft_kernel"));
    if (to->domain == NULL || strcmp(to->domain, "ai.onnx") == 0) {
        to->domain = "";
    }
    if (to->max_inputs > MAX_OPERANDS || to->max_outputs > MAX_OPERANDS) {
        return weft_fail(WEFT_ERROR_PROVIDER,
                         "`max_inputs` and `max_outputs` go up to %d; 0 stands for any number",
                         MAX_OPERANDS);
    }
    return require(to->run != NULL, "weft_kernel", "run");
}

static weft_status add_kernel(plugin *module, const weft_kernel *given)
{
    weft_kernel kernel = {0};
    TRY(error_context(copy_kernel(&kernel, given), "kernel %zu", module->kernel_count));
    TRY(require(kernel.op != NULL, "weft_kernel", "op"));
    TRY(memory_reserve(&module->kernels, &module->kernel_capacity, module->kernel_count + 1,
                       sizeof kernel));
    size_t position = end_of_key(module, kernel.domain, kernel.op);
    weft_kernel *slot = &module->kernels[position];
    memmove(slot + 1, slot, (module->kernel_count - position) * sizeof kernel);
    *slot = kernel;
    module->kernel_count++;
    return WEFT_OK;
}

static weft_status add_compiler(plugin *module, const void *extension)
{
    weft_compiler *compiler = &module->compiler;
    TRY(copy_sized(compiler, sizeof *compiler, extension, "weft_compiler"));
    TRY(require(compiler->claims != NULL, "weft_compiler", "claims"));
    TRY(copy_kernel(&module->partition_kernel, compiler->kernel));
    compiler->kernel = &module->partition_kernel;
    return WEFT_OK;
}

static weft_status add_device(plugin *module, const void *extension)
{
    weft_device *device = &module->device;
    TRY(copy_sized(device, sizeof *device, extension, "weft_device"));
    TRY(require(device->allocate != NULL, "weft_device", "allocate"));
    TRY(require(device->free != NULL, "weft_device", "free"));
    TRY(require(device->copy != NULL, "weft_device", "copy"));
    TRY(require(device->create_stream != NULL, "weft_device", "create_stream"));
    TRY(require(device->destroy_stream != NULL, "weft_device", "destroy_stream"));
    return require(device->synchronize != NULL, "weft_device", "synchronize");
}

static weft_status add_wrapper(plugin *module, const void *extension)
{
    weft_wrapper wrapper = {0};
    TRY(copy_sized(&wrapper, sizeof wrapper, extension, "weft_wrapper"));
    return copy_kernel(&module->wrapper_kernel, wrapper.kernel);
}

static weft_status remember(weft_registry *registry, weft_status status)
{
    if (status != WEFT_OK) {
        registry->status = status;
    }
    return status;
}

weft_status registry_add_kernel(weft_registry *registry, const weft_kernel *kernel)
{
    return remember(registry, add_kernel(registry->module, kernel));
}

weft_status registry_add_extension(weft_registry *registry, const char *name, const void *extension)
{
    name = name != NULL ? name : "";
    if (strcmp(name, WEFT_EXTENSION_COMPILER) == 0) {
        return remember(registry, add_compiler(registry->module, extension));
    }
    if (strcmp(name, WEFT_EXTENSION_DEVICE) == 0) {
        return remember(registry, add_device(registry->module, extension));
    }
    if (strcmp(name, WEFT_EXTENSION_WRAPPER) == 0) {
        return remember(registry, add_wrapper(registry->module, extension));
    }

    /* The plugin decides whether it can do without. */
    return weft_fail(WEFT_ERROR_UNSUPPORTED, "Weft %s has no extension \"%s\"", weft_version(),
                     name);
}
