/* Which value of a key is in force. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/memory.h"
#include "tests/core/allocations.h"
#include "tests/core/config/ini_file.h"

static const weft_option declared[] = {
    {sizeof(weft_option), "isa", "auto", "auto|avx2|portable", ""},
    {sizeof(weft_option), "label", NULL, NULL, ""},
};

static double threads_under(const char *installed, const char *text, const char *override)
{
    weft_options *options = NULL;
    assert_int_equal(open_texts(installed, text, &options), WEFT_OK);
    if (override != NULL) {
        assert_int_equal(weft_options_set(options, "Threads", override), WEFT_OK);
    }
    (void)weft_options_select(options, "session", "a");
    double threads = weft_options_number(options, "threads", 0);
    weft_options_free(options);
    return threads;
}

static void each_layer_hides_those_below(void **state)
{
    (void)state;
    const char *installed = "[runtime]\nthreads = 1\n[session a]\nthreads = 2\n";
    const char *given = "[session a]\nthreads = 4\n[runtime]\nthreads = 3\n";
    assert_true(threads_under(NULL, NULL, NULL) == 0);
    assert_true(threads_under("[runtime]\nthreads = 1\n[session b]\nthreads = 9", NULL, NULL) == 1);
    assert_true(threads_under(installed, "[session a]\n", NULL) == 2);
    assert_true(threads_under(installed, "[runtime]\nthreads = 3\n", NULL) == 3);
    assert_true(threads_under(installed, given, NULL) == 4);
    assert_true(threads_under(installed, given, "5") == 5);
}

static void the_environment_names_the_file_unless_one_is_given(void **state)
{
    (void)state;
    assert_true(threads_under(NULL, "[runtime]\nthreads = 6\n", NULL) == 6);
    assert_int_equal(setenv("WEFT_CONFIG", "conf/weft.ini", 1), 0);
    assert_true(threads_under(NULL, NULL, NULL) == 6);
    assert_int_equal(setenv("WEFT_CONFIG", "missing.ini", 1), 0);
    assert_true(threads_under(NULL, "[runtime]\nthreads = 7\n", NULL) == 7);

    weft_options *options = NULL;
    assert_int_equal(open_texts(NULL, NULL, &options), WEFT_ERROR_IO);
    assert_message_has("WEFT_CONFIG: missing.ini: cannot open");
    assert_int_equal(unsetenv("WEFT_CONFIG"), 0);
    assert_int_equal(options_open_over("none", "conf", &options), WEFT_ERROR_IO);
    assert_message_has("conf: Is a directory");
}

static void a_copy_outlives_the_original_and_tells_defaults_from_given_values(void **state)
{
    (void)state;
    weft_options *options = NULL;
    weft_options *copy = NULL;
    const char *text = "[decoder a]\nn_best = 1\nproviders = x, y\n[runtime]\nx.isa = portable\n";
    assert_int_equal(open_texts(NULL, text, &options), WEFT_OK);
    assert_int_equal(weft_options_select(options, "decoder", "a"), WEFT_OK);
    assert_int_equal(weft_options_copy(options, &copy), WEFT_OK);
    assert_int_equal(weft_options_set_default(copy, "n_best", "2"), WEFT_OK);
    assert_int_equal(weft_options_set_default(copy, "threads", "3"), WEFT_OK);
    assert_true(weft_options_number(options, "threads", 0) == 0);
    weft_options_free(options);

    assert_true(weft_options_number(copy, "n_best", 0) == 1);
    assert_true(weft_options_number(copy, "threads", 0) == 3);
    assert_string_equal(weft_options_text(copy, "providers", 1), "y");
    const char *values[COUNT_OF(declared)];
    assert_int_equal(options_for_provider(copy, "x", declared, COUNT_OF(values), values), WEFT_OK);
    assert_string_equal(values[0], "portable");
    assert_int_equal(weft_options_select(copy, "decoder", "a"), WEFT_ERROR_CONFIG);
    weft_options_free(copy);
}

static void the_given_files_sections_are_listed_even_if_empty(void **state)
{
    (void)state;
    weft_options *options = NULL;
    assert_int_equal(open_texts("[session old]\n[session vad]\n",
                                "[session vad]\n[decoder d]\n[session two words]\n", &options),
                     WEFT_OK);
    assert_string_equal(weft_options_section(options, "session", 0), "vad");
    assert_string_equal(weft_options_section(options, "Session", 1), "two words");
    assert_null(weft_options_section(options, "session", 2));
    assert_int_equal(weft_options_select(options, "session", "old"), WEFT_OK);
    assert_int_equal(weft_options_select(options, "session", "VAD"), WEFT_ERROR_CONFIG);
    assert_message_has("there is no [session VAD] in conf/weft.ini; did you mean \"vad\"?");
    assert_int_equal(weft_options_select(options, "decoder", "vad"), WEFT_ERROR_CONFIG);
    weft_options_free(options);
}

static void a_refused_override_changes_nothing(void **state)
{
    (void)state;
    weft_options *options = options_from("[session a]\n");
    assert_int_equal(weft_options_set(options, "threads", "2"), WEFT_OK);
    assert_int_equal(weft_options_set(options, "threads", "many"), WEFT_ERROR_CONFIG);
    assert_int_equal(weft_options_set(options, "thraeds", "3"), WEFT_ERROR_CONFIG);
    assert_message_has("did you mean \"threads\"?");
    assert_int_equal(weft_options_set(options, "threads", NULL), WEFT_ERROR_ARGUMENT);
    assert_true(weft_options_number(options, "threads", 0) == 2);
    assert_null(weft_options_text(options, "unknown", 0));
    weft_options_free(options);
}

static void model_is_one_path_for_a_session_and_a_list_for_a_decoder(void **state)
{
    (void)state;
    weft_options *options = options_from("[session a]\n[decoder d]\n");
    assert_int_equal(weft_options_set(options, "model", "'x,y ;z"), WEFT_OK);
    assert_string_equal(weft_options_text(options, "model", 0), in_scratch("'x,y ;z"));
    assert_int_equal(weft_options_select(options, "decoder", "d"), WEFT_OK);
    assert_int_equal(weft_options_set(options, "model", "/x,/y"), WEFT_OK);
    assert_string_equal(weft_options_text(options, "model", 1), "/y");
    weft_options_free(options);
}

static void a_provider_gets_the_values_in_force(void **state)
{
    (void)state;
    const char *values[2];
    weft_options *options = options_from("[provider cpu]\nISA = avx2\n[provider other]\nfoo = 1\n"
                                         "[session b]\ncpu.isa = portable\ncpu.label = a, b\n");
    assert_int_equal(options_for_provider(options, "cpu", declared, 2, values), WEFT_OK);
    assert_string_equal(values[0], "avx2");
    assert_null(values[1]);
    assert_int_equal(weft_options_select(options, "session", "b"), WEFT_OK);
    assert_int_equal(options_for_provider(options, "cpu", declared, 2, values), WEFT_OK);
    assert_string_equal(values[0], "portable");
    assert_string_equal(values[1], "a, b");
    assert_int_equal(weft_options_set(options, "cpu.isa", "wrong"), WEFT_OK);
    assert_int_equal(weft_options_set(options, "cpu.isa", "auto"), WEFT_OK);
    assert_int_equal(options_for_provider(options, "cpu", declared, 2, values), WEFT_OK);
    assert_string_equal(values[0], "auto");
    weft_options_free(options);
}

static void keep_warning(void *user, weft_log_level level, const char *message)
{
    (void)level;
    (void)snprintf(user, 256, "%s", message);
}

static void mistakes_in_a_providers_keys_are_named(void **state)
{
    (void)state;
    const char *values[2];
    weft_options *options =
        options_from("[provider one]\nias = avx2\n[provider second]\nisa = avx\n"
                     "[provider cpu-blass]\nisa = avx2\n");
    assert_int_equal(options_for_provider(options, "one", declared, 2, values), WEFT_ERROR_CONFIG);
    assert_message_has("weft.ini:2: unknown key \"ias\" for provider one; did you mean \"isa\"?");
    assert_int_equal(options_for_provider(options, "second", declared, 2, values),
                     WEFT_ERROR_CONFIG);
    assert_message_has("weft.ini:4: second.isa is \"avx\", but must be one of auto|avx2|portable");

    char warning[256] = "";
    weft_set_log(WEFT_LOG_WARNING, keep_warning, warning);
    assert_int_equal(options_for_provider(options, "cpu-blas", declared, 2, values), WEFT_OK);
    weft_set_log(WEFT_LOG_WARNING, NULL, NULL);
    assert_string_equal(
        warning,
        "conf/weft.ini:6: provider \"cpu-blass\" is not in use; did you mean \"cpu-blas\"?");
    weft_options_free(options);
}

/* ---- Allocations that fail ---- */

static void any_allocation_may_fail(void **state)
{
    (void)state;
    /* Text this long gets an allocation of its own for each copy. */
    static char text[40000];
    (void)snprintf(text, sizeof text, "[session %09000d]\nmodel = %09000d\n[provider p]\nk = 1\n",
                   1, 2);
    write_file("conf/weft.ini", text, strlen(text));
    write_file("installed.ini", "[runtime]\nthreads = 3\n", strlen("[runtime]\nthreads = 3\n"));
    while (fail_next_allocation(EACH_ALLOCATION)) {
        weft_options *options = NULL;
        weft_options *copy = NULL;
        expect_recovery(options_open_over("installed.ini", "conf/weft.ini", &options));
        expect_recovery(
            weft_options_select(options, "session", weft_options_section(options, "session", 0)));
        expect_recovery(weft_options_set(options, "provider_path", "a, b"));
        expect_recovery(weft_options_copy(options, &copy));
        expect(weft_options_number(copy, "threads", 0) == 3);
        expect(strlen(weft_options_text(copy, "model", 0)) > 9000);
        assert_string_equal(weft_options_text(copy, "provider_path", 1), in_scratch("b"));
        weft_options_free(copy);
        weft_options_free(options);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_layer_hides_those_below),
        cmocka_unit_test(the_environment_names_the_file_unless_one_is_given),
        cmocka_unit_test(a_copy_outlives_the_original_and_tells_defaults_from_given_values),
        cmocka_unit_test(the_given_files_sections_are_listed_even_if_empty),
        cmocka_unit_test(a_refused_override_changes_nothing),
        cmocka_unit_test(model_is_one_path_for_a_session_and_a_list_for_a_decoder),
        cmocka_unit_test(a_provider_gets_the_values_in_force),
        cmocka_unit_test(mistakes_in_a_providers_keys_are_named),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
