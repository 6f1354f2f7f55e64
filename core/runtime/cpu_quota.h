/* The processor time that control groups allow this process. */
#ifndef CORE_RUNTIME_CPU_QUOTA_H
#define CORE_RUNTIME_CPU_QUOTA_H

#include <stddef.h>

/*
 * The tightest quota on the process's cgroup (version 1 or 2) and those above it, in whole
 * processors and at least 1; SIZE_MAX if there is none. /proc and /sys are looked for in `root`.
 */
size_t cpu_quota(const char *root);

#endif
