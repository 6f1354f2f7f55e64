#include "tests/providers/simd/harness.h"

#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <weft/provider.h>

enum {
    GUARD = 0xa5,
    GUARD_BYTES = 256,
    MOST_BUFFERS = 16
};

simd_table simd;

static uint64_t random_state;
static size_t buffer_count;
static struct buffer {
    unsigned char *mapping;
    size_t size;
    unsigned char *data;
} buffers[MOST_BUFFERS];

static int run_on_tier(const struct CMUnitTest *tests, size_t count)
{
    print_message("Tier %s\n", simd.name);
    random_state = 1;
    return _cmocka_run_group_tests(simd.name, tests, count, NULL, NULL);
}

#ifdef ONLY_TIER /* as scripts/test-tiers builds it */

#define FILL(name) FILL_NAMED(name)
#define FILL_NAMED(name) simd_fill_##name

void FILL(ONLY_TIER)(simd_table *table);

int run_on_each_tier(const struct CMUnitTest *tests, size_t count)
{
    simd.name = "emulated";
    FILL(ONLY_TIER)(&simd);
    return run_on_tier(tests, count);
}

#else

static uint32_t machine_features(void)
{
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        /* Every processor with VNNI has the other parts of AVX-512 that the tier uses. */
        return __builtin_cpu_supports("avx512vnni")
                   ? WEFT_CPU_AVX2 | WEFT_CPU_AVX512 | WEFT_CPU_AVX512_VNNI
                   : WEFT_CPU_AVX2;
    }
#elif defined(__aarch64__)
    if ((getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0) {
        return WEFT_CPU_NEON | WEFT_CPU_NEON_DOT;
    }
#endif
    return 0;
}

int run_on_each_tier(const struct CMUnitTest *tests, size_t count)
{
    static const char *const tiers[] = {"portable", "avx2", "avx512", "neon"};
    int failures = 0;
    for (size_t i = 0; i < sizeof(tiers) / sizeof(tiers[0]); i++) {
        simd_select(&simd, machine_features(), tiers[i]);
        if (strcmp(simd.name, tiers[i]) != 0) {
            print_message("This machine has no %s.\n", tiers[i]);
            continue;
        }
        failures += run_on_tier(tests, count);
    }
    return failures;
}

#endif

static uint32_t random_bits(void)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(random_state >> 32);
}

size_t random_size(size_t least, size_t most)
{
    return least + random_bits() % (most - least + 1);
}

float random_float(float least, float most)
{
    return (float)(least + ((double)most - least) * random_bits() / UINT32_MAX);
}

float *guarded_floats(size_t count, float range)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const size_t usable = (count * sizeof(float) + GUARD_BYTES + page - 1) / page * page;
    assert_in_range(buffer_count, 0, MOST_BUFFERS - 1);
    struct buffer *made = &buffers[buffer_count++];
    made->size = usable + page;
    made->mapping =
        mmap(NULL, made->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(made->mapping, MAP_FAILED);
    assert_int_equal(mprotect(made->mapping + usable, page, PROT_NONE), 0);
    made->data = made->mapping + usable - count * sizeof(float);
    memset(made->data - GUARD_BYTES, GUARD, GUARD_BYTES);

    float *floats = (float *)made->data;
    for (size_t i = 0; i < count; i++) {
        floats[i] = random_float(-range, range);
    }
    return floats;
}

void release_buffers(void)
{
    while (buffer_count > 0) {
        const struct buffer *last = &buffers[--buffer_count];
        for (const unsigned char *byte = last->data - GUARD_BYTES; byte < last->data; byte++) {
            assert_int_equal(*byte, GUARD);
        }
        munmap(last->mapping, last->size);
    }
}

double ulp_at(double value)
{
    return fabs(value) < FLT_MIN ? FLT_TRUE_MIN : ldexp(1.0, ilogb(value) - FLT_MANT_DIG + 1);
}

void assert_near(float found, double expected, double tolerance)
{
    bool both_nan = isnan(found) && isnan(expected);
    bool near = isfinite(expected) && fabs(found - expected) <= tolerance;
    if (!both_nan && !near && found != (float)expected) {
        buffer_count = 0;
        fail_msg("%.9g is not within %.3g of %.9g", found, tolerance, expected);
    }
}
