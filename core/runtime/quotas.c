#include "core/runtime/quotas.h"

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct controller {
    const char *name;
    size_t (*quota_of_group)(const char *folder, bool unified);
} controller;

static FILE *open_in(const char *folder, const char *name)
{
    char path[PATH_MAX];
    int length = snprintf(path, sizeof path, "%s/%s", folder, name);
    return length > 0 && length < PATH_MAX ? fopen(path, "re") : NULL;
}

/* Reads the numbers on a file's first line. A word such as "max" leaves zeros from there on. */
static void read_numbers(const char *folder, const char *name, long long *numbers, size_t count)
{
    FILE *file = open_in(folder, name);
    if (file == NULL) {
        return;
    }
    char line[64];
    char *rest = fgets(line, sizeof line, file);
    for (size_t i = 0; rest != NULL && i < count; i++) {
        numbers[i] = strtoll(rest, &rest, 10);
    }
    (void)fclose(file);
}

/* Rounded down, since a pool that overdraws its quota is stopped in the middle of a run. */
static size_t processors_of_group(const char *folder, bool unified)
{
    long long time_and_period[2] = {0};
    if (unified) {
        read_numbers(folder, "cpu.max", time_and_period, 2);
    } else {
        read_numbers(folder, "cpu.cfs_quota_us", &time_and_period[0], 1);
        read_numbers(folder, "cpu.cfs_period_us", &time_and_period[1], 1);
    }
    if (time_and_period[0] <= 0 || time_and_period[1] <= 0) {
        return SIZE_MAX;
    }
    long long processors = time_and_period[0] / time_and_period[1];
    return processors > 1 ? (size_t)processors : 1;
}

static size_t memory_of_group(const char *folder, bool unified)
{
    long long bytes = 0;
    read_numbers(folder, unified ? "memory.max" : "memory.limit_in_bytes", &bytes, 1);
    return bytes > 0 ? (size_t)bytes : SIZE_MAX;
}

/* A container may see its own group as the top of the mount. The walk up ends there too. */
static size_t quota_of_lineage(const controller *wanted, const char *root, const char *group,
                               bool unified)
{
    char folder[PATH_MAX];
    int top =
        snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s", root, unified ? "." : wanted->name);
    if (top < 0 || top >= PATH_MAX) {
        return SIZE_MAX;
    }
    (void)snprintf(folder + top, sizeof folder - (size_t)top, "%s", group);

    size_t tightest = SIZE_MAX;
    for (char *end = strchr(folder, '\0'); end != NULL; end = strrchr(folder + top, '/')) {
        *end = '\0';
        size_t quota = wanted->quota_of_group(folder, unified);
        tightest = quota < tightest ? quota : tightest;
    }
    return tightest;
}

static bool is_among(const controller *wanted, char *controllers)
{
    while (controllers != NULL) {
        if (strcmp(strsep(&controllers, ","), wanted->name) == 0) {
            return true;
        }
    }
    return false;
}

/* A line is "ID:CONTROLLERS:GROUP", where version 2 lists no controllers. */
static size_t quota_of_membership(const controller *wanted, const char *root, char *line)
{
    line[strcspn(line, "\n")] = '\0';
    strsep(&line, ":");
    char *controllers = strsep(&line, ":");
    if (line == NULL) {
        return SIZE_MAX;
    }
    bool unified = controllers[0] == '\0';
    return unified || is_among(wanted, controllers) ? quota_of_lineage(wanted, root, line, unified)
                                                    : SIZE_MAX;
}

static size_t tightest_quota(const controller *wanted, const char *root)
{
    FILE *memberships = open_in(root, "proc/self/cgroup");
    if (memberships == NULL) {
        return SIZE_MAX;
    }
    size_t tightest = SIZE_MAX;
    char line[PATH_MAX];
    while (fgets(line, sizeof line, memberships) != NULL) {
        size_t quota = quota_of_membership(wanted, root, line);
        tightest = quota < tightest ? quota : tightest;
    }
    (void)fclose(memberships);
    return tightest;
}

size_t cpu_quota(const char *root)
{
    return tightest_quota(&(controller){"cpu", processors_of_group}, root);
}

size_t memory_quota(const char *root)
{
    return tightest_quota(&(controller){"memory", memory_of_group}, root);
}
