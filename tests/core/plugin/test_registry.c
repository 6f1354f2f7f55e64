/* The rules by which the host takes in a provider's structs. */
#include "tests/core/expect.h"

#include "core/plugin/host.h"
#include "core/plugin/loader.h"

static plugin module;

/* What load() registers. */
static const weft_kernel *kernels;
static size_t kernel_count;
static const char *extension_name;
static const void *extension;
static weft_status extension_status;

static weft_status run(weft_call *call)
{
    (void)call;
    return WEFT_OK;
}

static void destroy(void *state)
{
    (void)state;
}

static const char *claims(const weft_setup *setup)
{
    (void)setup;
    return NULL;
}

/* Like a careless provider, it ignores what the host answers. */
static weft_status load(const weft_host *host, weft_registry *registry)
{
    for (size_t i = 0; i < kernel_count; i++) {
        host->add_kernel(registry, &kernels[i]);
    }
    if (extension_name != NULL) {
        extension_status = host->add_extension(registry, extension_name, extension);
    }
    return WEFT_OK;
}

static int clear(void **state)
{
    (void)state;
    free(module.options);
    free(module.kernels);
    module = (plugin){0};
    kernel_count = 0;
    extension_name = NULL;
    return 0;
}

static weft_status register_kernels(const weft_kernel *given, size_t count)
{
    kernels = given;
    kernel_count = count;
    module.descriptor.load = load;
    return plugin_register(&module);
}

static weft_status register_extension(const char *name, const void *given)
{
    extension_name = name;
    extension = given;
    return register_kernels(NULL, 0);
}

static void fields_past_an_older_struct_read_as_zero(void **state)
{
    (void)state;
    weft_kernel older = {
        .size = offsetof(weft_kernel, destroy), .op = "Relu", .run = run, .destroy = destroy};
    expect_ok(register_kernels(&older, 1));
    expect(module.kernel_count == 1 && module.kernels[0].run == run);
    expect(module.kernels[0].destroy == NULL && module.kernels[0].size == sizeof(weft_kernel));
}

static void a_newer_struct_passes_only_if_its_new_fields_are_zero(void **state)
{
    (void)state;
    struct {
        weft_kernel known;
        uint64_t later;
    } newer = {{.size = sizeof newer, .op = "Relu", .run = run}, 0};
    expect_ok(register_kernels(&newer.known, 1));
    newer.later = (uint64_t)1 << 60;
    expect_error(register_kernels(&newer.known, 1), WEFT_ERROR_PROVIDER, "only a newer Weft");
}

static void a_kernel_needs_its_size_op_and_run(void **state)
{
    (void)state;
    const weft_kernel no_size = {.op = "Relu", .run = run};
    const weft_kernel no_op = {.size = sizeof no_op, .run = run};
    const weft_kernel no_run = {.size = sizeof no_run, .op = "Relu"};
    expect_error(register_kernels(&no_size, 1), WEFT_ERROR_PROVIDER, "set `size`");
    expect_error(register_kernels(&no_op, 1), WEFT_ERROR_PROVIDER, "lacks `op`");
    expect_error(register_kernels(&no_run, 1), WEFT_ERROR_PROVIDER, "lacks `run`");
    const weft_kernel many = {.size = sizeof many, .op = "Sum", .max_inputs = 1025, .run = run};
    expect_error(register_kernels(&many, 1), WEFT_ERROR_PROVIDER, "0 stands for any number");
}

static void a_descriptor_needs_its_level_and_load(void **state)
{
    (void)state;
    const weft_provider no_level = {.size = sizeof no_level, .load = load};
    const weft_provider no_load = {.size = sizeof no_load, .abi_level = 1};
    expect_error(plugin_describe(&module, NULL), WEFT_ERROR_PROVIDER, "NULL");
    expect_error(plugin_describe(&module, &no_level), WEFT_ERROR_PROVIDER, "lacks `abi_level`");
    expect_error(plugin_describe(&module, &no_load), WEFT_ERROR_PROVIDER, "lacks `load`");
}

static void kernels_of_one_operator_keep_their_order(void **state)
{
    (void)state;
    const weft_kernel given[] = {
        {.size = sizeof *given, .op = "Relu", .first_opset = 14, .run = run},
        {.size = sizeof *given, .domain = "acme", .op = "Relu", .run = run},
        {.size = sizeof *given, .domain = "ai.onnx", .op = "Relu", .first_opset = 6, .run = run},
        {.size = sizeof *given, .domain = "", .op = "Add", .run = run},
        {.size = sizeof *given, .op = "Relu", .first_opset = 13, .run = run},
    };
    expect_ok(register_kernels(given, COUNT_OF(given)));
    size_t count = 0;
    const weft_kernel *found = plugin_kernels(&module, "", "Relu", &count);
    expect(count == 3);
    expect(found[0].first_opset == 14 && found[1].first_opset == 6 && found[2].first_opset == 13);
    expect(plugin_kernels(&module, "acme", "Relu", &count) != NULL && count == 1);
    expect(plugin_kernels(&module, "acme", "Add", &count) == NULL && count == 0);
}

static void a_compiler_is_copied_with_its_kernel(void **state)
{
    (void)state;
    const weft_kernel kernel = {.size = sizeof kernel, .run = run};
    const weft_compiler compiler = {sizeof compiler, claims, &kernel};
    expect_ok(register_extension(WEFT_EXTENSION_COMPILER, &compiler));
    expect(module.compiler.kernel == &module.partition_kernel);
    expect(module.partition_kernel.run == run);
}

static void an_incomplete_extension_fails_the_load(void **state)
{
    (void)state;
    const weft_device device = {.size = sizeof device};
    expect_error(register_extension(WEFT_EXTENSION_DEVICE, &device), WEFT_ERROR_PROVIDER,
                 "lacks `allocate`");
}

static void an_unknown_extension_is_left_to_the_provider(void **state)
{
    (void)state;
    expect_ok(register_extension("acme.later", &module));
    expect_error(extension_status, WEFT_ERROR_UNSUPPORTED, "acme.later");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(fields_past_an_older_struct_read_as_zero, clear),
        cmocka_unit_test_teardown(a_newer_struct_passes_only_if_its_new_fields_are_zero, clear),
        cmocka_unit_test_teardown(a_kernel_needs_its_size_op_and_run, clear),
        cmocka_unit_test_teardown(a_descriptor_needs_its_level_and_load, clear),
        cmocka_unit_test_teardown(kernels_of_one_operator_keep_their_order, clear),
        cmocka_unit_test_teardown(a_compiler_is_copied_with_its_kernel, clear),
        cmocka_unit_test_teardown(an_incomplete_extension_fails_the_load, clear),
        cmocka_unit_test_teardown(an_unknown_extension_is_left_to_the_provider, clear),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
