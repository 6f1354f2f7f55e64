/*
 * What control groups allow this process: the tightest limit on its cgroup (version 1 or 2) and
 * those above it, or SIZE_MAX if there is none. /proc and /sys are looked for in `root`.
 */
#ifndef CORE_RUNTIME_QUOTAS_H
#define CORE_RUNTIME_QUOTAS_H

#include <stddef.h>

/* In whole processors, and at least 1. */
size_t cpu_quota(const char *root);

/* In bytes. */
size_t memory_quota(const char *root);

#endif
