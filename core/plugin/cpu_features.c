/* Which vector instructions the processor has and the operating system preserves. */
#include "core/plugin/host.h"

#if defined(__x86_64__)

#include <cpuid.h>

/* Not every compiler's __builtin_cpu_supports() knows this one. */
static bool has_f16c(void)
{
    unsigned eax = 0;
    unsigned ebx = 0;
    unsigned ecx = 0;
    unsigned edx = 0;
    return __get_cpuid(1, &eax, &ebx, &ecx, &edx) && (ecx & bit_F16C) != 0;
}

/* The builtins also check that the operating system saves the wide registers. */
uint32_t cpu_features(void)
{
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !has_f16c()) {
        return 0;
    }
    if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512bw") ||
        !__builtin_cpu_supports("avx512dq") || !__builtin_cpu_supports("avx512vl")) {
        return WEFT_CPU_AVX2;
    }
    uint32_t vnni = __builtin_cpu_supports("avx512vnni") ? WEFT_CPU_AVX512_VNNI : 0;
    return WEFT_CPU_AVX2 | WEFT_CPU_AVX512 | vnni;
}

#elif defined(__aarch64__)

#include <sys/auxv.h>

uint32_t cpu_features(void)
{
    unsigned long capabilities = getauxval(AT_HWCAP);
    return ((capabilities & HWCAP_ASIMD) != 0 ? WEFT_CPU_NEON : 0) |
           ((capabilities & HWCAP_ASIMDDP) != 0 ? WEFT_CPU_NEON_DOT : 0);
}

#else

uint32_t cpu_features(void)
{
    return 0;
}

#endif
