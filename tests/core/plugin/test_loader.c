/* Finding, loading and opening providers, on the shared objects of tests/plugins/loader. */
#include "tests/core/expect.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/memory.h"
#include "core/model/mapping.h"
#include "core/plugin/plugin.h"
#include "tests/plugins/loader/sample.h"

static char plugin_folder[PATH_MAX];
static char scratch_folder[] = "/tmp/weft-loader-XXXXXX";
static char warnings[4096];

static void record_warning(void *user, weft_log_level level, const char *message)
{
    (void)user;
    (void)level;
    size_t used = strlen(warnings);
    (void)snprintf(warnings + used, sizeof warnings - used, "%s\n", message);
}

/* Opens `providers` with one more key set, unless that is NULL. */
static weft_status open_with(const char *providers, const char *key, const char *text,
                             provider_list *list)
{
    weft_options *options = NULL;
    expect_ok(weft_options_open(NULL, &options));
    expect_ok(weft_options_set(options, "providers", providers));
    if (key != NULL) {
        expect_ok(weft_options_set(options, key, text));
    }
    weft_status status = providers_open(options, list);
    weft_options_free(options);
    return status;
}

static weft_status try_opening(const char *providers, const char *key, const char *text)
{
    provider_list list;
    weft_status status = open_with(providers, key, text, &list);
    providers_close(&list);
    return status;
}

static void write_file(const char *name, const void *bytes, size_t size)
{
    FILE *file = fopen(name, "wb");
    expect(file != NULL && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

/* The current folder becomes one with a whole provider, a cut one and a file that is none. */
static int set_up(void **state)
{
    (void)state;
    enter_folder("WEFT_BUILD_DIR");
    expect(realpath("tests/plugins/loader/.libs", plugin_folder) != NULL);
    mapping *sample = NULL;
    expect_ok(mapping_add(&sample, "tests/plugins/loader/.libs/sample.so"));

    expect(mkdtemp(scratch_folder) != NULL && chdir(scratch_folder) == 0);
    write_file("sample.so", "text", 4);
    write_file("copy.so", sample->content.bytes, sample->content.size);
    write_file("cut.so", sample->content.bytes, 2048);
    mapping_free_all(sample);
    weft_set_log(WEFT_LOG_WARNING, record_warning, NULL);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    return unlink("sample.so") | unlink("copy.so") | unlink("cut.so") | rmdir(scratch_folder);
}

static int reset(void **state)
{
    (void)state;
    warnings[0] = '\0';
    return setenv("WEFT_PROVIDER_PATH", plugin_folder, 1);
}

static void a_plugin_loads_once_and_opens_for_each_session(void **state)
{
    (void)state;
    provider_list first;
    provider_list second;
    provider_list third;
    expect_ok(open_with("sample, sample", NULL, NULL, &first));
    expect_ok(open_with("sample", "sample.mood", "keen", &second));
    expect_ok(open_with("sample", "sample.mood", "calm", &third));
    assert_int_equal(first.count, 1);
    assert_ptr_equal(first.items[0]->module, second.items[0]->module);

    const sample_instance *keen = second.items[0]->instance;
    assert_string_equal(((sample_instance *)first.items[0]->instance)->mood, "calm");
    assert_string_equal(keen->mood, "keen");
    assert_int_equal(keen->loads, 1);
    assert_memory_not_equal(&first.items[0]->identity, &second.items[0]->identity, sizeof(digest));
    assert_memory_equal(&first.items[0]->identity, &third.items[0]->identity, sizeof(digest));
    providers_close(&first);
    providers_close(&second);
    providers_close(&third);
}

static int instances_open(void)
{
    provider_list list;
    expect_ok(open_with("sample", NULL, NULL, &list));
    int count = ((sample_instance *)list.items[0]->instance)->others_open;
    providers_close(&list);
    return count;
}

static void the_last_reference_closes_a_provider(void **state)
{
    (void)state;
    provider_list list;
    expect_ok(open_with("sample", NULL, NULL, &list));
    provider *kept = provider_retain(list.items[0]);
    providers_close(&list);
    assert_int_equal(instances_open(), 1);
    provider_release(kept);
    assert_int_equal(instances_open(), 0);
}

static void each_broken_provider_says_what_is_wrong(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"absent", "there is no absent.so in"},
        {"sample", "sample.so: not a provider: it is not a shared object"},
        {"cut", "cut.so: the file is truncated"},
        {"no-entry", "does not export weft_provider_entry"},
        {"newer-abi", "it needs ABI level 2"},
        {"needs-library", "libvendor.so.9"},
        {"unresolved", "vendor_initialize"},
        {"no-driver", "the driver is not installed"},
        {"load-fails", "no licence (attempt 1)"},
        {"load-fails", "no licence (attempt 1)"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_error(try_opening(cases[i][0], "provider_path", scratch_folder), WEFT_ERROR_PROVIDER,
                     cases[i][1]);
    }
    expect_error(try_opening("sample", "sample.mood", "busy"), WEFT_ERROR_PROVIDER, "is busy");
    expect_error(try_opening("sample", "sample.mood", "mute"), WEFT_ERROR_PROVIDER, "without");
}

static void an_unusable_provider_is_one_warning_unless_strict(void **state)
{
    (void)state;
    expect_error(try_opening("sample, no-driver", "strict", "true"), WEFT_ERROR_PROVIDER, "driver");
    assert_string_equal(warnings, "");
    expect_ok(try_opening("no-driver, sample", NULL, NULL));
    assert_string_equal(warnings,
                        "provider \"no-driver\" cannot be used: the driver is not installed\n");
}

static void with_none_left_one_error_gives_every_reason(void **state)
{
    (void)state;
    expect_error(try_opening("no-driver, absent", NULL, NULL), WEFT_ERROR_PROVIDER, "the driver");
    assert_non_null(strstr(weft_last_error(), "absent.so"));
    assert_string_equal(warnings, "");
}

static void a_wrong_option_or_a_path_is_always_an_error(void **state)
{
    (void)state;
    expect_error(try_opening("sample", "sample.mod", "calm"), WEFT_ERROR_CONFIG, "mood");
    expect_error(try_opening("no-driver, sample", "no-driver.x", "1"), WEFT_ERROR_CONFIG, "x");
    expect_error(try_opening("sample, ../sample", NULL, NULL), WEFT_ERROR_CONFIG, "provider_path");
}

static void the_current_folder_is_never_searched(void **state)
{
    (void)state;
    static const char *const paths[] = {"", ":", "/nowhere:", ":/nowhere", "/nowhere::/nowhere"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        setenv("WEFT_PROVIDER_PATH", paths[i], 1);
        expect_error(try_opening("copy", NULL, NULL), WEFT_ERROR_PROVIDER, "there is no copy.so");
    }
    expect_ok(try_opening("copy", "provider_path", scratch_folder));
}

static void describe(void *user, const weft_provider_info *info)
{
    (void)fprintf(user, "%s:%s:", info->name, info->problem != NULL ? "broken" : info->description);
    for (size_t i = 0; i < info->operator_count; i++) {
        (void)fprintf(user, "%s,", info->operators[i]);
    }
}

static void the_list_has_each_name_once_broken_ones_too(void **state)
{
    (void)state;
    char path[2 * PATH_MAX];
    (void)snprintf(path, sizeof path, "%s:%s", plugin_folder, scratch_folder);
    setenv("WEFT_PROVIDER_PATH", path, 1);

    char listed[8192] = "";
    FILE *stream = fmemopen(listed, sizeof listed - 1, "w");
    expect(stream != NULL);
    expect_ok(weft_list_providers(NULL, describe, stream));
    (void)fclose(stream);
    assert_non_null(strstr(listed, "no-driver:broken:no-entry:broken:"
                                   "sample:A sample:Alpha,Zeta,acme::Blur,unresolved:broken:"));
    assert_non_null(strstr(listed, "cut:broken:"));
    assert_null(strstr(listed, "sample:broken"));
}

static void *open_repeatedly(void *failed)
{
    for (int i = 0; i < 100; i++) {
        *(bool *)failed |= try_opening("sample", NULL, NULL) != WEFT_OK;
    }
    return NULL;
}

static void many_threads_may_open_at_once(void **state)
{
    (void)state;
    pthread_t threads[4];
    bool failed[4] = {false};
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        expect(pthread_create(&threads[i], NULL, open_repeatedly, &failed[i]) == 0);
    }
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        pthread_join(threads[i], NULL);
        assert_false(failed[i]);
    }
    assert_int_equal(instances_open(), 0);
}

static void a_forked_child_may_open(void **state)
{
    (void)state;
    pid_t child = fork();
    if (child == 0) {
        _exit(try_opening("sample", NULL, NULL));
    }
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(many_threads_may_open_at_once, reset),
        cmocka_unit_test_setup(a_plugin_loads_once_and_opens_for_each_session, reset),
        cmocka_unit_test_setup(the_last_reference_closes_a_provider, reset),
        cmocka_unit_test_setup(each_broken_provider_says_what_is_wrong, reset),
        cmocka_unit_test_setup(an_unusable_provider_is_one_warning_unless_strict, reset),
        cmocka_unit_test_setup(with_none_left_one_error_gives_every_reason, reset),
        cmocka_unit_test_setup(a_wrong_option_or_a_path_is_always_an_error, reset),
        cmocka_unit_test_setup(the_current_folder_is_never_searched, reset),
        cmocka_unit_test_setup(the_list_has_each_name_once_broken_ones_too, reset),
        cmocka_unit_test_setup(a_forked_child_may_open, reset),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
