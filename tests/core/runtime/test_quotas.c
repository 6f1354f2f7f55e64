/* Quotas, read from a made-up /proc and /sys in the current folder. */
#include "tests/core/expect.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/runtime/quotas.h"

static char root[PATH_MAX];

static int enter_empty_root(void **state)
{
    (void)state;
    (void)snprintf(root, sizeof root, "/tmp/weft-quota-XXXXXX");
    return mkdtemp(root) == NULL || chdir(root) != 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status;
    (void)kind;
    (void)walk;
    return remove(path);
}

static int remove_root(void **state)
{
    (void)state;
    return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void put(const char *path, const char *text)
{
    for (const char *slash = strchr(path, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        char folder[PATH_MAX];
        (void)snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        mkdir(folder, 0700);
    }
    FILE *file = fopen(path, "w");
    expect(file != NULL && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void without_a_limit_there_is_no_quota(void **state)
{
    (void)state;
    assert_int_equal(cpu_quota(root), SIZE_MAX);
    put("proc/self/cgroup", "1:cpu:/\nnonsense\n0::/\n");
    put("sys/fs/cgroup/cpu.max", "max 100000\n");
    put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    put("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    assert_int_equal(cpu_quota(root), SIZE_MAX);
}

static void the_tightest_group_above_counts_rounded_down(void **state)
{
    (void)state;
    put("proc/self/cgroup", "0::/pod/app\n");
    put("sys/fs/cgroup/pod/app/cpu.max", "800000 100000\n");
    assert_int_equal(cpu_quota(root), 8);
    put("sys/fs/cgroup/pod/cpu.max", "175000 50000\n");
    assert_int_equal(cpu_quota(root), 3);
    put("sys/fs/cgroup/cpu.max", "20000 100000\n");
    assert_int_equal(cpu_quota(root), 1);
}

static void version_1_works_where_only_the_own_group_is_mounted(void **state)
{
    (void)state;
    put("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/3f9a\n");
    put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "400000\n");
    put("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    put("sys/fs/cgroup/cpu/other/cpu.cfs_quota_us", "100000\n");
    put("sys/fs/cgroup/cpu/other/cpu.cfs_period_us", "100000\n");
    assert_int_equal(cpu_quota(root), 4);
}

static void memory_is_limited_in_either_version(void **state)
{
    (void)state;
    put("proc/self/cgroup", "0::/pod/box\n");
    put("sys/fs/cgroup/pod/box/memory.max", "max\n");
    assert_int_equal(memory_quota(root), SIZE_MAX);
    put("sys/fs/cgroup/pod/memory.max", "8589934592\n");
    assert_int_equal(memory_quota(root), 8589934592);
    put("proc/self/cgroup", "4:cpu:/pod\n3:memory:/docker/3f9a\n");
    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "1048576\n");
    assert_int_equal(memory_quota(root), 1048576);
}

#define IN_EMPTY_ROOT(test) cmocka_unit_test_setup_teardown(test, enter_empty_root, remove_root)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_EMPTY_ROOT(without_a_limit_there_is_no_quota),
        IN_EMPTY_ROOT(the_tightest_group_above_counts_rounded_down),
        IN_EMPTY_ROOT(version_1_works_where_only_the_own_group_is_mounted),
        IN_EMPTY_ROOT(memory_is_limited_in_either_version),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
