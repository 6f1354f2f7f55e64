/* What a process does only once must not stay failed. */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "core/model/libarchive.h"
#include "core/plugin/plugin.h"
#include "tests/core/allocations.h"
#include "tests/core/runtime/layers.h"

#define NONE_LEFT 77

static void fail_each_in_a_child(void (*use)(void))
{
    size_t number = 0;
    int status = 0;
    expect(fflush(NULL) == 0);
    while (status == 0) {
        number++;
        pid_t child = fork();
        if (child == 0) {
            fail_allocation(number);
            use();
            allocations_may_fail(false);
            exit(allocation_has_failed() ? 0 : NONE_LEFT);
        }
        expect(waitpid(child, &status, 0) == child);
    }
    if (!WIFEXITED(status) || WEXITSTATUS(status) != NONE_LEFT || number < 10) {
        fail_msg("the child that failed allocation %zu ended with status %#x", number, status);
    }
}

static void load_a_provider_and_start_the_threads(void)
{
    weft_options *options = NULL;
    provider_list list = {0};
    allocations_may_fail(false);
    expect_ok(weft_options_open(NULL, &options));
    allocations_may_fail(true);
    expect_recovery(providers_open(options, &list));
    providers_close(&list);
    weft_options_free(options);

    weft_session *session = NULL;
    allocations_may_fail(false);
    expect_ok(open_fixture("layers", "cpu-blas", &session));
    layers_call call = layers_begin(40000, 1);
    allocations_may_fail(true);
    expect_recovery(layers_run(session, &call));
    expect(layers_check(&call));
    layers_end(&call);
    weft_session_free(session);
}

static void a_provider_and_the_threads_come_at_the_second_try(void **state)
{
    (void)state;
    fail_each_in_a_child(load_a_provider_and_start_the_threads);
}

static void libarchive_comes_at_the_second_try(void **state)
{
    (void)state;
    struct rlimit usual;
    expect(getrlimit(RLIMIT_NOFILE, &usual) == 0);
    expect(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, usual.rlim_max}) == 0);
    weft_status first = libarchive_load();
    expect(setrlimit(RLIMIT_NOFILE, &usual) == 0);
    expect_error(first, WEFT_ERROR_UNSUPPORTED, "bundles need libarchive");
    expect_ok(libarchive_load());
}

int main(void)
{
    /* A child that fails must end, and not go on to the next test. */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_provider_and_the_threads_come_at_the_second_try),
        cmocka_unit_test(libarchive_comes_at_the_second_try),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
